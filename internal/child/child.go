// Package child runs the user's own programs outside the sandbox, so that none outlives muse.
package child

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/muse/muse/internal/llm"
)

// Descriptor 3 ends when muse does, however that happens, and the watcher then kills its process group.
const watched = `( (trap '' TERM; read line <&3; kill -KILL 0) </dev/null >/dev/null 2>&1 & ); exec "$@" 3<&-`

// patience bounds the wait on a pipe that a process outside the group may hold open.
const patience = time.Second

// Environ is muse's environment without the providers' keys.
func Environ() []string {
	keys := llm.KeyVariables()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, name)
	})
}

// A Process leads a process group, which ends with it.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Start starts cmd without a terminal.
func Start(cmd *exec.Cmd) (*Process, error) {
	theirs, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Path, cmd.Args = "/bin/sh", slices.Concat([]string{"sh", "-c", watched, "sh", cmd.Path}, cmd.Args[1:])
	cmd.ExtraFiles, cmd.SysProcAttr, cmd.WaitDelay = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}, patience
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	p := &Process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ExitCode tells
		p.signal(syscall.SIGKILL)
		lifeline.Close()
		close(p.done)
	}()
	return p, nil
}

// Done is closed once the process has ended and its output has been taken.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for the process. The code is 128 plus the signal's number, if one ended it.
func (p *Process) ExitCode() int {
	<-p.done
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop gives the process grace to end by itself, as much again after a SIGTERM, and then kills its group.
func (p *Process) Stop(grace time.Duration) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.done:
			return
		case <-time.After(grace):
			p.signal(signal)
		}
	}
	<-p.done
}

func (p *Process) signal(signal syscall.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // the group may be empty by now
}

// Output keeps the last Limit bytes that were written to it. It is safe for concurrent use.
type Output struct {
	Limit int

	mu      sync.Mutex
	kept    []byte
	written int
}

func (o *Output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept, o.written = append(o.kept, b...), o.written+len(b)
	o.kept = o.kept[max(len(o.kept)-o.Limit, 0):]
	return len(b), nil
}

// Text returns what was kept, trimmed, and whether that is all that was written.
func (o *Output) Text() (text string, whole bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(o.kept), "\uFFFD")), o.written <= o.Limit
}
