// Package command runs the commands that a worker or a caller asks for. Each is
// parsed, classified and decided by package permit, and then runs in a sandbox.
//
// No command can change the checkout or the worktree. An inspection sees the
// checkout read-only; anything else gets a throwaway copy of it.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/adrg/xdg"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/internal/worker/sandbox"
)

// The budgets of one [Session], and the time that one command may take.
const (
	maxCommands = 16
	maxTests    = 2

	defaultTimeout    = 10 * time.Minute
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
	Sandbox sandbox.Sandbox
	// Root is the real path of the user's worktree, where installed dependencies are looked for.
	Root string
	// RunsDir holds the checkouts that the runner makes itself. The build caches are in "builds", beside it.
	RunsDir string
	// CacheLimit bounds the build caches of all repositories, in bytes. It defaults to 10 GiB.
	CacheLimit int64
	// Memory and Disk bound one command, in bytes. Bubblewrap's defaults are 2 GiB of memory for each
	// processor and 8 GiB of disk, and at most half of the machine's memory and of the free space.
	Memory, Disk int64
	// Timeout bounds one command, with its build. It defaults to 10 minutes.
	Timeout time.Duration
	// AnswerTimeout is how long a person has to answer. It defaults to 120 seconds.
	AnswerTimeout time.Duration
	Logger        *slog.Logger
}

// DefaultRunsDir returns the folder for checkouts that is used if none is given.
func DefaultRunsDir() string { return filepath.Join(xdg.CacheHome, "needle", "runs") }

// A Runner runs commands for one worktree. It is safe for concurrent use.
type Runner struct {
	opts Options
	gate permit.Gate

	probing sync.Mutex
	probed  bool // the sandbox has been seen to work
}

// New returns a runner. It does no I/O: the sandbox is probed on first use.
func New(opts Options) *Runner {
	if opts.Sandbox == nil {
		opts.Sandbox = sandbox.Bubblewrap{}
	}
	opts.CacheLimit, opts.RunsDir = cmp.Or(opts.CacheLimit, defaultCacheLimit), cmp.Or(opts.RunsDir, DefaultRunsDir())
	opts.Timeout, opts.Logger = cmp.Or(opts.Timeout, defaultTimeout), cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Runner{opts: opts, gate: permit.Gate{
		Approver: opts.Approver, Inbox: opts.Inbox, TrustTests: opts.TrustTests, AnswerTimeout: opts.AnswerTimeout,
	}}
}

// probe says why commands are off, if they are. A failure is not kept, so a resident process sees a repair.
func (r *Runner) probe(ctx context.Context) error {
	r.probing.Lock()
	defer r.probing.Unlock()
	if r.probed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
	defer cancel()
	output := &capture{limit: maxText, full: func(error) {}}
	status, err := r.opts.Sandbox.Run(ctx, sandbox.Spec{Argv: []string{"true"}, Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}, Stdout: output, Stderr: output})
	if r.probed = err == nil && status == 0; r.probed {
		return nil
	}
	if err == nil || errors.Is(err, sandbox.ErrNotStarted) {
		err = errors.New(cmp.Or(runner.Complaint(nil, output.kept), "its probe failed"))
	}
	return fmt.Errorf("commands are off, as there is no working sandbox: %w", err)
}
