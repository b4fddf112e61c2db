package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

var errNotStream = errors.New("not an event stream")

// sendForStream is send, with the reply screened for go-openai's stream reader.
func (x *exchange) sendForStream(request *http.Request) (*http.Response, error) {
	response, err := x.send(request)
	if err == nil {
		response.Body = &screen{Closer: response.Body, lines: bufio.NewReader(response.Body)}
	}
	return response, err
}

// A screen passes on only the data lines of a stream, and turns a reported error into a read error.
// Left to itself, go-openai gives up after a run of keep-alive comments, and garbles or swallows such errors.
type screen struct {
	io.Closer
	lines   *bufio.Reader
	ready   bytes.Buffer
	sawData bool
	stray   []byte // what came that is no part of a stream
	err     error
}

func (s *screen) Read(p []byte) (int, error) {
	for s.ready.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.err = s.readLine()
	}
	return s.ready.Read(p)
}

func (s *screen) readLine() error {
	line, err := s.lines.ReadBytes('\n')
	if err != nil && err != io.EOF {
		return err
	}
	field, value, _ := bytes.Cut(bytes.Trim(line, "\ufeff \t\r\n"), []byte(":"))
	switch string(field) {
	case "", "event", "id", "retry":
	case "data":
		if reported := reportedError(value); reported != nil {
			return reported
		}
		s.pass(strings.TrimSpace(string(value)))
	default:
		s.stray = append(s.stray, line...)
	}
	if err == io.EOF {
		return s.ending()
	}
	return nil
}

func (s *screen) pass(data string) {
	if data == "" {
		return
	}
	if rest, ok := strings.CutPrefix(data, `{"error":`); ok {
		data = `{ "error":` + rest // it is null or empty, but go-openai would drop the event for how it starts
	}
	s.sawData = true
	s.ready.WriteString("data:" + data + "\n")
}

func (s *screen) ending() error {
	if reported := reportedError(s.stray); reported != nil {
		return reported
	}
	if !s.sawData && len(s.stray) > 0 {
		return errNotStream
	}
	return io.EOF
}

// receive decodes the next event. It takes the raw bytes, since go-openai's types drop fields and refuse common variants.
func receive[Event any](stream interface{ RecvRaw() ([]byte, error) }) (Event, error) {
	var event Event
	data, err := stream.RecvRaw()
	if err != nil {
		return event, err
	}
	return event, decode(data, &event)
}

// decode is json.Unmarshal, but a field of an unexpected type is only left empty.
func decode(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	return err
}

func isDecodeError(err error) bool {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return syntax || mismatch
}

// literal is a string, or else the JSON text of whatever a server sent in its place.
type literal string

func (l *literal) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = literal(data)
	}
	return nil
}

// content is a message's text, sent as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return decode(data, (*string)(c))
	}
	var parts []struct{ Text, Refusal content }
	err := decode(data, &parts)
	for _, part := range parts {
		*c += part.Text + part.Refusal
	}
	return err
}
