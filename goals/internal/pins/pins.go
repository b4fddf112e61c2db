// Package pins remembers a workspace as it was when a goal was set, and tells what has changed since.
package pins

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Selection says which files, beside tests and their runners' configuration, are pinned.
type Selection struct {
	Checks  []string // the scripts that these commands name
	Protect []string // globs
}

// A Snapshot is the workspace as it was. It is not safe for concurrent use.
type Snapshot struct {
	ID string

	workspace, store string
	index
	byPath   map[string]*file
	examined map[string]examination
}

// A file is a regular file or a link, as it was.
type file struct {
	Path    string
	Stamp   stamp
	Ignored bool
	Fresh   bool // it may since have been written within the same tick of the clock
	Binary  bool

	Link   string
	Blob   string // git's id for the content
	Hash   string // the content's SHA-256
	Packed bool
	Offset int64
}

// Take records the workspace in the folder store.
func Take(ctx context.Context, workspace, store string, selection Selection) (*Snapshot, error) {
	if err := os.MkdirAll(store, 0o700); err != nil {
		return nil, err
	}
	blobs := make(chan map[string]string, 1)
	go func() { blobs <- cleanBlobs(ctx, workspace) }()

	s := &Snapshot{workspace: workspace, store: store}
	s.Skipped = map[string]bool{}
	rules := newRules(s.present(), selection)
	if dir, inside := rules.view.relative(store); inside {
		s.Skipped[dir] = true
	}
	start := time.Now()
	files, err := scan(ctx, workspace, func(dir string, ignored bool) bool {
		if ignored && !rules.reach(dir) {
			s.Skipped[dir] = true
		}
		return s.Skipped[dir]
	})
	clean := <-blobs
	if err != nil {
		return nil, err
	}
	for i := range files {
		f := &files[i]
		f.Blob, f.Fresh = clean[f.Path], f.Stamp.freshAt(start)
		f.Ignored = f.Ignored && f.Blob == ""
	}
	s.setFiles(files)
	return s, s.save(ctx, rules)
}

func (s *Snapshot) setFiles(files []file) {
	s.Files, s.byPath, s.examined = files, make(map[string]*file, len(files)), map[string]examination{}
	for i := range files {
		s.byPath[files[i].Path] = &files[i]
	}
}

// Pinned lists the files that are pinned, in whole or in part, sorted.
func (s *Snapshot) Pinned(selection Selection) []string {
	rules, paths := newRules(s.past(), selection), []string{}
	for i := range s.Files {
		f := &s.Files[i]
		if rules.pinsWhole(f) || isManifest(f.Path) && s.hadTestEntries(f.Path, rules) {
			paths = append(paths, f.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

// A view is the workspace at one moment. Its functions return nothing for what is not there.
type view struct {
	root, realRoot string
	read           func(path string) []byte
	link           func(path string) string
}

func (s *Snapshot) present() view {
	return view{s.workspace, realPath(s.workspace),
		func(path string) []byte {
			content, _ := readRegular(s.abs(path), maxPinnedFile)
			return content
		},
		func(path string) string {
			target, _ := os.Readlink(s.abs(path))
			return target
		}}
}

func (s *Snapshot) past() view {
	return view{s.workspace, realPath(s.workspace),
		func(path string) []byte {
			if f := s.byPath[path]; f != nil && f.Packed {
				content, _ := s.unpack(f)
				return content
			}
			return nil
		},
		func(path string) string {
			if f := s.byPath[path]; f != nil {
				return f.Link
			}
			return ""
		}}
}

func (s *Snapshot) abs(path string) string { return filepath.Join(s.workspace, path) }

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// relative returns name as a clean path from the workspace, and whether it lies within that.
func (v view) relative(name string) (string, bool) {
	name = path.Clean(name)
	for _, root := range []string{v.root, v.realRoot} {
		if rel, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(rel) {
			return rel, true
		}
	}
	return name, filepath.IsLocal(name)
}

// follow returns the links on the way to name and then the file that it stands for, as far as they are in the workspace.
func (v view) follow(name string) (way []string) {
	const maxLinks = 40
	for len(way) < maxLinks {
		rel, inside := v.relative(name)
		if !inside {
			break
		}
		link, target := v.firstLink(rel)
		if link == "" {
			return append(way, rel)
		}
		way, name = append(way, link), from(path.Dir(link), target)+rel[len(link):]
	}
	return way
}

func (v view) firstLink(name string) (link, target string) {
	for part := range strings.SplitSeq(name, "/") {
		link = path.Join(link, part)
		if target = v.link(link); target != "" {
			return link, target
		}
	}
	return "", ""
}

// from returns what name means in the folder dir.
func from(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}

func (f *file) perm() fs.FileMode { return fs.FileMode(f.Stamp.Mode).Perm() }
