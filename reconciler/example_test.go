package reconciler_test

import (
	"fmt"

	"github.com/muse/muse/reconciler"
)

func Example() {
	policy := reconciler.DefaultPolicy()
	var state reconciler.State
	for range 2 {
		state.NextTurn()
		proposal := reconciler.Proposal{Observer: "style", Text: "Run gofmt before you stop.", Step: state.Step()}
		for _, decision := range policy.Decide(state, []reconciler.Proposal{proposal}) {
			state.Record(decision)
			fmt.Println(decision.Outcome, decision.Reason)
		}
	}
	// Output:
	// accepted fresh
	// rejected already_seen
}
