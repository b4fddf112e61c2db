package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/muse/muse/internal/app"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/export"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/text"
)

// pastSession is the flags that choose a stored session.
type pastSession struct{ id string }

func (p *pastSession) define(command *cobra.Command) {
	command.Flags().StringVar(&p.id, "session", "", "the session's `ID`")
	command.Flags().Bool("last", false, "this workspace's latest session (the default)")
	command.MarkFlagsMutuallyExclusive("session", "last")
}

// find returns the session with that id, or else the workspace's latest.
func (p *pastSession) find(place app.Place) (session.Entry, error) {
	id, err := sessionID(p.id != "", p.id)
	if err != nil {
		return session.Entry{}, event.Misuse("usage", fmt.Errorf("%q is not a session's id, which is a UUID; `muse sessions` lists them", p.id))
	}
	for entry := range session.List(place.Paths.Sessions()) {
		if entry.ID == id || id == "" && entry.Workspace == place.Workspace.Dir {
			return entry, nil
		}
	}
	if id == "" {
		return session.Entry{}, event.Fail("unknown_session", errors.New("this workspace has no session yet; `muse sessions --all` lists those of others"))
	}
	if path := session.Find(place.Paths.Sessions(), id); path != "" { // whoever opens it will say what is wrong with it
		return session.Entry{ID: id, Workspace: place.Workspace.Dir, Path: path}, nil
	}
	return session.Entry{}, event.Fail("unknown_session", fmt.Errorf("there is no session %s; `muse sessions` lists them", id))
}

func (c *cli) sessionsCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "sessions",
		Short:   "List this workspace's sessions, the latest first",
		Example: "  muse sessions\n  muse sessions --all --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			place, err := c.place()
			if err != nil {
				return err
			}
			entries := []session.Entry{}
			for entry := range session.List(place.Paths.Sessions()) {
				if all || entry.Workspace == place.Workspace.Dir {
					entries = append(entries, entry)
				}
			}
			return c.report(struct {
				Sessions []session.Entry `json:"sessions"`
			}{entries}, func() { c.showSessions(entries) })
		},
	}
	command.Flags().BoolVar(&all, "all", false, "those of every workspace")
	return command
}

func (c *cli) showSessions(entries []session.Entry) {
	if len(entries) == 0 {
		c.notify("No sessions yet.")
		return
	}
	var rows [][]string
	for _, e := range entries {
		rows = append(rows, []string{e.ID, e.UpdatedAt.Format("2006-01-02 15:04"), filepath.Base(e.Workspace), text.Line(e.FirstPrompt, 60)})
	}
	c.table("ID\tUPDATED\tWORKSPACE\tFIRST PROMPT", rows)
}

func (c *cli) exportCommand() *cobra.Command {
	var (
		past     pastSession
		out      string
		redacted bool
	)
	command := &cobra.Command{
		Use:     "export",
		Short:   "Write a session and its child logs as one JSON document, and print its SHA-256",
		Example: "  muse export --last --redacted --out session.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			place, err := c.place()
			if err != nil {
				return err
			}
			entry, err := past.find(place)
			if err != nil {
				return err
			}
			if out == "" || out == "-" {
				sum, err := export.Write(c.stdout, entry.Path, redacted)
				if err == nil {
					c.notify("SHA-256 %s", sum)
				}
				return err
			}
			sum, err := export.WriteFile(out, entry.Path, redacted)
			if err != nil {
				return event.Fail("export_failed", err)
			}
			return c.report(struct {
				SessionID string `json:"session_id"`
				Path      string `json:"path"`
				SHA256    string `json:"sha256"`
			}{entry.ID, out, sum}, func() { c.print("%s  %s", sum, out) })
		},
	}
	past.define(command)
	command.Flags().StringVar(&out, "out", "", "write to `FILE` instead of stdout")
	command.Flags().BoolVar(&redacted, "redacted", false, "mask what looks like a secret")
	return command
}
