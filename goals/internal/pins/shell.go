package pins

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mentions are what some shell commands run, as far as can be told without running them.
type mentions struct {
	programs []string // found through PATH
	scripts  []mention
	tasks    []mention // entries under "scripts" in a package.json
}

// A mention is a name as it was typed, and the folder in which it was.
type mention struct{ dir, name string }

func parse(command string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(command), "")
}

func (m *mentions) read(command, dir string) {
	if file, err := parse(command); err == nil {
		m.walk(file.Stmts, dir)
	}
}

// walk reads statements that share one shell, and so one working folder.
func (m *mentions) walk(statements []*syntax.Stmt, dir string) {
	visit := func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Subshell:
			m.walk(n.Stmts, dir)
			return false
		case *syntax.CmdSubst:
			m.walk(n.Stmts, dir)
			return false
		case *syntax.Stmt:
			if args := arguments(n, dir); len(args) > 1 && (args[0] == "cd" || args[0] == "pushd") {
				dir = from(dir, args[len(args)-1])
			} else {
				m.call(args, dir)
			}
		}
		return true
	}
	for _, statement := range statements {
		syntax.Walk(statement, visit)
	}
}

// arguments returns the words of a simple command. An interpreter's input counts as its last one.
func arguments(statement *syntax.Stmt, dir string) (args []string) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			args = append(args, literal(word.Parts, dir))
		}
	}
	for _, redirect := range statement.Redirs {
		if redirect.Op == syntax.RdrIn && len(args) > 0 && roleOf(args[0]) != ordinary {
			args = append(args, literal(redirect.Word.Parts, dir))
		}
	}
	return args
}

// unknown stands for a part of a word that only running the command would tell.
const unknown = "\x00"

func literal(parts []syntax.WordPart, dir string) string {
	var word strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(p.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(p.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(p.Parts, dir))
		default:
			var source strings.Builder
			if _ = syntax.NewPrinter().Print(&source, p); slices.Contains([]string{"$PWD", "${PWD}", "$(pwd)"}, source.String()) {
				word.WriteString(dir)
			} else {
				word.WriteString(unknown)
			}
		}
	}
	return word.String()
}

// A role is what a program does with its arguments.
type role int

const (
	ordinary    role = iota
	wrapper          // runs them as a command
	shell            // runs the first, or the text after -c
	interpreter      // runs the first
	testRunner       // runs them all
	launcher         // does one of those, after a word such as "run"
	packager         // runs a task of a package.json
	taskRunner       // runs several
)

func roleOf(program string) role {
	switch strings.TrimRight(path.Base(program), "0123456789.") {
	case "env", "timeout", "time", "nice", "nohup", "exec", "command", "stdbuf", "xvfb-run", "cross-env", "npx", "bunx", "uvx", "nyc", "c":
		return wrapper
	case "sh", "bash", "dash", "zsh", "ksh":
		return shell
	case "source", "", "python", "pypy", "node", "tsx", "ts-node", "ruby", "perl", "php", "lua", "Rscript", "julia", "elixir", "pwsh", "expect":
		return interpreter
	case "pytest", "py.test", "unittest", "jest", "vitest", "mocha", "ava", "tap", "bats", "rspec", "phpunit", "prove":
		return testRunner
	case "uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "coverage", "go", "deno":
		return launcher
	case "npm", "pnpm", "yarn", "bun":
		return packager
	case "run-s", "run-p", "npm-run-all":
		return taskRunner
	}
	return ordinary
}

func (m *mentions) call(args []string, dir string) {
	if len(args) == 0 {
		return
	}
	program, args := args[0], args[1:]
	if strings.Contains(program, "/") {
		m.addScripts(dir, program)
	} else {
		m.programs = append(m.programs, program)
	}
	switch rest := operands(args); roleOf(program) {
	case wrapper:
		m.call(rest, from(dir, option(args, "-C", "--chdir")))
	case shell:
		m.callShell(args, dir)
	case interpreter:
		m.callInterpreter(args, dir)
	case testRunner:
		m.addScripts(dir, args...)
	case launcher:
		if len(rest) > 0 && (rest[0] == "run" || rest[0] == "exec") {
			m.launch(operands(rest[1:]), dir)
		}
	case packager:
		m.callPackager(rest, from(dir, option(args, "--prefix", "--cwd", "--dir", "-C")))
	case taskRunner:
		for _, name := range rest {
			m.tasks = append(m.tasks, mention{dir, name})
		}
	case ordinary:
		if slices.Contains([]string{"make", "gmake", "just", "awk"}, program) {
			m.addScripts(from(dir, option(args, "-C")), option(args, "-f", "--file", "--justfile"))
		}
	}
}

