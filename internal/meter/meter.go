// Package meter counts every model call and stops the next one once a limit is reached.
package meter

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/session"
)

// DefaultLimits bound a run that was given none.
var DefaultLimits = goals.Budget{Steps: 2000}

// Overlay returns base with each limit that is set in given.
func Overlay(base, given goals.Budget) goals.Budget {
	return goals.Budget{
		Steps: cmp.Or(given.Steps, base.Steps), Tokens: cmp.Or(given.Tokens, base.Tokens),
		CostUSD: cmp.Or(given.CostUSD, base.CostUSD), Time: cmp.Or(given.Time, base.Time),
	}
}

// An Account is a set of limits and what has been spent against them.
type Account struct{ Limits, Spent goals.Budget }

// A Meter folds the log into two accounts: the turn's, and the goal's. It is safe for concurrent use.
type Meter struct {
	mu         sync.Mutex
	turn, goal Account
	forGoal    bool
	bySpender  event.Spending
	inFlight   map[string]int // by spender, the calls that have started and are not yet counted
	last       time.Time      // of the latest record
}

// Apply folds in a record. Running time is the time between the records of a turn,
// so the hours between a crash and the next turn do not count.
func (m *Meter) Apply(r session.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	spent := goals.Budget{Time: max(r.RecordedAt.Sub(m.last), 0)}
	m.last = r.RecordedAt
	switch e := r.Event.(type) {
	case event.TurnStarted:
		m.turn, m.forGoal, m.bySpender = Account{Limits: e.Limits}, false, event.Spending{}
		return
	case event.Allowance:
		m.goal = Account{Limits: e.Limits}
	case event.Pursuit:
		m.forGoal = true
		m.goal.add(m.turn.Spent) // pinning took some of the goal's time
	case event.ModelUsage:
		m.land(e.Spender)
		spent.Steps, spent.Tokens, spent.CostUSD = 1, e.Tokens(), e.CostUSD
		m.bySpender.Add(e)
	}
	m.turn.add(spent)
	if m.forGoal {
		m.goal.add(spent)
	}
	if _, ended := r.Event.(event.Terminal); ended { // or the wait for the user would be the goal's time
		m.turn, m.forGoal = Account{}, false
	}
}

func (a *Account) add(more goals.Budget) {
	a.Spent.Steps += more.Steps
	a.Spent.Tokens += more.Tokens
	a.Spent.CostUSD += more.CostUSD
	a.Spent.Time += more.Time
}

// Current returns the account that the next call is charged to.
func (m *Meter) Current() Account {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current()
}

func (m *Meter) current() Account {
	account := m.turn
	if m.forGoal {
		account = m.goal
	}
	account.Spent.Time += time.Since(m.last)
	return account
}

// reserve takes a step for a call that is about to start, so that concurrent calls cannot overrun the limit.
// A call that the work can do without is refused well before that.
func (m *Meter) reserve(spender string, optional bool, tokens int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	account := m.current()
	for _, calls := range m.inFlight {
		account.Spent.Steps += calls
	}
	limit := account.Limits.Reached(account.Spent)
	if optional {
		account.add(goals.Budget{Steps: 2, Tokens: tokens}) // its own, and the agent's next
		limit = account.Limits.Near(account.Spent)
	}
	if limit != "" {
		return &LimitError{limit}
	}
	if m.inFlight == nil {
		m.inFlight = map[string]int{}
	}
	m.inFlight[spender]++
	return nil
}

// release gives back the step of a call that spent nothing.
func (m *Meter) release(spender string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.land(spender)
}

func (m *Meter) land(spender string) {
	if m.inFlight[spender] > 0 { // a replayed call was never reserved
		m.inFlight[spender]--
	}
}

// Goal returns the goal's account.
func (m *Meter) Goal() Account {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.goal
}

// BySpender returns what this turn has spent.
func (m *Meter) BySpender() event.Spending {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.bySpender)
}
