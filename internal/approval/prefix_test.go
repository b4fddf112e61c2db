package approval

import (
	"fmt"
	"strings"
	"testing"
)

func TestWritesToGitAreApprovedOnlyOnce(t *testing.T) {
	for _, command := range repositoryCommands {
		v := Policy{Allow: rules(t, "Bash")}.Review(bash("rm -r x; " + command))
		if v.Outcome != Held || !v.Protected || v.Contained || v.Always != nil {
			t.Errorf("%s: got %+v", command, v)
		}
		expect(t, Policy{Unsandboxed: true}, bash(command), Allowed)
		expect(t, Policy{ReadOnly: true}, bash(command), Denied)
	}
	write := Call{Tool: "write_file", Writes: []string{"/w/.agents/x"}, Protected: true}
	expect(t, Policy{Allow: rules(t, "Write")}, write, Held)
}

func TestRulesOnOffer(t *testing.T) {
	for command, want := range map[string]string{
		`go test ./... && ls`:     "[[go test]]",
		`rm -rf build; make`:      "[[rm -rf build] [make]]",
		`npm run lint`:            "[[npm run lint]]",
		`python3.11 -m pytest -q`: "[[python3.11 -m pytest -q]]",
		`rm -rf "$x"`:             "[]",
		`make; sudo make install`: "[]",
		`env A=1 make`:            "[]",
		`python3`:                 "[]",
		`echo x > f`:              "[]",
	} {
		policy := Policy{Mode: Untrusted}
		always := policy.Review(bash(command)).Always
		if got := fmt.Sprint(always); got != want {
			t.Errorf("%s: offered %s, want %s", command, got, want)
		}
		for _, prefix := range always {
			rule, _ := AllowPrefix(prefix)
			policy.Allow = append(policy.Allow, rule)
		}
		if always != nil {
			expect(t, policy, bash(command), Allowed)
		}
	}
}

func TestStoredRules(t *testing.T) {
	for _, broad := range []string{
		"", "git", "git -c a=b", "python3", "python -c", "/bin/bash -lc", "env", "sudo ls", "node -e", "deno run",
		"python3 -W ignore", "bash -o pipefail -c", "uv run", "bundle exec",
	} {
		if _, err := AllowPrefix(strings.Fields(broad)); err == nil {
			t.Errorf("%q was taken as a rule", broad)
		}
	}
	var policy Policy
	for _, prefix := range []string{"rm -rf build", "find .", "git push"} {
		rule, _ := AllowPrefix(strings.Fields(prefix))
		policy.Allow = append(policy.Allow, rule)
	}
	deny, _ := DenyPrefix([]string{"git", "push", "--force"})
	byPath, _ := DenyPrefix([]string{"/usr/bin/touch"})
	policy.Deny = []Rule{deny, byPath}
	for command, want := range map[string]Outcome{
		`rm -rf "build"`: Allowed, `git push origin`: Allowed, `rm -rf builds`: Held, `rm -rf build; rm -rf src`: Held,
		`find . -delete`: Held, `PATH=. rm -rf build`: Held, `env git push --force origin`: Denied,
		`rm -rf build src`: Held, `rm -rf build "$x"`: Held, `touch a`: Denied,
	} {
		expect(t, policy, bash(command), want)
	}
}
