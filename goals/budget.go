package goals

import "time"

// A Budget is either what has been spent, or the limits on that. As a limit, a zero field means none.
type Budget struct {
	Steps   int           `json:"model_steps,omitempty"` // model calls, whoever makes them
	Tokens  int           `json:"tokens,omitempty"`      // in and out, cached ones included
	CostUSD float64       `json:"cost_usd,omitempty"`
	Time    time.Duration `json:"time_ns,omitempty"` // running time
}

// Reached names a limit of b that spent has reached: max_model_steps, token_budget, max_cost or timeout.
// It returns "" if there is room for another model call.
func (b Budget) Reached(spent Budget) string { return b.past(spent, 1) }

// Near is like Reached, at four fifths of each limit.
func (b Budget) Near(spent Budget) string { return b.past(spent, 0.8) }

func (b Budget) past(spent Budget, share float64) string {
	for _, c := range []struct {
		name         string
		limit, spent float64
	}{
		{"max_model_steps", float64(b.Steps), float64(spent.Steps)},
		{"token_budget", float64(b.Tokens), float64(spent.Tokens)},
		{"max_cost", b.CostUSD, spent.CostUSD},
		{"timeout", b.Time.Seconds(), spent.Time.Seconds()},
	} {
		if c.limit > 0 && c.spent >= c.limit*share {
			return c.name
		}
	}
	return ""
}
