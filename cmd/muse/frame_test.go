package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
)

const (
	composer = "Ask, or type"
	loaded   = "echo" // the model's name is drawn once the skills are in the palette
)

// firstFrame starts muse on a terminal that answers no query, and returns once that text is drawn.
func firstFrame(t testing.TB, home, cache, awaited string) (leave func()) {
	command := exec.Command("muse", "--provider", "echo", "--trust-workspace")
	command.Dir = home
	command.Env = []string{"HOME=" + home, "XDG_CACHE_HOME=" + cache, "TERM=xterm-256color", "PATH=" + os.Getenv("PATH")}
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: columns})
	if err != nil {
		t.Fatal(err)
	}
	var shown []byte
	for chunk := make([]byte, 4096); !bytes.Contains(shown, []byte(awaited)); {
		n, err := terminal.Read(chunk)
		if shown = append(shown, chunk[:n]...); err != nil {
			t.Fatalf("%v after %q", err, shown)
		}
	}
	return func() {
		defer terminal.Close()
		fmt.Fprint(terminal, "\x04")
		_, _ = io.Copy(io.Discard, terminal) // it ends with an error when muse does
		if err := command.Wait(); err != nil {
			t.Error(err)
		}
	}
}

func TestASilentTerminalHangsNothingAndAnUnusedSessionLeavesNoLog(t *testing.T) {
	home := t.TempDir()
	firstFrame(t, home, t.TempDir(), loaded)()
	if _, err := os.Stat(filepath.Join(home, ".local/share/muse/sessions")); err == nil {
		t.Error("a log was started")
	}
}

func BenchmarkFirstFrameAt1000Skills(b *testing.B) {
	home, warm := b.TempDir(), b.TempDir()
	for i := range 1000 {
		dir := filepath.Join(home, ".agents/skills", fmt.Sprint("service-", i))
		skill := fmt.Sprintf("---\nname: service-%d\ndescription: Build, test and roll out service %[1]d, and watch it settle.\n---\nDo it.\n", i)
		if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(skill), 0o644) != nil {
			b.Fatal("cannot write a skill")
		}
	}
	measure := func(name, awaited string, cache func() string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				leave := firstFrame(b, home, cache(), awaited)
				b.StopTimer()
				leave()
				b.StartTimer()
			}
		})
	}
	measure("composer", composer, b.TempDir)
	measure("skills_cold", loaded, b.TempDir)
	measure("skills_warm", loaded, func() string { return warm })
}
