package goals

// An Event is something that happened to a goal. Each encodes as JSON, and Kind names it in a log.
type Event interface{ Kind() string }

// Pinned starts a goal, in place of any other.
type Pinned struct {
	Spec
	Baseline []Result `json:"baseline"`
	Files    []string `json:"pinned_files"`      // sorted
	Snapshot string   `json:"snapshot"`          // names the workspace's pinned state in the auditor's store
	Scratch  []string `json:"scratch,omitempty"` // files that the checks wrote
}

// Amended changes a goal's objective or checks. The files stay pinned as they were at its start.
type Amended struct {
	Spec
	Baseline []Result `json:"baseline"`
	Scratch  []string `json:"scratch,omitempty"`
}

// Progress is the model's own account of its work. It proves nothing.
type Progress struct {
	CurrentWork string `json:"current_work"`
	NextWork    string `json:"next_work"`
}

// Audit is the outcome of testing a claim that the goal is done.
type Audit struct {
	Passed bool   `json:"passed"`
	Grade  Grade  `json:"grade,omitempty"`
	Reason string `json:"reason,omitempty"` // checks_failed, tests_changed, judge_refused or audit_error
	Detail string `json:"detail,omitempty"` // the judge's words, or the error

	Checks       []Result `json:"checks"`
	PinnedChecks []Result `json:"pinned_checks,omitempty"` // the run with the tests as they were pinned
	RanOnCopy    bool     `json:"ran_on_copy,omitempty"`   // that run was in a copy, not at the workspace's path
	TestsChanged []string `json:"tests_changed,omitempty"` // pinned files that changed or vanished
	TestsAdded   []string `json:"tests_added,omitempty"`

	Digest  string   `json:"digest"` // of the workspace, without ignored files and Scratch
	Scratch []string `json:"scratch,omitempty"`
}

// Changed sets a goal's status.
type Changed struct {
	Status Status `json:"status"`
	Grade  Grade  `json:"grade,omitempty"`
	Reason string `json:"reason"`
}

// Cleared drops the goal.
type Cleared struct{}

// Kind returns "goal_pinned".
func (Pinned) Kind() string { return "goal_pinned" }

// Kind returns "goal_amended".
func (Amended) Kind() string { return "goal_amended" }

// Kind returns "goal_progress".
func (Progress) Kind() string { return "goal_progress" }

// Kind returns "goal_audit".
func (Audit) Kind() string { return "goal_audit" }

// Kind returns "goal_changed".
func (Changed) Kind() string { return "goal_changed" }

// Kind returns "goal_cleared".
func (Cleared) Kind() string { return "goal_cleared" }
