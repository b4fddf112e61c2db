package observers_test

import (
	"context"
	"fmt"
	"testing/fstest"
	"time"

	"github.com/muse/muse/observers"
	"github.com/muse/muse/reconciler"
)

// A loop of your own calls the pool between model calls, and shows the model what the reconciler accepts.
func Example() {
	generated := observers.Observer{
		Name: "generated", On: observers.Stepped,
		Run: func(_ context.Context, pass *observers.Pass) (proposals []reconciler.Proposal, _ error) {
			for _, call := range pass.Recent() {
				if call.Wrote && call.Path == "api.pb.go" {
					proposals = append(proposals, reconciler.Proposal{Text: "api.pb.go is generated; edit api.proto."})
				}
			}
			return proposals, nil
		},
	}
	pool := observers.NewPool(generated, observers.Verification(fstest.MapFS{"go.mod": {}}))
	defer pool.EndTurn()

	var state reconciler.State
	reconcile := func(findings observers.Findings) {
		for _, decision := range reconciler.DefaultPolicy().Decide(state, findings.Proposals) {
			state.Record(decision)
			fmt.Printf("%s, %s: %s\n", decision.Observer, decision.Reason, decision.Text)
		}
	}

	ctx, pass := context.Background(), observers.Pass{Prompt: "Add a field to the API"}
	state.NextTurn()
	for range 2 { // the model replies with a call
		state.NextStep()
		pass.Moment, pass.Step = observers.Stepped, state.Step()
		pass.Calls = append(pass.Calls, observers.Call{Tool: "edit_file", Path: "api.pb.go", Wrote: true})
		reconcile(pool.Observe(ctx, pass, time.Minute))
	}
	state.NextStep() // and then without one
	pass.Moment, pass.Step = observers.Stopping, state.Step()
	reconcile(pool.Review(ctx, pass, time.Minute))

	// Output:
	// generated, fresh: api.pb.go is generated; edit api.proto.
	// generated, already_seen: api.pb.go is generated; edit api.proto.
	// verify, fresh: You changed api.pb.go, and no test or build has run since. Run `go test ./...`, or say why the change cannot be checked.
}
