// Package agent is the loop: ask the model, run its calls, repeat.
// It knows nothing of skills, goals, observers or screens; they attach as tools and advisers.
package agent

import (
	"cmp"
	"context"

	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/tool"
)

// Moment is a point between two model calls.
type Moment int

const (
	Prompted Moment = iota // before a turn's first call
	Stepped                // after a reply's tools have run
	Stopping               // after a reply without calls
)

// Verdict is an adviser's say in whether the turn goes on.
type Verdict int

const (
	Proceed Verdict = iota // no opinion
	Hold                   // keep a stopping turn going
	End                    // end the turn now
)

// An Adviser is consulted at every moment, and speaks to the model by appending to the log.
type Adviser func(context.Context, Moment) (Verdict, error)

// A Loop runs turns. Its bound is the Model's, which returns an error once a limit is reached.
type Loop struct {
	Model      llm.Model
	Log        *session.Log
	Transcript *Transcript // must follow Log
	Tools      []tool.Tool
	Approve    func(ctx context.Context, name string, action tool.Action) session.Decision
	Advisers   []Adviser
}

// Run works on the conversation in the log until the model stops and no adviser holds it.
func (l *Loop) Run(ctx context.Context) error {
	for moment := Prompted; ; {
		verdict, err := l.advise(ctx, moment)
		if err != nil || verdict == End || moment == Stopping && verdict != Hold {
			return err
		}
		if moment, err = l.step(ctx); err != nil {
			return err
		}
	}
}

func (l *Loop) advise(ctx context.Context, moment Moment) (Verdict, error) {
	verdict := Proceed
	for _, advise := range l.Advisers {
		v, err := advise(ctx, moment)
		if err != nil || v == End {
			return End, err
		}
		verdict = max(verdict, v)
	}
	return verdict, nil
}

func (l *Loop) step(ctx context.Context) (Moment, error) {
	if err := cmp.Or(context.Cause(ctx), l.Log.Err()); err != nil {
		return Stopping, err
	}
	reply, err := l.Model.Complete(ctx, l.Transcript.Request())
	if err != nil {
		return Stopping, err
	}
	l.Log.Append(session.ModelReply{Text: reply.Text, Calls: reply.Calls, Replay: reply.Replay, Truncated: reply.Truncated})
	if len(reply.Calls) == 0 {
		return Stopping, nil
	}
	for _, call := range reply.Calls {
		l.Log.Append(l.answer(ctx, call, reply.Truncated))
	}
	return Stepped, cmp.Or(context.Cause(ctx), l.Log.Err())
}
