// Package llm talks to models: one request in, one reply out, on either OpenAI-compatible wire.
package llm

import (
	"context"
	"encoding/json"
)

// A Model answers a conversation.
type Model interface {
	Complete(context.Context, Request) (Reply, error)
}

// Request is everything that a model sees.
type Request struct {
	System   string
	Tools    []Spec
	Messages []Message

	// OnText, if set, is given the reply's text so far as it grows. Each attempt starts again from "".
	OnText func(soFar string) `json:"-"`
}

func (r Request) show(soFar string) {
	if r.OnText != nil {
		r.OnText(soFar)
	}
}

// Spec describes a tool to the model.
type Spec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Role says who wrote a message.
type Role string

// There is no system role: local models' templates refuse a system message after the first.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one item of a conversation.
type Message struct {
	Role   Role
	Text   string
	Calls  []Call // of an assistant message
	CallID string // of a tool message: the call that it answers

	// Injected marks a user message that the runtime wrote, such as advice or a skill's body.
	Injected bool

	// Replay holds what the provider wants back with an assistant message, such as encrypted reasoning.
	// It is stored in the session log, and only this package looks inside it.
	Replay json.RawMessage
}

// Call is a model's request to run a tool.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them, so not always JSON
}

// Reply is a model's whole answer to one request.
type Reply struct {
	Message
	Usage     Usage
	Truncated bool // the model ran out of output tokens
}

// Usage is what one or more requests spent.
type Usage struct {
	InputTokens  int     `json:"input_tokens"` // cached ones included
	CachedTokens int     `json:"cached_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
	Estimated    bool    `json:"estimated,omitempty"` // the server reported no counts
}

// Price is a model's rate in USD per million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Cached float64 `json:"cached"`
	Output float64 `json:"output"`
}

// Cost returns what u comes to at this rate, in USD.
func (p Price) Cost(u Usage) float64 {
	fresh := u.InputTokens - u.CachedTokens
	return (float64(fresh)*p.Input + float64(u.CachedTokens)*p.Cached + float64(u.OutputTokens)*p.Output) / 1e6
}
