package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
)

// Hooks are groups of handlers by event, in the shape that Claude Code and Codex use.
type Hooks map[string][]HookGroup

// A HookGroup is the handlers that share a matcher.
type HookGroup struct {
	Matcher string        `json:"matcher"`
	Hooks   []HookHandler `json:"hooks"`
}

// A HookHandler is one hook as it is written.
type HookHandler struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Timeout float64  `json:"timeout"` // seconds
	If      string   `json:"if"`      // Claude Code's; read only so that such a hook is not run as if it had none
	Args    []string `json:"args"`    // likewise
}

// ReadHooks reads a file of hooks. A missing or blank one has none.
func ReadHooks(path string) (Hooks, error) {
	f, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var content struct {
		Hooks Hooks `json:"hooks"`
	}
	if err := f.decode(&content); err != nil {
		return nil, err
	}
	if f.value.Minimize(); content.Hooks == nil && strings.Contains(f.value.String(), `"command":`) {
		return nil, fmt.Errorf(`%s has no "hooks" key; write {"hooks": {"EVENT": [...]}}`, path)
	}
	return content.Hooks, nil
}

// ManagedHooks is the file that managed_hooks_path names, or "". A relative path starts at the settings' folder.
func (s Settings) ManagedHooks(paths Paths) string {
	if rest, ok := strings.CutPrefix(s.ManagedHooksPath, "~/"); ok {
		return filepath.Join(paths.Home, rest)
	}
	if s.ManagedHooksPath == "" || filepath.IsAbs(s.ManagedHooksPath) {
		return s.ManagedHooksPath
	}
	return filepath.Join(paths.Config, s.ManagedHooksPath)
}

// An MCPServer is a server as it is written in the settings.
type MCPServer struct {
	Transport string `json:"transport"`
	Type      string `json:"type"` // Claude Code's word for Transport

	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`

	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`

	Mode           string  `json:"mode"`
	Enabled        *bool   `json:"enabled"`
	Disabled       bool    `json:"disabled"`
	StartupTimeout float64 `json:"startup_timeout_sec"`
	ToolTimeout    float64 `json:"tool_timeout_sec"`
}

// Servers returns the MCP servers under both spellings of the key. Of two with one name, that of mcp_servers counts.
func (s Settings) Servers() map[string]MCPServer {
	all := map[string]MCPServer{}
	maps.Copy(all, s.MCPServersCamel)
	maps.Copy(all, s.MCPServers)
	return all
}
