package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/muse/muse/internal/text"
)

// State is how a server is doing.
type State string

// The states.
const (
	Connected State = "connected"
	Failed    State = "failed"
	Disabled  State = "disabled"
)

// Status describes a server. It holds nothing of its arguments, environment or headers.
type Status struct {
	Name      string   `json:"name"`
	Transport string   `json:"transport"`
	Optional  bool     `json:"optional"`
	State     State    `json:"state"`
	Error     string   `json:"error,omitempty"`
	Tools     []string `json:"tools"`
}

// Status describes each server as it is now.
func (servers Servers) Status() []Status {
	all := []Status{}
	for _, s := range servers {
		status := Status{Name: s.name, Transport: s.kind(), Optional: s.optional(), State: Connected, Tools: []string{}}
		for _, t := range s.tools {
			status.Tools = append(status.Tools, t.Name)
		}
		if err := cmp.Or(s.err, s.gone()); err != nil {
			status.State, status.Error = Failed, text.Line(err.Error(), maxFailure)
		} else if s.disabled() {
			status.State = Disabled
		}
		all = append(all, status)
	}
	return all
}

// gone says why a server that had started is no longer there, or returns nil.
func (s *server) gone() error {
	select {
	case <-s.lost:
		return s.link.explain(errors.New("the connection has ended; a new session starts it again"))
	default:
		return nil
	}
}

// String shows the servers to a person.
func (servers Servers) String() string {
	if len(servers) == 0 {
		return "No MCP servers are configured. Add them to mcp_servers in the settings; see docs/extending.md."
	}
	var lines []string
	for _, s := range servers.Status() {
		line := fmt.Sprintf("%s · %s · %s", text.Line(s.Name, 2*maxNameSize), text.Line(s.Transport, maxNameSize), s.State)
		if s.Optional {
			line += " · optional"
		}
		switch s.State {
		case Connected:
			line += " · " + strings.Join(append([]string{text.Count(len(s.Tools), "tool")}, s.Tools...), "\n  ")
		case Failed:
			line += "\n  " + s.Error
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
