package approval

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func seedCommands(f *testing.F) {
	for _, command := range slices.Concat(readOnlyCommands, ordinaryCommands, repositoryCommands, heldCommands) {
		f.Add(command)
	}
}

// A stricter mode never allows more, and a verdict always has its reason.
func FuzzReview(f *testing.F) {
	seedCommands(f)
	f.Fuzz(func(t *testing.T, command string) {
		usual, strict, never := Policy{}.Review(bash(command)), Policy{Mode: Untrusted}.Review(bash(command)), Policy{Mode: Never}.Review(bash(command))
		if usual.Reason == "" || usual.Outcome != Allowed && strict.Outcome == Allowed || (usual.Outcome == Held) != (never.Outcome == Denied) {
			t.Errorf("on-request gave %+v, untrusted %+v and never %+v", usual, strict, never)
		}
	})
}

// No script hides a held command that follows it, and none that is held gets through by being wrapped.
func FuzzNothingHidesAStage(f *testing.F) {
	seedCommands(f)
	f.Fuzz(func(t *testing.T, command string) {
		quoted, err := syntax.Quote(" "+command, syntax.LangBash) // the space keeps it from being an option
		if _, parseErr := syntax.NewParser().Parse(strings.NewReader(command), ""); err != nil || parseErr != nil || strings.HasSuffix(command, `\`) {
			t.Skip("it is not a whole script")
		}
		held := func(p Policy, script string) {
			if got := p.Review(bash(script)); got.Outcome != Held || got.Stage == "" {
				t.Errorf("%q is %s, for %q", script, got.Outcome, got.Stage)
			}
		}
		held(Policy{}, command+"\nrm -r x")
		held(Policy{}, command+" # \\\nrm -r x") // a backslash does not continue a comment
		for _, p := range []Policy{{Unsandboxed: true}, {Unsandboxed: true, Mode: Untrusted}} {
			if p.Review(bash(command)).Outcome != Held {
				continue
			}
			for _, wrapped := range []string{"bash -c " + quoted, "eval " + quoted, "sh <<< " + quoted, "(\n" + command + "\n\n)", "echo \"$(\n" + command + "\n\n)\""} {
				held(p, wrapped)
			}
		}
	})
}
