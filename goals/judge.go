package goals

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/muse/muse/goals/internal/pins"
	"github.com/muse/muse/internal/text"
	"github.com/muse/muse/internal/verdict"
)

//go:embed judge.md
var judgeInstructions string

// What the judge reads is bounded by these.
const (
	judgeDiffBytes = 32_000
	judgeRunBytes  = 6000
	judgeListBytes = 2000
)

// The details of a refusal that is no verdict.
const (
	unreadable = verdict.Unreadable
	noJudge    = "no check can verify this goal, and there is no judge"
)

func (a *Auditor) judge(ctx context.Context, g Goal, changes pins.Changes, audit *Audit) error {
	audit.Reason = reasonJudgeRefused
	switch {
	case a.Judge == nil:
		audit.Detail = noJudge
		return nil
	case g.verdict.Digest == audit.Digest: // asked often enough, a judge would agree by chance
		audit.Detail = g.verdict.Detail
		return nil
	}
	tests := slices.Concat(audit.TestsChanged, audit.TestsAdded)
	diff := a.snapshot.Diff(ctx, changes.Shown(tests, audit.Scratch), judgeDiffBytes)
	evidence := section("objective", g.Objective) +
		section("diff", diff) +
		section("tests_changed_or_removed", text.Clip(strings.Join(audit.TestsChanged, "\n"), judgeListBytes)) +
		section("tests_added", text.Clip(strings.Join(audit.TestsAdded, "\n"), judgeListBytes)) +
		section("checks_before_the_work", describe(g.Baseline, judgeRunBytes)) +
		section("checks_now", describe(audit.Checks, judgeRunBytes))
	if audit.PinnedChecks != nil {
		evidence += section("checks_now_with_the_original_tests", describe(audit.PinnedChecks, judgeRunBytes))
	}
	answer, err := a.Judge(ctx, judgeInstructions, evidence)
	if err != nil {
		return fmt.Errorf("the judge gave no answer: %w", err)
	}
	var passed bool
	if passed, audit.Detail = verdict.Read(answer); passed {
		audit.Reason, audit.Grade = "", Judged
	}
	return nil
}

func section(name, body string) string {
	return text.Tagged("evidence", "name", name, cmp.Or(strings.TrimSpace(body), "(none)")) + "\n"
}
