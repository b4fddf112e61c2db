package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// museCalls returns the arguments of each call of muse in a script.
func museCalls(t *testing.T, script string) (calls [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatal(err)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "muse" {
			args, err := expand.Fields(nil, call.Args[1:]...)
			if err != nil {
				t.Fatal(err)
			}
			calls = append(calls, args)
		}
	}
	return calls
}

// accept checks a command line as a run would, and returns the path of its command.
func accept(args []string) (path string, _ error) {
	command, rest, err := new(cli).rootCommand().Find(args)
	if err == nil {
		err = command.ParseFlags(rest)
	}
	if err == nil {
		err = command.ValidateArgs(command.Flags().Args())
	}
	if err == nil {
		err = command.ValidateFlagGroups()
	}
	return command.CommandPath(), err
}

func TestEveryCommandHasAnExampleThatItAccepts(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		shown := false
		for _, args := range museCalls(t, command.Example) {
			path, err := accept(args)
			if err != nil {
				t.Errorf("muse %q: %v", args, err)
			}
			shown = shown || strings.HasPrefix(path, command.CommandPath())
		}
		if !shown {
			t.Errorf("%s has no example of itself", command.CommandPath())
		}
		for _, sub := range command.Commands() {
			visit(sub)
		}
	}
	visit(new(cli).rootCommand())
}
