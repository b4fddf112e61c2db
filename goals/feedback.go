package goals

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muse/muse/internal/text"
)

const (
	feedbackBytes = 8000
	namesShown    = 20
)

// Brief tells a model what the goal is and how its checks last ran.
func (g Goal) Brief() string {
	brief := "Objective: " + g.Objective + "\n\n"
	if len(g.Latest) == 0 {
		return brief + "The goal has no check."
	}
	return brief + "Its checks, as the runtime last ran them:\n" + describe(g.Latest, feedbackBytes)
}

// Feedback tells a model how the audit went, in bounded space.
func (a Audit) Feedback() string {
	switch a.Reason {
	case "":
		return fmt.Sprintf("The audit passed. The goal is complete (%s).", a.Grade)
	case reasonChecksFailed:
		return "The goal is not complete: a check fails.\n" + describe(failed(a.Checks), feedbackBytes)
	case ReasonTestsChanged:
		return fmt.Sprintf("The goal is not complete: the checks pass only because pinned files changed: %s. "+
			"Restore them and fix the code; if they are wrong, say that you are blocked, and why. With the files as pinned:\n%s",
			text.List(a.TestsChanged, namesShown), describe(failed(a.PinnedChecks), feedbackBytes))
	case reasonJudgeRefused:
		return "The goal is not complete: a judge read the changes and did not agree: " + a.Detail
	}
	return "The goal is not complete: the audit could not finish: " + a.Detail
}

func failed(results []Result) []Result {
	return slices.DeleteFunc(slices.Clone(results), Result.Passed)
}

// describe shows the results with about room bytes of output between them.
func describe(results []Result, room int) string {
	var parts []string
	for _, r := range results {
		output := text.Clip(strings.TrimSpace(r.Output), room/len(results))
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("$ %s\n[%s]\n%s", text.Clip(r.Command, 1000), r, output)))
	}
	return strings.Join(parts, "\n\n")
}
