package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/internal/worker/sandbox"
)

// A Scope says whom a session works for.
type Scope struct {
	Repository, Route string
	// Task and Change tell a person who is asked what a command is for. Either may be empty.
	Task, Change string
	// Tests are the plans that a validator derived. No other command counts as a test.
	Tests []claim.TestPlan
}

// A Session runs one worker's commands in one checkout, one at a time, and enforces its budgets:
// 16 commands and 2 test runs. It leaves nothing outside the checkout's run folder.
type Session struct {
	runner *Runner
	// checkOut makes the checkout, if there is none when a command is first allowed.
	checkOut func() (*snapshot.Checkout, error)
	// keepsBuilds lets its tests add to the repository's build cache.
	keepsBuilds bool

	mu                      sync.Mutex
	scope                   Scope
	checkout                *snapshot.Checkout
	folder                  string // made on first use
	commandsLeft, testsLeft int
	cancelled               bool
}

// Begin starts a session. It does no I/O.
func (r *Runner) Begin(c *snapshot.Checkout, s Scope) *Session {
	return &Session{runner: r, checkout: c, scope: s, commandsLeft: maxCommands, testsLeft: maxTests}
}

// A Request is a command line, as a model asked for it.
type Request struct {
	// Cwd is a folder of the checkout. It defaults to the root.
	Command, Cwd, Reason string
	// Protocol, Thread, Turn and Item say which call of which conversation asked.
	Protocol, Thread, Turn, Item string
}

// An Outcome is what came of a request.
type Outcome struct {
	// Text is bounded, and for the model. It says so if the command was declined, or failed.
	Text string
	// Argv is nil if the line is not one simple command.
	Argv []string
	Ran  bool
	// Cancelled means that a person asked for the work to end.
	Cancelled bool
	// Test is set if a declared test was allowed. Its snapshot is zero if the
	// checkout had been edited. No other command gives evidence.
	Test *claim.TestRun
}

// Run decides a command, and runs it if it is accepted. A refusal is an outcome; an error is a fault.
func (s *Session) Run(ctx context.Context, asked Request) (Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	policy := permit.Policy{Dir: s.checkout.Dir, Tests: s.scope.Tests}
	request := policy.Classify(asked.Command, asked.Cwd)
	request.Protocol, request.Thread, request.Turn, request.Item = clipped(asked.Protocol), clipped(asked.Thread), clipped(asked.Turn), clipped(asked.Item)
	request.Reason = clipped(asked.Reason)
	outcome := Outcome{Argv: request.Argv}
	result, err := s.decide(ctx, request)
	if err != nil {
		return Outcome{}, err
	}
	if decided := result.Request(); decided.Decision != approval.Accept {
		outcome.Text, outcome.Cancelled = "Declined: "+refusal(decided)+".", s.cancelled
		if request.Class == approval.Unrecognized && len(s.scope.Tests) == 0 {
			outcome.Text += " No test is validated for this task, and none needs to be run to be cited."
		}
		return outcome, nil
	}
	if request.Class == approval.Test {
		plan, _ := policy.Declared(request.Payload)
		if err := result.Use(permit.ForTest(plan).Payload); err != nil {
			return Outcome{}, err
		}
		run := claim.TestRun{Plan: plan, Status: claim.Inconclusive}
		output, err := s.test(ctx, &run)
		outcome.Ran, outcome.Test, outcome.Text = err == nil, &run, fmt.Sprintf("%s: %s\n%s", run.Status, run.Reason, output)
		return outcome, err
	}
	outcome.Text, outcome.Ran, err = s.command(ctx, result, request)
	return outcome, err
}

// decide charges a budget for each command that runs, and each that a person was asked about.
func (s *Session) decide(ctx context.Context, request approval.Request) (*permit.Result, error) {
	request.Repository, request.Route = s.scope.Repository, s.scope.Route
	request.Task, request.Change = clipped(s.scope.Task), s.scope.Change
	if s.cancelled {
		request.Class, request.Why = approval.Forbidden, cancelled
	}
	// Nobody is asked about what could not run. A trusted test goes on, to be inconclusive.
	if trusted := request.Class == approval.Test && s.runner.opts.TrustTests; !trusted && request.Class != approval.Forbidden {
		if off := s.runner.probe(ctx); off != nil {
			request.Class, request.Why = approval.Forbidden, off.Error()
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	left := &s.commandsLeft
	if request.Class == approval.Test {
		left = &s.testsLeft
	}
	result, err := s.runner.gate.Decide(ctx, request, *left > 0)
	if err != nil {
		return nil, err
	}
	decided := result.Request()
	if decided.Decision == approval.Accept || decided.Source == approval.ByApprover || decided.Source == approval.ByInbox || decided.Source == approval.ByExpiry {
		*left--
	}
	s.cancelled = s.cancelled || decided.Decision == approval.Cancel
	s.runner.opts.Logger.InfoContext(ctx, "command", "argv", decided.Argv, "cwd", decided.Cwd,
		"class", decided.Class, "decision", decided.Decision, "source", decided.Source)
	return result, nil
}

const cancelled = "the user cancelled the task"

// refusal says why a request was not accepted.
func refusal(r approval.Request) string {
	switch {
	case r.Decision == approval.Cancel:
		return cancelled
	case r.Source == approval.ByPolicy:
		return r.Why
	case r.Source == approval.ByBudget:
		return fmt.Sprintf("the budget of %d commands and %d test runs is spent", maxCommands, maxTests)
	case r.Source == approval.ByAbsence:
		return cmp.Or(r.Why, "tests are not trusted here (see --trust-tests)") + ", and nobody is there to approve it"
	case r.Source == approval.ByExpiry:
		return "nobody approved it in time"
	default:
		return "the user declined it"
	}
}

// clipped shortens a model's text for the record of a request.
func clipped(text string) string { return display.Clip(text, 500) }

// command runs an accepted request that is no test, and returns the text for the model.
func (s *Session) command(ctx context.Context, result *permit.Result, request approval.Request) (text string, ran bool, err error) {
	if err := result.Use(request.Payload); err != nil {
		return "", false, err
	}
	st, err := s.stage(ctx, "", request.Cwd, request.Permissions, forCommand)
	if err != nil {
		return "", false, err
	}
	defer st.remove()
	program, timeout, limit, note := request.Argv[0], inspectionTimeout, maxText, ""
	if request.Class != approval.Inspection {
		timeout, limit, note = s.runner.opts.Timeout, runner.MaxReport, " (it ran in a throwaway copy, and its output is not evidence)"
	}
	if owner, ok := runner.Providing(program); ok {
		if setupErr := st.equip(ctx, owner); setupErr != nil {
			return "Failed: " + setupErr.Error() + ".", false, context.Cause(ctx)
		}
	} else if installed, err := runner.Installed(st.Root, program); err == nil && request.Class == approval.Inspection && !sandbox.InSystem(installed) {
		bin := filepath.Join(st.Home, "bin")
		st.toolchain = runner.Toolchain{Path: []string{bin}, Mounts: []sandbox.Mount{{Source: installed, Target: filepath.Join(bin, program)}}}
	}
	exit := st.run(ctx, request.Argv, timeout, limit)
	text = fmt.Sprintf("exit status %d", exit.status)
	if exit.stopped != nil {
		text = "Stopped: " + exit.stopped.Error()
	}
	return text + note + "\n" + excerpt(exit.stdout, exit.stderr), !errors.Is(exit.stopped, sandbox.ErrNotStarted), context.Cause(ctx)
}
