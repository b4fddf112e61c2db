package observers

import (
	"context"
	"fmt"

	"github.com/muse/muse/internal/text"
	"github.com/muse/muse/reconciler"
)

const probeEvery = 10 // model calls without a report of progress

// GoalTracking returns the observer that carries the step probe and warns of stalls and limits.
// It is silent without a goal, and never decides a goal's status.
func GoalTracking() Observer {
	var last Goal
	return Observer{
		Name: "goal",
		Doc:  "Recalls the goal when the work drifts, circles or nears a limit.",
		On:   Prompted | Stepped | Stopping,
		Run: func(_ context.Context, pass *Pass) (proposals []reconciler.Proposal, _ error) {
			if pass.Goal == nil {
				return nil, nil
			}
			if pass.Moment == Prompted {
				last = Goal{SilentCalls: pass.Goal.SilentCalls}
			}
			say := func(kind string, priority reconciler.Priority, format string, args ...any) {
				key := fmt.Sprintf("goal:%s:%d", kind, pass.Step)
				proposals = append(proposals, reconciler.Proposal{Key: key, Priority: priority, Text: fmt.Sprintf(format, args...)})
			}
			g := *pass.Goal
			if g.Circling && !last.Circling {
				say("stall", reconciler.Urgent, "Your last steps repeated earlier ones and changed nothing. "+
					"Try another approach, or call update_goal with status blocked. If this goes on, the goal is blocked as stalled.")
			}
			if g.NearestLimit != "" && last.NearestLimit == "" {
				say("limit", reconciler.Urgent, "The goal has almost reached its limit (%s). Finish what matters most now.", g.NearestLimit)
			}
			if g.SilentCalls/probeEvery > last.SilentCalls/probeEvery {
				say("probe", reconciler.Normal, "%d model calls have passed without a report of progress. The goal: %s\n"+
					"If your work still serves it, call report_progress and go on.", g.SilentCalls, text.Line(g.Objective, 600))
			}
			last = g
			return proposals, nil
		},
	}
}
