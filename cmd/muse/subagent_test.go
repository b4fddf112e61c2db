package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/sandbox/sandboxtest"
)

func (m machine) sh(script string) string {
	m.t.Helper()
	command := exec.CommandContext(m.t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = m.workspace, []string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// One child holds a pipe from a command, so the test knows when that runs and when it has died. Another has written to its worktree.
const busyChildren = `call subagent_spawn {"role": "writer", "objective": "write", "worktree_isolation": true}
and bash {"command": "until test -f .muse/worktrees/writer-*/half; do sleep 0.01; done"}
and subagent_spawn {"role": "holder", "objective": "hold"}
and subagent_spawn {"role": "late", "objective": "never", "worktree_isolation": true}
and subagent_wait {}
forever
say resumed
child write
call write_file {"path": "half", "content": "done"}
hang
child hold
call bash {"command": "sleep 1000 > pipe"}`

func TestChildrenEndWithTheProcessAndKeepTheirWork(t *testing.T) {
	if !sandboxtest.Expected() {
		t.Skip("there is no sandbox here")
	}
	for signal, status := range map[syscall.Signal]event.Status{syscall.SIGINT: event.Cancelled, syscall.SIGKILL: event.Interrupted} {
		t.Run(signal.String(), func(t *testing.T) {
			m := newMachine(t)
			m.sh(`git init -q; git -c user.name=t -c user.email=t@example.com commit -qm start --allow-empty; mkfifo pipe
				mkdir -p ~/.config/muse; echo '{"subagent_concurrency": 2}' > ~/.config/muse/settings.json`)
			server := m.serve(busyChildren)
			process, wait := m.start(server.URL, "--session-id", testSession, "work")
			pipe, err := os.Open(filepath.Join(m.workspace, "pipe"))
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			_ = process.Signal(signal)
			if _, events := wait(); signal == syscall.SIGINT && terminalOf(events).Status != event.Interrupted {
				t.Errorf("the last record is %+v", events[len(events)-1])
			}
			_, _ = io.Copy(io.Discard, pipe) // it ends when the child's command has

			code, events := m.run(server.URL, "--session-id", testSession)
			ended := only[event.SubagentEnded](events)
			if code != 0 || len(ended) != 3 {
				t.Fatalf("exit code %d, and these ended: %+v", code, ended)
			}
			requests := server.Requests()
			for _, e := range ended {
				if e.Status != status || !strings.Contains(string(requests[len(requests)-1].Body), e.Outcome()) {
					t.Errorf("%+v is not %s, or the model was not told", e, status)
				}
			}
			if got := m.sh(`git show $(git branch --list 'muse-*'):half; ls .muse/worktrees; git status --porcelain`); got != "done" {
				t.Errorf("the branches, worktrees and status are %q", got)
			}
		})
	}
}
