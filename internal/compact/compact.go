// Package compact keeps a conversation within the model's window, by replacing its past with a summary.
package compact

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/text"
)

//go:embed summary.md
var summaryPrompt string

const (
	fullPercent    = 80
	mostBytesToken = 4 // until the server's counts show fewer
	pauseSteps     = 5 // after a summary has failed
	maxSummary     = 16_000
)

// ErrNothingToCompact says that the model has not replied since the session began or was last compacted.
var ErrNothingToCompact = errors.New("there is nothing to compact")

// A Compactor is a Model that compacts the conversation when it nears the window or overflows it. It must follow Log.
type Compactor struct {
	Next, Summariser llm.Model
	Window           int // tokens
	Log              *session.Log
	Transcript       *agent.Transcript

	// Keep returns what must survive word for word. It should fit in room bytes where it can.
	Keep func(room int) string

	counted struct { // the latest request, and the server's count of it
		request llm.Request
		tokens  int
	}
	replies int // since the last compaction
	pause   int
}

// Apply folds in an event.
func (c *Compactor) Apply(payload session.Payload) {
	switch e := payload.(type) {
	case event.ModelUsage:
		if e.Spender == event.Agent {
			c.counted.tokens, c.counted.request = e.InputTokens, c.Transcript.Request()
		}
	case session.ModelReply:
		c.replies++
	case session.Compacted:
		c.replies = 0
	}
}

func (c *Compactor) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	if c.pause--; c.pause <= 0 && c.isFull(request) {
		if err := c.Compact(ctx, ""); err != nil && ctx.Err() == nil {
			c.pause = pauseSteps
			c.Log.Append(event.Notice{Code: "compaction_failed", Text: "The conversation was not compacted, and goes on whole: " + err.Error()})
		}
		request = c.Transcript.Request()
	}
	reply, err := c.Next.Complete(ctx, request)
	if !errors.Is(err, llm.ErrOverflow) || c.replies == 0 {
		return reply, err
	}
	c.Window = min(c.Window, c.tokens(request)) // the window is smaller than was thought
	if failure := c.Compact(ctx, ""); failure != nil {
		return reply, fmt.Errorf("%w; compacting it failed too: %w", err, failure)
	}
	return c.Next.Complete(ctx, c.Transcript.Request())
}

// tokens estimates a request by the rate at which the server counted the latest one.
func (c *Compactor) tokens(request llm.Request) int {
	size := request.Size()
	return max(size/mostBytesToken, size*c.counted.tokens/max(c.counted.request.Size(), 1))
}

// isFull asks for two replies since the last compaction, so that a prompt too big for its window is not summed up at every step.
func (c *Compactor) isFull(request llm.Request) bool {
	return c.replies >= 2 && c.tokens(request)*100 > c.Window*fullPercent
}

// Compact replaces the conversation with a summary. If that fails, nothing changes.
func (c *Compactor) Compact(ctx context.Context, focus string) error {
	if c.replies == 0 {
		return ErrNothingToCompact
	}
	request := c.Transcript.Request()
	tokens := max(c.tokens(request), 1)
	window := c.Window * max(request.Size()/tokens, 1) // in bytes
	past, kept := split(request.Messages, window/10)
	summary, err := c.summarise(ctx, past, focus, window*6/10)
	if err != nil {
		return err
	}
	note := "The conversation so far has been replaced by this summary.\n\n" + text.Clip(summary, min(window/10, maxSummary))
	return c.Log.Commit(session.Compacted{
		Text: event.Tagged("runtime", "about", "compaction", note+"\n\n"+c.Keep(window/8)), Kept: len(kept), TokensBefore: tokens,
	})
}

// split keeps the latest reply and what followed it, if that fits in room, so that no result is parted from its call.
func split(messages []llm.Message, room int) (past, kept []llm.Message) {
	for i, m := range slices.Backward(messages) {
		if m.Role != llm.Assistant {
			continue
		}
		if i > 1 && (llm.Request{Messages: messages[i:]}).Size() <= room {
			return messages[:i], messages[i:]
		}
		break
	}
	return messages, nil
}

// summarise asks in a context of its own, and with less if that too overflows.
func (c *Compactor) summarise(ctx context.Context, past []llm.Message, focus string, room int) (string, error) {
	instructions := summaryPrompt
	if focus != "" {
		instructions += "\nThe user asks you to take most care over this: " + text.Head(focus, 2000)
	}
	for attempt := 1; ; attempt, room = attempt+1, room/2 {
		reply, err := c.Summariser.Complete(ctx, llm.Request{
			System: instructions, Messages: []llm.Message{{Role: llm.User, Text: flatten(past, room)}},
		})
		switch summary := strings.TrimSpace(reply.Text); {
		case errors.Is(err, llm.ErrOverflow) && attempt < 3:
		case err == nil && summary == "":
			return "", errors.New("the model's summary was empty")
		default:
			return summary, err
		}
	}
}

// flatten writes the messages as one text of about room bytes. The longest are cut first,
// and the first, which is the task or the last summary, has a quarter of the room to itself.
func flatten(messages []llm.Message, room int) string {
	parts := make([]string, len(messages))
	for i, m := range messages {
		lines := []string{fmt.Sprintf("[%s] %s", m.Role, m.Text)}
		for _, call := range m.Calls {
			lines = append(lines, "[call] "+call.Name+" "+call.Arguments)
		}
		parts[i] = strings.Join(lines, "\n")
	}
	first, rest := text.Clip(parts[0], room/4), parts[1:]
	room -= len(first)
	for limit := room; limit > 200 && len(strings.Join(rest, "")) > room; limit /= 2 {
		rest = make([]string, len(parts)-1)
		for i, part := range parts[1:] {
			rest[i] = text.Clip(part, limit)
		}
	}
	return first + "\n\n" + text.Clip(strings.Join(rest, "\n\n"), room)
}
