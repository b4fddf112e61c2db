package app

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/approval"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/subagent"
	"github.com/muse/muse/internal/tool"
	"github.com/muse/muse/internal/tool/skilltools"
	"github.com/muse/muse/skills"
)

//go:embed subagent.md
var subagentPrompt string

const maxResultsBytes = 24_000 // that are handed to the parent together, or a quarter of its window if that is less

const (
	sharedPrompt   = "Other agents may be working in this workspace: change only what your task needs."
	isolatedPrompt = "This workspace is a git worktree of your own. Do not commit: muse commits your changes when you end."
)

func (s *run) wireCrew() {
	crew := &s.crew
	crew.Log, crew.Workspace, crew.Isolate = s.log, s.Workspace.Dir, s.IsolateSubagents
	crew.Width = cmp.Or(s.Settings.SubagentConcurrency, subagent.DefaultWidth())
	crew.ReadOnly, crew.Alone, crew.Hire = s.readOnly, s.box.Alone, func() subagent.Body { return s.hire(nil) }
	crew.AwaitUser = s.AwaitSteering
	if !s.NoLog {
		crew.Folder = s.folder
	}
	s.driver.Helpers = crew
}

// hire returns a child: a run of its own on the parent's model, gate, meter, hooks and servers, with no goal, observers or children.
// It takes what it needs of the parent's turn now, since that goes on changing. brief, if set, adds to its task.
func (s *run) hire(brief func(context.Context, *run) error) subagent.Body {
	c := &run{
		Options: s.Options, library: s.library, notes: s.notes, connection: s.connection, gate: s.gate, box: s.box, shelf: s.shelf,
		extensions: s.extensions, usersTask: s.task(),
	}
	c.shelf.Fork = nil
	binding, model := slices.Clone(s.current.skills), s.metered(event.Subagent)
	return func(ctx context.Context, child *subagent.Child) (string, error) {
		c.log, c.gate, c.hooks = child.Log, c.gate.For(fmt.Sprintf("%s (%s)", child.ID, child.Role)), c.hooks.Subagent(child.ID, child.Role)
		situation := sharedPrompt
		if child.Worktree != nil {
			c.worktree, situation = child.Worktree.Workspace, isolatedPrompt
			c.box = c.newSandbox()
			defer c.box.Close()
		}
		c.wireChild(child, ownLog{model, c.log})
		c.log.Append(
			session.Started{Writer: session.Writer, SessionID: c.SessionID, Workspace: c.dir()},
			event.TurnStarted{Provider: c.info.Provider, Model: c.info.Model},
		)
		if err := c.hooks.Begin(ctx, c.info.Model, child.Objective, false); err != nil {
			return "", err
		}
		c.log.Append(c.fixPrompt()...)
		c.log.Append(session.UserMessage{Text: child.Objective}, event.Note{About: "subagent", Text: fmt.Sprintf(subagentPrompt, child.Role) + situation})
		for _, skill := range binding {
			c.log.Append(skill)
		}
		if brief != nil {
			if err := brief(ctx, c); err != nil {
				return "", err
			}
		}
		err := child.Drive(ctx, c.loop)
		if c.current.truncated {
			c.current.answer += "\n[cut short: the model ran out of output tokens]"
		}
		return c.current.answer, err
	}
}

func (s *run) wireChild(child *subagent.Child, model llm.Model) {
	s.log.Follow(s.apply)
	s.compactor.Next, s.compactor.Summariser, s.compactor.Transcript = model, model, &s.transcript
	s.compactor.Window, s.compactor.Log, s.compactor.Keep = s.window(), s.log, s.keep
	s.loop = agent.Loop{
		Model: &s.compactor, Log: s.log, Transcript: &s.transcript, Approve: s.approve,
		Advisers: []agent.Adviser{s.hooks.Adviser(&s.transcript), child.Watch(s.dir(), s.driver.Pace)}, Tools: s.workTools(),
	}
	s.attachExtensions()
}

// ownLog also counts a child's calls in its own log, where it is the agent.
type ownLog struct {
	llm.Model
	log *session.Log
}

func (m ownLog) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	reply, err := m.Model.Complete(ctx, request)
	if err == nil {
		spender := event.Agent
		if len(request.Tools) == 0 {
			spender = event.Compaction
		}
		m.log.Append(event.ModelUsage{Spender: spender, Usage: reply.Usage})
	}
	return reply, err
}

// fork is read_skill's action for a skill with context: fork. Where the turn may not spawn, the skill is read as any other is.
func (s *run) fork(skill skills.Skill, arguments string) (tool.Action, bool) {
	denied := s.approvalPolicy(tool.Action{}).Review(approval.Call{Tool: subagent.SpawnTool}).Outcome == approval.Denied
	if denied || s.outOfTurn(subagent.SpawnTool, tool.Action{}) != "" {
		return tool.Action{}, false
	}
	return tool.Action{Summary: skill.ID, Run: func(ctx context.Context) (tool.Result, error) {
		s.log.Append(event.SkillLoaded{ID: skill.ID, Scope: skill.Scope, Forked: true}) // its rules bind the child alone
		return s.crew.Delegate(ctx, forkTask(skill, arguments), s.hire(func(_ context.Context, c *run) error {
			body, err := c.shelf.Present(skill, arguments, nil)
			c.log.Append(skilltools.Loaded(skill, false), event.Note{About: "skill", Skill: skill.ID, Text: body})
			return err
		}))
	}}, true
}

// runForks runs each skill with context: fork that the user invoked, and gives the model its result in place of its body.
func (s *run) runForks(ctx context.Context, r request) error {
	for _, invoked := range r.skills {
		if !invoked.skill.Fork {
			continue
		}
		task := forkTask(invoked.skill, cmp.Or(invoked.arguments, s.current.prompt))
		invoked.skill.Fork = false // for the child, which is the fork
		result, err := s.crew.Delegate(ctx, task, s.hire(func(ctx context.Context, c *run) error { return c.invoke(ctx, []invocation{invoked}) }))
		if err != nil {
			return event.Fail("subagent_not_started", err)
		}
		s.log.Append(event.Note{About: "subagents", Text: fmt.Sprintf(
			"The user invoked the skill %s, which has run in a subagent. Do not repeat its work; tell the user the outcome.\n\n%s", invoked.skill.ID, result.Output)})
		s.log.Append(result.Events...)
	}
	return nil
}

func forkTask(skill skills.Skill, request string) subagent.Task {
	return subagent.Task{Role: skill.ID, Objective: strings.TrimSpace("Carry out the skill " + skill.ID + ".\n\n" + request), ReadOnly: skill.ReadOnly}
}
