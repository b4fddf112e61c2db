package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Command is a bash script. It starts in the workspace, with empty input.
type Command struct {
	Script   string
	Timeout  time.Duration // zero means none
	Output   io.Writer     // gets stdout and stderr, merged; may be nil
	ReadOnly bool          // the workspace is read-only too, unless the sandbox is disabled
	Layer    *Layer        // run on a throwaway version of the workspace
}

// Result is how a command ended.
type Result struct {
	ExitCode int // 128 plus the signal's number, if one ended it
	TimedOut bool
	Notes    []string // what the sandbox did or probably caused, and the flag that lifts it
	Copied   bool     // the layer was a copy at another path
}

// Run runs a command and ends every process that it started.
// The error says that it could not run or was cancelled; in the latter case the result still has its notes.
func (s *Sandbox) Run(ctx context.Context, c Command) (Result, error) {
	if strings.ContainsRune(c.Script, 0) {
		return Result{}, errors.New(`the command holds a NUL byte, which bash cannot read; write it as printf '\0'`)
	}
	if err := cmp.Or(ctx.Err(), s.Confirm(ctx)); err != nil {
		return Result{}, err
	}
	var seen sample
	c.Output = io.MultiWriter(&seen, cmp.Or(c.Output, io.Discard))
	result, err := s.dispatch(ctx, c)
	if err == nil && result.ExitCode != 0 && !s.policy.Disabled {
		result.Notes = append(result.Notes, s.explain(c, seen.String())...)
	}
	return result, err
}

func (s *Sandbox) dispatch(ctx context.Context, c Command) (Result, error) {
	workspace := s.view().workspace
	switch {
	case c.Layer != nil:
		return s.runLayered(ctx, c)
	case s.policy.Disabled:
		return s.unconfined(workspace).run(ctx, c)
	case c.ReadOnly:
		return s.runConfined(ctx, c, func(around []mount, cache string) []mount {
			return append(around, readOnly(workspace), writable(cache, cache))
		})
	}
	return s.runGuarded(ctx, c)
}

// runGuarded runs a command that may write to the workspace.
func (s *Sandbox) runGuarded(ctx context.Context, c Command) (Result, error) {
	workspace, g := s.view().workspace, s.startGuard()
	result, err := s.runConfined(ctx, c, func(around []mount, cache string) []mount {
		var mounts []mount
		for _, path := range slices.Concat(g.present, s.ownFolders()) {
			if !s.view().isHidden(path) {
				mounts = append(mounts, readOnly(path))
			}
		}
		mounts = append(append(mounts, around...), writable(workspace, workspace), writable(cache, cache))
		return append(mounts, pins(workspace, mounts, g.links)...)
	})
	result.Notes = s.endGuard()
	return result, err
}

// runConfined runs a command under bwrap. complete adds the workspace and the build cache to the mounts around them.
func (s *Sandbox) runConfined(ctx context.Context, c Command, complete func(around []mount, cache string) []mount) (Result, error) {
	temp, err := s.TempDir()
	if err != nil {
		return Result{}, err
	}
	cache, err := s.buildCache(filepath.Dir(temp))
	if err != nil {
		return Result{}, err
	}
	return s.confined(complete(s.surroundings(temp), cache), cache).run(ctx, c)
}

// confined has a shell as process 1, so that bwrap exits only once the kernel has ended all the others.
// It needs no --new-session, as every process is started in one.
func (s *Sandbox) confined(mounts []mount, cache string) process {
	argv := []string{s.bwrap, "--unshare-all", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL", "--info-fd", "5"}
	if s.policy.Network == Enabled {
		argv = append(argv, "--share-net")
	}
	argv = append(argv, mountOptions(mounts)...)
	argv = append(argv, "--chdir", s.view().workspace, "--", "/bin/sh", "-c", `"$@"; exit`, "sh")
	return process{argv: append(argv, s.bash(readScript+runScript)...), dir: "/", env: s.confinedEnv(cache)}
}

func (s *Sandbox) unconfined(dir string) process {
	return process{argv: s.bash(readScript + watchParent + runScript), dir: dir, env: s.env(dir)}
}

func (s *Sandbox) bash(script string) []string {
	return []string{cmp.Or(s.lookPath("bash"), "/bin/bash"), "-c", script, "bash"}
}
