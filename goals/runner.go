package goals

import (
	"context"
	"os"

	"github.com/muse/muse/internal/sandbox"
)

// Unconfined returns a Runner that runs checks with bash, outside any sandbox and with this process's
// environment. A run with the pinned tests uses a copy of the workspace.
func Unconfined(workspace string) Runner {
	return func(ctx context.Context, run Run) (Outcome, error) {
		box := sandbox.New(sandbox.Policy{Workspace: workspace, CacheDir: os.TempDir(), Env: os.Environ(), Disabled: true})
		defer box.Close()
		command := sandbox.Command{Script: run.Command, Timeout: run.Timeout}
		if len(run.Restore)+len(run.Omit) > 0 {
			command.Layer = &sandbox.Layer{Files: run.Restore, Remove: run.Omit}
		}
		var output tailWriter
		command.Output = &output
		result, err := box.Run(ctx, command)
		return Outcome{ExitCode: result.ExitCode, TimedOut: result.TimedOut, Output: string(output), OnCopy: result.Copied}, err
	}
}

// tailWriter keeps the end of what is written to it.
type tailWriter []byte

func (w *tailWriter) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	*w = (*w)[max(len(*w)-maxOutputBytes, 0):]
	return len(p), nil
}
