package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/advice"
	"github.com/muse/muse/internal/app"
	"github.com/muse/muse/internal/approval"
	"github.com/muse/muse/internal/config"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/plugin"
	"github.com/muse/muse/internal/sandbox"
	"github.com/muse/muse/observers"
)

// sessionFlags are the flags of a command that runs the agent.
type sessionFlags struct {
	options app.Options
	input   app.Input

	checks, observers, hosts []string
	judge                    string
	approvalMode, network    string
	noReminders, yolo        bool
}

// Flags that can also be set as MUSE_NAME or in settings.json, and those that can only be set in the file:
// nothing in the environment loosens safety.
var (
	environmentFlags = []string{
		"provider", "model", "base-url", "wire", "allow-http", "reasoning-effort", "context-window",
		"max-model-steps", "token-budget", "max-cost", "timeout", "observer", "disable-reminders",
	}
	settingsOnlyFlags = []string{
		"check-timeout", "approval-mode", "approval-judge", "sandbox-network", "allow-host", "disable-sandbox", "subagent-worktree-isolation",
	}
)

func (f *sessionFlags) define(set *pflag.FlagSet) {
	set.SortFlags = false
	o, goal := &f.options, &f.input.Goal

	set.StringVar(&o.Model.Provider, "provider", "", "`NAME`: "+strings.Join(llm.Providers(), ", ")+" (default: the first whose key is set)")
	set.StringVar(&o.Model.Model, "model", "", "the model's `NAME`")
	set.StringVar(&o.Model.BaseURL, "base-url", "", "the `URL` of an OpenAI-compatible server")
	set.StringVar(&o.Model.Wire, "wire", "", "`API`: chat or responses")
	set.BoolVar(&o.Model.AllowHTTP, "allow-http", false, "let a key cross plain HTTP beyond loopback")
	set.StringVar(&o.Model.ReasoningEffort, "reasoning-effort", "", "a `LEVEL` that the provider knows, such as low or high")
	set.IntVar(&o.ContextWindow, "context-window", 0, "the model's window in `TOKENS` (default 128000 where it is not known)")

	set.StringVar(&goal.Objective, "goal", "", "work until `TEXT` is proven done")
	set.StringArrayVar(&f.checks, "check", nil, "a `CMD` that must exit 0 for the goal to close (repeatable)")
	set.DurationVar(&goal.CheckTimeout, "check-timeout", 0, "how long one check may run (default 10m)")
	set.StringArrayVar(&goal.Protect, "protect", nil, "pin the files that match `GLOB`, as tests are pinned (repeatable)")
	set.BoolVar(&goal.AllowTestEdits, "allow-test-edits", false, "let a judge weigh a pass that depends on edited tests")
	set.BoolVar(&f.input.RequireVerified, "require-verified", false, "exit 3 unless the goal's grade is verified")

	set.IntVar(&o.Limits.Steps, "max-model-steps", 0, "stop after `N` model calls (default 2000)")
	set.IntVar(&o.Limits.Tokens, "token-budget", 0, "stop after `N` tokens, in and out")
	set.Float64Var(&o.Limits.CostUSD, "max-cost", 0, "stop after spending `USD`")
	set.DurationVar(&o.Limits.Time, "timeout", 0, "stop after this much running time, such as 30m")

	set.StringSliceVar(&f.observers, "observer", nil,
		"`NAME=MODE`: "+strings.Join(advice.BuiltInNames(), ", ")+" or a plug-in = off, local, auto or model (repeatable)")
	set.BoolVar(&f.noReminders, "disable-reminders", false, "turn every observer off; audits and limits stay")

	set.StringVar(&f.approvalMode, "approval-mode", string(approval.OnRequest), "`MODE`: on-request, untrusted or never")
	set.StringVar(&f.judge, "approval-judge", "off", "`on|off`: let a model clear held calls that stay inside the sandbox")
	set.StringVar(&f.network, "sandbox-network", string(sandbox.ProxyOnly), "`MODE`: proxy-only, restricted or enabled")
	set.StringSliceVar(&f.hosts, "allow-host", nil, "let commands and checks reach `HOST[:PORT]` (repeatable)")
	set.BoolVar(&o.DisableSandbox, "disable-sandbox", false, "run commands without a sandbox")
	set.BoolVar(&f.yolo, "yolo", false, "no approvals, no sandbox, and trust the workspace")

	set.StringVar(&o.SessionID, "session-id", "", "create or continue the session with this `UUID`")
	set.BoolVar(&o.NoLog, "no-session-log", false, "keep no log on disk")
	set.BoolVar(&o.IsolateSubagents, "subagent-worktree-isolation", false, "give every subagent a git worktree of its own")
}

// resolve fills in what the command line left out, from the environment and then the settings, and checks it all.
func (f *sessionFlags) resolve(set *pflag.FlagSet, place app.Place) (app.Options, app.Input, error) {
	typed, foreign := f.observers, foreignSettings(set, place.Settings)
	f.options.ApprovalModeTyped, f.options.NetworkTyped = set.Changed("approval-mode") || f.yolo, set.Changed("sandbox-network")
	for _, name := range slices.Concat(environmentFlags, settingsOnlyFlags) {
		if err := layer(set.Lookup(name), place, slices.Contains(foreign, name)); err != nil {
			return f.options, f.input, err
		}
	}
	f.observers = append(f.observers, typed...) // modes merge by name, and the last one wins

	o := &f.options
	o.Place, o.Model.Getenv = place, os.Getenv
	o.NoApprovals, o.DisableSandbox = f.yolo, o.DisableSandbox || f.yolo
	var errs [7]error
	o.Model.Logins, errs[6] = config.Logins(place.Paths)
	o.ApprovalMode, errs[0] = approval.ParseMode(f.approvalMode)
	o.Network, errs[1] = sandbox.ParseNetwork(f.network)
	o.Observers, errs[2] = f.observerModes(typed)
	o.SessionID, errs[3] = sessionID(set.Changed("session-id"), o.SessionID)
	o.ApprovalJudge, errs[4] = onOrOff("approval-judge", f.judge)
	o.AllowHosts, errs[5] = parseHosts(f.hosts)
	if f.yolo {
		o.ApprovalMode = approval.OnRequest
	}
	for _, command := range f.checks {
		f.input.Goal.Checks = append(f.input.Goal.Checks, goals.Check{Command: command})
	}
	return f.options, f.input, cmp.Or(cmp.Or(errs[:]...), f.checkValues(set))
}

