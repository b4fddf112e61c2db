package pins

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/muse/muse/internal/fspath"
)

// rules are a Selection as it applies to one view of the workspace.
type rules struct {
	view     view
	globs    []string // from the top of the workspace
	scripts  []string // paths or shell patterns, with the links that lead to them
	programs []string
	tasks    []string // of any package.json
}

func newRules(v view, selection Selection) rules {
	r := rules{view: v}
	for _, glob := range selection.Protect {
		r.addGlob(glob)
	}
	var all mentions
	for _, check := range selection.Checks {
		all.read(check, v.root)
	}
	for _, task := range slices.Clone(all.tasks) {
		r.tasks = append(r.tasks, task.name)
		if dir, inside := v.relative(task.dir); inside {
			scripts := packageScripts(v.read(path.Join(dir, "package.json")))
			for _, name := range tasksRunBy(scripts, task.name) {
				all.read(scripts[name], task.dir)
			}
		}
	}
	for _, script := range all.scripts {
		r.scripts = append(r.scripts, v.follow(from(script.dir, script.name))...)
	}
	r.programs = slices.Compact(slices.Sorted(slices.Values(all.programs)))
	return r
}

func (r *rules) addGlob(glob string) {
	pattern, inside := r.view.relative(glob)
	switch {
	case !inside:
	case pattern == ".":
		r.globs = append(r.globs, "**")
	case !strings.Contains(strings.TrimSuffix(glob, "/"), "/"):
		r.globs = append(r.globs, "**/"+pattern)
		fallthrough
	default:
		// A path is also taken as it is typed, since app/[id].js is a real name, and through any links.
		r.globs = append(r.globs, pattern)
		for _, name := range r.view.follow(pattern) {
			r.globs = append(r.globs, escapeGlob(name))
		}
	}
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(name)
}

// ValidateGlobs refuses a glob that could protect nothing.
func ValidateGlobs(globs []string) error {
	for _, glob := range globs {
		switch parts := strings.Split(path.Clean(glob), "/"); {
		case strings.TrimSpace(glob) == "" || !doublestar.ValidatePattern(glob):
			return fmt.Errorf("cannot protect %q: it is not a glob; write one such as 'data/**/*.csv'", glob)
		case parts[0] == ".." || parts[0] == "~":
			return fmt.Errorf("cannot protect %q: give a path within the workspace", glob)
		case !path.IsAbs(glob) && slices.ContainsFunc(parts, isDependencyFolder):
			return fmt.Errorf("cannot protect %q: dependency and cache folders are never pinned; protect the lock file instead", glob)
		}
	}
	return nil
}

// ValidateWithin refuses a glob that lies outside the workspace.
func ValidateWithin(workspace string, globs []string) error {
	for _, glob := range globs {
		if _, inside := (view{root: workspace, realRoot: realPath(workspace)}).relative(glob); !inside {
			return fmt.Errorf("cannot protect %q: give a path within the workspace", glob)
		}
	}
	return nil
}

// protects reports whether a glob matches the file or a folder above it.
func (r rules) protects(name string) bool {
	return slices.ContainsFunc(r.globs, func(glob string) bool {
		return fspath.Covers(glob, name)
	})
}

// names reports whether a check runs the file, as a script or as a recipe.
func (r rules) names(name string) bool {
	return slices.ContainsFunc(r.programs, func(program string) bool { return isRecipeOf(program, name) }) ||
		slices.ContainsFunc(r.scripts, func(script string) bool {
			return script == name || strings.Contains(script, "*") && doublestar.MatchUnvalidated(script, name)
		})
}

func (r rules) pinsWhole(f *file) bool { return r.insistsOn(f) || f.supports() }

func (f *file) supports() bool { return !f.Ignored && isSupport(f.Path) }

// insistsOn reports whether the file is surely a part of the checks.
func (r rules) insistsOn(f *file) bool {
	return belongsToTests(f.Path, f.Stamp) || r.protects(f.Path) || !f.Binary && r.names(f.Path)
}

func belongsToTests(name string, s stamp) bool {
	return isTest(name) || isRunnerConfig(name) || s.isLink() && inTestFolder(name)
}

// reach reports whether an ignored folder may hold something that is pinned.
func (r rules) reach(dir string) bool {
	return inTestFolder(dir) || path.Base(dir) == ".cargo" ||
		slices.ContainsFunc(r.scripts, func(script string) bool { return strings.HasPrefix(script, dir+"/") }) ||
		slices.ContainsFunc(r.globs, func(glob string) bool { return mayMatchWithin(glob, dir) })
}

func mayMatchWithin(glob, dir string) bool {
	patterns, names := strings.Split(glob, "/"), strings.Split(dir, "/")
	for i := range min(len(patterns), len(names)) {
		if patterns[i] == "**" || !doublestar.ValidatePattern(patterns[i]) { // braces may span a slash
			return true
		}
		if !doublestar.MatchUnvalidated(patterns[i], names[i]) {
			return false
		}
	}
	return true
}
