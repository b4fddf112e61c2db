package pursuit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/text"
	"github.com/muse/muse/internal/tool"
)

const maxReportBytes = 1000

// Tools returns the model's goal tools. None can change or drop a check, or close the goal without an audit.
func (d *Driver) Tools() []tool.Tool {
	return []tool.Tool{
		tool.New("get_goal", "Show the goal, its checks and what it has spent.", d.getGoal),
		tool.New("report_progress", "Say what you are doing for the goal now, and next.", whileActive(d, d.reportProgress)),
		tool.New("propose_check", "Give a goal that has no check a command that exits 0 only when it is met.", whileActive(d, d.proposeCheck)),
		tool.New("update_goal", "Ask for the goal's audit (complete), or give up with a reason (blocked).", whileActive(d, d.updateGoal)),
	}
}

func whileActive[A any](d *Driver, prepare func(A) (tool.Action, error)) func(A) (tool.Action, error) {
	return func(args A) (tool.Action, error) {
		switch {
		case d.Ended():
			return tool.Action{}, fmt.Errorf("the goal is already %s", d.goal.Status)
		case !d.turn.pursuing:
			return tool.Action{}, errors.New("this turn is not working on a goal; just answer the user")
		}
		return prepare(args)
	}
}

func (d *Driver) getGoal(struct{}) (tool.Action, error) {
	if d.goal.Status == "" {
		return tool.Answer("", "There is no goal."), nil
	}
	account := d.Meter.Goal()
	return tool.Answer("", fmt.Sprintf("Status: %s. Spent: %d of %d model calls, %d tokens.\n%s",
		d.goal.Status, account.Spent.Steps, account.Limits.Steps, account.Spent.Tokens, d.goal.Brief())), nil
}

func (d *Driver) reportProgress(report goals.Progress) (tool.Action, error) {
	report = goals.Progress{CurrentWork: text.Line(report.CurrentWork, maxReportBytes), NextWork: text.Line(report.NextWork, maxReportBytes)}
	return tool.Answer(report.CurrentWork, "Noted.", report), nil
}

type proposal struct {
	Command string `json:"command"`
}

// Confirmation is what the user makes of a check that the model proposes.
type Confirmation int

const (
	Tolerated Confirmation = iota // it stands as the model's, so it cannot verify the goal
	Adopted                       // it is the user's own
	Refused
)

// A Confirmer puts a proposed check to the user.
type Confirmer func(ctx context.Context, command string) Confirmation

func (d *Driver) proposeCheck(args proposal) (tool.Action, error) {
	if slices.ContainsFunc(d.goal.Checks, func(c goals.Check) bool { return !c.ByModel }) {
		return tool.Action{}, errors.New("the user has set this goal's checks, and they cannot be changed")
	}
	spec := d.goal.Spec
	spec.Checks = union(spec.Checks, []goals.Check{{Command: args.Command, ByModel: true}})
	if err := spec.Validate(); err != nil {
		return tool.Action{}, err
	}
	return tool.Action{Summary: args.Command, Command: args.Command, Run: func(ctx context.Context) (tool.Result, error) {
		if len(spec.Checks) > len(d.goal.Checks) {
			if err := d.addCheck(ctx, spec); err != nil {
				return tool.Result{}, err
			}
		}
		return tool.Result{Output: "The check is pinned as yours, and cannot be changed or dropped.\n" + d.goal.Brief()}, nil
	}}, nil
}

// addCheck amends the goal to a spec whose last check is new, as far as the user agrees.
func (d *Driver) addCheck(ctx context.Context, spec goals.Spec) error {
	if check := &spec.Checks[len(spec.Checks)-1]; d.Confirm != nil {
		switch d.Confirm(ctx, check.Command) {
		case Refused:
			return errors.New("the user refused this check; propose a better one, or go on without")
		case Adopted:
			check.ByModel = false
		}
	}
	amended, err := d.Auditor.Amend(ctx, d.goal, spec)
	if err == nil {
		d.Log.Append(amended)
	}
	return err
}

type update struct {
	Status string `json:"status" enum:"complete,blocked"`
	Reason string `json:"reason,omitempty"`
}

func (d *Driver) updateGoal(args update) (tool.Action, error) {
	if goals.Status(args.Status) == goals.Blocked {
		reason := cmp.Or(text.Line(args.Reason, maxReportBytes), "the model gave no reason")
		if reason == goals.ReasonTestsChanged || reason == goals.ReasonStalled { // only the runtime finds these
			reason = "the model says " + reason
		}
		return tool.Answer(args.Status, "The goal is blocked.", goals.Changed{Status: goals.Blocked, Reason: reason}), nil
	}
	return tool.Action{Summary: args.Status, Run: func(ctx context.Context) (tool.Result, error) {
		if news, seen, err := d.Helpers.Collect(ctx); news != "" || err != nil {
			return tool.Result{Output: "There was no audit, since there is news of subagents. Ask again once you have used all their results.\n\n" + news, Events: seen}, err
		}
		audit, err := d.audit(ctx, d.Auditor.Audit)
		feedback := audit.Feedback()
		if audit.Passed {
			feedback += " Change nothing more; tell the user briefly what you did."
		}
		return tool.Result{Output: feedback, Failed: !audit.Passed}, err
	}}, nil
}
