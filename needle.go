// Package needle answers questions about a codebase, and keeps what was found for the next asker.
//
// [Open] a worktree, and [Needle.Resolve] a need made by [Ask], [Context], [Locate],
// [Uses], [Trace] or [Tests]. A result has evidence, which is proved of the files as they
// are now; findings, which are earlier answers whose cited code is unchanged; and leads,
// which are guesses. None needs a model. [Needle.Submit] keeps what your own agent worked out.
//
// Only [Needle.ApplyChange] writes to the worktree, and nothing to git's folders.
// Evidence lives in the user's state folder, which any number of processes may share.
package needle

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/internal/changes"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/evidence"

	"github.com/needle/needle/internal/storecache"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/command"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/static"
)

// Locate asks where a subject is implemented.
func Locate(subject string) claim.Need { return evidence.NeedFor(claim.LocateRoute, subject) }

// Trace asks where a subject is implemented, and how its value flows.
func Trace(subject string) claim.Need { return evidence.NeedFor(claim.TraceRoute, subject) }

// Tests asks which tests use a subject, and how to run each.
func Tests(subject string) claim.Need { return evidence.NeedFor(claim.TestsRoute, subject) }

// Uses asks for every use of a subject. Certain ones are evidence, and possible ones are leads.
func Uses(subject string) claim.Need { return evidence.NeedFor(claim.UsesRoute, subject) }

// Ask puts a question in free text. It is answered with findings and leads.
func Ask(question string) claim.Need { return evidence.NeedFor(claim.AskRoute, question) }

// Context asks for the whole answer about a name: its source, main uses, tests and
// findings, and a setting's flow. Free text is taken as [Ask] takes it.
func Context(subject string) claim.Need { return evidence.NeedFor(claim.ContextRoute, subject) }

// A Needle serves evidence about one worktree. It is safe for concurrent use.
type Needle struct {
	stateDir string
	logger   *slog.Logger
	tree     *snapshot.Tree
	store    store.ClaimStore
	// archive is nil if the store that replaced SQLite is not one.
	archive  store.Archive
	inbox    approval.Inbox
	standard *resolver.Standard
	resolver resolver.Resolver
	changes  *changes.Workflow
	commands *command.Runner
	// worktrees is shared with the Needles of the repository's other worktrees.
	worktrees *worktrees
	close     func() error
}

// Open returns a Needle for the worktree that holds dir, or for dir itself if
// git does not know it. Options may be nil. Nothing is scanned until the first need.
func Open(ctx context.Context, dir string, opts *Options) (*Needle, error) {
	opts = cmp.Or(opts, &Options{})
	if err := opts.teamError(); err != nil {
		return nil, err
	}
	stateDir, err := opts.stateDir()
	if err != nil {
		return nil, err
	}
	tree, err := opts.openTree(ctx, dir, stateDir)
	if err != nil {
		return nil, err
	}
	claims, local, closeStore, err := opts.openStores(ctx, stateDir)
	if err != nil {
		return nil, errors.Join(err, tree.Close())
	}
	n := &Needle{
		stateDir: stateDir, logger: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		tree: tree, store: wrap(opts.Wrap.Store, storecache.Claims(claims)),
	}
	n.inbox = newLiveInbox(wrapped[approval.Inbox](n.store, local), filepath.Join(stateDir, lockFolder), tree.Root())
	runs := wrapped[store.Runs](n.store, local)
	n.worktrees = &worktrees{options: *opts, first: n}
	n.archive = wrapped[store.Archive](n.store, claims)
	resident := !opts.OneShot
	n.close = sync.OnceValue(func() error {
		ctx := context.WithoutCancel(ctx)
		if resident { // closing is part of a one-shot hit, which uses no network
			n.standard.Share(ctx)
		}
		return errors.Join(n.standard.Counters().Flush(ctx), tree.Close(), closeStore())
	})

	validator := checker.New(opts.Validator, cmp.Or(opts.Repository, tree.Repository()), opts.Languages...).Wrapped(opts.Wrap.Validator)
	n.commands = opts.commands(tree.Root(), stateDir, n.inbox)
	supervision := worker.Options{
		Timeout: opts.Timeout, Budget: opts.Budget, Languages: validator.Index.Languages(), Progress: opts.Activity,
		RunsDir: filepath.Join(stateDir, runsFolder), Commands: n.commands, Runs: runs,
	}
	supervisor := cmp.Or(opts.Supervisor, worker.Supervise(cmp.Or[worker.Worker](opts.Worker, static.New(validator)), &supervision))
	n.standard = resolver.New(public.TreeOf(tree), n.store, &resolver.Options{
		Repository: opts.Repository, Policy: opts.Policy, Logger: opts.Logger, LockDir: filepath.Join(stateDir, lockFolder),
		Validator: validator, Supervisor: wrap(opts.Wrap.Supervisor, supervisor), Tests: n.commands, Runs: runs, Team: opts.team(wrapped[store.Sharing](n.store, claims)),
	})
	n.resolver = wrap[resolver.Resolver](opts.Wrap.Resolver, n.standard)
	if opts.Verify {
		n.resolver = verifier{Resolver: n.resolver, tree: tree, stateDir: stateDir, options: *opts}
	}
	n.changes = changes.New(tree, changes.Options{
		Repository: n.standard.Repository(), Changes: wrapped[store.Changes](n.store, local), Attempts: n.store, Validator: validator, Evidence: n.evidenceFor,
		Worker: opts.Worker, Supervision: supervision, Dir: filepath.Join(stateDir, changesFolder),
	})
	// Evidence is true of the files whatever a crash has left, so neither of these stops Open.
	if _, err := snapshot.RemoveAbandoned(supervision.RunsDir); err != nil {
		n.logger.WarnContext(ctx, "the checkout of a killed process was not removed", "error", err)
	}
	if err := n.RecoverApply(ctx); err != nil {
		n.logger.WarnContext(ctx, "an interrupted apply was not recovered", "error", err)
	}
	return n, nil
}

func wrap[T any](wrapper func(T) T, part T) T {
	if wrapper == nil {
		return part
	}
	return wrapper(part)
}

// Resolve answers a need from stored evidence that still holds, and has the
// worker find what is missing. A miss is a result; an error is a malformed need or a fault.
func (n *Needle) Resolve(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	result, err := n.resolver.Resolve(ctx, need)
	if err == nil && result.WorkerRuns > 0 {
		n.tidy(ctx)
	}
	return result, err
}

// Submit validates and stores what the caller found. What is proved becomes evidence. An answer, and what is
// neither proved nor disproved, becomes a finding. If any of it is disproved, nothing is stored, and the
// result is [resolver.Rejected] with the reason.
func (n *Needle) Submit(ctx context.Context, proposal claim.Proposal) (*resolver.Result, error) {
	result, err := n.resolver.Submit(ctx, proposal)
	if err == nil && result.Kept() {
		n.tidy(ctx)
	}
	return result, err
}

// Root returns the folder that the paths in results start from.
func (n *Needle) Root() string { return n.tree.Root() }

// Close saves counters and caches, and releases the store. Unless the Needle is
// one-shot, it first sends the team what has not been sent.
// It also closes the Needles that [Needle.Worktree] has opened. Closing one of those does nothing.
func (n *Needle) Close() error {
	if n != n.worktrees.first {
		return nil
	}
	return errors.Join(n.worktrees.close(), n.close())
}
