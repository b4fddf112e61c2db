package sandbox

import (
	"slices"
	"strings"
)

const sampleSize = 32 << 10

// A sample keeps the start and the end of what is written to it.
type sample struct{ kept []byte }

func (s *sample) Write(p []byte) (int, error) {
	if s.kept = append(s.kept, p...); len(s.kept) > 4*sampleSize {
		s.kept = append(s.kept[:sampleSize], s.kept[len(s.kept)-sampleSize:]...)
	}
	return len(p), nil
}

func (s *sample) String() string { return string(s.kept) }

// What programs print when they meet each bound.
var (
	networkSigns = []string{
		"network is unreachable", "enetunreach", "could not resolve", "couldn't resolve", "name resolution",
		"name or service not known", "no such host", "eai_again", "getaddrinfo", "unknownhostexception", "dial tcp",
		"connection refused", "econnrefused", "failed to connect to", "couldn't connect to",
	}
	writeSigns  = []string{"read-only file system", "erofs", "device or resource busy"}
	socketSigns = []string{"docker.sock", "docker daemon", "podman.sock", "authentication agent", "connect to bus", "/run/postgresql", "mysqld.sock"}
)

// explain names the bounds that a failed command probably met.
func (s *Sandbox) explain(c Command, output string) (notes []string) {
	if s.policy.Network != Enabled && mentions(output, networkSigns...) {
		notes = append(notes, "The sandbox lets a command reach only servers that it started itself. "+
			"If this one needs another, the user can pass --sandbox-network enabled.")
	}
	switch {
	case !mentions(output, writeSigns...):
	case c.ReadOnly:
		notes = append(notes, "The workspace is read-only for now, so a command can write only in /tmp.")
	default:
		notes = append(notes, "The sandbox allows writes only in the workspace and /tmp, and not in "+
			strings.Join(protectedNames, ", ")+"; "+liftHint+".")
	}
	if mentions(output, socketSigns...) {
		notes = append(notes, "The sandbox hides the sockets of the machine's services; "+liftHint+".")
	}
	if slices.ContainsFunc(s.view().hidden, func(path string) bool { return strings.Contains(output, path) }) {
		notes = append(notes, "The sandbox hides credential stores; "+liftHint+".")
	}
	return notes
}

// mentions reports whether output holds one of the lower-case signs, in any letter case.
func mentions(output string, signs ...string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}
