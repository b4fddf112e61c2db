package goals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/muse/muse/goals/internal/pins"
	"github.com/muse/muse/internal/text"
)

const (
	defaultCheckTimeout = 10 * time.Minute

	maxObjectiveBytes = 32_000
	maxChecks         = 32
	maxOutputBytes    = 6000 // kept of each run of a check
)

// An Auditor pins goals and audits them. It is not safe for concurrent use.
type Auditor struct {
	Workspace string // an absolute path
	Store     string // a folder for the pinned files, out of the model's reach
	Run       Runner

	// Judge sends the instructions and the evidence to a model with a fresh context and returns its answer.
	// Without one, a goal that cannot be verified does not close.
	Judge func(ctx context.Context, instructions, evidence string) (string, error)

	snapshot *pins.Snapshot
}

// A Runner runs a check in the workspace. A failed check is an Outcome; an error means that it could not be run.
// Package unconfined has a plain one.
type Runner func(context.Context, Run) (Outcome, error)

// A Run asks for one run of a check.
type Run struct {
	Command string
	Timeout time.Duration

	// If either of these is set, the check must see the workspace with these changes,
	// and the real files must stay as they are. Paths are relative to the workspace, with slashes.
	Restore map[string]string // each path, and the file whose content stands there
	Omit    []string
}

// An Outcome is how a Run ended.
type Outcome struct {
	ExitCode int
	TimedOut bool
	Output   string
	OnCopy   bool // the changes were made in a copy at another path
}

// ErrCannotStart is wrapped by the error for a check that could never pass as it is written.
var ErrCannotStart = errors.New("the check cannot start")

// Validate reports what is wrong with the spec, without running anything.
func (s Spec) Validate() error {
	switch {
	case strings.TrimSpace(s.Objective) == "":
		return errors.New("the goal has no objective; say what should be true when it is done")
	case len(s.Objective) > maxObjectiveBytes:
		return fmt.Errorf("the objective is over %d bytes; put the detail in a file and name that", maxObjectiveBytes)
	case len(s.Checks) > maxChecks:
		return fmt.Errorf("a goal takes at most %d checks; gather them in a script", maxChecks)
	}
	for _, check := range s.Checks {
		if err := pins.ValidateCheck(check.Command); err != nil {
			return fmt.Errorf("%w: %q: %w", ErrCannotStart, check.Command, err)
		}
	}
	return pins.ValidateGlobs(s.Protect)
}

func (a *Auditor) validate(spec Spec) error {
	return cmp.Or(spec.Validate(), pins.ValidateWithin(a.Workspace, spec.Protect))
}

// Pin records the workspace and runs each check once.
func (a *Auditor) Pin(ctx context.Context, spec Spec) (Pinned, error) {
	if err := a.validate(spec); err != nil {
		return Pinned{}, err
	}
	snapshot, err := pins.Take(ctx, a.Workspace, a.Store, spec.selection())
	if err != nil {
		return Pinned{}, fmt.Errorf("cannot pin the tests: %w", err)
	}
	a.snapshot = snapshot
	baseline, scratch, err := a.baseline(ctx, spec, spec.Checks, nil, nil)
	return Pinned{Spec: spec, Baseline: baseline, Files: snapshot.Pinned(spec.selection()), Snapshot: snapshot.ID, Scratch: scratch}, err
}

// Amend gives the goal a new spec. Only new checks are run, and nothing is pinned anew,
// so an amendment cannot bless a test that was changed meanwhile.
func (a *Auditor) Amend(ctx context.Context, g Goal, spec Spec) (Amended, error) {
	if err := cmp.Or(a.validate(spec), a.open(g)); err != nil {
		return Amended{}, err
	}
	amended := Amended{Spec: spec, Baseline: []Result{}, Scratch: g.scratch}
	for _, check := range spec.Checks {
		if i := indexOf(g.Baseline, check.Command); i >= 0 {
			amended.Baseline = append(amended.Baseline, g.Baseline[i])
			continue
		}
		before, err := a.snapshot.Changes(ctx)
		if err != nil {
			return Amended{}, err
		}
		results, scratch, err := a.baseline(ctx, spec, []Check{check}, before, amended.Scratch)
		if err != nil {
			return Amended{}, err
		}
		amended.Baseline, amended.Scratch = append(amended.Baseline, results...), scratch
	}
	return amended, nil
}

// Unmatched returns those of the goal's Protect globs that match no file that it began with.
func (a *Auditor) Unmatched(g Goal) ([]string, error) {
	if err := a.open(g); err != nil {
		return nil, err
	}
	return a.snapshot.Unmatched(g.Protect), nil
}

// baseline runs checks for the first time, and adds the files that they wrote to scratch.
func (a *Auditor) baseline(ctx context.Context, spec Spec, checks []Check, before pins.Changes, scratch []string) ([]Result, []string, error) {
	results, _, err := a.run(ctx, checks, spec.run())
	if err != nil || len(results) == 0 {
		return results, scratch, err
	}
	for _, r := range results {
		if complaint := pins.StartFailure(r.Command, r.ExitCode, r.Output, spec.Objective); complaint != "" {
			return nil, nil, fmt.Errorf("%w: %q: %s; correct the command, or install what it needs", ErrCannotStart, r.Command, complaint)
		}
	}
	after, err := a.snapshot.Changes(ctx)
	return results, after.WrittenSince(before, scratch), err
}

func (a *Auditor) run(ctx context.Context, checks []Check, run Run) (results []Result, onCopy bool, err error) {
	results = []Result{}
	for _, check := range checks {
		run.Command = check.Command
		outcome, err := a.Run(ctx, run)
		if err != nil {
			return results, onCopy, fmt.Errorf("cannot run the check %q: %w", check.Command, err)
		}
		onCopy = onCopy || outcome.OnCopy
		output := strings.ToValidUTF8(text.Clip(outcome.Output, maxOutputBytes), "\uFFFD")
		results = append(results, Result{check.Command, outcome.ExitCode, outcome.TimedOut, output})
	}
	return results, onCopy, nil
}

// Changed lists the files that differ from when the goal was pinned, without ignored ones and those that the checks write.
func (a *Auditor) Changed(ctx context.Context, g Goal) ([]string, error) {
	changes, err := a.changes(ctx, g)
	return changes.Work(g.scratch).Paths(), err
}

// Digest sums up those same files: it stays the same for as long as no work is done.
func (a *Auditor) Digest(ctx context.Context, g Goal) (string, error) {
	changes, err := a.changes(ctx, g)
	return changes.Work(g.scratch).Digest(), err
}

func (a *Auditor) changes(ctx context.Context, g Goal) (pins.Changes, error) {
	if err := a.open(g); err != nil {
		return nil, err
	}
	return a.snapshot.Changes(ctx)
}

func (a *Auditor) open(g Goal) (err error) {
	if a.snapshot == nil || a.snapshot.ID != g.snapshot {
		if a.snapshot, err = pins.Open(a.Workspace, a.Store, g.snapshot); err != nil {
			return fmt.Errorf("cannot read the goal's pinned files (%w); set the goal again", err)
		}
	}
	return nil
}

func (s Spec) run() Run { return Run{Timeout: cmp.Or(s.CheckTimeout, defaultCheckTimeout)} }

func (s Spec) selection() pins.Selection {
	selection := pins.Selection{Protect: s.Protect}
	for _, check := range s.Checks {
		selection.Checks = append(selection.Checks, check.Command)
	}
	return selection
}
