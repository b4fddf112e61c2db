// Package unconfined runs a goal's checks for a program that has no sandbox of its own.
package unconfined

import (
	"context"
	"os"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/proc"
	"github.com/muse/muse/internal/sandbox"
)

const maxOutputBytes = 6000 // as much as an audit keeps

// Runner runs checks with bash, outside any sandbox and with this process's environment.
// A run with the pinned tests uses a copy of the workspace.
func Runner(workspace string) goals.Runner {
	return func(ctx context.Context, run goals.Run) (goals.Outcome, error) {
		box := sandbox.New(sandbox.Policy{Workspace: workspace, CacheDir: os.TempDir(), Env: os.Environ(), Disabled: true})
		defer box.Close()
		output := &proc.Output{Limit: maxOutputBytes}
		command := sandbox.Command{Script: run.Command, Timeout: run.Timeout, Output: output}
		if len(run.Restore)+len(run.Omit) > 0 {
			command.Layer = &sandbox.Layer{Files: run.Restore, Remove: run.Omit}
		}
		result, err := box.Run(ctx, command)
		return goals.Outcome{ExitCode: result.ExitCode, TimedOut: result.TimedOut, Output: output.String(), OnCopy: result.Copied}, err
	}
}
