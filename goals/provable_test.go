package goals

import "testing"

func TestATimeoutAtTheStartProvesNothingByItself(t *testing.T) {
	g := Goal{Spec: Spec{Checks: []Check{{Command: "slow"}}}, Baseline: []Result{{ExitCode: 137, TimedOut: true}}}
	if g.provable(false) || !g.provable(true) {
		t.Errorf("provable without work: %v; with work: %v", g.provable(false), g.provable(true))
	}
}
