package llm

import (
	"context"
	"crypto/rand"
	"slices"
)

// Client is a Model at a provider. It is safe for concurrent use.
type Client struct {
	origin   origin
	effort   string
	endpoint *endpoint // nil for echo
	retrier  retrier
}

// The two request formats.
const (
	wireChat      = "chat"
	wireResponses = "responses"
)

// wires holds one attempt at a request in each format.
var wires = map[string]func(*Client, *exchange, Request) (Reply, error){
	wireChat:      (*Client).chat,
	wireResponses: (*Client).respond,
}

// Info describes the model.
func (c *Client) Info() Info {
	return Info{Provider: c.origin.Provider, Model: c.origin.Model, Wire: c.origin.Wire}.withFacts()
}

// Complete returns the model's whole reply, after retrying what may pass.
// Its usage always has counts, and its calls have IDs that no other call in the conversation has.
func (c *Client) Complete(ctx context.Context, request Request) (Reply, error) {
	reply, err := retry(ctx, c.retrier, func() (Reply, error) { return c.attempt(ctx, request) })
	if err != nil {
		return Reply{}, err
	}
	reply.Role = Assistant
	reply.Usage = reply.Usage.orEstimate(request, reply.Message)
	nameCalls(reply.Calls, request.Messages)
	return reply, nil
}

func (c *Client) attempt(ctx context.Context, request Request) (Reply, error) {
	if c.endpoint == nil {
		return echo(request), nil
	}
	request.show("")
	x := c.endpoint.begin(ctx, idleTimeout)
	defer x.end()
	reply, err := wires[c.origin.Wire](c, x, request)
	if err != nil {
		return Reply{}, x.explain(err)
	}
	return reply, nil
}

func echo(request Request) Reply {
	reply := Reply{Message: Message{Text: "echo: "}}
	for _, m := range slices.Backward(request.Messages) {
		if m.Role == User && !m.Injected {
			reply.Text += m.Text
			break
		}
	}
	return reply
}

// nameCalls replaces IDs that are missing or taken: some servers send none, and some count from zero in each reply.
func nameCalls(calls []Call, history []Message) {
	taken := map[string]bool{"": true}
	for _, m := range history {
		for _, call := range m.Calls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = "call_" + rand.Text()
		}
		taken[calls[i].ID] = true
	}
}
