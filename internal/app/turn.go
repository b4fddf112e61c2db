package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/meter"
	"github.com/muse/muse/internal/pursuit"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/tool/skilltools"
)

// turn handles a request from its first record to its terminal one.
func (s *run) turn(ctx context.Context, r request) event.Terminal {
	s.log.Append(event.TurnStarted{
		Provider: s.info.Provider, Model: s.info.Model, Limits: meter.Overlay(meter.DefaultLimits, s.Limits),
		Answers: s.current.waitsFor == waitingForAnswer && r.prompt != "" && r.order.Verb == "" && len(r.skills) == 0,
	})
	s.log.Append(s.opening...)
	s.log.Append(s.transcript.Unanswered()...)
	s.announce()

	// A goal that an earlier turn completed is history, unless the user asks about it.
	concernsGoal := s.driver.Goal().Open() || r.order.Verb != "" || r.empty()
	err := s.timed(ctx, func(ctx context.Context) error { return s.prepare(ctx, r) })
	if err != nil && r.order.Verb == pursuit.Set && !s.driver.Goal().Open() {
		concernsGoal = false
	}
	if err == nil && r.needsModel() && (r.prompt != "" || s.driver.Pursuing()) {
		s.awaitIndex()
		err = s.timed(ctx, s.work)
	}

	terminal := s.ending(err, r)
	if concernsGoal && s.driver.Goal().Status != "" {
		terminal.Goal = s.driver.Receipt(context.WithoutCancel(ctx))
	}
	if terminal = judgeEnding(terminal, r); !s.NoLog {
		terminal.SessionID = s.SessionID
	}
	if err := s.log.Commit(terminal); err != nil && terminal.Error == nil {
		terminal.Status, terminal.Error = event.Failed, event.Fail("log_unwritable", err)
	}
	return terminal
}

// timed runs f until the running time is used up. If the context ends, its cause is the error.
func (s *run) timed(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := s.meter.WithDeadline(ctx)
	defer cancel()
	if err := f(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (s *run) announce() {
	if s.NoApprovals {
		s.log.Append(event.Notice{Code: "yolo", Text: "Warning: --yolo is on. Commands run unasked and without a sandbox, and the workspace is trusted."})
	}
	if notice := s.TrustNotice(); notice != "" {
		s.log.Append(event.Notice{Code: "untrusted_workspace", Text: notice})
	}
	s.log.Append(s.library.notices()...)
}

// prepare does all that comes before the first model call.
func (s *run) prepare(ctx context.Context, r request) error {
	if r.answer != "" {
		return nil
	}
	if r.empty() && s.driver.Goal().Status == "" {
		return event.Misuse("no_prompt", errors.New("this session has no goal to carry on with; give a prompt"))
	}
	if err := s.driver.Obey(ctx, r.order, s.Limits); err != nil || !r.needsModel() {
		return err
	}
	goal := s.driver.Goal()
	if r.prompt == "" && goal.Status != goals.Active {
		return nil
	}
	if s.transcript.Request().System == "" {
		s.log.Append(s.fixPrompt()...)
	}
	s.log.Append(session.UserMessage{Text: cmp.Or(r.prompt, goal.Objective)})
	for _, invoked := range r.skills {
		s.log.Append(skilltools.Loaded(invoked.skill, true)) // all first, so that their rules bind every !`command`
	}
	for _, invoked := range r.skills {
		body, err := s.shelf.Present(invoked.skill, invoked.arguments, func(command string) (string, error) { return s.inline(ctx, command) })
		if err != nil {
			return event.Fail("skill_not_loaded", err)
		}
		s.log.Append(event.Note{About: "skill", Text: "The user invoked a skill. " + body})
	}
	if goal.Status == goals.Active && (!s.readOnly() || r.prompt == "") {
		s.log.Append(event.Pursuit{})
	}
	return nil
}

// inline runs a skill's !`command` just as a call of the bash tool would be run.
func (s *run) inline(ctx context.Context, command string) (string, error) {
	arguments, _ := json.Marshal(map[string]string{"command": command}) // strings always encode
	result, err := s.loop.Perform(ctx, llm.Call{Name: "bash", Arguments: string(arguments)})
	if err != nil {
		s.log.Append(event.Notice{Code: "skill_command_not_run", Text: "A command in the skill gave no output: " + err.Error()})
		return "[" + err.Error() + "]", context.Cause(ctx)
	}
	return strings.TrimRight(strings.TrimSuffix(result.Output, "[exit code 0]"), "\n"), nil
}

// awaitUser ends a turn that has put something to the user. It comes first, so such a turn is not audited.
func (s *run) awaitUser(context.Context, agent.Moment) (agent.Verdict, error) {
	if s.current.waitsFor != "" {
		return agent.End, nil
	}
	return agent.Proceed, nil
}
