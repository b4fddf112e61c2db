// Package sandbox confines shell commands to a workspace, and gives the file tools the same bounds.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Network says which hosts a command can reach. Its own loopback servers work in every mode.
type Network string

// The network modes. The zero value acts as ProxyOnly.
const (
	ProxyOnly  Network = "proxy-only" // allowed hosts only, and none is allowed
	Restricted Network = "restricted" // no outside host
	Enabled    Network = "enabled"    // every host
)

// ParseNetwork reads the name of a network mode. An empty name gives the default.
func ParseNetwork(name string) (Network, error) {
	switch mode := Network(name); mode {
	case "":
		return ProxyOnly, nil
	case ProxyOnly, Restricted, Enabled:
		return mode, nil
	}
	return "", fmt.Errorf("unknown network mode %q; use %s, %s or %s", name, ProxyOnly, Restricted, Enabled)
}

// Policy says what commands and file tools may reach. Its paths are absolute.
type Policy struct {
	Workspace string
	RepoRoot  string // the git root, or ""
	Home      string
	CacheDir  string // holds build caches, and what is moved out of the workspace

	Readable []string // folders that stay visible even under /tmp or /run
	Hidden   []string // hidden along with the well-known credential stores under Home

	Env             []string // the environment that a command's is made from
	SecretVariables []string // names left out of it, even when Disabled

	Network  Network
	Disabled bool
}

// A Sandbox applies a Policy. It is safe for concurrent use.
type Sandbox struct {
	policy Policy
	view   func() *view

	confirming sync.Mutex
	confirmed  bool
	bwrap      string
	refusal    error

	mu       sync.Mutex
	private  string // holds the temp folder; "" until it is needed
	closed   bool
	guard    *guard // shared by commands that overlap
	guarding int
}

// New returns a sandbox. It touches nothing until it is used.
func New(policy Policy) *Sandbox {
	s := &Sandbox{policy: policy}
	s.view = sync.OnceValue(func() *view { return newView(policy) })
	return s
}

// Close removes the private temp folder.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.private == "" {
		return nil
	}
	return removeTree(s.private)
}

// The entries of the private folder.
const (
	tempName  = "tmp"
	emptyName = "empty" // mounted over files that are hidden
)

// TempDir returns the private temp folder, which lasts until Close.
// A confined command finds it at this path and at /tmp.
func (s *Sandbox) TempDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("the sandbox is closed")
	}
	if s.private == "" {
		dir, err := makeScratch()
		if err != nil {
			return "", err
		}
		err = errors.Join(os.Mkdir(filepath.Join(dir, tempName), 0o700), os.WriteFile(filepath.Join(dir, emptyName), nil, 0o400))
		if err != nil {
			return "", errors.Join(err, removeTree(dir))
		}
		s.private = dir
	}
	return filepath.Join(s.private, tempName), nil
}

// inPrivate reports whether path lies in the named entry of the private folder, without making that folder.
func (s *Sandbox) inPrivate(name, path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.private != "" && within(filepath.Join(s.private, name), path)
}

func makeScratch() (string, error) {
	dir, err := os.MkdirTemp(realPath(os.TempDir()), "muse-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temp folder (%w); point TMPDIR at a writable folder", err)
	}
	return dir, nil
}
