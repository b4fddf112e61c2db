package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/observers"
	"github.com/muse/muse/reconciler"
)

// ObserverNames and ObserverModes are what --observer accepts.
var (
	ObserverNames = []string{"skill", "goal"}
	ObserverModes = []string{"off", "local", "auto"}
)

func (s *run) observing(name string) bool { return s.Observers[name] != "off" }

func (s *run) activeObservers() []observers.Observer {
	all := []observers.Observer{observers.SkillRecall(s.library.Catalog), observers.GoalTracking()}
	return slices.DeleteFunc(all, func(o observers.Observer) bool { return !s.observing(o.Name) })
}

func (s *run) observerWait() time.Duration {
	return time.Duration(s.Settings.ObserverWaitMS) * time.Millisecond
}

func (s *run) awaitIndex() {
	select {
	case <-s.indexed:
	case <-time.After(coldIndexWait):
	}
}

var moments = map[agent.Moment]observers.Moment{
	agent.Prompted: observers.Prompted, agent.Stepped: observers.Stepped, agent.Stopping: observers.Stopping,
}

// observe passes the observers' proposals through the reconciler, and logs each with its outcome.
func (s *run) observe(_ context.Context, moment agent.Moment) (agent.Verdict, error) {
	pass := observers.Pass{
		Moment: moments[moment], Step: s.reminders.Step(), Prompt: s.current.prompt, Loaded: slices.Clone(s.loaded), Goal: s.driver.View(),
	}
	if moment == agent.Stopping && pass.Goal == nil {
		return agent.Proceed, nil // no request will follow
	}
	if pass.Goal != nil && pass.Goal.Objective != pass.Prompt {
		pass.Prompt += "\n" + pass.Goal.Objective
	}
	proposals, switchedOff := s.pool.Observe(pass, s.observerWait())
	for _, err := range switchedOff {
		s.log.Append(event.Notice{Code: "observer_off", Text: err.Error()})
	}
	for _, proposal := range proposals {
		s.log.Append(event.Proposal{Proposal: proposal})
	}
	policy := reconciler.DefaultPolicy()
	policy.Exists = s.exists
	for _, decision := range policy.Decide(s.reminders, proposals) {
		s.log.Append(event.Outcome{Decision: decision})
		if decision.Outcome == reconciler.Accepted {
			s.log.Append(event.Reminder{Observer: decision.Observer, Text: decision.Text})
		}
	}
	return agent.Proceed, nil
}

// exists reports whether a proposal's reference is to something that the model can still use.
func (s *run) exists(ref string) bool {
	id, isSkill := strings.CutPrefix(ref, "skill:")
	summary, err := s.library.Catalog.Find(id)
	return isSkill && err == nil && summary.ModelVisible() && !slices.Contains(s.loaded, id)
}

const aboutLimit = "limit"

// warnOfLimit warns a turn that has no goal. With one, that is the goal observer's job.
func (s *run) warnOfLimit(_ context.Context, moment agent.Moment) (agent.Verdict, error) {
	account := s.meter.Current()
	if limit := account.Limits.Near(account.Spent); limit != "" && moment == agent.Stepped && !s.driver.Pursuing() && !s.current.warned {
		s.log.Append(event.Note{About: aboutLimit, Text: "This turn has almost reached its limit (" + limit + "). Finish now, and say what is left."})
	}
	return agent.Proceed, nil
}
