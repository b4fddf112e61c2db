package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muse/muse/internal/text"
)

const gitTimeout = 10 * time.Minute

// These commands run outside the sandbox, on files that a subagent wrote, so they start no program that those files could be.
var inert = []string{
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false", "-c", "core.quotePath=false",
}

var identity = []string{
	"GIT_AUTHOR_NAME=muse", "GIT_AUTHOR_EMAIL=muse@localhost", "GIT_COMMITTER_NAME=muse", "GIT_COMMITTER_EMAIL=muse@localhost",
}

// A git runs commands in dir. It keeps its first error, after which it runs nothing.
type git struct {
	dir    string
	gitDir string // if set, no .git file is consulted
	err    error
}

func (g *git) run(ctx context.Context, args ...string) string { return g.feed(ctx, "", args...) }

// paths runs a command that lists paths.
func (g *git) paths(ctx context.Context, args ...string) []string {
	return strings.FieldsFunc(g.run(ctx, append(args, "-z")...), func(r rune) bool { return r == 0 })
}

func (g *git) feed(ctx context.Context, input string, args ...string) string {
	if g.err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", slices.Concat(inert, args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = g.dir, g.env(), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not stop the saving of work
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Run(); err != nil {
		g.err = fmt.Errorf("git %s: %s", args[0], cmp.Or(text.Line(stderr.String(), 500), err.Error()))
	}
	return strings.TrimSuffix(stdout.String(), "\n")
}

// env leaves out git's own variables, which inside a git hook point at another index or repository.
func (g *git) env() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG_") && !strings.HasPrefix(v, "GIT_EXEC_PATH=")
	})
	if g.gitDir != "" {
		env = append(env, "GIT_DIR="+g.gitDir, "GIT_WORK_TREE="+g.dir)
	}
	return append(append(env, identity...), "GIT_TERMINAL_PROMPT=0")
}
