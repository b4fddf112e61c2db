// Package app is the one place where a session is wired together.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muse/muse/goals"
	"github.com/muse/muse/internal/advice"
	"github.com/muse/muse/internal/agent"
	"github.com/muse/muse/internal/approval"
	"github.com/muse/muse/internal/config"
	"github.com/muse/muse/internal/event"
	"github.com/muse/muse/internal/gate"
	"github.com/muse/muse/internal/llm"
	"github.com/muse/muse/internal/memory"
	"github.com/muse/muse/internal/meter"
	"github.com/muse/muse/internal/pursuit"
	"github.com/muse/muse/internal/sandbox"
	"github.com/muse/muse/internal/session"
	"github.com/muse/muse/internal/tool"
	"github.com/muse/muse/internal/tool/dialog"
	"github.com/muse/muse/internal/tool/files"
	"github.com/muse/muse/internal/tool/memorytools"
	"github.com/muse/muse/internal/tool/shell"
	"github.com/muse/muse/internal/tool/skilltools"
	"github.com/muse/muse/skills"
)

// Place is the user's machine and workspace, as every command sees them.
type Place struct {
	Paths     config.Paths
	Settings  config.Settings
	Workspace config.Workspace
}

// Options configure a session.
type Options struct {
	Place

	Model         llm.Options
	Scripted      llm.Model // used in place of Model, by the demo
	ContextWindow int
	Limits        goals.Budget // only those that the user gave

	Observers advice.Modes

	ApprovalMode   approval.Mode
	ApprovalJudge  bool
	NoApprovals    bool
	Ask            gate.Asker // nil where no one can be asked
	Network        sandbox.Network
	AllowHosts     []sandbox.Host
	DisableSandbox bool

	SessionID string
	NoLog     bool
	Warn      func(string)         // hears of what fails once the log has had its last record
	Follow    func(session.Record) // sees each new record

	// Where a user is present.
	OnText   func(soFar string) // sees the working model's reply as it grows
	Steering func() []string    // takes what they have typed since the last step
	Confirm  pursuit.Confirmer
}

// Input is what the user asks of one turn.
type Input struct {
	Prompt          string
	Goal            goals.Spec // from the flags
	RequireVerified bool
}

// Run handles one input, in a new session or a continued one. An error means that no turn started.
func Run(ctx context.Context, options Options, input Input) (event.Terminal, error) {
	s := &run{Options: options, log: &session.Log{}}
	s.library, s.notes = LoadSkills(s.Place), s.Notes()
	request, err := interpret(input, s.library.Catalog, s.Workspace.Dir)
	if err != nil {
		return event.Terminal{}, s.nameFailure(err)
	}
	if s.gate, err = newGate(s.Place); err != nil {
		return event.Terminal{}, event.Fail("invalid_settings", err)
	}
	s.compactor.Transcript = &s.transcript
	if request.needsModel() {
		defer s.warmIndex(ctx)()
		if err := s.connect(ctx, s.noteRetry); err != nil {
			return event.Terminal{}, err
		}
		if err := s.extend(ctx); err != nil {
			return event.Terminal{}, err
		}
	}
	defer s.close()
	if err := s.checkStart(request); err != nil {
		return event.Terminal{}, err
	}
	if err := s.openLog(s.apply); err != nil {
		return event.Terminal{}, event.AsFailure(err, "session_unusable")
	}
	s.wire()
	return s.turn(ctx, request), nil
}

// run is a session while this process holds it.
type run struct {
	Options
	state
	extensions

	log       *session.Log
	folder    string // the session's own
	library   Library
	notes     *memory.Store
	indexed   <-chan struct{}
	model     llm.Model
	info      llm.Info
	gate      *gate.Gate
	box       *sandbox.Sandbox
	shelf     skilltools.Shelf
	loop      agent.Loop
	opening   []session.Payload // logged once the turn has started
	announced bool
}

func (s *run) connect(ctx context.Context, onRetry func(llm.Retry)) error {
	s.model, s.info = s.Scripted, llm.Info{Model: "scripted"}
	if s.Scripted == nil {
		s.Model.OnRetry = onRetry
		client, err := llm.Connect(ctx, s.Model)
		if err != nil {
			return err
		}
		s.model, s.info = client, client.Info()
	}
	s.info = s.priced(s.info)
	s.ContextWindow = cmp.Or(s.ContextWindow, s.info.ContextWindow)
	return meter.CheckPrice(s.Limits, s.info)
}

func (s *run) noteRetry(r llm.Retry) {
	s.log.Append(event.Notice{Code: "retry", Text: fmt.Sprintf("%v; trying again in %v", r.Err, r.Wait.Round(100*time.Millisecond))})
}

// priced adds the price from the settings, if they have one.
func (p Place) priced(model llm.Info) llm.Info {
	if price, ok := p.Settings.Prices[model.Model]; ok {
		model.Price = &price
	}
	return model
}

// storedLog returns the path of the session's log, or "" if it has none yet.
func (s *run) storedLog() string {
	if s.SessionID == "" || s.NoLog {
		return ""
	}
	return session.Find(s.Paths.Sessions(), s.SessionID)
}

