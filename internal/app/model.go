package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/meter"
)

// A connection is a model, and what is known of it.
type connection struct {
	model llm.Model
	info  llm.Info
}

// dial connects to a model, and gives it the price in the settings if they have one.
func (p Place) dial(ctx context.Context, options llm.Options) (connection, error) {
	client, err := llm.Connect(ctx, options)
	if err != nil {
		return connection{}, err
	}
	info := client.Info()
	if price, ok := p.Settings.Prices[info.Model]; ok {
		info.Price = &price
	}
	return connection{client, info}, nil
}

// connect returns a working model that can keep to the limits.
func (s *run) connect(ctx context.Context, options llm.Options) (connection, error) {
	if s.Scripted != nil {
		return connection{s.Scripted, llm.Info{Model: "scripted"}}, nil
	}
	options.OnRetry = s.noteRetry
	c, err := s.dial(ctx, options)
	if err != nil {
		return connection{}, err
	}
	return c, meter.CheckPrice(s.Limits, c.info)
}

func (s *run) noteRetry(r llm.Retry) {
	s.log.Append(event.Notice{Code: "retry", Text: fmt.Sprintf("%v; trying again in %v", r.Err, r.Wait.Round(100*time.Millisecond))})
}

// observerModel returns the model that observers ask: observer_model, or else the working one, at the same server.
// It announces no retries, since nobody waits for it.
func (o Options) observerModel(ctx context.Context, working string) (meter.Model, error) {
	options := o.Model
	options.Model = cmp.Or(o.Settings.ObserverModel, working)
	if o.Settings.ObserverModel != "" {
		options.ReasoningEffort = "" // it was chosen for another model
	}
	c, err := o.dial(ctx, options)
	return meter.Model{Next: c.model, Info: c.info}, err
}

// knownWindow is the window in tokens as the user or else the server gives it, or 0.
func (s *run) knownWindow() int { return cmp.Or(s.ContextWindow, s.info.ContextWindow) }

// window is the model's, in tokens.
func (s *run) window() int { return cmp.Or(s.knownWindow(), defaultWindow) }

func (s *run) metered(spender string) llm.Model {
	return meter.Model{Next: s.model, Info: s.info, Spender: spender, Meter: &s.meter, Log: s.log}
}

// judge returns a function that puts evidence to the model in a context of its own, without tools.
func (s *run) judge(spender string) func(ctx context.Context, instructions, evidence string) (string, error) {
	return func(ctx context.Context, instructions, evidence string) (string, error) {
		reply, err := s.metered(spender).Complete(ctx, llm.Request{
			System: instructions, Messages: []llm.Message{{Role: llm.User, Text: evidence}},
		})
		if s.info.Provider == "echo" {
			return "", err // it would repeat any verdict that is written in the evidence
		}
		answers := []string{reply.Text}
		for _, call := range reply.Calls {
			answers = append(answers, call.Arguments)
		}
		return strings.Join(answers, "\n"), err
	}
}

// shown is a model whose text the user sees as it comes.
type shown struct {
	llm.Model
	onText func(soFar string)
}

func (m shown) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	request.OnText = m.onText
	return m.Model.Complete(ctx, request)
}
