package observers

import (
	"context"
	"fmt"
	"time"

	"github.com/muse/muse/reconciler"
)

const (
	runTimeout   = time.Minute
	failureLimit = 3 // in a row
)

// A Pool runs observers in the background. One that is slow, hangs, errs or panics never holds up the caller.
// Use it from one goroutine.
type Pool struct {
	members []*member
	done    chan finding
	ctx     context.Context
	cancel  context.CancelFunc
}

type member struct {
	Observer
	busy     bool
	failures int
}

type finding struct {
	from      *member
	proposals []reconciler.Proposal
	err       error
}

// NewPool returns a pool of the observers. Close it when the session ends.
func NewPool(observers ...Observer) *Pool {
	p := &Pool{done: make(chan finding, len(observers))}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for _, o := range observers {
		p.members = append(p.members, &member{Observer: o})
	}
	return p
}

// Observe starts each idle observer whose moment it is, and gives those at most wait to finish.
// It returns what has been proposed since the last call, in the observers' order, so late advice
// comes with the next one. The errors are for the user: they name observers that were switched off.
func (p *Pool) Observe(pass Pass, wait time.Duration) (proposals []reconciler.Proposal, switchedOff []error) {
	found := map[*member][]reconciler.Proposal{}
	awaited := map[*member]bool{}
	collect := func(f finding) {
		delete(awaited, f.from)
		found[f.from] = append(found[f.from], f.proposals...)
		if err := f.from.finish(f.err); err != nil {
			switchedOff = append(switchedOff, err)
		}
	}
	for len(p.done) > 0 {
		collect(<-p.done)
	}
	for _, m := range p.members {
		if m.On&pass.Moment != 0 && !m.busy && m.failures < failureLimit {
			m.busy, awaited[m] = true, true
			go p.run(m, pass)
		}
	}
	for deadline := time.After(wait); len(awaited) > 0; {
		select {
		case f := <-p.done:
			collect(f)
		case <-deadline:
			clear(awaited)
		}
	}
	for _, m := range p.members {
		proposals = append(proposals, found[m]...)
	}
	return proposals, switchedOff
}

func (p *Pool) run(m *member, pass Pass) {
	f := finding{from: m}
	defer func() {
		if r := recover(); r != nil {
			f.err = fmt.Errorf("panic: %v", r)
		}
		p.done <- f
	}()
	ctx, cancel := context.WithTimeout(p.ctx, runTimeout)
	defer cancel()
	proposals, err := m.Run(ctx, &pass)
	for _, proposal := range proposals {
		proposal.Observer, proposal.Step = m.Name, pass.Step
		f.proposals = append(f.proposals, proposal)
	}
	f.err = err
}

// finish notes how a run ended, and returns an error if that switches the observer off.
func (m *member) finish(err error) error {
	m.busy = false
	if err == nil {
		m.failures = 0
	} else if m.failures++; m.failures == failureLimit {
		return fmt.Errorf("the %s observer failed %d times and is switched off: %w", m.Name, failureLimit, err)
	}
	return nil
}

// Close cancels the observers that are still running. It does not wait for them.
func (p *Pool) Close() { p.cancel() }
