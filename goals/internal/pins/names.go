package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/muse/muse/internal/text"
)

// This file holds what the common ecosystems call things. The lists are switches, which cost nothing at start-up.

// isDependencyFolder reports whether dir holds installed packages, a cache, or other checkouts.
func isDependencyFolder(dir string) bool {
	switch path.Base(dir) {
	case "node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".turbo", ".parcel-cache", ".nyc_output",
		"site-packages", "__pycache__", ".venv", ".tox", ".nox", ".eggs", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
		".gradle", ".dart_tool", ".zig-cache", ".terraform", ".cache", ".hg", ".svn", ".jj":
		return true
	}
	return dir == ".muse/worktrees"
}

// inTestFolder reports whether dir is, or lies in, a folder of tests or of their data.
func inTestFolder(dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		switch name {
		case "test", "tests", "Test", "Tests", "__tests__", "e2e", "cypress", "testsuite", "androidTest", "integration_test",
			"testdata", "test_data", "test-data", "fixtures", "__fixtures__", "__mocks__", "__snapshots__", "golden", "goldens":
			return true
		}
		if hasSuffix(name, ".Tests", "_tests", "-tests") {
			return true
		}
	}
	return false
}

func isTest(name string) bool {
	dir, base := path.Split(name)
	ext := path.Ext(base)
	stem := strings.TrimSuffix(base, ext)
	switch ext {
	case ".go": // a Go package may have any name
		return strings.HasSuffix(stem, "_test") || hasFolder(dir, "testdata")
	case ".snap", ".golden", ".ambr", ".bats", ".feature", ".t", ".phpt":
		return true
	case ".java", ".kt", ".scala", ".groovy", ".cs", ".fs", ".swift", ".php":
		if hasSuffix(stem, "Test", "Tests") && !hasFolder(dir, "main") {
			return true
		}
	case ".rb", ".cr", ".lua", ".js", ".ts", ".sh": // elsewhere a spec is a specification
		if strings.HasSuffix(stem, "_spec") || strings.HasPrefix(dir, "spec/") || ext == ".rb" && hasFolder(dir, "spec") {
			return true
		}
	}
	return inTestFolder(dir) || isTestStem(stem) && isCode(ext)
}

func isTestStem(stem string) bool {
	return stem == "test" || stem == "tests" || strings.HasPrefix(stem, "test_") || strings.HasPrefix(stem, "test-") ||
		hasSuffix(stem, "_test", "_tests", "-test", "_unittest", "_SUITE", ".test", ".spec", ".test-d", ".e2e-spec", ".cy", ".Tests")
}

func isRunnerConfig(name string) bool {
	base := path.Base(name)
	switch base {
	case "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "noxfile.py", ".coveragerc",
		"sitecustomize.py", "usercustomize.py", ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".taprc", "mocha.opts",
		"go.work", "nextest.toml", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml", ".rspec", "junit-platform.properties":
		return true
	case "config", "config.toml":
		return path.Base(path.Dir(name)) == ".cargo"
	}
	top, _, _ := strings.Cut(name, "/")
	switch top {
	case "pytest.py", "unittest.py", "pytest", "_pytest", "unittest": // python -m would run these in place of the runner
		return strings.HasSuffix(name, ".py")
	}
	return hasPrefix(base, "jest.config.", "jest.setup.", "vitest.config.", "vitest.workspace.", "vitest.setup.", "setupTests.",
		".mocharc.", "ava.config.", "karma.conf.", "playwright.config.", "cypress.config.", ".nycrc", ".c8rc")
}

// isSupport reports whether the file is of a kind that a check may use without naming it: a recipe,
// a script that checks, or expected output. It may as well be the work itself, so a judge decides.
func isSupport(name string) bool {
	dir, base := path.Split(name)
	ext := path.Ext(base)
	stem := func() []string {
		return strings.FieldsFunc(strings.TrimSuffix(base, ext), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	}
	switch {
	case isRecipeOf("make", base), isRecipeOf("just", base), isRecipeOf("rake", base), isRecipeOf("task", base):
		return true
	case ext == ".sh" || ext == ".bash" || (ext == "" || isCode(ext)) && text.Among(path.Base(dir), "scripts script ci .ci hack"):
		return anyIn(stem(), "check checks test tests verify validate lint smoke e2e ci")
	}
	return !isCode(ext) && (ext == ".expected" || slices.Contains(stem(), "expected") || hasFolder(dir, "expected"))
}

// isInnerModule reports whether the file takes its folder out of the go test ./... of the folders above.
func isInnerModule(name string) bool { return strings.HasSuffix(name, "/go.mod") }

// isRecipeOf reports whether program, when it is run, takes its orders from a file of this name.
func isRecipeOf(program, name string) bool {
	base := path.Base(name)
	switch program {
	case "make", "gmake":
		return base == "Makefile" || base == "makefile" || base == "GNUmakefile" || path.Ext(base) == ".mk"
	case "just":
		return strings.EqualFold(strings.TrimPrefix(base, "."), "justfile")
	case "rake":
		return base == "Rakefile"
	case "task":
		return hasPrefix(base, "Taskfile.", "taskfile.")
	case "vitest":
		return strings.HasPrefix(base, "vite.config.")
	}
	return false
}

func isCode(ext string) bool {
	switch ext {
	case ".go", ".py", ".rs", ".rb", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte",
		".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".java", ".kt", ".scala", ".cs", ".swift", ".php", ".dart", ".zig",
		".ex", ".exs", ".erl", ".hs", ".ml", ".clj", ".lua", ".pl", ".r", ".R", ".jl", ".sh", ".bash", ".zsh", ".ps1", ".sql":
		return true
	}
	return false
}

// isSource reports whether files of this kind are mostly written by hand.
func isSource(name string) bool {
	return isCode(path.Ext(name)) || hasSuffix(name, ".md", ".css", ".scss", ".yaml", ".yml", ".toml", ".tf", ".proto")
}

func hasFolder(dir, name string) bool {
	return strings.HasPrefix(dir, name+"/") || strings.Contains(dir, "/"+name+"/")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
