package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

type chatChunk struct {
	Choices []struct {
		Delta struct {
			Content, Refusal content
			ToolCalls        []callDelta       `json:"tool_calls"`
			ReasoningContent string            `json:"reasoning_content"`
			ReasoningDetails []reasoningDetail `json:"reasoning_details"`
		}
		FinishReason string `json:"finish_reason"`
	}
	Usage *wireUsage
}

type callDelta struct {
	Index    *int
	ID       string
	Function struct {
		Name      string
		Arguments literal
	}
	ExtraContent *json.RawMessage `json:"extra_content"`
}

// reasoningDetail is a block of OpenRouter's reasoning_details, or a piece of one.
type reasoningDetail struct {
	Type      string `json:"type"`
	Index     int    `json:"index"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// A chatDraft puts a reply together from chunks.
type chatDraft struct {
	text, reasoning strings.Builder
	calls           []*callDraft
	details         []reasoningDetail
	finish          string
	usage           Usage
}

type callDraft struct {
	index     int
	id, name  string
	arguments []byte
	extra     *json.RawMessage
}

func (d *chatDraft) add(chunk chatChunk) {
	if chunk.Usage != nil {
		d.usage = chunk.Usage.usage()
	}
	for _, choice := range chunk.Choices {
		d.text.WriteString(string(choice.Delta.Content + choice.Delta.Refusal))
		d.reasoning.WriteString(choice.Delta.ReasoningContent)
		for _, delta := range choice.Delta.ToolCalls {
			call := d.callFor(delta)
			call.id, call.name = cmp.Or(call.id, delta.ID), cmp.Or(call.name, delta.Function.Name)
			call.arguments = append(call.arguments, delta.Function.Arguments...)
			call.extra = cmp.Or(delta.ExtraContent, call.extra)
		}
		for _, piece := range choice.Delta.ReasoningDetails {
			d.addDetail(piece)
		}
		d.finish = cmp.Or(choice.FinishReason, d.finish)
	}
}

// callFor finds or starts the call that delta belongs to. The index is not enough:
// some servers send none, and some give every call the same one.
func (d *chatDraft) callFor(delta callDelta) *callDraft {
	for _, call := range slices.Backward(d.calls) {
		if delta.Index == nil || *delta.Index == call.index {
			if !call.isEndedBy(delta) {
				return call
			}
			break
		}
	}
	call := &callDraft{index: *cmp.Or(delta.Index, new(len(d.calls)))}
	d.calls = append(d.calls, call)
	return call
}

// isEndedBy reports whether delta opens another call, rather than repeating this one's name.
func (c *callDraft) isEndedBy(delta callDelta) bool {
	if delta.Function.Name == "" || c.name == "" {
		return false
	}
	return delta.Function.Name != c.name || delta.ID != "" && delta.ID != c.id ||
		strings.HasPrefix(string(delta.Function.Arguments), "{") && json.Valid(c.arguments)
}

// addDetail joins the pieces of a block, because its signature holds only for the whole text.
func (d *chatDraft) addDetail(piece reasoningDetail) {
	if len(d.details) > 0 && piece.Data == "" {
		if last := &d.details[len(d.details)-1]; last.Type == piece.Type && last.Index == piece.Index {
			last.Text += piece.Text
			last.Summary += piece.Summary
			last.Signature = cmp.Or(piece.Signature, last.Signature)
			return
		}
	}
	d.details = append(d.details, piece)
}

func (d *chatDraft) reply(from origin) (reply Reply, err error) {
	if d.finish == filtered || d.finish == "error" {
		return Reply{}, &serverError{Code: literal(d.finish)}
	}
	reply = Reply{Message: Message{Text: d.text.String()}, Usage: d.usage, Truncated: d.finish == "length"}
	kept := replay{ReasoningContent: d.reasoning.String(), ReasoningDetails: d.details, CallExtras: map[int]json.RawMessage{}}
	for i, call := range d.calls {
		reply.Calls = append(reply.Calls, Call{ID: call.id, Name: call.name, Arguments: string(call.arguments)})
		if call.extra != nil {
			kept.CallExtras[i] = *call.extra
		}
	}
	reply.Replay, err = from.seal(kept)
	return reply, err
}
