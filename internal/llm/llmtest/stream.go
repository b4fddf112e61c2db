package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// events writes server-sent events. They are spelled out as text, so that they share no mistake with the client's types.
type events struct{ w http.ResponseWriter }

func (e events) send(format string, args ...any) {
	fmt.Fprintf(e.w, "data: "+format+"\n\n", args...)
	e.w.(http.Flusher).Flush()
}

func (e events) sendTyped(kind, format string, args ...any) {
	fmt.Fprintf(e.w, "event: %s\n", kind)
	e.send(`{"type":"`+kind+`",`+format+`}`, args...)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

// halves cuts s in two between characters, and quotes each part.
func halves(s string) []string {
	runes := []rune(s)
	return []string{quote(string(runes[:len(runes)/2])), quote(string(runes[len(runes)/2:]))}
}

func streamChat(e events, r Reply, _ int) {
	delta := func(format string, args ...any) {
		e.send(`{"choices":[{"index":0,"delta":`+format+`,"finish_reason":null}]}`, args...)
	}
	delta(`{"role":"assistant"}`)
	for _, part := range halves(r.Text) {
		delta(`{"content":%s}`, part)
	}
	finish := "stop"
	for i, call := range r.Calls {
		finish = "tool_calls"
		delta(`{"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s}}]}`, i, quote(call.ID), quote(call.Name))
		for _, part := range halves(call.Arguments) {
			delta(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, part)
		}
	}
	e.send(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, finish)
	e.send(`{"choices":[],"usage":%s}`, r.usage("prompt", "completion"))
	e.send("[DONE]")
}

func streamResponse(e events, r Reply, serial int) {
	item := func(format string, args ...any) {
		e.sendTyped("response.output_item.done", `"item":`+format, args...)
	}
	e.sendTyped("response.created", `"response":{"id":"resp_%d","status":"in_progress"}`, serial)
	item(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"sealed-%[1]d"}`, serial)
	if r.Text != "" {
		for _, part := range halves(r.Text) {
			e.sendTyped("response.output_text.delta", `"item_id":"msg_%d","delta":%s`, serial, part)
		}
		item(`{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s}]}`, serial, quote(r.Text))
	}
	for i, call := range r.Calls {
		item(`{"type":"function_call","id":"fc_%d_%d","call_id":%s,"name":%s,"arguments":%s}`,
			serial, i+1, quote(call.ID), quote(call.Name), quote(call.Arguments))
	}
	e.sendTyped("response.completed", `"response":{"id":"resp_%d","status":"completed","usage":%s}`, serial, r.usage("input", "output"))
}

// usage renders the counts under a wire's names for the two directions.
func (r Reply) usage(in, out string) string {
	if r.NoUsage {
		return "null"
	}
	cost := ""
	if r.Usage.CostUSD != 0 {
		cost = fmt.Sprintf(`,"cost":%g`, r.Usage.CostUSD)
	}
	return fmt.Sprintf(`{"%s_tokens":%d,"%[1]s_tokens_details":{"cached_tokens":%[3]d},"%s_tokens":%d%s}`,
		in, r.Usage.InputTokens, r.Usage.CachedTokens, out, r.Usage.OutputTokens, cost)
}
