package trace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/session"
)

const maxFirstRecord = 16 << 10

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

// Last returns the path of the workspace's most recently written log beneath dir.
func Last(dir, workspace string) (string, error) {
	logs := os.DirFS(dir)
	names, _ := fs.Glob(logs, "*/*/*/*/session.jsonl") // the pattern is valid
	written := map[string]time.Time{}
	for _, name := range names {
		if info, err := fs.Stat(logs, name); err == nil {
			written[name] = info.ModTime()
		}
	}
	slices.SortFunc(names, func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range names {
		if path := filepath.Join(dir, name); workspaceOf(path) == workspace {
			return path, nil
		}
	}
	return "", errors.New("this workspace has no session yet; start one with `muse exec`, or name another with --session")
}

// workspaceOf is "" for a log that is not ours or cannot be read.
func workspaceOf(path string) (workspace string) {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = session.Read(io.LimitReader(file, maxFirstRecord), session.KindsOf(), func(r session.Record) { // only the first record matters
		if started, ok := r.Event.(session.Started); ok {
			workspace = started.Workspace
		}
	})
	return workspace
}
