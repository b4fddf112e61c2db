package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A serverError is a failure in the server's own words.
type serverError struct {
	Message, Type, Code literal
	ResetsAt            literal `json:"resets_at"`

	status int // 0 for an error inside a stream that gives none
	header http.Header
}

func (e *serverError) Error() string { return string(cmp.Or(e.Message, e.Code, e.Type)) }

// statusError describes a response whose status is a failure.
func statusError(response *http.Response, body []byte) *serverError {
	e := cmp.Or(reportedError(body), &serverError{Message: literal(body)})
	e.status, e.header = response.StatusCode, response.Header
	return e
}

// reportedError returns the error in a body or an event, or nil if it holds none.
func reportedError(data []byte) *serverError {
	if !bytes.Contains(data, []byte(`"error"`)) {
		return nil
	}
	var body struct {
		serverError
		Error    json.RawMessage
		Response struct{ Error json.RawMessage }
	}
	if decode(bytes.Trim(data, "[] \r\n"), &body) != nil { // Gemini puts it in a list
		return nil
	}
	e := cmp.Or(parseError(body.Error), parseError(body.Response.Error))
	if e == nil && body.Type == "error" {
		e = &body.serverError
	}
	if e == nil {
		return nil
	}
	if status, _ := strconv.Atoi(string(e.Code)); status >= 400 && status < 600 {
		e.status = status
	}
	return e
}

// parseError reads the value of an "error" key: an object, a bare message, or something empty.
func parseError(value json.RawMessage) *serverError {
	var e serverError
	if json.Unmarshal(value, &e) != nil {
		_ = json.Unmarshal(value, (*string)(&e.Message))
	}
	if e.Error() == "" && e.ResetsAt == "" {
		return nil
	}
	return &e
}

var noSuchRoute = []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}

func (e *serverError) mentions(phrases ...string) bool {
	said := strings.ToLower(string(e.Type + "\n" + e.Code + "\n" + e.Message))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}

func (e *serverError) isQuota() bool {
	return e.status == http.StatusPaymentRequired ||
		e.ResetsAt != "" && (e.status == http.StatusTooManyRequests || e.status == 0) ||
		e.mentions("insufficient_quota", "credit balance is too low")
}

func (e *serverError) isOverflow() bool {
	return e.status != http.StatusTooManyRequests && e.mentions(
		"context_length_exceeded", "exceed_context_size", "request_too_large", "context length", "context window", "context size",
		"prompt is too long", "maximum prompt length", "exceeds the maximum number of tokens")
}

func (e *serverError) isTransient() bool {
	if e.status == 0 {
		return !e.mentions("invalid_", filtered)
	}
	return e.status == http.StatusRequestTimeout || e.status == http.StatusTooManyRequests ||
		e.status >= http.StatusInternalServerError && e.status != http.StatusNotImplemented
}

// filtered is both wires' reason for a reply that the provider withheld.
const filtered = "content_filter"
