package pins

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

const maxScratch = 1000

// A Change is a file that was added, vanished, or differs in content, run bit or link target.
type Change struct {
	Path string

	old     *file  // nil if it was added
	stamp   stamp  // zero if it vanished
	hash    string // stands for what it holds now
	ignored bool
}

func (c Change) vanished() bool { return c.stamp == stamp{} }

// Changes are sorted by path, but for those from Shown.
type Changes []Change

// An examination is what reading a file showed. It holds for as long as the stamp does.
type examination struct {
	stamp     stamp
	hash      string
	unchanged bool
}

// Changes compares the workspace with the snapshot.
func (s *Snapshot) Changes(ctx context.Context) (Changes, error) {
	start := time.Now()
	files, err := scan(ctx, s.workspace, func(dir string, _ bool) bool { return s.Skipped[dir] })
	if err != nil {
		return nil, err
	}
	var changes Changes
	s.looks++
	for i := range files {
		now, old := &files[i], s.byPath[files[i].Path]
		if old != nil {
			old.lastSeen = s.looks
			if now.Ignored = old.Ignored; now.Stamp == old.Stamp && !old.needsReading() {
				continue
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if found := s.examine(old, now, start); !found.unchanged {
			changes = append(changes, Change{now.Path, old, now.Stamp, found.hash, now.Ignored})
		}
	}
	for i := range s.files {
		if old := &s.files[i]; old.lastSeen != s.looks {
			changes = append(changes, Change{Path: old.Path, old: old, ignored: old.Ignored})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// needsReading reports whether the stamp cannot be trusted and there is something better to go by.
func (f *file) needsReading() bool { return f.Fresh && (f.Hash != "" || f.Link != "" || f.Blob != "") }

func (s *Snapshot) examine(old, now *file, start time.Time) examination {
	found := s.examined[now.Path]
	if found.stamp == now.Stamp {
		return found
	}
	found = examination{stamp: now.Stamp}
	switch {
	case now.Stamp.isLink():
		found.hash, found.unchanged = "link "+now.Link, old != nil && old.Link == now.Link
	case !now.Ignored || old != nil && old.Hash != "": // build output is not worth reading
		found.hash = hashFile(s.abs(now.Path))
		found.unchanged = old != nil && old.Stamp.runnable() == now.Stamp.runnable() && s.sameContent(old, now, found.hash)
	}
	found.hash = cmp.Or(found.hash, fmt.Sprint(now.Stamp))
	if !now.Stamp.freshAt(start) {
		s.examined[now.Path] = found
	}
	return found
}

func (s *Snapshot) sameContent(old, now *file, hash string) bool {
	if old.Hash != "" {
		return old.Hash == hash
	}
	if old.Blob == "" || old.Stamp.Size != now.Stamp.Size {
		return false
	}
	content, err := readRegular(s.abs(now.Path), maxPinnedFile)
	if err == nil && isBlob(content, old.Blob) {
		return true
	}
	// Git may hold the file in another form, such as with other line ends. Then only the stamp is left.
	return old.Stamp == now.Stamp
}

// WrittenSince adds to scratch the paths whose content is not as it was in before: what a check that ran
// in between wrote. Source files never count, or a formatter in a check would hide the work on them.
func (c Changes) WrittenSince(before Changes, scratch []string) []string {
	was := map[string]string{}
	for _, change := range before {
		was[change.Path] = change.state()
	}
	written := slices.Clone(scratch)
	for _, change := range c.Work(scratch) {
		if len(written) < maxScratch && was[change.Path] != change.state() && !isSource(change.Path) {
			written = append(written, change.Path)
		}
	}
	return written
}

func (c Change) state() string { return fmt.Sprint(c.hash, " ", c.stamp.runnable()) }

// Work leaves out ignored files and scratch.
func (c Changes) Work(scratch []string) Changes {
	isScratch := setOf(scratch)
	return c.where(func(c Change) bool { return !c.ignored && !isScratch[c.Path] })
}

// Shown is what a judge should read: the given tests, then the work and any older file that a check rewrote.
func (c Changes) Shown(tests, scratch []string) Changes {
	isTest, isScratch := setOf(tests), setOf(scratch)
	return append(
		c.where(func(c Change) bool { return isTest[c.Path] }),
		c.where(func(c Change) bool { return !isTest[c.Path] && !c.ignored && (c.old != nil || !isScratch[c.Path]) })...)
}

func (c Changes) where(keep func(Change) bool) Changes {
	return slices.DeleteFunc(slices.Clone(c), func(c Change) bool { return !keep(c) })
}

// Paths lists the changed files.
func (c Changes) Paths() []string {
	paths := make([]string, len(c))
	for i, change := range c {
		paths[i] = change.Path
	}
	return paths
}

// Digest is the same for the same changes.
func (c Changes) Digest() string {
	hash := sha256.New()
	for _, change := range c {
		_, _ = fmt.Fprintf(hash, "%s\x00%s\x00", change.Path, change.state())
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
