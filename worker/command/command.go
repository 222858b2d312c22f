// Package command runs the commands that a worker or a caller asks for. Each is
// parsed, classified and decided by package approval, and then runs in a sandbox.
//
// No command can change the checkout or the worktree. An inspection sees the
// checkout read-only; anything else gets a throwaway copy of it.
package command

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/sandbox"
	"github.com/needle/needle/snapshot"
)

type (
	// A Sandbox confines commands. Its one method is
	// Run(context.Context, Spec) (status int, err error).
	Sandbox = sandbox.Sandbox
	// A Spec is a command, and all that a [Sandbox] may show it.
	Spec = sandbox.Spec
	// A Mount is a file or folder that a [Spec] shows.
	Mount = sandbox.Mount
)

// The budgets of one [Session], and the time that one command may take.
const (
	MaxCommands = 16
	MaxTests    = 2

	DefaultTimeout    = 10 * time.Minute
	inspectionTimeout = 30 * time.Second
)

// Options adjusts a [Runner].
type Options struct {
	// Approver asks a person. It may be nil.
	Approver approval.Approver
	// Inbox records every request. It may be nil.
	Inbox approval.Inbox
	// TrustTests runs validated tests without asking.
	TrustTests bool
	// Sandbox defaults to bubblewrap.
	Sandbox Sandbox
	// Root is the real path of the user's worktree, where installed dependencies are looked for.
	Root string
	// RunsDir holds the checkouts that the runner makes itself.
	RunsDir string
	// Timeout bounds one test, with its build. It defaults to [DefaultTimeout].
	Timeout time.Duration
	// Patience is how long a person has to answer. It defaults to [approval.DefaultPatience].
	Patience time.Duration
	Logger   *slog.Logger
}

// A Runner runs commands for one worktree. It is safe for concurrent use.
type Runner struct {
	opts Options
	gate approval.Gate

	probing sync.Mutex
	probed  bool // the sandbox has been seen to work
}

// New returns a runner. It does no I/O: the sandbox is probed on first use.
func New(opts Options) *Runner {
	if opts.Sandbox == nil {
		opts.Sandbox = sandbox.Bubblewrap{}
	}
	opts.Timeout, opts.Logger = cmp.Or(opts.Timeout, DefaultTimeout), cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Runner{opts: opts, gate: approval.Gate{
		Approver: opts.Approver, Inbox: opts.Inbox, TrustTests: opts.TrustTests, Patience: opts.Patience,
	}}
}

// RunTests runs validated plans in a checkout that it makes and removes, and
// returns one run for each. A test that is not allowed stays [claim.Located].
func (r *Runner) RunTests(ctx context.Context, snap *snapshot.Snapshot, repository string, plans []claim.TestPlan) (runs []claim.TestRun, err error) {
	s := r.Begin(nil, Scope{Repository: repository, Route: string(claim.TestsRoute), Tests: plans})
	s.testsLeft = len(plans)
	s.checkOut = func() (*snapshot.Checkout, error) { return snap.Checkout(ctx, r.opts.RunsDir) }
	defer func() {
		if s.checkout != nil {
			err = errors.Join(err, s.checkout.Close())
		}
	}()
	for _, plan := range plans {
		run, err := s.RunTest(ctx, plan)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}
