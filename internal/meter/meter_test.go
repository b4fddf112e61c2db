package meter

import (
	"testing"
	"time"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/session"
)

func TestTheGoalPaysOnlyForItsOwnTurns(t *testing.T) {
	call := func(spender string) event.ModelUsage {
		return event.ModelUsage{Spender: spender, Usage: llm.Usage{InputTokens: 8, OutputTokens: 2, CostUSD: 0.5}}
	}
	var m Meter
	for _, step := range []struct {
		second int64
		event  session.Payload
	}{
		{0, event.TurnStarted{}}, {2, event.Allowance{}}, {2, event.Pursuit{}}, {5, call(event.Agent)}, // then a crash
		{1000, event.TurnStarted{}}, {1010, call(event.Agent)}, // a read-only turn
		{2000, event.TurnStarted{}}, {2000, event.Pursuit{}}, {2001, call("judge")},
	} {
		m.Apply(session.Record{RecordedAt: time.Unix(step.second, 0), Event: step.event})
	}
	if got, want := m.Goal().Spent, (goals.Budget{Steps: 2, Tokens: 20, CostUSD: 1, Time: 6 * time.Second}); got != want {
		t.Errorf("the goal spent %+v, want %+v", got, want)
	}
	if got := m.BySpender(); len(got) != 1 || got["judge"].Calls != 1 {
		t.Errorf("the last turn spent %+v", got)
	}
}

func TestWaitingForTheUserIsNotTheGoalsTime(t *testing.T) {
	var m Meter
	start := time.Now()
	for _, e := range []session.Payload{event.TurnStarted{}, event.Allowance{}, event.Pursuit{}, event.Terminal{}} {
		m.Apply(session.Record{RecordedAt: start, Event: e})
	}
	m.Apply(session.Record{RecordedAt: start.Add(time.Hour), Event: event.ModelUsage{Spender: event.Aside}})
	if spent := m.Goal().Spent; spent != (goals.Budget{}) {
		t.Errorf("the goal has spent %+v", spent)
	}
}
