package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muse/muse/internal/advice"
	"github.com/muse/muse/internal/app"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/plugin"
	"github.com/muse/muse/internal/text"
	"github.com/muse/muse/observers"
	"github.com/muse/muse/skills"
)

func (c *cli) observersCommand() *cobra.Command {
	command := group("observers", "List, try and trust background observers",
		c.listObserversCommand(), c.replayCommand(), c.trustObserversCommand())
	command.Example = "  muse observers list\n  muse observers test migrations --last"
	return command
}

// A roster is the options that a run would have, and the plug-ins that it would load.
type roster struct {
	app.Options
	plugins []plugin.Plugin
	faults  []skills.Diagnostic
}

// roster says what it had to leave out.
func (c *cli) roster() (r roster, _ error) {
	place, err := c.place()
	if err != nil {
		return r, err
	}
	if r.Options, err = configured(place); err != nil {
		return r, event.Misuse("usage", err)
	}
	c.noteTrust(place)
	r.plugins, r.faults = place.Plugins()
	for _, fault := range r.faults {
		c.notify("%s", fault)
	}
	return r, nil
}

func (r roster) plugin(name string) (plugin.Plugin, error) {
	if i := slices.IndexFunc(r.plugins, func(p plugin.Plugin) bool { return p.Name == name }); i >= 0 {
		return r.plugins[i], nil
	}
	return plugin.Plugin{}, event.Fail("unknown_observer", fmt.Errorf("no plug-in named %q is loaded; see `muse observers list`", name))
}

func (r roster) runner() *plugin.Runner {
	policy := r.SandboxPolicy()
	policy.Disabled = r.DisableSandbox
	return &plugin.Runner{Policy: policy}
}

type listedObserver struct {
	Name        string               `json:"name"`
	Description string               `json:"description"`
	Scope       skills.Scope         `json:"scope"`
	Kind        observers.PluginKind `json:"kind,omitempty"`
	Path        string               `json:"path,omitempty"`
	On          string               `json:"on"`
	Mode        observers.Mode       `json:"mode"`
	Muted       bool                 `json:"muted"`
	Blocked     string               `json:"blocked,omitempty"` // why it does not run
}

func (r roster) list() (listed []listedObserver) {
	for _, o := range advice.BuiltIn(advice.Sources{}) {
		listed = append(listed, listedObserver{Name: o.Name, Description: o.Doc, Scope: skills.BuiltIn, On: o.On.String(), Mode: o.Mode})
	}
	for _, p := range r.plugins {
		entry := listedObserver{Name: p.Name, Description: p.Description, Scope: p.Scope, Kind: p.Kind, Path: p.Dir, On: p.On.String()}
		if _, err := r.runner().Observer(p); err != nil {
			entry.Blocked = err.Error()
		}
		listed = append(listed, entry)
	}
	for i, o := range listed {
		listed[i].Mode, listed[i].Muted = r.Observers.Of(o.Name, o.Mode), slices.Contains(r.Settings.MutedObservers, o.Name)
	}
	return listed
}

func (c *cli) listObserversCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the observers and plug-ins, with their modes",
		Example: "  muse observers list --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			r, err := c.roster()
			if err != nil {
				return err
			}
			listed := r.list()
			c.noteStrangers(r, listed)
			return c.report(struct {
				Observers   []listedObserver    `json:"observers"`
				Diagnostics []skills.Diagnostic `json:"diagnostics"`
			}{listed, orEmpty(r.faults)}, func() { c.showObservers(listed) })
		},
	}
}

// noteStrangers points out settings that have no effect here, which may be mistyped.
func (c *cli) noteStrangers(r roster, listed []listedObserver) {
	for _, name := range append(slices.Sorted(maps.Keys(r.Observers.Named)), r.Settings.MutedObservers...) {
		if !slices.ContainsFunc(listed, func(o listedObserver) bool { return o.Name == name }) {
			c.notify("The settings name an observer %q, and there is none here.", name)
		}
	}
}

func (c *cli) showObservers(listed []listedObserver) {
	var rows [][]string
	for _, o := range listed {
		mode := string(o.Mode)
		if o.Muted {
			mode += ", muted"
		}
		rows = append(rows, []string{o.Name, string(o.Scope), cmp.Or(string(o.Kind), "-"), mode, text.Line(o.Description, 100)})
	}
	c.table("NAME\tSCOPE\tKIND\tMODE\tDESCRIPTION", rows)
	for _, o := range listed {
		if o.Blocked != "" {
			c.print("%s does not run: %s", o.Name, o.Blocked)
		}
	}
}
