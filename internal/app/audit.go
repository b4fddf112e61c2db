package app

import (
	"context"
	"slices"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/sandbox"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/tool/shell"
	"github.com/muse/muse/internal/worktree"
)

// runCheck runs a goal's check in the sandbox. A check of the model's was approved when it was proposed.
func (s *run) runCheck(ctx context.Context, check goals.Run) (goals.Outcome, error) {
	effect := s.log.Propose(session.Intent{Tool: "check", Command: check.Command})
	if err := effect.Decide(session.Decision{Allowed: true, By: "policy", Review: "allowed", Reason: "it is one of the goal's checks"}); err != nil {
		return goals.Outcome{}, err
	}
	command := sandbox.Command{Script: check.Command, Timeout: check.Timeout}
	// A check that looks through every folder must neither pass nor fail on work that is only in a subagent's worktree.
	if omit := slices.Concat(check.Omit, worktree.List(s.Workspace.Dir)); len(check.Restore)+len(omit) > 0 {
		command.Layer = &sandbox.Layer{Files: check.Restore, Remove: omit}
	}
	output, result, err := shell.Run(ctx, s.box, command)
	effect.End(err != nil || result.ExitCode != 0)
	return goals.Outcome{ExitCode: result.ExitCode, TimedOut: result.TimedOut, Output: output, OnCopy: result.Copied}, err
}
