package pins

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/muse/muse/internal/text"
)

const (
	maxDiffedFile = 1 << 20
	minDiffShare  = 400 // bytes; files past those that could each get this much are only named
)

// Diff shows the changes as a unified diff of at most about maxBytes, shared fairly between the files.
func (s *Snapshot) Diff(ctx context.Context, c Changes, maxBytes int) string {
	shown, footer := min(len(c), maxBytes/minDiffShare), ""
	if rest := c[shown:]; len(rest) > 0 {
		names := text.Line(strings.Join(rest.Paths(), ", "), maxBytes/10)
		footer = fmt.Sprintf("[not shown: %s: %s]\n", text.Count(len(rest), "more changed file"), names)
	}
	parts, bySize := make([]string, shown), make([]*string, shown)
	for i := range parts {
		parts[i], bySize[i] = s.diffFile(ctx, c[i]), &parts[i]
	}
	// The short ones go first, and leave what they do not need to the long ones.
	slices.SortStableFunc(bySize, func(a, b *string) int { return cmp.Compare(len(*a), len(*b)) })
	room := maxBytes - len(footer)
	for i, part := range bySize {
		*part = cut(*part, room/(shown-i))
		room -= len(*part)
	}
	return strings.Join(parts, "") + footer
}

func cut(diff string, room int) string {
	const noteBytes = 60
	if len(diff) <= room {
		return diff
	}
	head := text.Head(diff, max(room-noteBytes, 0))
	return fmt.Sprintf("%s\n[cut: %d more bytes of this file's diff]\n", head, len(diff)-len(head))
}

func (s *Snapshot) diffFile(ctx context.Context, c Change) string {
	name := text.Line(c.Path, 300)
	oldLabel, nowLabel, notes := "/dev/null", "/dev/null", ""
	var old, now, oldNote, nowNote string
	if c.old != nil {
		oldLabel = "a/" + name
		old, oldNote = diffable(c.old.Stamp, c.old.Link, func() ([]byte, error) { return s.oldContent(ctx, c.old) })
	}
	if !c.vanished() {
		nowLabel = "b/" + name
		link, _ := os.Readlink(s.abs(c.Path))
		now, nowNote = diffable(c.stamp, link, func() ([]byte, error) { return readRegular(s.abs(c.Path), maxDiffedFile) })
	}
	if oldNote != "" {
		notes += "[the old content is " + oldNote + "]\n"
	}
	if nowNote != "" {
		notes, old = notes+"[the new content is "+nowNote+"]\n", ""
	}
	if c.old != nil && !c.vanished() && c.old.Stamp.runnable() != c.stamp.runnable() {
		notes += fmt.Sprintf("[executable: now %t]\n", c.stamp.runnable())
	}
	header := "--- " + oldLabel + "\n+++ " + nowLabel + "\n"
	hunks := strings.TrimPrefix(udiff.Unified(oldLabel, nowLabel, old, now), header)
	return header + cmp.Or(notes+hunks, "[no line differs]\n")
}

// diffable returns one side of a diff as text, or else why it cannot.
func diffable(s stamp, link string, read func() ([]byte, error)) (content, whyNot string) {
	switch {
	case s.isLink():
		return "a link to " + text.Line(link, 1000) + "\n", ""
	case s.Size > maxDiffedFile:
		return "", fmt.Sprintf("too large to show (%d bytes)", s.Size)
	}
	raw, err := read()
	if err != nil {
		return "", "unavailable"
	}
	if content, err = text.Decode(raw); err != nil || strings.Contains(content, "\x00") {
		return "", fmt.Sprintf("binary (%d bytes)", s.Size)
	}
	return content, ""
}
