package config

import (
	"maps"
	"path/filepath"
	"slices"
)

// Approvals is the path of the stored approval rules. They lie outside every workspace, so no command can add to them.
func (p Paths) Approvals() string { return filepath.Join(p.Config, "approvals.json") }

// Rules are a workspace's argv prefixes.
type Rules struct {
	Allow [][]string `json:"allow,omitempty"`
	Deny  [][]string `json:"deny,omitempty"`
}

type ruleBook struct {
	Workspaces map[string]Rules `json:"workspaces"`
}

// LoadRules returns the rules of the workspace's root.
func LoadRules(paths Paths, w Workspace) (Rules, error) {
	f, err := readFile(paths.Approvals())
	if err != nil {
		return Rules{}, err
	}
	var book ruleBook
	err = f.decode(&book)
	return book.Workspaces[w.Root()], err
}

// AllowAlways stores prefixes for the workspace's root.
func AllowAlways(paths Paths, w Workspace, prefixes [][]string) error {
	return updateFile(paths.Approvals(), func(f *file) error {
		var book ruleBook
		if err := f.decode(&book); err != nil {
			return err
		}
		rules := book.Workspaces[w.Root()]
		rules.Allow = append(rules.Allow, prefixes...)
		slices.SortFunc(rules.Allow, slices.Compare)
		rules.Allow = slices.CompactFunc(rules.Allow, slices.Equal)
		all := map[string]Rules{}
		maps.Copy(all, book.Workspaces)
		all[w.Root()] = rules
		return f.set("workspaces", all)
	})
}
