package pins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// A Suspect is a change that could make a check pass without the work being done.
type Suspect struct {
	Path      string
	Added     bool // the file, or a manifest's test entry, is new, and nothing pinned in it changed
	Protected bool // a glob matches it
	Named     bool // a check runs it
	Support   bool // only its name suggests that a check uses it

	graft *graft // of a manifest, what undoes the change; otherwise the old file does
}

// Suspects picks out the changes to what is pinned, and the additions of its kind.
func (s *Snapshot) Suspects(changes Changes, selection Selection) (suspects []Suspect) {
	rules := newRules(s.past(), selection)
	for _, c := range changes {
		suspect := Suspect{Path: c.Path, Added: c.old == nil, Protected: rules.protects(c.Path), Named: rules.names(c.Path) && s.isScript(c)}
		switch {
		case suspect.Protected || suspect.Named || belongsToTests(c.Path, c.stamp) || c.old != nil && rules.insistsOn(c.old):
		case !c.ignored && (isSupport(c.Path) || suspect.Added && isInnerModule(c.Path)):
			suspect.Support = true
		case !isManifest(c.Path) || !s.testEntriesDiffer(c, rules, &suspect):
			continue
		}
		suspects = append(suspects, suspect)
	}
	return suspects
}

// isScript goes by what the file was, so that a binary cannot take a script's place.
func (s *Snapshot) isScript(c Change) bool {
	if c.old != nil {
		return !c.old.Binary
	}
	return c.stamp.isLink() || !isBinaryFile(s.abs(c.Path))
}

// testEntriesDiffer reports whether a manifest is a suspect, and fills in how.
func (s *Snapshot) testEntriesDiffer(c Change, r rules, suspect *Suspect) bool {
	old := r.view.read(c.Path)
	if c.old != nil && old == nil {
		return true // a link, or not kept
	}
	before, err := graftManifest(c.Path, old, nil, r.tasks)
	if err != nil {
		suspect.Added = true // it was broken, so whatever entries it has now are new
		return true
	}
	if c.vanished() {
		return before.changed
	}
	now, readErr := readRegular(s.abs(c.Path), maxPinnedFile)
	g, err := graftManifest(c.Path, old, now, r.tasks)
	if readErr != nil || err != nil {
		suspect.Added = !before.changed
		return true
	}
	suspect.Added, suspect.graft = !g.changed, &g
	return g.added || g.changed
}

// Undo writes to dir what would take the suspects back. It returns the file in dir that
// should stand at each path, and the paths to leave out.
func (s *Snapshot) Undo(ctx context.Context, suspects []Suspect, dir string) (restore map[string]string, omit []string, err error) {
	restore = map[string]string{}
	for i, suspect := range suspects {
		old, standIn := s.byPath[suspect.Path], filepath.Join(dir, strconv.Itoa(i))
		switch {
		case suspect.graft != nil:
			err = os.WriteFile(standIn, suspect.graft.content, 0o644)
		case old == nil:
			omit = append(omit, suspect.Path)
			continue
		default:
			err = s.writeOld(ctx, old, standIn)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot run the checks with %s as it was pinned: %w; put it back as it was, or accept the goal", suspect.Path, err)
		}
		restore[suspect.Path] = standIn
	}
	return restore, omit, nil
}

func (s *Snapshot) writeOld(ctx context.Context, old *file, name string) error {
	if old.Stamp.isLink() {
		return os.Symlink(old.Link, name)
	}
	content, err := s.oldContent(ctx, old)
	if err != nil {
		return err
	}
	if int64(len(content)) != old.Stamp.Size { // git holds it in another form
		return errNotKept
	}
	return errors.Join(os.WriteFile(name, content, 0o600), os.Chmod(name, os.FileMode(old.Stamp.Mode).Perm()))
}
