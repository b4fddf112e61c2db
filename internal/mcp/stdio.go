package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muse/muse/internal/child"
	"github.com/muse/muse/internal/config"
)

const (
	maxComplaint = 300
	lastWords    = 200 * time.Millisecond // for a program to end after it has closed its output
)

// A program is a server that muse starts, and speaks to over pipes.
type program struct {
	process  *child.Process
	to, from *os.File
	stderr   child.Output
	scratch  string // the empty folder that it started in, if it did
}

func startProgram(c config.MCPServer, dir string) (_ link, err error) {
	cmd, err := command(c)
	if err != nil {
		return nil, err
	}
	p := &program{stderr: child.Output{Limit: maxComplaint}}
	if dir == "" {
		p.scratch, err = os.MkdirTemp("", "muse-mcp-")
	}
	stdin, to, inErr := os.Pipe()
	from, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	p.to, p.from = to, from
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = cmp.Or(dir, p.scratch), stdin, stdout, &p.stderr
	if err = cmp.Or(err, inErr, outErr); err == nil {
		p.process, err = child.Start(cmd)
	}
	if err != nil {
		p.close(0)
		return nil, err
	}
	return p, nil
}

func command(c config.MCPServer) (*exec.Cmd, error) {
	if c.Command == "" {
		return nil, errors.New("it has no command; give it a command, or a url")
	}
	var e expander
	cmd := exec.Command(e.expand(c.Command))
	for _, arg := range c.Args {
		cmd.Args = append(cmd.Args, e.expand(arg))
	}
	cmd.Env = child.Environ()
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+e.expand(value))
	}
	if e.err == nil && errors.Is(cmd.Err, exec.ErrNotFound) {
		return nil, fmt.Errorf("there is no program %q on PATH; install it, and put its arguments in args", c.Command)
	}
	return cmd, e.err
}

func (p *program) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: p.from, Writer: p.to, MaxLineLength: maxMessage}
}

func (p *program) explain(err error) error {
	select {
	case <-p.process.Done():
		if code := p.process.ExitCode(); code != 0 && p.scratch != "" {
			err = fmt.Errorf("it started in an empty folder, as the workspace is not trusted, and exited with code %d (%w)", code, err)
		} else if code != 0 {
			err = fmt.Errorf("it exited with code %d (%w)", code, err)
		}
	case <-time.After(lastWords):
	}
	if said, _ := p.stderr.Text(); said != "" {
		return fmt.Errorf("%w; its stderr ends: %s", err, said)
	}
	return err
}

func (p *program) close(grace time.Duration) {
	p.to.Close()
	if p.process != nil {
		p.process.Stop(grace)
	}
	p.from.Close()
	if p.scratch != "" {
		os.RemoveAll(p.scratch)
	}
}
