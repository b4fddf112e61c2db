// Package session keeps the append-only log that is a session's only state.
package session

// A Payload is one event. It encodes as a JSON object, to which the log adds "kind".
type Payload interface{ Kind() string }
