package subagent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/text"
)

const (
	reportBytes = 24_000 // of the answers that are handed over together
	leastAnswer = 500
)

const howToTake = "This work is not in your workspace. `git merge %[1]s` merges it, with the user's approval. " +
	"`git diff --binary HEAD...%[1]s | git -C \"$(git rev-parse --show-toplevel)\" apply` takes it as uncommitted changes."

// Lead returns the parent's advisers. The first hands results to the model, and holds a stop until the children have ended.
// The rest do not hear of a stop that it holds: there is nothing to audit or verify before the model has seen those results.
func (c *Crew) Lead(rest ...agent.Adviser) []agent.Adviser {
	held := false
	advisers := []agent.Adviser{func(ctx context.Context, moment agent.Moment) (agent.Verdict, error) {
		if moment == agent.Stopping {
			if err := c.Wait(ctx); err != nil {
				return agent.End, err
			}
		}
		news, seen := c.report(c.where(unreported))
		if held = news != "" && moment == agent.Stopping; news == "" {
			return agent.Proceed, nil
		}
		c.Log.Append(append([]session.Payload{event.Note{About: "subagents", Text: news}}, seen...)...)
		return agent.Hold, nil
	}}
	for _, advise := range rest {
		advisers = append(advisers, func(ctx context.Context, moment agent.Moment) (agent.Verdict, error) {
			if held {
				return agent.Proceed, nil
			}
			return advise(ctx, moment)
		})
	}
	return advisers
}

// Collect waits for every child. It returns the results that the model has not seen, and the events that say it now has.
func (c *Crew) Collect(ctx context.Context) (news string, seen []session.Payload, err error) {
	if err := c.Wait(ctx); err != nil {
		return "", nil, err
	}
	news, seen = c.report(c.where(unreported))
	return news, seen, nil
}

// report gives the result of each child that has ended, and the state of the others.
func (c *Crew) report(children []*Child) (news string, seen []session.Payload) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var parts []string
	for _, child := range children {
		if child.end == nil {
			parts = append(parts, child.state())
			continue
		}
		parts = append(parts, child.result(max(reportBytes/len(children), leastAnswer)))
		if !child.reported {
			seen = append(seen, event.SubagentReported{ID: child.ID})
		}
	}
	return strings.Join(parts, "\n\n"), seen
}

func (ch *Child) result(room int) string {
	lines := []string{ch.state()}
	if answer := strings.TrimSpace(ch.end.Answer); answer != "" {
		lines = append(lines, event.Tagged("result", "of", ch.ID, text.Clip(answer, room)))
	}
	switch work := ch.end.Work; {
	case work == nil:
	case work.Branch != "":
		lines = append(lines, work.DiffStat, fmt.Sprintf(howToTake, work.Branch))
	case work.Kept == "":
		lines = append(lines, "It changed no file, so its worktree and branch are gone.")
	}
	return strings.Join(lines, "\n")
}

func (ch *Child) state() string {
	name := fmt.Sprintf("%s (%s) ", ch.ID, ch.Role)
	switch {
	case ch.end != nil:
		return name + ch.end.Outcome()
	case !live(ch):
		return name + "was cut off; the next prompt saves its work"
	case !ch.started:
		return name + "queued"
	}
	return fmt.Sprintf("%srunning · %s · %s", name, text.Count(ch.steps, "step"), cmp.Or(ch.doing, "waiting for the model"))
}

// Status has a line for each child.
func (c *Crew) Status() string { return c.status(c.where(everyone)) }

func (c *Crew) status(children []*Child) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for _, child := range children {
		lines = append(lines, child.state())
	}
	return cmp.Or(strings.Join(lines, "\n"), "This session has no subagents.")
}
