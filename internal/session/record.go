// Package session keeps the append-only log that is a session's only state.
package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/muse/muse/internal/text"
)

const schemaVersion = 1

// A Payload is one event. It encodes as a JSON object, to which the log adds "kind".
type Payload interface{ Kind() string }

// A Record is one line of the log.
type Record struct {
	Sequence   int
	RecordedAt time.Time
	Event      Payload
	Line       []byte // as stored, with its newline
}

// Unknown stands for an event of a kind that this release does not read. Its line stays in the log.
type Unknown struct{ Name string }

func (u Unknown) Kind() string { return u.Name }

// Kinds are the event types that a reader decodes, by kind.
type Kinds map[string]reflect.Type

// KindsOf returns the kinds of this package and of the given examples.
func KindsOf(examples ...Payload) Kinds {
	kinds := Kinds{}
	for _, event := range append(loopEvents(), examples...) {
		kinds[event.Kind()] = reflect.TypeOf(event)
	}
	return kinds
}

type envelope struct {
	SchemaVersion int       `json:"schema_version"`
	Sequence      int       `json:"sequence"`
	RecordedAt    time.Time `json:"recorded_at"`
	RecordType    string    `json:"record_type"`
	Durability    string    `json:"durability"`
	PayloadType   string    `json:"payload_type"`
	Payload       struct {
		Event any `json:"event"`
	} `json:"payload"`
}

func encode(r Record, durability string) ([]byte, error) {
	fields, err := text.JSON(r.Event)
	if err != nil {
		return nil, err
	}
	e := envelope{
		SchemaVersion: schemaVersion, Sequence: r.Sequence, RecordedAt: r.RecordedAt,
		RecordType: "event", Durability: durability, PayloadType: "session_event",
	}
	event := fmt.Appendf(nil, `{"kind":%q`, r.Event.Kind())
	if fields[1] != '}' {
		event = append(event, ',')
	}
	e.Payload.Event = json.RawMessage(append(event, fields[1:]...))
	return text.JSON(e)
}

// A newerError is a record of a later release. If that starts a session, it holds what could be read of it.
type newerError struct {
	version int
	started Started
}

func (e *newerError) Error() string {
	return fmt.Sprintf("schema_version %d needs a newer muse", e.version)
}

func (k Kinds) decode(line []byte) (Record, error) {
	kind := kindOf(line)
	t, known := k[kind]
	if !known {
		t = reflect.TypeFor[struct{}]()
	}
	event := reflect.New(t)
	var e envelope
	e.Payload.Event = event.Interface()
	err := json.Unmarshal(line, &e)
	switch {
	case e.SchemaVersion > schemaVersion:
		started, _ := event.Elem().Interface().(Started)
		return Record{}, &newerError{e.SchemaVersion, started}
	case err != nil:
		return Record{}, err
	case kind == "":
		return Record{}, errors.New("the record has no payload.event.kind")
	}
	record := Record{Sequence: e.Sequence, RecordedAt: e.RecordedAt, Event: Unknown{kind}, Line: line}
	if known {
		record.Event = event.Elem().Interface().(Payload)
	}
	return record, nil
}

// kindOf finds the kind of a line as encode wrote it without parsing it, so that each line is parsed only once.
func kindOf(line []byte) string {
	if _, rest, asWritten := bytes.Cut(line, []byte(`"payload":{"event":{"kind":"`)); asWritten {
		kind, _, _ := bytes.Cut(rest, []byte(`"`))
		return string(kind)
	}
	var head struct {
		Payload struct{ Event struct{ Kind string } }
	}
	_ = json.Unmarshal(line, &head) // decode reports a line that is not JSON
	return head.Payload.Event.Kind
}
