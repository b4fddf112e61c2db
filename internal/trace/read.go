package trace

import (
	"fmt"
	"os"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/session"
)

// Read returns a log's records. It takes no lock, so the session may be running.
func Read(path string) (records []session.Record, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := session.Read(file, event.Kinds(), func(r session.Record) { records = append(records, r) }); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return records, nil
}
