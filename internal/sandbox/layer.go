package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muse/muse/internal/proc"
)

// A Layer is a set of changes that one command sees in the workspace. The command may write anywhere
// in the result, and none of that reaches the real files. Paths are relative to the workspace, with slashes.
type Layer struct {
	Files  map[string]string // each path, and the host file (or link) that stands there
	Remove []string          // paths to leave out, before Files are laid
}

func (l *Layer) validate() error {
	for _, path := range slices.AppendSeq(slices.Clone(l.Remove), maps.Keys(l.Files)) {
		if !filepath.IsLocal(path) || filepath.Clean(path) != path || path == "." {
			return fmt.Errorf("the layer's path %q is not a clean path inside the workspace", path)
		}
	}
	return nil
}

// runLayered tries an overlay mount, which costs nothing for a large workspace, and then a copy.
func (s *Sandbox) runLayered(ctx context.Context, c Command) (Result, error) {
	if err := c.Layer.validate(); err != nil {
		return Result{}, err
	}
	stage, err := makeScratch()
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = removeTree(stage) }()
	if s.hasMounts() {
		result, err := s.runOnOverlay(ctx, c, stage)
		if _, failed := errors.AsType[setupError](err); !failed {
			return result, err
		}
	}
	return s.runOnCopy(ctx, c, stage)
}

// hasMounts reports whether a command can be shown one folder at the path of another.
func (s *Sandbox) hasMounts() bool { return !s.policy.Disabled && s.seatbelt == "" }

// runOnOverlay returns a setupError where bwrap, the kernel or the file system has no overlays.
func (s *Sandbox) runOnOverlay(ctx context.Context, c Command, stage string) (Result, error) {
	workspace, upper, work := s.view().workspace, filepath.Join(stage, "upper"), filepath.Join(stage, "work")
	err := errors.Join(copyEntry(workspace, upper), os.Mkdir(work, 0o700), c.Layer.whiteOut(workspace, upper), c.Layer.lay(upper))
	if err != nil {
		return Result{}, setupError(err.Error())
	}
	return s.runConfined(ctx, c, func(around []mount, cache string) []mount {
		return append(around,
			mount{workspace, []string{"--overlay-src", workspace, "--overlay", upper, work}},
			mount{cache, []string{"--overlay-src", cache, "--tmp-overlay"}})
	})
}

func (s *Sandbox) runOnCopy(ctx context.Context, c Command, stage string) (Result, error) {
	workspace, cold := s.view().workspace, filepath.Join(stage, "cache")
	dir := filepath.Join(stage, "copy", filepath.Base(workspace))
	if err := errors.Join(os.Mkdir(cold, 0o700), os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return Result{}, err
	}
	if err := s.copyWorkspace(ctx, c.Layer, dir, stage); err != nil {
		return Result{}, fmt.Errorf("cannot copy the workspace: %w", err)
	}
	if s.hasMounts() {
		return s.runConfined(ctx, c, func(around []mount, cache string) []mount {
			return append(around, writable(dir, workspace), writable(cold, cache))
		})
	}
	if err := retarget(workspace, dir); err != nil {
		return Result{}, err
	}
	result, err := s.runElsewhere(ctx, c, dir, cold)
	result.Copied = true
	return result, err
}

// runElsewhere runs a command in dir, a copy of the workspace.
func (s *Sandbox) runElsewhere(ctx context.Context, c Command, dir, cache string) (Result, error) {
	if s.policy.Disabled {
		p := s.unconfined(dir)
		p.env = proc.Without(p.env, cargoTarget) // cargo would take the copy's builds for the workspace's
		return p.run(ctx, c)
	}
	temp, err := s.TempDir()
	if err != nil {
		return Result{}, err
	}
	return s.runAt(ctx, c, site{dir, temp, cache, append(s.surroundings(temp), writable(dir, dir), writable(cache, cache))})
}

// copyWorkspace makes dir the workspace as the layer changes it, without what a command could not read there.
func (s *Sandbox) copyWorkspace(ctx context.Context, l *Layer, dir, stage string) error {
	v, own := s.view(), append(s.ownFolders(), stage)
	err := copyTree(ctx, v.workspace, dir, func(path string) bool {
		return slices.Contains(own, path) || slices.Contains(v.hidden, path) || os.IsPermission(syscall.Access(path, mayRead))
	})
	if err != nil {
		return err
	}
	for _, path := range l.Remove {
		if reachable(dir, path) {
			if err := os.RemoveAll(filepath.Join(dir, path)); err != nil {
				return err
			}
		}
	}
	return l.lay(dir)
}

// retarget points the copy's links at itself where they would lead back into the workspace.
func retarget(workspace, dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		if end := realPath(path); within(workspace, end) && !within(dir, end) {
			return errors.Join(os.Remove(path), os.Symlink(dir+strings.TrimPrefix(end, workspace), path))
		}
		return nil
	})
}

// lay puts the layer's files under root, dated now so that build tools see a change.
func (l *Layer) lay(root string) error {
	for _, path := range slices.Sorted(maps.Keys(l.Files)) {
		dst, err := makeRoom(root, path)
		if err != nil {
			return err
		}
		if err := copyEntry(l.Files[path], dst); err != nil {
			return err
		}
		if info, err := os.Lstat(dst); err == nil && info.Mode().IsRegular() {
			// A second ahead, since Python takes a cached module for fresh if its source's size and second are the same.
			if err := os.Chtimes(dst, time.Time{}, time.Now().Add(time.Second)); err != nil {
				return err
			}
		}
	}
	return nil
}

// whiteOut marks the removed paths as deleted in an overlay's upper folder. Children go first, so that a parent's mark stays.
func (l *Layer) whiteOut(workspace, upper string) error {
	for _, path := range slices.Backward(slices.Sorted(slices.Values(l.Remove))) {
		if !reachable(workspace, path) {
			continue
		}
		if l.laysBeneath(path) {
			// The mark would give way to a folder, which shows the old one's entries.
			return fmt.Errorf("%s is both left out and laid into", path)
		}
		dst, err := makeRoom(upper, path)
		if err != nil {
			return err
		}
		if err := syscall.Mknod(dst, syscall.S_IFCHR, 0); err != nil {
			return err
		}
	}
	return nil
}

func (l *Layer) laysBeneath(dir string) bool {
	for path := range l.Files {
		if beneath(dir, path) {
			return true
		}
	}
	return false
}

// reachable reports whether path exists under root, with no link on the way to it.
func reachable(root, path string) bool {
	full := filepath.Join(root, path)
	return exists(full) && realPath(filepath.Dir(full)) == filepath.Dir(full)
}

// makeRoom clears path under root and makes its parents real folders, so that nothing is written through a link.
func makeRoom(root, path string) (string, error) {
	at := root
	for name := range strings.SplitSeq(path, "/") {
		if info, err := os.Lstat(at); err != nil || !info.IsDir() {
			if err := errors.Join(os.RemoveAll(at), os.Mkdir(at, 0o755)); err != nil {
				return "", err
			}
		}
		at = filepath.Join(at, name)
	}
	return at, os.RemoveAll(at)
}
