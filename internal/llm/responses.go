package llm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/sashabaranov/go-openai"
)

type responseEvent struct {
	Type     openai.ResponseStreamEventType
	Delta    string
	Item     json.RawMessage
	Response struct {
		Output            []json.RawMessage
		Usage             wireUsage
		IncompleteDetails struct{ Reason string } `json:"incomplete_details"`
	}
}

func (c *Client) respond(x *exchange, request Request) (Reply, error) {
	stream, err := x.api(x.sendForStream).CreateResponseStream(x.ctx, c.responseRequest(request))
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()
	var items []json.RawMessage
	var streamed strings.Builder
	for {
		event, err := receive[responseEvent](stream)
		if err != nil {
			return Reply{}, err
		}
		switch event.Type {
		case openai.ResponseStreamEventOutputTextDelta:
			streamed.WriteString(event.Delta)
			request.show(streamed.String())
		case openai.ResponseStreamEventOutputItemDone:
			items = append(items, event.Item)
		case openai.ResponseStreamEventFailed:
			return Reply{}, &serverError{Message: "the response failed"}
		case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete:
			return c.responseReply(event, items, streamed.String())
		}
	}
}

// responseReply takes the output from wherever the server put it: item events, the last event, or text deltas alone.
func (c *Client) responseReply(last responseEvent, items []json.RawMessage, streamed string) (reply Reply, err error) {
	if last.Response.IncompleteDetails.Reason == filtered {
		return Reply{}, &serverError{Code: filtered}
	}
	if len(last.Response.Output) > len(items) {
		items = last.Response.Output
	}
	reply = Reply{
		Message:   messageOf(parseItems(items)),
		Usage:     last.Response.Usage.usage(),
		Truncated: last.Type == openai.ResponseStreamEventIncomplete || last.Response.IncompleteDetails.Reason != "",
	}
	reply.Text = cmp.Or(reply.Text, streamed)
	reply.Replay, err = c.origin.seal(replay{Items: items})
	return reply, err
}

func (c *Client) responseRequest(request Request) openai.CreateResponseRequest {
	var input []any
	for _, m := range request.Messages {
		input = append(input, inputItems(m, c.origin.open(m))...)
	}
	body := openai.CreateResponseRequest{
		Model:        c.origin.Model,
		Instructions: request.System,
		Input:        input,
		Store:        new(false),
		Include:      []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	if c.effort != "" {
		body.Reasoning = &openai.ResponseReasoning{Effort: c.effort}
	}
	for _, spec := range request.Tools {
		tool := openai.NewResponseFunctionTool(spec.function())
		tool.Parameters["strict"] = false // this wire's default would make optional parameters required
		body.Tools = append(body.Tools, tool)
	}
	return body
}
