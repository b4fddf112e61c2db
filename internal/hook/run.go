package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/muse/muse/internal/child"
	"github.com/muse/muse/internal/text"
)

const (
	maxOutput    = 256 << 10
	maxComplaint = 300
	blockingExit = 2
)

// run gives one hook its input, and ends it and all that it started at its timeout.
func (s Source) run(ctx context.Context, h Hook, in input) (result, error) {
	if ctx.Err() != nil {
		return result{}, context.Cause(ctx)
	}
	var stdin bytes.Buffer
	encoder := json.NewEncoder(&stdin)
	encoder.SetEscapeHTML(false) // a hook may grep for && or >
	if err := encoder.Encode(in); err != nil {
		return result{}, err
	}
	stdout, stderr := &child.Output{Limit: maxOutput}, &child.Output{Limit: maxOutput}
	cmd := exec.Command("bash", "-c", h.Command)
	cmd.Dir, cmd.Env = s.dir, append(child.Environ(), s.variables()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &stdin, stdout, stderr
	process, err := child.Start(cmd)
	if err != nil {
		return result{}, err
	}
	defer process.Stop(0)
	select {
	case <-process.Done():
	case <-time.After(h.timeout()):
		return result{}, fmt.Errorf("it ran past its timeout of %v", h.timeout())
	case <-ctx.Done():
		return result{}, context.Cause(ctx)
	}
	printed, whole := stdout.Text()
	complaint, _ := stderr.Text()
	switch code := process.ExitCode(); {
	case code == blockingExit:
		return result{Answer: Answer{Block, complaint}}, nil
	case code != 0:
		return result{}, fmt.Errorf("it exited with code %d%s", code, strings.TrimSuffix(": "+text.Tail(complaint, maxComplaint), ": "))
	case !whole:
		return result{}, fmt.Errorf("it printed over %d KiB", maxOutput>>10)
	}
	return readOutput(h.Event, printed)
}
