package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/memory"
	"github.com/muse/muse/internal/text"
)

func (c *cli) memoryCommand() *cobra.Command {
	command := group("memory", "List, search, add and forget notes",
		c.listNotesCommand(), c.searchNotesCommand(), c.addNoteCommand(), c.forgetNoteCommand())
	command.Example = "  muse memory add \"Staging listens on port 6543\"\n  muse memory search staging"
	return command
}

func (c *cli) openNotes() (*memory.Store, error) {
	place, err := c.place()
	if err != nil {
		return nil, err
	}
	return place.Notes(), nil
}

// noteOmissions says which notes a result lacks.
func (c *cli) noteOmissions(store *memory.Store, faults []*memory.Diagnostic) {
	for _, d := range faults {
		c.notify("Left out: %s", d)
	}
	if n := store.Withheld(); n > 0 {
		c.notify("Left out: %s, since this workspace is not trusted; run `muse trust`", text.Count(n, "team note"))
	}
}

func (c *cli) listNotesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the notes of every scope",
		Example: "  muse memory list --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			store, err := c.openNotes()
			if err != nil {
				return err
			}
			notes, faults := store.List()
			c.noteOmissions(store, faults)
			return c.report(struct {
				Notes       []memory.Note        `json:"notes"`
				Diagnostics []*memory.Diagnostic `json:"diagnostics"`
			}{orEmpty(notes), orEmpty(faults)}, func() { c.showNotes(notes) })
		},
	}
}

func (c *cli) showNotes(notes []memory.Note) {
	if len(notes) == 0 {
		c.notify("No notes yet. Save one with `muse memory add TEXT`.")
		return
	}
	var rows [][]string
	for i, n := range notes {
		if i == 0 || n.Scope != notes[i-1].Scope {
			c.notify("The %s notes are in %s", n.Scope, strings.TrimSuffix(n.File, n.Path))
		}
		rows = append(rows, []string{string(n.Scope), n.Path, text.Line(text.Head(n.Text, 500), 80)})
	}
	c.table("SCOPE\tPATH\tTEXT", rows)
}

func (c *cli) searchNotesCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:     "search TEXT",
		Short:   "Rank the notes' passages by how well they fit a text",
		Example: `  muse memory search "deploy to staging" --limit 3`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if limit < 1 {
				return event.Misuse("usage", errors.New("--limit must be at least 1"))
			}
			store, err := c.openNotes()
			if err != nil {
				return err
			}
			passages := store.Search(strings.Join(args, " "), limit)
			c.noteOmissions(store, store.Faults())
			return c.report(struct {
				Results []memory.Passage `json:"results"`
			}{orEmpty(passages)}, func() { c.showPassages(passages) })
		},
	}
	command.Flags().IntVar(&limit, "limit", 10, "show at most `N` passages")
	return command
}

func (c *cli) showPassages(passages []memory.Passage) {
	if len(passages) == 0 {
		c.notify("No note matches.")
		return
	}
	var rows [][]string
	for _, p := range passages {
		place, recall := fmt.Sprintf("%s:%d", p.Path, p.StartLine), "no"
		if p.EndLine > p.StartLine {
			place += fmt.Sprintf("-%d", p.EndLine)
		}
		if p.Recall {
			recall = "yes"
		}
		rows = append(rows, []string{string(p.Scope), place, fmt.Sprintf("%.2f", p.Score), recall, text.Line(p.Text, 80)})
	}
	c.table("SCOPE\tPASSAGE\tSCORE\tRECALL\tTEXT", rows)
}

func (c *cli) addNoteCommand() *cobra.Command {
	var scope, path string
	command := &cobra.Command{
		Use:   "add TEXT | -",
		Short: `Save a note; "-" reads it from stdin`,
		Example: `  muse memory add "Staging deploys need the VPN"
  muse memory add -- "- text that starts with a dash"
  muse memory add --scope team --path release.md - < checklist.md`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			target, err := c.noteTarget((*memory.Store).Target, scope, path)
			if err != nil {
				return err
			}
			content, err := readText(command.Context(), args, command.InOrStdin())
			if err != nil {
				return err
			}
			added, err := target.Add(command.Context(), content)
			if err != nil {
				return err
			}
			note := target.Note()
			return c.report(struct {
				memory.Note
				Added bool `json:"added"`
			}{note, added}, func() {
				if added {
					c.print("Saved to %s", note.File)
				} else {
					c.print("Already in %s", note.File)
				}
			})
		},
	}
	command.Flags().StringVar(&scope, "scope", "project", "the `SCOPE`: project (yours, here), global (yours, everywhere) or team (committed)")
	_ = command.RegisterFlagCompletionFunc("scope", oneOf("project", "global", "team")) // the flag exists
	command.Flags().StringVar(&path, "path", "notes.md", "the `FILE` within the scope; MEMORY.md is in every prompt")
	return command
}

func (c *cli) forgetNoteCommand() *cobra.Command {
	var scope string
	command := &cobra.Command{
		Use:     "forget PATH[:LINE]",
		Short:   "Remove a note, or the passage at one of its lines",
		Example: "  muse memory forget notes.md:3\n  muse memory forget release.md --scope team",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			path, lines := cutLines(args[0])
			target, err := c.noteTarget((*memory.Store).Existing, scope, path)
			if err != nil {
				return err
			}
			var passage string
			if len(lines) == 0 {
				err = target.Remove(command.Context())
			} else {
				passage, err = target.Forget(command.Context(), lines[0], lines[len(lines)-1])
			}
			if err != nil {
				return err
			}
			return c.report(struct {
				memory.Note
				Passage string `json:"text,omitempty"`
			}{target.Note(), passage}, func() {
				if passage == "" {
					c.print("Forgot %s", target)
				} else {
					c.print("Forgot from %s:\n%s", target, passage)
				}
			})
		},
	}
	command.Flags().StringVar(&scope, "scope", "", "the `SCOPE`, where several have that path: project, global or team")
	_ = command.RegisterFlagCompletionFunc("scope", oneOf("project", "global", "team")) // the flag exists
	return command
}

// cutLines takes ":3" or ":3-5" off the end of a path.
func cutLines(arg string) (path string, lines []int) {
	match := regexp.MustCompile(`^(.+):(\d+)(?:-(\d+))?$`).FindStringSubmatch(arg)
	if match == nil {
		return arg, nil
	}
	for _, digits := range match[2:] {
		if digits != "" {
			line, _ := strconv.Atoi(digits) // too large gives the largest, which no note has
			lines = append(lines, line)
		}
	}
	return match[1], lines
}

type noteLocator func(*memory.Store, memory.Scope, string) (memory.Target, error)

func (c *cli) noteTarget(locate noteLocator, scopeWord, path string) (memory.Target, error) {
	scope, err := memory.ParseScope(scopeWord)
	if err != nil {
		return memory.Target{}, event.Misuse("usage", err)
	}
	store, err := c.openNotes()
	if err != nil {
		return memory.Target{}, err
	}
	target, err := locate(store, scope, path)
	if err != nil {
		return target, event.Misuse("invalid_note", err)
	}
	return target, nil
}
