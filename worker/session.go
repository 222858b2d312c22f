package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	isnapshot "github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/snapshot"
)

// A Role is one job for a [Model], such as finding evidence.
type Role struct {
	Instructions, Prompt string
	// Repository, Route, Task and Change tell a person who is asked to approve a command what it is for. Any may be empty.
	Repository, Route, Task, Change string
	// Tests are the only commands that count as tests, which may be run without asking if tests are trusted.
	Tests []claim.TestPlan
	// Tools returns the role's own tools, which follow search, outline, read and run.
	// One is called "submit", and ends the conversation with [Session.Finish].
	Tools func(*Session) []Tool
	// Conclude, if set, is called after a conversation with no fault, while the checkout still exists.
	Conclude func(context.Context, *Session) error
}

// A Session is one conversation and its checkout, as a role's tools see them.
type Session struct {
	// Checkout is the model's disposable copy of the snapshot. A role's tools may read and write the
	// files under Checkout.Dir, and call [Session.Edited] after a write. The rest of it is for Needle's own roles.
	Checkout *isnapshot.Checkout

	commands     *command.Session // nil if the options have no runner
	files        files
	conversation *Conversation
	ran          [][]string
	fault        error
}

// Finish ends the conversation once the current call has returned.
func (s *Session) Finish() { s.conversation.finished = true }

// Fail is like Finish, for a fault that is not the model's to fix.
func (s *Session) Fail(err error) {
	s.fault = err
	s.Finish()
}

// Answered notes that the model has given an answer that it may still improve, so stopping is no fault.
func (s *Session) Answered() { s.conversation.answered = true }

// Perform has a model play a role in a checkout of a snapshot, within the
// budgets. Options may be nil. The attempt records what was spent and how the
// cleanup went, even with an error; its outcome is set only then.
//
// The error is [snapshot.ErrChanged] if the snapshot could not be reproduced.
func Perform(ctx context.Context, m Model, snap *snapshot.Snapshot, role Role, opts *Options) (claim.Attempt, error) {
	if role.Tools == nil {
		return claim.Attempt{}, errors.New("the role has no Tools: it needs at least a submit tool")
	}
	opts = cmp.Or(opts, &Options{})
	return opts.timed(ctx, Describe(m).Profile, func(ctx context.Context, attempt *claim.Attempt) error {
		c := &Conversation{
			Instructions: role.Instructions, prompt: role.Prompt, budget: opts.Budget.orDefault(), progress: opts.Progress,
			RunsDir: cmp.Or(opts.RunsDir, command.DefaultRunsDir()),
		}
		attempt.Profile.Prompt = promptName(role.Instructions)
		c.Notify(fmt.Sprintf("asking %s through %s", attempt.Profile.Model, attempt.Profile.Worker))
		checkout, err := public.Unwrap(snap).Checkout(ctx, c.RunsDir)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		s := &Session{Checkout: checkout, files: files{snap: checkout.Snapshot(), dir: checkout.Dir}, conversation: c}
		err = s.converse(ctx, m, role, opts)
		if left := checkout.Close(); left != nil {
			err = errors.Join(err, fmt.Errorf("%w: %w", ErrLeftBehind, left))
		}
		attempt.Usage, attempt.Server, attempt.Commands, attempt.Cleanup = c.usage, c.sanitize(c.Server), s.ran, claim.CleanedUp
		if errors.Is(err, ErrLeftBehind) {
			attempt.Cleanup = claim.LeftBehind
		}
		c.Notify(fmt.Sprintf("used %d tokens in %v", c.usage.Tokens(), time.Since(attempt.Started).Round(100*time.Millisecond)))
		return err
	})
}

func (s *Session) converse(ctx context.Context, m Model, role Role, opts *Options) error {
	c := s.conversation
	library := facts.NewLibrary(opts.Languages...)
	if opts.Commands != nil {
		s.commands = opts.Commands.Begin(s.Checkout, command.Scope{
			Repository: role.Repository, Route: role.Route, Task: role.Task, Change: role.Change, Tests: role.Tests,
		})
	}
	c.Tools = append([]Tool{
		s.files.searchTool(), s.files.outlineTool(library), s.files.readTool(), s.runTool(opts, role.Repository),
	}, role.Tools(s)...)
	switch err := m.Converse(ctx, c); {
	case errors.Is(err, ErrLeftBehind):
		return c.redactError(err)
	case s.fault != nil:
		return c.redactError(cmp.Or(context.Cause(ctx), s.fault))
	case c.finished: // the answer counts, whatever the provider did afterwards
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil || c.unfinished() != nil:
		return c.redactError(cmp.Or(err, c.unfinished()))
	}
	if role.Conclude == nil {
		return nil
	}
	return role.Conclude(ctx, s)
}

// Edited tells search, outline and read that a role's tool has written a file
// of the checkout, by its slash path. Nil content means that it was deleted.
func (s *Session) Edited(path string, content []byte) {
	if s.files.edited == nil {
		s.files.edited = map[string][]byte{}
	}
	s.files.edited[path] = content
}

func promptName(instructions string) string {
	return fmt.Sprintf("%.6x", digest.New("needle prompt").Text(instructions).Sum())
}

// errCancelled ends a task whose command a person answered with "cancel".
var errCancelled = errors.New("cancelled at a request for approval")

func (s *Session) runTool(opts *Options, repository string) Tool {
	return NewTool("run", "One read-only command or declared test, offline. No pipes. Others need approval.",
		`{"type":"object","properties":{"command":{"type":"string"},"cwd":{"type":"string"},"reason":{"type":"string"}},"required":["command"]}`,
		func(ctx context.Context, call Call, a struct{ Command, Cwd, Reason string }) (string, error) {
			if s.commands == nil {
				return "", errors.New("commands are off; use search, outline and read")
			}
			outcome, err := s.commands.Run(ctx, command.Request{
				Command: a.Command, Cwd: a.Cwd, Reason: a.Reason,
				Protocol: call.Protocol, Thread: call.Thread, Turn: call.Turn, Item: call.Item,
			})
			if outcome.Ran {
				s.ran = append(s.ran, outcome.Argv)
			}
			if test := outcome.Test; err == nil && opts.Runs != nil && test != nil && test.Snapshot != [32]byte{} {
				err = opts.Runs.PutRuns(ctx, repository, []claim.TestRun{*test})
			}
			if outcome.Cancelled {
				err = errCancelled
			}
			if err != nil {
				s.Fail(err)
			}
			return outcome.Text, err
		})
}
