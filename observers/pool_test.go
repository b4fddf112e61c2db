package observers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muse/muse/reconciler"
)

// These tests run on synctest's clock, so no time passes.

const brief = 8 * time.Millisecond

type proposals = []reconciler.Proposal

func texts(found proposals) (all []string) {
	for _, p := range found {
		all = append(all, p.Text)
	}
	return all
}

func expect(t *testing.T, f Findings, want ...string) {
	t.Helper()
	if got := texts(f.Proposals); !slices.Equal(got, want) {
		t.Errorf("proposed %q, want %q", got, want)
	}
}

// doubter says "local" at once, and then what its model answers after a second.
func doubter(mode Mode, doubtful bool, calls *atomic.Int32) Observer {
	return Observer{
		Name: "doubter", On: Stepped | Stopping, Mode: mode,
		Run: func(_ context.Context, pass *Pass) (proposals, error) {
			pass.Consult(doubtful, func(ctx context.Context, model Model) (proposals, error) {
				answer, err := model(ctx, "", "")
				return proposals{{Text: answer}}, err
			})
			return proposals{{Text: "local"}}, nil
		},
		Model: func(ctx context.Context, _, _ string) (string, error) {
			calls.Add(1)
			select {
			case <-time.After(time.Second):
				return "asked", nil
			case <-ctx.Done():
				return "cancelled", ctx.Err()
			}
		},
	}
}

func TestModesDecideTheCallsOfTwoTurns(t *testing.T) {
	for _, c := range []struct {
		mode     Mode
		doubtful bool
		want     int32
	}{{Off, true, 0}, {Local, true, 0}, {Auto, false, 0}, {Auto, true, 2}, {"", true, 2}, {Always, false, 6}} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int32
			pool := NewPool(doubter(c.mode, c.doubtful, &calls))
			for range 2 {
				for range 3 {
					pool.Observe(t.Context(), Pass{Moment: Stepped}, brief)
					pool.Await(t.Context(), time.Hour)
				}
				pool.EndTurn()
			}
			if calls.Load() != c.want {
				t.Errorf("%+v: %d calls", c, calls.Load())
			}
		})
	}
}

func TestLocalAdviceDoesNotWaitForTheModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, began := NewPool(doubter(Auto, true, new(atomic.Int32))), time.Now()
		expect(t, pool.Observe(t.Context(), Pass{Moment: Stepped, Step: 1}, time.Hour), "local")
		if time.Since(began) > 0 {
			t.Error("the pool waited for the question")
		}
		time.Sleep(2 * time.Second)
		late := pool.Observe(t.Context(), Pass{Moment: Stepped, Step: 2}, brief)
		if expect(t, late, "asked", "local"); late.Proposals[0].Step != 1 {
			t.Errorf("the late answer has step %d", late.Proposals[0].Step)
		}
	})
}

func TestATurnsEndDropsItsQuestions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(doubter(Auto, true, new(atomic.Int32)))
		pool.Observe(t.Context(), Pass{Moment: Stepped}, brief)
		if efforts := pool.EndTurn(); !slices.Equal(efforts, []Effort{{Observer: "doubter", Runs: 1}}) {
			t.Errorf("efforts: %+v", efforts)
		}
		expect(t, pool.Await(t.Context(), time.Hour))
		time.Sleep(time.Hour)
		expect(t, pool.Await(t.Context(), time.Hour))
	})
}

func TestBadObserversAreSwitchedOffAndStallNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bad := func(name string, run func(context.Context) error) Observer {
			return Observer{Name: name, On: Stepped, Run: func(ctx context.Context, _ *Pass) (proposals, error) { return nil, run(ctx) }}
		}
		mute := doubter(Always, false, nil) // its model panics
		pool := NewPool(mute,
			bad("errs", func(context.Context) error { return errors.New("no") }),
			bad("panics", func(context.Context) error { panic("no") }),
			bad("slow", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }),
			bad("hangs", func(context.Context) error { <-t.Context().Done(); return nil }))
		var notices []error
		for range 10 {
			began := time.Now()
			findings := pool.Observe(t.Context(), Pass{Moment: Stepped}, brief)
			if expect(t, findings, "local"); time.Since(began) > brief {
				t.Errorf("waited %v", time.Since(began))
			}
			notices = append(notices, findings.SwitchedOff...)
			time.Sleep(40 * time.Second)
		}
		for _, want := range []string{
			"errs observer is switched off", "panics observer is switched off", "slow observer is switched off",
			"hangs observer is switched off, as it has hung", "doubter observer no longer asks",
		} {
			if strings.Count(fmt.Sprint(notices), want) != 1 {
				t.Errorf("want one notice of %q: %v", want, notices)
			}
		}
	})
}

func TestReviewsAreBoundedAndNeverLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		holder := doubter(Always, false, new(atomic.Int32))
		holder.Holds = true
		pool, stop := NewPool(holder), Pass{Moment: Stopping}
		expect(t, pool.Observe(t.Context(), stop, time.Hour))
		expect(t, pool.Review(t.Context(), stop, brief), "local")
		time.Sleep(time.Hour)
		expect(t, pool.Review(t.Context(), stop, time.Hour), "local", "asked")
		expect(t, pool.Review(t.Context(), stop, time.Hour))
		pool.EndTurn()
		expect(t, pool.Review(t.Context(), stop, time.Hour), "local", "asked")
	})
}

func TestABusyObserverMissesNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Observer{On: Stepped, Run: func(_ context.Context, pass *Pass) (proposals, error) {
			time.Sleep(time.Second)
			return proposals{{Text: fmt.Sprint(len(pass.Recent()))}}, nil
		}})
		pool.Observe(t.Context(), Pass{Moment: Stepped, Calls: make([]Call, 1)}, brief)
		pool.Observe(t.Context(), Pass{Moment: Stepped, Calls: make([]Call, 2)}, brief)
		expect(t, pool.Await(t.Context(), time.Hour), "1")
		expect(t, pool.Observe(t.Context(), Pass{Moment: Stepped, Calls: make([]Call, 4)}, time.Hour), "3")
	})
}

func TestFailuresAddUpAcrossTurns(t *testing.T) {
	runs, notices := 0, 0
	broken := Observer{Name: "broken", On: Prompted, Run: func(context.Context, *Pass) ([]reconciler.Proposal, error) {
		runs++
		return nil, errors.New("no")
	}}
	pool := NewPool()
	for range 5 {
		pool = pool.Successor(broken)
		notices += len(pool.Observe(t.Context(), Pass{Moment: Prompted}, time.Hour).SwitchedOff)
		pool.EndTurn()
	}
	if runs != 3 || notices != 1 {
		t.Errorf("%d runs and %d notices in five turns, want 3 and 1", runs, notices)
	}
}
