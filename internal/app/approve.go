package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/muse/muse/internal/approval"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/tool"
	"github.com/muse/muse/internal/tool/dialog"
)

// approve decides whether an action runs. No one can be asked, so a held call is denied.
func (s *run) approve(_ context.Context, name string, action tool.Action) session.Decision {
	switch {
	case action.HasEffect() && s.driver.Ended(): // or the workspace would no longer be the one that was audited
		return session.Decision{Reason: fmt.Sprintf("the goal is %s, so nothing more may change in this turn", s.driver.Goal().Status)}
	case action.HasEffect() && s.current.waitsFor != "":
		return session.Decision{Reason: "the turn is waiting for the user"}
	}
	call := approval.Call{Tool: name, Command: action.Command, Reads: action.Reads, Writes: action.Writes}
	if name == dialog.SubmitPlanName {
		if s.driver.Pursuing() {
			return session.Decision{Reason: "this turn works on a goal; carry the plan out instead"}
		}
		call.Writes = nil // it only adds a file to the folder of plans
	}
	verdict := s.approvalPolicy().Review(call)
	if strings.HasSuffix(name, "_memory") && len(action.Writes) > 0 && verdict.Outcome != approval.Denied {
		verdict = s.reviewNote(action.Writes[0])
	}
	switch {
	case verdict.Outcome != approval.Held:
		return session.Decision{Allowed: verdict.Outcome == approval.Allowed, Reason: verdict.Reason}
	case s.NoApprovals:
		return session.Decision{Allowed: true, Reason: "--yolo turns approvals off"}
	}
	return session.Decision{Reason: "denied, because it needs approval and this run has no one to ask: " + verdict.Reason}
}

// reviewNote holds a change to the team's notes, which reach everyone's prompts, and allows one to the user's own.
func (s *run) reviewNote(file string) approval.Verdict {
	if !strings.HasPrefix(file, s.notes.TeamDir()+string(filepath.Separator)) {
		return approval.Verdict{Outcome: approval.Allowed, Reason: "a personal note"}
	}
	verdict := approval.Verdict{Outcome: approval.Held, Reason: "the team's notes change only with the user's consent; use the scope project instead"}
	if s.ApprovalMode == approval.Never {
		verdict.Outcome = approval.Denied
	}
	return verdict
}

func (s *run) approvalPolicy() approval.Policy {
	policy := approval.Policy{Mode: s.ApprovalMode, ReadOnly: s.readOnly(), Unsandboxed: s.DisableSandbox, Workspace: s.Workspace.Dir}
	for _, skill := range s.current.skills {
		policy.Allow = append(policy.Allow, rules(skill.AllowedTools)...)
		policy.Deny = append(policy.Deny, rules(skill.DisallowedTools)...)
	}
	return policy
}

// rules leaves out entries that name no tool of ours; `skills inspect` reports those.
func rules(entries []string) (parsed []approval.Rule) {
	for _, entry := range entries {
		if rule, err := approval.ParseRule(entry); err == nil {
			parsed = append(parsed, rule)
		}
	}
	return parsed
}
