// Package observers runs watchers beside an agent loop. They see a read-only view and propose advice,
// which package reconciler accepts or turns down.
package observers

import (
	"context"

	"github.com/muse/muse/reconciler"
)

// Moment is a set of points in a turn.
type Moment uint8

// The moments.
const (
	Prompted Moment = 1 << iota // before the turn's first model call
	Stepped                     // after a reply's tools have run
	Stopping                    // after a reply without calls
)

// An Observer looks at a Pass and may propose advice. Run must not change the Pass.
// The pool fills in each proposal's Observer and Step.
type Observer struct {
	Name, Doc string
	On        Moment
	Run       func(context.Context, *Pass) ([]reconciler.Proposal, error)
}

// A Pass is what observers see at one moment. It may gain fields.
type Pass struct {
	Moment Moment
	Step   int      // the reconciler's
	Prompt string   // what the user asked for in this turn, with the goal's objective
	Loaded []string // the ids of the skills that the model has read
	Goal   *Goal    // nil unless the turn works on a goal
}

// Goal is how the work on a goal is going.
type Goal struct {
	Objective    string
	SilentCalls  int    // model calls since the last report of progress
	Circling     bool   // the latest steps showed nothing new
	NearestLimit string // a limit that is almost reached, or ""
}
