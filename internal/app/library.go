package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/muse/muse/builtin"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/fspath"
	"github.com/muse/muse/internal/hook"
	"github.com/muse/muse/internal/memory"
	"github.com/muse/muse/internal/plugin"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/text"
	"github.com/muse/muse/skills"
)

const (
	coldIndexWait   = 50 * time.Millisecond // lets recall reach the first request while a small index is built
	smallIndex      = 300                   // skills; more could not be indexed within that wait
	faultsAnnounced = 5
)

// A Library is the skills that a place offers.
type Library struct {
	Catalog     *skills.Catalog
	Diagnostics []skills.Diagnostic
}

// LoadSkills scans the project's skills, if it is trusted, then the user's, then the built-in ones.
func LoadSkills(p Place) Library {
	roots := append(skills.UserRoots(p.Paths.Home, p.Paths.Config), builtin.Root())
	if p.Workspace.Trusted {
		roots = append(skills.ProjectRoots(p.Workspace.Dir, p.Workspace.RepoRoot), roots...)
	}
	catalog, diagnostics := skills.Scanner{CacheDir: p.Paths.Cache, Activation: p.Settings.SkillActivation}.Scan(roots...)
	return Library{catalog, diagnostics}
}

// Notes opens the notes that this place can see.
func (p Place) Notes() *memory.Store {
	return memory.Open(memory.Options{DataDir: p.Paths.Data, CacheDir: p.Paths.Cache, Root: p.Workspace.Root(), Trusted: p.Workspace.Trusted})
}

// Contributions lists the rules and hooks, and the folders of skills, notes and observers, that trusting the workspace loads, relative to its root.
func (p Place) Contributions() []string {
	paths := p.ruleFiles()
	for _, root := range skills.ProjectRoots(p.Workspace.Dir, p.Workspace.RepoRoot) {
		// In the home folder these are the user's own libraries, which are loaded or imported rather than trusted.
		isOwn := filepath.Dir(filepath.Dir(root.Dir)) == p.Paths.Home
		if fspath.Exists(root.Dir) && !isOwn {
			paths = append(paths, root.Dir)
		}
	}
	paths = append(paths, hook.ProjectFiles(p.Workspace)...)
	for _, folder := range append(plugin.ProjectFolders(p.Workspace), filepath.Join(p.Workspace.Root(), ".agents", "memory")) {
		if fspath.Exists(folder) {
			paths = append(paths, folder)
		}
	}
	for i, path := range paths {
		paths[i], _ = filepath.Rel(p.Workspace.Root(), path) // both are absolute
	}
	return paths
}

// TrustNotice says what an untrusted workspace did not contribute, or is "" if nothing was left out.
func (p Place) TrustNotice() string {
	if p.Workspace.Trusted {
		return ""
	}
	left := p.Contributions()
	if len(left) == 0 {
		return ""
	}
	return "This workspace is not trusted, so muse did not load " + text.List(left, 6) +
		". Run `muse trust`, or pass --trust-workspace for one run."
}

// Explain adds to the error for an unknown name the fault that kept a skill of that name from loading.
func (l Library) Explain(missing *skills.NotFoundError) error {
	for _, d := range l.Diagnostics {
		if d.Severity == skills.SeverityError && strings.EqualFold(filepath.Base(filepath.Dir(d.Path)), missing.Name) {
			return fmt.Errorf("the skill %s did not load: %s", missing.Name, d)
		}
	}
	return missing
}

// nameFailure says why a skill that a prompt names may be unknown. Other errors have their names already.
func (s *run) nameFailure(err error) error {
	missing, ok := errors.AsType[*skills.NotFoundError](err)
	if !ok {
		return err
	}
	return event.Misuse("unknown_skill", errors.New(strings.TrimSpace(s.library.Explain(missing).Error()+"\n"+s.TrustNotice())))
}

// notices tells the user of skills that did not load.
func (l Library) notices() (notices []session.Payload) {
	faults := 0
	for _, d := range l.Diagnostics {
		if d.Severity != skills.SeverityError {
			continue
		}
		if faults++; faults <= faultsAnnounced {
			notices = append(notices, event.Notice{Code: "skill_not_loaded", Text: d.String()})
		}
	}
	if len(l.Diagnostics) > min(faults, faultsAnnounced) {
		notices = append(notices, event.Notice{
			Code: "skill_diagnostics", Text: fmt.Sprintf("Skills have %s in all; `muse skills list` shows them.", text.Count(len(l.Diagnostics), "diagnostic")),
		})
	}
	return notices
}

// warmIndex opens the search indexes in the background. The function that it returns waits for that,
// since a short run that left first would never write the cache.
func (s *run) warmIndex(ctx context.Context) (wait func()) {
	done := make(chan struct{})
	s.indexed = done
	catalog, recallsSkills, recallsNotes := s.library.Catalog, s.observing("skill"), s.observing("memory")
	go func() {
		defer close(done)
		if recallsSkills {
			catalog.Warm()
		}
		if recallsNotes {
			s.notes.Warm()
		}
	}()
	return func() {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// Invocable lists the skills that the user can invoke.
func (l Library) Invocable() []skills.Summary {
	return slices.DeleteFunc(l.Catalog.All(), func(s skills.Summary) bool { return !s.UserInvocable() })
}
