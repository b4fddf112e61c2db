package llm

import (
	"context"
	"errors"
	"time"
)

// Options holds the model flags.
type Options struct {
	Provider, Model, BaseURL, Wire, ReasoningEffort string

	AllowHTTP bool
	Getenv    func(string) string
	OnRetry   func(Retry)
}

// Retry announces a wait before another attempt.
type Retry struct {
	Attempt int // the one that failed, from 1
	Wait    time.Duration
	Err     error
}

// SetupError says why there is no model to talk to, and what to do about it.
type SetupError struct {
	Code, Message string
	Misuse        bool
}

func (e *SetupError) Error() string { return e.Message }

// Failures that a caller can act on.
var (
	ErrQuota    = errors.New("the provider's quota is spent")
	ErrOverflow = errors.New("the conversation does not fit the model's context window")
)

// Client is a Model behind a provider.
type Client struct{ info Info }

// Connect returns the client that the options describe.
func Connect(context.Context, Options) (*Client, error) { return nil, errors.ErrUnsupported }

// Info describes the model.
func (c *Client) Info() Info { return c.info.withFacts() }

// Complete implements Model.
func (c *Client) Complete(context.Context, Request) (Reply, error) {
	return Reply{}, errors.ErrUnsupported
}
