package advice

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/meter"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/observers"
)

// An Asker puts the observers' questions to a model, under the session's limits, and keeps a log for each observer.
type Asker struct {
	Connect func() (meter.Model, error) // called for each question
	Folder  string                      // the session's, or "" to keep no logs
	Started session.Started

	calls sync.RWMutex // each open call holds a read lock
	mu    sync.Mutex
	logs  map[string]*session.Log
}

// For returns an observer's model.
func (a *Asker) For(observer string) observers.Model {
	return func(ctx context.Context, instructions, evidence string) (string, error) {
		a.calls.RLock()
		defer a.calls.RUnlock()
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		model, err := a.Connect()
		if err != nil {
			return "", err
		}
		model.Spender, model.Background = observer, true
		question := session.UserMessage{Text: evidence}
		reply, err := model.Complete(ctx, llm.Request{System: instructions, Messages: []llm.Message{question.Message()}})
		if near, limited := errors.AsType[*meter.LimitError](err); limited && ctx.Err() == nil {
			return "", errors.New("what is left of " + near.Limit + " is kept for the work")
		}
		log, logErr := a.log(observer, instructions)
		if logErr != nil {
			return "", logErr
		}
		var answer session.Payload = session.ModelReply{Text: reply.Text, Truncated: reply.Truncated}
		if err != nil {
			answer = event.Notice{Code: "no_answer", Text: err.Error()}
		}
		log.Append(question, answer, event.ModelUsage{Spender: observer, Usage: reply.Usage})
		return reply.Text, err
	}
}

// log opens an observer's log at its first question.
func (a *Asker) log(observer, instructions string) (*session.Log, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Folder == "" {
		return &session.Log{}, nil
	}
	if log := a.logs[observer]; log != nil {
		return log, nil
	}
	continued := false
	log, _, err := session.Open(filepath.Join(a.Folder, "observers", observer+".jsonl"), session.KindsOf(), func(session.Record) { continued = true })
	if err != nil {
		return nil, err
	}
	if !continued {
		log.Append(a.Started)
	}
	log.Append(session.PromptFixed{System: instructions})
	if a.logs == nil {
		a.logs = map[string]*session.Log{}
	}
	a.logs[observer] = log
	return log, nil
}

// Close returns once the open calls, which the caller has cancelled, have been counted. Nothing is logged after that.
func (a *Asker) Close() {
	a.calls.Lock()
	defer a.calls.Unlock()
	for _, log := range a.logs {
		log.Close()
	}
	a.logs = nil
}
