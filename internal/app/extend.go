package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/hook"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/mcp"
	"github.com/muse/muse/internal/text"
)

// extensions are a session's hooks and MCP servers.
type extensions struct {
	hooks   hook.Runner
	servers mcp.Servers

	extended, notedUnoffered bool
}

// Hooks reads the hooks that apply in this place.
func (p Place) Hooks() ([]hook.Source, error) {
	sources, err := hook.Load(p.Paths, p.Settings, p.Workspace)
	if err != nil {
		return nil, event.Fail("invalid_hooks", err)
	}
	return sources, nil
}

// StartServers starts the user's MCP servers. An untrusted workspace is not their folder,
// since a command such as npx or python -m would find that workspace's code.
func (p Place) StartServers(ctx context.Context) mcp.Servers {
	dir := ""
	if p.Workspace.Trusted {
		dir = p.Workspace.Dir
	}
	return mcp.Start(ctx, p.Settings.Servers(), dir)
}

// extend loads the hooks and starts the servers, unless that is done.
func (s *run) extend(ctx context.Context) (err error) {
	if s.extended {
		return nil
	}
	if s.hooks.Sources, err = s.Hooks(); err != nil {
		return err
	}
	servers := s.StartServers(ctx)
	if err := servers.Err(); err != nil {
		servers.Close()
		return event.Fail("mcp_server_failed", fmt.Errorf("%w\nCorrect that in %s, or set its mode to optional", err, s.Paths.Settings()))
	}
	s.servers, s.extended = servers, true
	for _, notice := range hook.Notices(s.hooks.Sources) {
		s.opening = append(s.opening, event.Notice{Code: "hooks_not_run", Text: notice})
	}
	for _, server := range servers.Status() {
		if server.State == mcp.Failed {
			s.opening = append(s.opening, event.Notice{Code: "mcp_server_failed", Text: fmt.Sprintf("Going on without the MCP server %q: %s", server.Name, server.Error)})
		}
	}
	return nil
}

// attachExtensions adds them to a loop that has just been built.
func (s *run) attachExtensions() {
	s.hooks.Log, s.hooks.SessionID, s.hooks.Dir = s.log, s.SessionID, s.dir()
	s.compactor.Around = s.hooks.Compaction
	s.compactor.Next = s.hooks.Model(s.compactor.Next, &s.transcript)
	s.loop.Tools = s.hooks.Tools(slices.Concat(s.loop.Tools, s.fitted(s.servers.Tools())))
}

// admit puts a request for the model to the hooks, before it has any effect.
func (s *run) admit(ctx context.Context, r request) error {
	if !r.needsModel() {
		return nil
	}
	prompt := strings.TrimSpace(r.order.Spec.Objective + "\n\n" + cmp.Or(r.prompt, r.focus))
	return s.hooks.Begin(ctx, s.info.Model, prompt, s.transcript.Request().System != "")
}

// admitAside puts a side question to the hooks. It has a runner of its own, since a turn may be using the session's.
func (s *run) admitAside(ctx context.Context, question string) error {
	sources, err := s.Hooks()
	if err != nil {
		return err
	}
	hooks := hook.Runner{Sources: sources, Log: s.log, SessionID: s.SessionID, Dir: s.Workspace.Dir}
	return hooks.Submit(ctx, question)
}

// noteUnoffered says, once, which tools came too late for the session's prompt.
func (s *run) noteUnoffered() {
	var late []string
	for _, t := range s.servers.Tools() {
		if !slices.ContainsFunc(s.transcript.Request().Tools, func(spec llm.Spec) bool { return spec.Name == t.Name }) {
			late = append(late, t.Name)
		}
	}
	if len(late) > 0 && !s.notedUnoffered {
		s.log.Append(event.Notice{Code: "mcp_tools_not_offered", Text: "A session keeps the tools that it began with. Start a new one for " + text.List(late, 3) + "."})
		s.notedUnoffered = true
	}
}

func (s *run) closeExtensions() {
	for _, failure := range s.hooks.End() {
		s.Warn(failure)
	}
	s.servers.Close()
}