// checkStart refuses a request that makes sense only in a session that exists.
func (s *run) checkStart(r request) error {
	path := s.storedLog()
	if path == "" && r.empty() {
		return event.Misuse("no_prompt", errors.New(`there is nothing to do; give a prompt, as in muse exec "explain this project", or --goal`))
	}
	if path == "" && r.requireVerified && r.order.Verb == "" {
		return event.Misuse("no_goal", errors.New("--require-verified belongs to a goal; add --goal"))
	}
	return nil
}

// openLog continues the session if it exists, after passing its records to replay, and otherwise starts it.
func (s *run) openLog(replay func(session.Record)) error {
	path := s.storedLog()
	s.SessionID = cmp.Or(s.SessionID, uuid.NewString())
	if s.NoLog {
		s.log = &session.Log{}
		s.folder = filepath.Join(os.TempDir(), "muse-session-"+uuid.NewString()) // made only if a goal is pinned
	} else if err := s.openFile(cmp.Or(path, session.NewPath(s.Paths.Sessions(), s.SessionID, time.Now())), replay); err != nil {
		return err
	}
	s.log.Follow(s.apply)
	s.log.Follow(s.Follow)
	if s.started.Writer == "" {
		s.log.Append(session.Started{Writer: session.Writer, SessionID: s.SessionID, Workspace: s.Workspace.Dir})
	} else if s.started.Workspace != s.Workspace.Dir {
		return event.Misuse("wrong_workspace", fmt.Errorf("session %s belongs to %s; pass that as --workspace", s.SessionID, s.started.Workspace))
	}
	return s.log.Err()
}

func (s *run) openFile(path string, replay func(session.Record)) error {
	log, torn, err := session.Open(path, event.Kinds(), replay)
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; set XDG_DATA_HOME to a folder that you can write, or pass --no-session-log", err)
	} else if err != nil {
		return err
	}
	if s.log, s.folder = log, filepath.Dir(path); torn {
		s.opening = append(s.opening, event.Notice{Code: "torn_log", Text: "The session's last record was cut short, and has been dropped."})
	}
	return nil
}

func (s *run) wire() {
	s.wireGate()
	policy := s.sandboxPolicy()
	if policy.AllowHosts = s.AllowHosts; s.gate.Ask != nil {
		policy.Ask = s.gate.Connect
	}
	s.box = sandbox.New(policy)
	s.driver.Log, s.driver.Meter, s.driver.Confirm = s.log, &s.meter, s.Confirm
	s.driver.Auditor = &goals.Auditor{
		Workspace: s.Workspace.Dir, Store: filepath.Join(s.folder, "pins"), Run: s.runCheck, Judge: s.judge(event.Judge),
	}
	s.equip()
}

// equip wires what depends on the model and the skills, which can change between turns.
func (s *run) equip() {
	s.compactor.Next, s.compactor.Summariser = shown{s.metered(event.Agent), s.OnText}, s.metered(event.Compaction)
	s.compactor.Window, s.compactor.Log, s.compactor.Keep = cmp.Or(s.ContextWindow, defaultWindow), s.log, s.keep
	s.shelf = skilltools.Shelf{
		Catalog: s.library.Catalog, ProjectDir: s.Workspace.Root(), SessionID: s.SessionID,
		MaxBytes: s.ContextWindow * bytesPerToken / 3,
	}
	s.wireAdvice()
	s.loop = agent.Loop{
		Model: &s.compactor, Log: s.log, Transcript: &s.transcript, Approve: s.approve,
		Advisers: []agent.Adviser{s.awaitUser, s.driver.Advise, s.warn, s.advice.Advise, s.steer},
		Tools: slices.Concat(
			files.Tools(files.Bounds{Workspace: s.Workspace.Dir, ResolveRead: s.box.ResolveRead, ResolveWrite: s.resolveWrite}),
			[]tool.Tool{shell.Tool(s.box, s.readOnly), dialog.WriteTodos(), dialog.RequestUserInput(), dialog.SubmitPlan(s.Workspace.Dir)},
			s.shelf.Tools(), s.driver.Tools(), memorytools.Tools(s.notes),
		),
	}
	s.attachExtensions()
}

func (s *run) sandboxPolicy() sandbox.Policy {
	policy := s.SandboxPolicy()
	policy.Network, policy.Disabled = s.Network, s.DisableSandbox
	return policy
}

// SandboxPolicy returns the default bounds of commands in this place.
func (p Place) SandboxPolicy() sandbox.Policy {
	policy := sandbox.Policy{
		Workspace: p.Workspace.Dir, RepoRoot: p.Workspace.RepoRoot, Home: p.Paths.Home, CacheDir: p.Paths.Cache,
		Hidden: p.Paths.Private(), Env: os.Environ(), SecretVariables: llm.KeyVariables(),
	}
	for _, root := range skills.UserRoots(p.Paths.Home, p.Paths.Config) {
		policy.Readable = append(policy.Readable, root.Dir)
	}
	return policy
}

func (s *run) metered(spender string) llm.Model {
	return meter.Model{Next: s.model, Info: s.info, Spender: spender, Meter: &s.meter, Log: s.log}
}

func (s *run) close() {
	s.closeExtensions()
	if s.box != nil {
		s.box.Close()
	}
	if s.NoLog && s.folder != "" {
		os.RemoveAll(s.folder)
	}
	s.log.Close()
}
