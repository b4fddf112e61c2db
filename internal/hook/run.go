package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/muse/muse/internal/child"
	"github.com/muse/muse/internal/proc"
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
	stdin, err := text.JSON(in)
	if err != nil {
		return result{}, err
	}
	stdout, stderr := &proc.Output{Limit: maxOutput}, &proc.Output{Limit: maxOutput}
	cmd := exec.Command("bash", "-c", h.Command)
	cmd.Dir, cmd.Env = s.dir, append(child.Environ(), s.variables()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), stdout, stderr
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
	complaint := strings.TrimSpace(stderr.String())
	switch code := process.ExitCode(); {
	case code == blockingExit:
		return result{Answer: Answer{Block, complaint}}, nil
	case code != 0:
		return result{}, errors.New(text.Join(": ", fmt.Sprint("it exited with code ", code), text.Tail(complaint, maxComplaint)))
	case !stdout.Whole():
		return result{}, fmt.Errorf("it printed over %d KiB", maxOutput>>10)
	}
	return readOutput(h.Event, strings.TrimSpace(stdout.String()))
}
