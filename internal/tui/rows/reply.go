package rows

import (
	"strings"

	"github.com/muse/muse/internal/tui/markdown"
	"github.com/muse/muse/internal/tui/style"
)

// A draft is the reply that is arriving. Its early blocks go to the scrollback before it is whole.
type draft struct {
	text    string
	parsed  markdown.Document
	settled int // blocks
}

// unsettled is the number of closing blocks that more text can change: "2" may yet join the list above it.
const unsettled = 2

// Stream takes the reply's text so far, and returns the lines that can no longer change.
func (t *Transcript) Stream(soFar string) []string {
	if !strings.HasPrefix(soFar, t.draft.text) { // another attempt
		t.draft = draft{}
	}
	t.draft.text, t.draft.parsed = soFar, markdown.Parse(soFar)
	return t.settle(t.draft.parsed.Len() - unsettled)
}

// Unsettled draws the rest of the text so far.
func (t *Transcript) Unsettled() []string {
	if lines := t.draftLines(t.draft.parsed.Len()); len(lines) > 0 {
		return append([]string{""}, lines...)
	}
	return nil
}

func (t *Transcript) reply(whole string) []string {
	lines := t.Stream(whole)
	return append(lines, t.abandon()...)
}

// abandon settles all that has come, so that an interrupted reply stays readable.
func (t *Transcript) abandon() []string {
	lines := t.settle(t.draft.parsed.Len())
	t.draft = draft{}
	return lines
}

func (t *Transcript) settle(end int) []string {
	lines := t.draftLines(end)
	t.draft.settled = max(t.draft.settled, end)
	return t.Block(lines)
}

func (t *Transcript) draftLines(end int) []string {
	lead := "  "
	if t.draft.settled == 0 {
		lead = style.Accent.Text("● ")
	}
	return style.Hang(lead, t.draft.parsed.Lines(t.draft.settled, end, t.Width-2))
}
