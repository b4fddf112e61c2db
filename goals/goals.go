// Package goals closes a goal only on proof, and keeps the work on it from running away.
//
// A [Goal] is a fold over events. An [Auditor] makes the events that need the workspace: it pins the
// tests when the goal is set, and runs the checks when the model claims to be done. A [Watch] tells
// when the work goes round in circles, and a [Budget] when it has spent enough.
package goals

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Status is where a goal stands. The zero Status means that there is no goal.
type Status string

// The statuses. Only an active goal is worked on, and Complete is final.
const (
	Active        Status = "active"
	Paused        Status = "paused"
	Complete      Status = "complete"
	Blocked       Status = "blocked"
	BudgetLimited Status = "budget_limited"
	UsageLimited  Status = "usage_limited"
)

// Grade says what a complete goal rests on.
type Grade string

// The grades.
const (
	Verified Grade = "verified" // a check of the user's failed at the start and passes with the pinned tests
	Judged   Grade = "judged"   // the checks pass, and a judge agreed
	Accepted Grade = "accepted" // the checks pass, and the user agreed
)

// The reasons for which this package blocks a goal.
const (
	ReasonStalled      = "stalled"
	ReasonTestsChanged = "tests_changed"
)

const (
	idleAuditLimit = 3 // failed audits of one and the same workspace
	tamperLimit    = 2 // audits refused because pinned files changed
)

// A Spec is what the user asks for.
type Spec struct {
	Objective      string        `json:"objective"`
	Checks         []Check       `json:"checks"`
	Protect        []string      `json:"protect,omitempty"` // globs of further files to pin
	AllowTestEdits bool          `json:"allow_test_edits,omitempty"`
	CheckTimeout   time.Duration `json:"check_timeout_ns,omitempty"` // of one run; ten minutes if zero
}

// A Check is a shell command that must exit 0.
type Check struct {
	Command string `json:"command"`
	ByModel bool   `json:"by_model,omitempty"` // the model proposed it, so it cannot verify the goal
}

// A Result is one run of a check.
type Result struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Output   string `json:"output_tail"`
}

// Passed reports whether the check exited 0 in time.
func (r Result) Passed() bool { return r.ExitCode == 0 && !r.TimedOut }

// String says how the run ended, such as "failed (exit 1)".
func (r Result) String() string {
	switch {
	case r.TimedOut:
		return "timed out"
	case r.Passed():
		return "passed"
	}
	return fmt.Sprintf("failed (exit %d)", r.ExitCode)
}

func allPassed(results []Result) bool {
	return !slices.ContainsFunc(results, func(r Result) bool { return !r.Passed() })
}

// A Goal is the state that its events add up to. The zero Goal is no goal.
type Goal struct {
	Spec
	Status Status
	Grade  Grade  // of a complete goal
	Reason string // why it is neither active nor complete

	Baseline []Result // each check's first run
	Latest   []Result // each check's last run
	Progress Progress // as last reported

	snapshot string
	scratch  []string       // files that the checks write
	audit    Audit          // the last one, while nothing has happened since
	failures map[string]int // failed audits, by the workspace's digest
	refusals int
	verdict  Audit // the last one in which a judge said no
}

// Open reports whether there is a goal that is not complete.
func (g Goal) Open() bool { return g.Status != "" && g.Status != Complete }

// Apply folds in an event. One that cannot follow is an error and changes nothing.
// In particular, a goal becomes complete only straight after an audit that passed.
func (g *Goal) Apply(event Event) error {
	switch e := event.(type) {
	case Pinned:
		*g = Goal{Spec: e.Spec, Status: Active, Baseline: e.Baseline, Latest: e.Baseline, snapshot: e.Snapshot, scratch: e.Scratch}
		return nil
	case Cleared:
		*g = Goal{}
		return nil
	}
	if !g.Open() {
		return errors.New("there is no open goal")
	}
	switch e := event.(type) {
	case Amended:
		g.Spec, g.Baseline, g.Latest, g.scratch = e.Spec, e.Baseline, updated(e.Baseline, g.Latest), e.Scratch
		g.audit, g.verdict, g.failures = Audit{}, Audit{}, nil
	case Progress:
		g.Progress, g.audit = e, Audit{}
	case Audit:
		g.record(e)
	case Changed:
		return g.change(e)
	}
	return nil
}

// updated returns the results, each replaced by any later run of its command.
func updated(results, later []Result) []Result {
	results = slices.Clone(results)
	for i, result := range results {
		if j := indexOf(later, result.Command); j >= 0 {
			results[i] = later[j]
		}
	}
	return results
}

func indexOf(results []Result, command string) int {
	return slices.IndexFunc(results, func(r Result) bool { return r.Command == command })
}

func (g *Goal) record(a Audit) {
	g.audit, g.Latest, g.scratch = a, a.Checks, a.Scratch
	if a.Passed {
		return
	}
	failures := map[string]int{} // a copy, since a Goal is passed by value
	maps.Copy(failures, g.failures)
	failures[a.Digest]++
	g.failures = failures
	if a.Reason == ReasonTestsChanged {
		g.refusals++
	}
	if a.Reason == reasonJudgeRefused && a.Detail != unreadable && a.Detail != noJudge {
		g.verdict = a
	}
}

func (g *Goal) change(e Changed) error {
	switch e.Status {
	case Complete:
		if !g.audit.Passed || e.Grade != g.audit.Grade {
			return errors.New("only an audit that passed can complete a goal")
		}
		g.Grade = e.Grade
	case Active:
		if g.Status != Active {
			g.failures, g.refusals, g.verdict = nil, 0, Audit{}
		}
	case Paused, Blocked, BudgetLimited, UsageLimited:
	default:
		return fmt.Errorf("%q is not a status", e.Status)
	}
	g.Status, g.Reason, g.audit = e.Status, e.Reason, Audit{}
	return nil
}

// Settle returns the change of status that the audit just applied calls for, if any.
func (g Goal) Settle() (Changed, bool) {
	switch {
	case g.audit.Passed:
		return Changed{Status: Complete, Grade: g.audit.Grade}, true
	case g.Status != Active:
	case g.audit.Reason == ReasonTestsChanged && g.refusals >= tamperLimit:
		return Changed{Status: Blocked, Reason: ReasonTestsChanged}, true
	case g.audit.Reason == reasonAuditError && g.failures[g.audit.Digest] >= idleAuditLimit:
		return Changed{Status: Blocked, Reason: reasonAuditError}, true
	case g.audit.Reason != "" && g.failures[g.audit.Digest] >= idleAuditLimit:
		return Changed{Status: Blocked, Reason: ReasonStalled}, true
	}
	return Changed{}, false
}

// provable reports whether a check of the user's failed at the start.
// One that timed out may only have met a cold cache, so it counts only once a file has changed.
func (g Goal) provable(worked bool) bool {
	for i, check := range g.Checks {
		if !check.ByModel && i < len(g.Baseline) && !g.Baseline[i].Passed() && (worked || !g.Baseline[i].TimedOut) {
			return true
		}
	}
	return false
}
