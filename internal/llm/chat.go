package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

// chatRequest is go-openai's request, with messages that can carry what providers want back.
// It sets no sampling parameters and no tool choice: some models refuse each of them.
type chatRequest struct {
	openai.ChatCompletionRequest
	Messages []chatMessage `json:"messages"`
}

type chatMessage struct {
	Role             Role              `json:"role"`
	Content          *string           `json:"content"` // null beside calls
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
}

type chatCall struct {
	openai.ToolCall
	ExtraContent json.RawMessage `json:"extra_content,omitempty"` // Gemini's signature of its reasoning
}

func (c *Client) chat(x *exchange, request Request) (Reply, error) {
	body, err := json.Marshal(c.chatRequest(request))
	if err != nil {
		return Reply{}, err
	}
	// go-openai takes only its own message type, so the body goes in on the way out.
	stream, err := x.api(func(r *http.Request) (*http.Response, error) {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		return x.sendForStream(r)
	}).CreateChatCompletionStream(x.ctx, openai.ChatCompletionRequest{})
	if err != nil {
		return Reply{}, err
	}
	defer stream.Close()
	var draft chatDraft
	for {
		chunk, err := receive[chatChunk](stream)
		if err != nil && draft.finish == "" {
			return Reply{}, err
		} else if err != nil { // the reply is whole, and at worst its usage is lost
			return draft.reply(c.origin)
		}
		draft.add(chunk)
		request.show(draft.text.String())
	}
}

func (c *Client) chatRequest(request Request) chatRequest {
	body := chatRequest{ChatCompletionRequest: openai.ChatCompletionRequest{
		Model:           c.origin.Model,
		Stream:          true,
		StreamOptions:   &openai.StreamOptions{IncludeUsage: true},
		ReasoningEffort: c.effort,
	}}
	for _, spec := range request.Tools {
		body.Tools = append(body.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(spec.function())})
	}
	if request.System != "" {
		body.Messages = append(body.Messages, chatMessage{Role: openai.ChatMessageRoleSystem, Content: &request.System})
	}
	for _, m := range request.Messages {
		body.Messages = append(body.Messages, toChatMessage(m.sendable(), c.origin.open(m)))
	}
	return body
}

func (s Spec) function() openai.FunctionDefinition {
	if len(s.Parameters) == 0 {
		s.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return openai.FunctionDefinition{Name: s.Name, Description: s.Description, Parameters: s.Parameters}
}

func toChatMessage(m Message, r replay) chatMessage {
	message := chatMessage{Role: m.Role, ToolCallID: m.CallID, ReasoningContent: r.ReasoningContent, ReasoningDetails: r.ReasoningDetails}
	if m.Text != "" {
		message.Content = &m.Text
	}
	for i, call := range m.Calls {
		function := openai.FunctionCall{Name: call.Name, Arguments: call.Arguments}
		message.ToolCalls = append(message.ToolCalls, chatCall{
			ToolCall:     openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction, Function: function},
			ExtraContent: r.CallExtras[i],
		})
	}
	return message
}
