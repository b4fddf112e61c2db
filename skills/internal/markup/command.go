// Package markup finds things in the Markdown of a skill: commands, links and hidden characters.
package markup

import (
	"slices"
	"strings"
)

// Command is a !`command`, whose output takes its place when the skill is invoked.
type Command struct {
	Text       string
	Line       int // from 1
	Start, End int // the bytes from the ! to just past the closing backtick
}

// Commands returns each !`command` that starts a line or follows a space, outside inline code.
func Commands(body string) []Command {
	var commands []Command
	offset, number := 0, 0
	for line := range strings.Lines(body) {
		number++
		for _, span := range codeSpans(line) {
			before, code := line[:span.start], line[span.start+1:span.end-1]
			marked := before == "!" || strings.HasSuffix(before, " !") || strings.HasSuffix(before, "\t!")
			if marked && !strings.Contains(code, "`") && strings.TrimSpace(code) != "" {
				commands = append(commands, Command{code, number, offset + span.start - 1, offset + span.end})
			}
		}
		offset += len(line)
	}
	return commands
}

// WithoutCode returns s with a space in place of everything between backticks.
func WithoutCode(s string) string {
	var b strings.Builder
	from := 0
	for _, span := range codeSpans(s) {
		b.WriteString(s[from:span.start] + " ")
		from = span.end
	}
	return b.String() + s[from:]
}

type span struct{ start, end int }

// codeSpans pairs each run of backticks with the next run of the same length.
func codeSpans(s string) []span {
	var runs []span
	for i := 0; i < len(s); i++ {
		if s[i] == '`' {
			end := len(s) - len(strings.TrimLeft(s[i:], "`"))
			runs, i = append(runs, span{i, end}), end
		}
	}
	closer, next := make([]int, len(runs)), map[int]int{}
	for i, run := range slices.Backward(runs) {
		length := run.end - run.start
		closer[i], next[length] = next[length], i
	}
	var spans []span
	for i := 0; i < len(runs); i++ {
		if closer[i] > 0 {
			spans, i = append(spans, span{runs[i].start, runs[closer[i]].end}), closer[i]
		}
	}
	return spans
}
