package meter

import (
	"context"
	"fmt"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/session"
)

// LimitError names the limit that was reached, as goals.Budget.Reached does.
type LimitError struct{ Limit string }

func (e *LimitError) Error() string { return "the limit " + e.Limit + " was reached" }

// A Model checks the limits before each call, and logs what the call spent.
type Model struct {
	Next    llm.Model
	Info    llm.Info
	Spender string
	Meter   *Meter // must follow Log
	Log     *session.Log
}

func (m Model) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	account := m.Meter.Current()
	if limit := account.Limits.Reached(account.Spent); limit != "" {
		return llm.Reply{}, &LimitError{limit}
	}
	if err := CheckPrice(account.Limits, m.Info); err != nil {
		return llm.Reply{}, err
	}
	reply, err := m.Next.Complete(ctx, request)
	if err != nil {
		return reply, err
	}
	if reply.Usage.CostUSD == 0 && m.Info.Price != nil {
		reply.Usage.CostUSD = m.Info.Price.Cost(reply.Usage)
	}
	m.Log.Append(event.ModelUsage{Spender: m.Spender, Usage: reply.Usage})
	return reply, nil
}

// CheckPrice refuses a cost limit that could not be kept.
func CheckPrice(limits goals.Budget, model llm.Info) error {
	if limits.CostUSD == 0 || model.Price != nil {
		return nil
	}
	return event.Misuse("unknown_price", fmt.Errorf(
		`--max-cost needs the price of %[1]s. Add it to settings.json, in USD per million tokens: `+
			`"prices": {%[1]q: {"input": 1.25, "cached": 0.15, "output": 4.25}}; or use --token-budget`, model.Model))
}

// WithDeadline returns a context that ends when the current account's running time is used up.
func (m *Meter) WithDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	account := m.Current()
	if account.Limits.Time == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, account.Limits.Time-account.Spent.Time, &LimitError{"timeout"})
}
