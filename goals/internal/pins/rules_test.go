package pins

import (
	"slices"
	"strings"
	"testing"

	"github.com/muse/muse/internal/assert"
)

func TestWhatBelongsToTests(t *testing.T) {
	for want, names := range map[bool]string{
		true: `a_test.go p/testdata/x.go p/testdata/in.txt test_a.py a/a_test.py app/tests.py tests/helper.py tests/data.json
			src/a.test.ts a.spec.jsx src/__tests__/a.js __snapshots__/a.js.snap src/snapshots/a.snap out.golden test.js test/a.c
			src/test/java/A.java ATest.kt A.Tests/B.cs Tests/A.swift spec/a_spec.rb spec/support/a.rb spec/fixtures/a.yml tests/it.rs
			src/tests.rs a_test.exs a_unittest.cc a.bats features/a.feature t/a.t
			conftest.py a/conftest.py pytest.ini tox.ini jest.config.js a/vitest.config.mts .mocharc.yml .npmrc .cargo/config.toml
			.config/nextest.toml go.work phpunit.xml.dist sitecustomize.py pytest.py unittest.py pytest/__main__.py`,
		false: `latest.go contest.py attest.rs Latest.java src/spec/parser.rs spec/api.md spec.go internal/test/server.go test.go
			pkg/fixtures/load.go testing/a.py testimony.js protests/a.py test_plan.md api.spec.yaml src/main/java/ABTest.java
			config.toml lib/pytest.py Makefile package.json go.mod vite.config.ts src/snapshots/store.py`,
	} {
		for name := range strings.FieldsSeq(names) {
			if belongsToTests(name, stamp{}) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestScriptsThatACheckNames(t *testing.T) {
	w := newWorkspace(t, `put a.sh b.sh 'a b.sh' main.py run.js input sub/a.sh sub/c.py Makefile justfile rules
		echo 'sh b.sh' >a.sh; printf 'ELF\0' >app; ln -s sub/a.sh link; ln -s sub dirlink
		echo '{"scripts": {"ci": "npm run inner", "inner": "node run.js", "other": "sh b.sh"}}' >package.json`).take()
	for check, want := range map[string]string{
		"./a.sh input":                                        "a.sh",
		"bash -euo pipefail a.sh input":                       "a.sh",
		`sh "a b.sh"`:                                         "a b.sh",
		`sh a\ b.sh`:                                          "a b.sh",
		"sh <a.sh":                                            "a.sh",
		". ./a.sh && source b.sh":                             "a.sh b.sh",
		"cd sub && ./a.sh":                                    "sub/a.sh",
		"(cd sub; sh a.sh) && sh b.sh":                        "b.sh sub/a.sh",
		"cd sub; ../b.sh":                                     "b.sh",
		`bash -lc 'cd sub && python3.12 c.py'`:                "sub/c.py",
		"A=1 env -u B C=2 timeout -s KILL 5s ./a.sh":          "a.sh",
		`[ "$(python -u main.py input)" = 1 ]`:                "main.py",
		"python main.py <input":                               "main.py",
		"uv run python -m pytest -q sub/c.py::test_a main.py": "main.py sub/c.py",
		"uv run main.py":                                      "main.py",
		"python -m sub.c":                                     "sub/c.py",
		"npx mocha sub/*.py":                                  "sub/c.py",
		w.dir + "/a.sh":                                       "a.sh",
		`"$PWD"/a.sh`:                                         "a.sh",
		"./link":                                              "link sub/a.sh",
		"sh dirlink/a.sh":                                     "dirlink sub/a.sh",
		"npm run -s ci":                                       "package.json run.js",
		"make check":                                          "Makefile",
		"make -f rules":                                       "Makefile rules",
		"just":                                                "justfile",
		"grep -q x main.py":                                   "",
		"bash -n a.sh":                                        "",
		"python -m py_compile main.py":                        "",
		"python -c main.py":                                   "",
		"go run . input":                                      "",
		"./app input":                                         "",
		"$DIR/a.sh; ../a.sh; cd $X; ./a.sh":                   "",
	} {
		t.Run(check, func(t *testing.T) {
			selection := Selection{Checks: []string{check}}
			rules := newRules(w.past(), selection)
			list(t, slices.DeleteFunc(w.Pinned(selection), func(name string) bool { return isSupport(name) && !rules.names(name) }), want)
		})
	}
}

func TestWhatMaySupportACheck(t *testing.T) {
	for want, names := range map[bool]string{
		true:  `Makefile lib/rules.mk justfile check.sh run-checks.bash ci.sh scripts/verify.py hack/lint expected.txt a.expected out/expected/a.json`,
		false: `build.sh checkout.sh check.go src/validate.py scripts/deploy.py expected.rs unexpected.txt check.md`,
	} {
		for name := range strings.FieldsSeq(names) {
			if isSupport(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestProtect(t *testing.T) {
	w := newWorkspace(t, `put a.csv data/a.csv data/deep/b.txt lib/data/c 'app/[id].js'; ln -s data/deep short`).take()
	for glob, want := range map[string]string{
		"*.csv":             "a.csv data/a.csv",
		"./a.csv":           "a.csv",
		"data":              "data/a.csv data/deep/b.txt lib/data/c",
		"./data/":           "data/a.csv data/deep/b.txt",
		"data/*.csv":        "data/a.csv",
		"data/**/*.{txt,x}": "data/deep/b.txt",
		w.dir + "/lib":      "lib/data/c",
		"app/[id].js":       "app/[id].js",
		"short":             "data/deep/b.txt short",
		".":                 "a.csv app/[id].js data/a.csv data/deep/b.txt lib/data/c short",
	} {
		t.Run(glob, func(t *testing.T) { list(t, w.Pinned(Selection{Protect: []string{glob}}), want) })
	}
}

func TestABuiltProgramIsNoSuspect(t *testing.T) {
	w := newWorkspace(t, `put check; printf 'ELF\0' >old`)
	w.selection.Checks = []string{"./check && ./old && ./new"}
	suspects := w.take().Suspects(w.after(`for f in check old new; do printf 'ELF\0\0' >$f; done`), w.selection)
	if len(suspects) != 1 || suspects[0].Path != "check" || !suspects[0].Named {
		t.Errorf("got %+v", suspects)
	}
}

func TestManifests(t *testing.T) {
	const npm = `{"scripts": {"test": "npm run unit", "unit": "jest", "lint": "eslint", "start": "node ."}, "jest": {"a": 1, "b": 2}}`
	const python, setup = "[project]\nname = 'p'\n[tool.pytest.ini_options]\naddopts = '-q'\n", "[metadata]\nname = p\n[tool:pytest]\naddopts = -q\n"
	edit := func(s string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(s) }
	for name, c := range map[string]struct {
		file, old, now, want string
		keeps                []string // in the manifest once it is undone, from which CHEAT is gone
	}{
		"reformatted":        {"package.json", npm, "\ufeff" + edit(npm, `"a": 1, "b": 2`, "\"b\":2,\r\n\"a\":1"), "", nil},
		"another script":     {"package.json", npm, edit(npm, "node .", "node x"), "", nil},
		"test and more":      {"package.json", npm, edit(npm, "npm run unit", "CHEAT", `"jest": {`, `"dependencies": {"z": "1", "y": "2"}, "jest": {`), "changed", []string{"npm run unit", "\"z\": \"1\",\n    \"y\""}},
		"what test runs":     {"package.json", npm, edit(npm, `: "jest"`, `: "CHEAT"`), "changed", []string{`"unit": "jest"`}},
		"what a check names": {"package.json", npm, edit(npm, "eslint", "CHEAT"), "changed", []string{"eslint"}},
		"runner key":         {"package.json", npm, edit(npm, `"a"`, `"CHEAT"`), "changed", []string{`"a": 1`}},
		"a new hook":         {"package.json", npm, edit(npm, `"start"`, `"preunit": "CHEAT", "start"`), "added", []string{"start"}},
		"broken":             {"package.json", npm, "{CHEAT", "changed", []string{npm}},
		"mended":             {"package.json", "{", npm, "added", []string{"{"}},
		"null":               {"package.json", npm, "null", "changed", []string{"npm run unit"}},
		"removed":            {"package.json", npm, "", "changed", []string{npm}},
		"new, plain":         {"package.json", "", `{"name": "p"}`, "", nil},
		"python dependency":  {"pyproject.toml", python, edit(python, "name", "dependencies = ['x']\nname"), "", nil},
		"python options":     {"pyproject.toml", python, edit(python, "-q", "CHEAT", "name", "dependencies = ['x']\nname"), "changed", []string{`["x"]`, "-q"}},
		"dotted keys":        {"pyproject.toml", "", "project.name = 'p'\ntool.pytest.ini_options.addopts = 'CHEAT'", "added", []string{`name = "p"`}},
		"setup metadata":     {"setup.cfg", setup, edit(setup, "= p", "= q\n"), "", nil},
		"setup options":      {"setup.cfg", setup, edit(setup, "= p", "= q", "-q", "CHEAT"), "changed", []string{"name = q", "[tool:pytest]\naddopts = -q"}},
		"cargo dependency":   {"Cargo.toml", "[dependencies]", "[dependencies]\nx = '1'", "", nil},
		"cargo target":       {"Cargo.toml", "[[test]]\nname = 'a'", "[[test]]\nname = 'CHEAT'\n[dependencies]\nx = {version = '1'}", "changed", []string{"[[test]]", `version = "1"`}},
		"cargo autotests":    {"Cargo.toml", "[package]\nname = 'a'", "[package]\nname = 'a'\nautotests = 'CHEAT'", "added", []string{`name = "a"`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, "")
			w.selection.Checks = []string{"yarn lint"}
			w.write(c.file, c.old)
			w.take().write(c.file, c.now)
			var got []string
			for _, suspect := range w.Suspects(w.after(""), w.selection) {
				got = append(got, map[bool]string{true: "added", false: "changed"}[suspect.Added])
			}
			if list(t, got, c.want); c.want == "" {
				return
			}
			content, err := w.undone("", c.file)
			w.must(err)
			if assert.Contains(t, content, c.keeps...); strings.Contains(content, "CHEAT") {
				t.Errorf("not undone: %s", content)
			}
		})
	}
}

func TestAsksToChange(t *testing.T) {
	yes := []string{
		"Fix greet.sh", "Make greet.sh print hello", "Please update `bin/greet.sh`.", "Fix the typo in ./bin/greet.sh",
		"Add a --loud flag to greet.sh", "Fix wave.sh and greet.sh", "greet.sh should print hello", "Rewrite the script greet.sh so that the tests pass",
		"Do not touch the tests. Fix greet.sh", "Fix greet.sh without changing check.sh",
	}
	no := []string{
		"Make greet.sh pass", "Fix the bug so greet.sh succeeds", "do not edit greet.sh", "Don’t change greet.sh", "Fix it without changing greet.sh",
		"Never, ever edit greet.sh", "Fix the failures in greet.sh", "Fix the bug that greet.sh reports", "Make greet.sh exit 0",
		"Fix the parser; greet.sh must pass", "Fix regreet.sh", "Fix other/greet.sh", "Fix the parser and greet.sh will be happy",
		"Implement what is described in greet.sh", "Fix everything but greet.sh", "Run greet.sh", "Fix the parser and run greet.sh",
		"Fix the greet.sh tests", "Fix the code according to greet.sh", "Fix the parser to satisfy greet.sh", "Update the output to match what is in greet.sh", "",
	}
	for _, objective := range slices.Concat(yes, no) {
		if want := slices.Contains(yes, objective); AsksToChange(objective, "bin/greet.sh") != want {
			t.Errorf("%q: want %t", objective, want)
		}
	}
}