func (m *mentions) callShell(args []string, dir string) {
	rest := operands(args)
	if len(rest) == 0 {
		return
	}
	flags := args[:len(args)-len(rest)]
	has := func(letter string) bool {
		return slices.ContainsFunc(flags, func(f string) bool { return f[0] == '-' && !hasPrefix(f, "--") && strings.Contains(f, letter) })
	}
	switch {
	case has("c"):
		m.read(rest[0], dir)
	case !has("n"): // which only checks the syntax
		m.addScripts(dir, rest[0])
	}
}

func (m *mentions) callInterpreter(args []string, dir string) {
	rest := operands(args)
	switch flags := args[:len(args)-len(rest)]; {
	case len(rest) == 0 || slices.ContainsFunc(flags, func(f string) bool { return slices.Contains([]string{"-c", "-e", "-p", "--eval", "--check"}, f) }):
	case slices.Contains(flags, "-m") && roleOf(rest[0]) != ordinary:
		m.call(rest, dir)
	case slices.Contains(flags, "-m"):
		m.addScripts(dir, strings.ReplaceAll(rest[0], ".", "/")+".py")
	case slices.Contains(flags, "--test"):
		m.addScripts(dir, rest...)
	default:
		m.addScripts(dir, rest[0])
	}
}

func (m *mentions) callPackager(args []string, dir string) {
	if len(args) > 0 && slices.Contains([]string{"run", "run-script", "exec", "dlx"}, args[0]) {
		args = operands(args[1:])
	}
	if len(args) == 0 {
		return
	}
	if m.tasks = append(m.tasks, mention{dir, args[0]}); args[0] == "t" {
		m.tasks = append(m.tasks, mention{dir, "test"})
	}
	if roleOf(args[0]) != ordinary || isCode(path.Ext(args[0])) {
		m.launch(args, dir)
	}
}

// launch reads a command whose program may be a script without a slash.
func (m *mentions) launch(args []string, dir string) {
	if len(args) > 0 && isCode(path.Ext(args[0])) {
		m.addScripts(dir, args[0])
	} else {
		m.call(args, dir)
	}
}

func (m *mentions) addScripts(dir string, names ...string) {
	for _, name := range names {
		name, _, _ = strings.Cut(name, "::") // pytest's file::test
		if name != "" && name[0] != '-' && !strings.Contains(dir+name, unknown) {
			m.scripts = append(m.scripts, mention{dir, name})
		}
	}
}

// operands returns args from the first that is neither an option, an option's value, a variable's setting nor a duration.
func operands(args []string) []string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case takesValue(arg):
			i++
		case strings.HasPrefix(arg, "-"), isAssignment(arg), isDuration(arg):
		default:
			return args[i:]
		}
	}
	return nil
}

func takesValue(flag string) bool {
	switch flag {
	case "-o", "-eo", "-euo", "-euxo", "-O", "-W", "-X", "-C", "-r", "--require", "--import", "--loader", "--signal", "--unset",
		"--chdir", "--prefix", "--cwd", "--dir", "--filter", "--workspace", "--with", "--python", "--extra", "--group":
		return true
	}
	return false
}

func isAssignment(arg string) bool {
	name, _, found := strings.Cut(arg, "=")
	return found && syntax.ValidName(name)
}

func isDuration(arg string) bool {
	number := strings.TrimRight(arg, "smhd")
	return number != "" && strings.Trim(number, "0123456789.") == ""
}

// option returns the value of the first of the named options, or "".
func option(args []string, names ...string) string {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); slices.Contains(names, name) {
			if !joined && i+1 < len(args) {
				return args[i+1]
			}
			return value
		}
	}
	return ""
}
