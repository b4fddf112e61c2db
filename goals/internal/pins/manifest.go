package pins

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/muse/muse/internal/text"
)

// A graft is a manifest as it is now, but with the test entries that it had.
type graft struct {
	content        []byte
	added, changed bool // whether test entries were added, and whether any changed or vanished
}

// A grafter makes the graft for one format. An empty text is a manifest without entries.
type grafter func(old, now string, tasks []string) (graft, error)

func grafterFor(name string) grafter {
	switch path.Base(name) {
	case "package.json":
		return graftPackage
	case "go.mod":
		return graftModule
	case "setup.cfg":
		return graftSetup
	case "pyproject.toml":
		return graftTOML("tool.pytest", "tool.tox", "tool.coverage", "tool.poe.tasks", "tool.pdm.scripts",
			"tool.hatch.envs.default.scripts", "tool.hatch.envs.test.scripts", "project.entry-points.pytest11")
	case "Cargo.toml":
		return graftTOML("test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test", "workspace.default-members")
	}
	return nil
}

func isManifest(name string) bool { return grafterFor(name) != nil }

func graftManifest(name string, old, now []byte, tasks []string) (graft, error) {
	oldText, err := text.Decode(old)
	if err != nil {
		return graft{}, err
	}
	nowText, err := text.Decode(now)
	if err != nil {
		return graft{}, err
	}
	return grafterFor(name)(oldText, nowText, tasks)
}

func (s *Snapshot) hadTestEntries(name string, r rules) bool {
	g, err := graftManifest(name, r.view.read(name), nil, r.tasks)
	return err == nil && g.changed
}

// restore gives now the old entries under the keys that pinned accepts, and notes what differed.
func restore[V any](g *graft, old, now map[string]V, pinned func(key string) bool, same func(a, b V) bool) {
	for key := range now {
		if _, had := old[key]; !had && pinned(key) {
			g.added = true
			delete(now, key)
		}
	}
	for key, was := range old {
		if is, has := now[key]; pinned(key) && (!has || !same(was, is)) {
			g.changed, now[key] = true, was
		}
	}
}

func equal(a, b string) bool { return a == b }

// A packageFile keeps its values as they were written, since the order of keys matters in some.
type packageFile struct {
	fields  map[string]json.RawMessage
	scripts map[string]json.RawMessage
}

func parsePackage(source string) (packageFile, error) {
	p := packageFile{map[string]json.RawMessage{}, map[string]json.RawMessage{}}
	var fields, scripts map[string]json.RawMessage
	if source == "" {
		return p, nil
	}
	err := json.Unmarshal([]byte(source), &fields)
	_ = json.Unmarshal(fields["scripts"], &scripts) // anything but an object holds no scripts
	maps.Copy(p.fields, fields)
	maps.Copy(p.scripts, scripts)
	return p, err
}

func packageScripts(content []byte) map[string]string {
	source, _ := text.Decode(content)
	p, _ := parsePackage(source)
	commands := map[string]string{}
	for name, value := range p.scripts {
		var command string
		_ = json.Unmarshal(value, &command) // anything but a string runs nothing
		commands[name] = command
	}
	return commands
}

// tasksRunBy returns the names, present or not, of the scripts that running the named ones would run.
func tasksRunBy(scripts map[string]string, names ...string) (run []string) {
	queue := slices.Clone(names)
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		var m mentions
		for _, step := range []string{"pre" + name, name, "post" + name} {
			run = append(run, step)
			m.read(scripts[step], ".")
		}
		for _, task := range m.tasks {
			queue = append(queue, task.name)
		}
		for other := range scripts {
			if matched, _ := path.Match(name, other); matched { // run-s lint:*
				queue = append(queue, other)
			}
		}
	}
	return run
}

func graftPackage(oldText, nowText string, tasks []string) (g graft, err error) {
	old, err := parsePackage(oldText)
	if err != nil {
		return g, err
	}
	now, err := parsePackage(nowText)
	if err != nil {
		return g, err
	}
	pinned := setOf(tasksRunBy(packageScripts([]byte(oldText)), append([]string{"test", "test:*"}, tasks...)...))
	restore(&g, old.scripts, now.scripts, func(name string) bool { return pinned[name] || strings.HasPrefix(name, "test:") }, sameJSON)
	restore(&g, old.fields, now.fields, func(key string) bool {
		return slices.Contains([]string{"jest", "mocha", "ava", "tap", "nyc", "c8"}, key)
	}, sameJSON)
	if now.fields["scripts"], err = json.Marshal(now.scripts); err != nil {
		return g, err
	}
	g.content, err = json.MarshalIndent(now.fields, "", "  ")
	return g, err
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// A table is part of someone else's TOML document, so it has no shape that could be declared.
type table = map[string]any

func graftTOML(keys ...string) grafter {
	return func(oldText, nowText string, _ []string) (g graft, err error) {
		old, now := table{}, table{}
		if _, err := toml.Decode(oldText, &old); err != nil {
			return g, err
		}
		if _, err := toml.Decode(nowText, &now); err != nil {
			return g, err
		}
		for _, key := range keys {
			restoreNested(&g, old, now, key)
		}
		g.content, err = toml.Marshal(now)
		return g, err
	}
}

func restoreNested(g *graft, old, now table, dotted string) {
	key, rest, nested := strings.Cut(dotted, ".")
	if !nested {
		restore(g, old, now, func(k string) bool { return k == key }, reflect.DeepEqual)
		return
	}
	oldInner, _ := old[key].(table)
	inner, _ := now[key].(table)
	if inner == nil {
		inner = table{}
	}
	if restoreNested(g, oldInner, inner, rest); len(inner) > 0 {
		now[key] = inner
	}
}

// graftModule restores the ignore directives, which hide folders from go test ./...
func graftModule(oldText, nowText string, _ []string) (graft, error) {
	directive := regexp.MustCompile(`(?m)^[ \t]*ignore\b[ \t]*(\([^)]*\)|.*)`)
	old, now := directive.FindAllString(oldText, -1), directive.FindAllString(nowText, -1)
	content := directive.ReplaceAllString(nowText, "") + "\n" + strings.Join(old, "\n") + "\n"
	return graft{[]byte(content), len(old) == 0 && len(now) > 0, len(old) > 0 && !slices.Equal(old, now)}, nil
}

func graftSetup(oldText, nowText string, _ []string) (g graft, _ error) {
	now := sections(nowText)
	restore(&g, sections(oldText), now, func(header string) bool {
		return hasPrefix(header, "[tool:pytest]", "[tox:", "[testenv", "[coverage:", "[nosetests]", "[aliases]")
	}, equal)
	var content bytes.Buffer
	for _, header := range slices.Sorted(maps.Keys(now)) {
		content.WriteString(header + "\n" + now[header])
	}
	g.content = content.Bytes()
	return g, nil
}

// sections maps each header of an INI file to the lines under it, without blank ones.
func sections(source string) map[string]string {
	bodies, header := map[string]string{}, ""
	for line := range strings.SplitSeq(source, "\n") {
		if line = strings.TrimRight(line, " \t"); strings.HasPrefix(line, "[") {
			header = line
		} else if line != "" {
			bodies[header] += line + "\n"
		}
	}
	return bodies
}
