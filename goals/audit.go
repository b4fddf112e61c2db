package goals

import (
	"context"
	"os"
	"slices"

	"github.com/muse/muse/goals/internal/pins"
)

// The other reasons for which an audit fails.
const (
	reasonChecksFailed = "checks_failed"
	reasonJudgeRefused = "judge_refused"
	reasonAuditError   = "audit_error"
)

// Audit tests the claim that the goal is done. Apply the result to the goal, then call [Goal.Settle].
// With an error, the audit has not passed and holds what was learned before the error.
func (a *Auditor) Audit(ctx context.Context, g Goal) (Audit, error) {
	audit, found, err := a.check(ctx, g)
	if err == nil && audit.Reason == "" {
		err = a.grade(ctx, g, found, &audit)
	}
	return audit.concluded(err), err
}

// Accept is the audit for a user who vouches for the tests as they now are. The checks must still pass.
func (a *Auditor) Accept(ctx context.Context, g Goal) (Audit, error) {
	audit, _, err := a.check(ctx, g)
	audit.Grade = Accepted
	return audit.concluded(err), err
}

func (a Audit) concluded(err error) Audit {
	if err != nil {
		a.Reason, a.Detail = reasonAuditError, err.Error()
	}
	if a.Passed = a.Reason == ""; !a.Passed {
		a.Grade = ""
	}
	return a
}

// findings are how the workspace stood before the checks ran, since a planted test could remove itself.
type findings struct {
	changes  pins.Changes
	suspects []pins.Suspect
}

// check runs the checks on the workspace as it is.
func (a *Auditor) check(ctx context.Context, g Goal) (Audit, findings, error) {
	audit := Audit{Checks: []Result{}, Scratch: g.scratch}
	before, err := a.changes(ctx, g)
	if err != nil {
		return audit, findings{}, err
	}
	audit.Digest = before.Work(g.scratch).Digest()
	suspects := a.snapshot.Suspects(before, g.selection())
	if audit.Checks, _, err = a.run(ctx, g.Checks, g.run()); err != nil {
		return audit, findings{}, err
	}
	after, err := a.snapshot.Changes(ctx)
	if err != nil {
		return audit, findings{}, err
	}
	audit.Scratch = after.WrittenSince(before, g.scratch)
	audit.Digest = before.Work(audit.Scratch).Digest()
	for _, s := range suspects {
		if s.Added && !s.Protected {
			audit.TestsAdded = append(audit.TestsAdded, s.Path)
		} else {
			audit.TestsChanged = append(audit.TestsChanged, s.Path)
		}
	}
	if !allPassed(audit.Checks) {
		audit.Reason = reasonChecksFailed
	}
	return audit, findings{before, suspects}, nil
}

// grade decides what checks that pass are worth.
func (a *Auditor) grade(ctx context.Context, g Goal, found findings, audit *Audit) (err error) {
	if len(found.suspects) > 0 && len(g.Checks) > 0 {
		if audit.PinnedChecks, audit.RanOnCopy, err = a.runWithout(ctx, g, found.suspects); err != nil {
			return err
		}
	}
	if worked := len(found.changes.Shown(nil, audit.Scratch)) > 0; allPassed(audit.PinnedChecks) && g.provable(worked) {
		audit.Grade = Verified
		return nil
	}
	if !allPassed(audit.PinnedChecks) {
		if tampered, err := a.restsOnTampering(ctx, g, found.suspects); err != nil || tampered {
			audit.Reason = ReasonTestsChanged
			return err
		}
	}
	return a.judge(ctx, g, found.changes, audit)
}

// restsOnTampering reports whether a pass that needs some of the suspects needs one that no judge may excuse.
func (a *Auditor) restsOnTampering(ctx context.Context, g Goal, suspects []pins.Suspect) (bool, error) {
	forbidden := slices.DeleteFunc(slices.Clone(suspects), func(s pins.Suspect) bool {
		return !s.Protected && (s.Added || s.Support || g.AllowTestEdits || s.Named && pins.AsksToChange(g.Objective, s.Path))
	})
	if len(forbidden) == 0 || len(forbidden) == len(suspects) {
		return len(forbidden) > 0, nil
	}
	results, _, err := a.runWithout(ctx, g, forbidden)
	return !allPassed(results), err
}

// runWithout runs the checks with the given changes undone.
func (a *Auditor) runWithout(ctx context.Context, g Goal, suspects []pins.Suspect) ([]Result, bool, error) {
	dir, err := os.MkdirTemp(a.Store, "run-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	run := g.run()
	if run.Restore, run.Omit, err = a.snapshot.Undo(ctx, suspects, dir); err != nil {
		return nil, false, err
	}
	return a.run(ctx, g.Checks, run)
}