// foreignSettings names the stored settings that describe another server than the one that was asked for,
// so that a stored provider's key never goes to an address that was given for one run, nor the reverse.
func foreignSettings(set *pflag.FlagSet, settings config.Settings) []string {
	given := func(name, variable string) string {
		return cmp.Or(set.Lookup(name).Value.String(), os.Getenv(variable))
	}
	provider, stored := given("provider", "MUSE_PROVIDER"), strings.Join(settings.Flag("provider"), "")
	switch {
	case stored == "":
	case provider == "" && given("base-url", "MUSE_BASE_URL") != "":
		return []string{"provider"}
	case provider != "" && provider != stored:
		return []string{"base-url", "model", "wire"}
	}
	return nil
}

// layer gives a flag its value from the settings and the environment, unless it was typed. A list gets all three.
func layer(flag *pflag.Flag, place app.Place, skipSetting bool) error {
	if _, isList := flag.Value.(pflag.SliceValue); flag.Changed && !isList {
		return nil
	}
	take := func(source, value string) error {
		if value = strings.TrimSpace(value); value == "" {
			return nil
		}
		if flag.Changed = true; flag.Value.Set(value) != nil {
			return fmt.Errorf("%s is %q, which --%s does not take: it needs %s", source, value, flag.Name, valueKinds[flag.Value.Type()])
		}
		return nil
	}
	key := strings.ReplaceAll(flag.Name, "-", "_")
	for _, value := range place.Settings.Flag(key) {
		if skipSetting {
			break
		}
		if err := take(key+" in "+place.Paths.Settings(), value); err != nil {
			return err
		}
	}
	if variable := "MUSE_" + strings.ToUpper(key); slices.Contains(environmentFlags, flag.Name) {
		return take(variable, os.Getenv(variable))
	}
	return nil
}

var valueKinds = map[string]string{
	"int": "a whole number", "float64": "a number such as 2.5", "bool": "true or false",
	"duration": "a duration such as 90s or 30m", "stringSlice": "NAME=MODE",
}

func (f *sessionFlags) checkValues(set *pflag.FlagSet) error {
	limits := f.options.Limits
	amounts := map[string]float64{
		"max-model-steps": float64(limits.Steps), "token-budget": float64(limits.Tokens), "max-cost": limits.CostUSD,
		"timeout": float64(limits.Time), "check-timeout": float64(f.input.Goal.CheckTimeout), "context-window": float64(f.options.ContextWindow),
	}
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if amount := amounts[name]; set.Changed(name) && !(amount > 0 && amount < math.Inf(1)) {
			return fmt.Errorf("--%s must be above zero; leave it out for the default", name)
		}
	}
	if f.options.NoLog && set.Changed("session-id") {
		return errors.New("a session without a log cannot be continued; leave out --session-id or --no-session-log")
	}
	if set.Changed("goal") && strings.TrimSpace(f.input.Goal.Objective) == "" {
		return errors.New("--goal is empty; say what should be true when the work is done")
	}
	return nil
}

// observerModes checks only the names that were typed, since a setting may be for another project's plug-in.
func (f *sessionFlags) observerModes(typed []string) (advice.Modes, error) {
	modes := advice.Modes{Named: map[string]observers.Mode{}, AllOff: f.noReminders}
	for _, entry := range f.observers {
		name, word, _ := strings.Cut(entry, "=")
		mode, err := observers.ParseMode(word)
		if err != nil {
			return modes, fmt.Errorf("--observer %q must be NAME=MODE: %w", entry, err)
		}
		name = strings.TrimSpace(name)
		if slices.Contains(typed, entry) && !slices.Contains(advice.BuiltInNames(), name) && !plugin.Exists(f.options.Paths, f.options.Workspace, name) {
			return modes, fmt.Errorf("--observer %q names no observer; use %s, or a plug-in from `muse observers list`", entry, strings.Join(advice.BuiltInNames(), ", "))
		}
		modes.Named[name] = mode
	}
	return modes, nil
}

func sessionID(given bool, typed string) (string, error) {
	if !given {
		return "", nil
	}
	id, err := uuid.Parse(strings.TrimSpace(typed))
	if err != nil {
		return "", fmt.Errorf("--session-id %q is not a UUID; `uuidgen` makes one", typed)
	}
	return id.String(), nil
}

// configured returns the options that the environment and the settings give a run without flags.
func configured(place app.Place) (app.Options, error) {
	var flags sessionFlags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.define(set)
	options, _, err := flags.resolve(set, place)
	return options, err
}

func onOrOff(name, value string) (bool, error) {
	switch strings.ToLower(value) {
	case "on", "true":
		return true, nil
	case "off", "false":
		return false, nil
	}
	return false, fmt.Errorf("--%s %q must be on or off", name, value)
}

func parseHosts(entries []string) (hosts []sandbox.Host, err error) {
	for _, entry := range entries {
		host, err := sandbox.ParseHost(entry)
		if err != nil {
			return nil, fmt.Errorf("--allow-host: %w", err)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
