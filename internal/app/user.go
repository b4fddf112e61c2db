package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/plan"
	"github.com/muse/muse/internal/sandbox"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/tool/shell"
)

const shellTimeout = 30 * time.Minute

var (
	errNoModel = errors.New("no model is set up; /login does that")
	errNoGoal  = errors.New("there is no open goal; set one with /goal OBJECTIVE --check CMD")
)

// steer gives the model what the user has typed meanwhile. As an adviser it never comes between a call and
// its result, and as the last one it takes nothing from a turn that is ending.
func (s *run) steer(ctx context.Context, _ agent.Moment) (verdict agent.Verdict, _ error) {
	if s.Steering == nil {
		return agent.Proceed, nil
	}
	for _, message := range s.Steering() {
		if err := s.hooks.Submit(ctx, message); err != nil {
			s.log.Append(event.Notice{Code: "hook_blocked", Text: "Your message went unread: " + err.Error()})
			continue
		}
		s.log.Append(session.UserMessage{Text: message, Steers: true})
		verdict = agent.Hold
	}
	return verdict, nil
}

// Shell runs a command of the user's own in the sandbox, unasked. The model reads the result in its next turn.
func (s *Session) Shell(ctx context.Context, command string) error {
	if err := s.start(s.apply); err != nil {
		return err
	}
	s.log.Append(s.transcript.Unanswered()...)
	effect := s.log.Propose(session.Intent{Tool: "bash", Command: command})
	if err := effect.Decide(session.Decision{Allowed: true, By: "user", Review: "allowed", Reason: "the user typed it"}); err != nil {
		return err
	}
	output, result, err := shell.Run(ctx, s.box, sandbox.Command{Script: command, Timeout: shellTimeout})
	ending := fmt.Sprintf("[exit code %d]", result.ExitCode)
	switch {
	case ctx.Err() != nil:
		ending = "[interrupted]"
	case err != nil:
		ending = "[" + err.Error() + "]"
	case result.TimedOut:
		ending = fmt.Sprintf("[timed out after %v]", shellTimeout)
	}
	failed := ending != "[exit code 0]"
	effect.End(failed)
	return s.log.Commit(event.UserCommand{Command: command, Output: strings.TrimRight(output, "\n") + "\n" + ending, Failed: failed})
}

// Pending is what the last turn has put to the user.
type Pending struct {
	Questions []event.Choice
	Plan      event.PlanSaved
}

// Pending returns what waits for the user, which may be nothing.
func (s *Session) Pending() Pending { return s.current.pending }

// Answer returns the input that answers the questions, in order.
func (p Pending) Answer(answers []string) Input {
	var lines []string
	for i, answer := range answers {
		if len(p.Questions) > 1 {
			answer = p.Questions[i].Question + " " + answer
		} else if strings.HasPrefix(answer, "/") { // a path, and no command
			answer = "Answer: " + answer
		}
		lines = append(lines, answer)
	}
	return Input{Prompt: strings.Join(lines, "\n")}
}

// Approve returns the input that has the plan carried out.
func (p Pending) Approve() Input {
	return Input{Prompt: "I approve the plan in " + p.Plan.Path + ". Carry it out."}
}

// Pin returns the input that makes the plan a goal.
func (p Pending) Pin() Input { return Input{Prompt: "/goal --from-plan " + p.Plan.Path} }

// Revise returns the input that has the plan changed, still without touching the workspace.
func (p Pending) Revise(changes string) Input {
	return Input{Prompt: "/plan Revise " + p.Plan.Path + ": " + changes}
}

// Checks returns the commands that Pin would make the user's own, or why the plan cannot be a goal.
func (p Pending) Checks(workspace string) ([]string, error) {
	_, commands, err := plan.Read(filepath.Join(workspace, p.Plan.Path))
	return commands, err
}
