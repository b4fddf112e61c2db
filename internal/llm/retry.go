package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// How many attempts a kind of failure is worth.
const (
	once       = 1
	twice      = 2 // it is slow to show, or seldom passes
	persistent = 5
)

const (
	firstBackoff  = 500 * time.Millisecond
	maxRetryAfter = 2 * time.Minute
)

// Retry announces a wait before another attempt.
type Retry struct {
	Attempt int // the one that failed, from 1
	Wait    time.Duration
	Err     error
}

type retrier struct {
	announce func(Retry)
	sleep    func(context.Context, time.Duration) error
}

func retry[T any](ctx context.Context, r retrier, try func() (T, error)) (T, error) {
	var none T
	for attempt := 1; ctx.Err() == nil; attempt++ {
		result, err := try()
		f, failed := errors.AsType[*failure](err)
		if !failed {
			return result, err
		}
		if attempt >= f.attempts {
			return none, f
		}
		wait, asked := parseRetryAfter(f.retryAfter)
		if !asked {
			wait = backoff(attempt)
		}
		if wait > maxRetryAfter {
			return none, fmt.Errorf("%w (it asks for a wait of %s, and the limit is %s)", f, wait.Round(time.Second), maxRetryAfter)
		}
		r.announce(Retry{Attempt: attempt, Wait: wait, Err: errors.New(f.cause)})
		if err := r.sleep(ctx, wait); err != nil {
			return none, err
		}
	}
	return none, ctx.Err()
}

// backoff doubles with each attempt, give or take a quarter so that clients do not return in step.
func backoff(attempt int) time.Duration {
	wait := firstBackoff << (attempt - 1)
	return wait*3/4 + rand.N(wait/2)
}

func parseRetryAfter(header string) (time.Duration, bool) {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second)), true // more would overflow
	}
	date, err := http.ParseTime(header)
	wait := time.Until(date)
	return wait, err == nil && wait > 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
