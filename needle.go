// Package needle keeps what was found about a codebase as typed, validated
// evidence, and serves it again only with a proof that it still holds.
//
// [Open] a worktree, and [Needle.Resolve] a need made by [Locate], [Trace] or
// [Tests]. Locations and tests are found without a model. Flows come from a
// [worker.Worker] that has one, or from your own agent through [Needle.Submit].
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
	"slices"
	"sync"
	"time"

	"github.com/adrg/xdg"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/change"
	"github.com/needle/needle/worker/command"
	"github.com/needle/needle/worker/static"
)

// Locate asks where a subject is implemented.
func Locate(subject string) claim.Need { return claim.LocateRoute.Need(subject) }

// Trace asks where a subject is implemented, and how its value flows.
func Trace(subject string) claim.Need { return claim.TraceRoute.Need(subject) }

// Tests asks which tests use a subject, and how to run each.
func Tests(subject string) claim.Need { return claim.TestsRoute.Need(subject) }

// Options adjusts [Open]. The zero value of each field is its default.
type Options struct {
	// StateDir holds the database and caches. It defaults to "needle" in the user's state folder.
	StateDir string
	// Repository names the repository, so that its clones share evidence. By
	// default only the worktrees of one clone do.
	Repository string
	// Team is a store that colleagues share, such as one of package store/postgres. It
	// needs Repository, is trusted for nothing, and is the caller's to close.
	Team store.ClaimStore
	// Languages are read in addition to Go.
	Languages []outline.Language
	// Worker finds missing evidence. It defaults to the static worker. Packages
	// worker/codex and worker/chat have workers that ask a model.
	Worker worker.Worker
	// Timeout bounds one task of the worker. It defaults to [worker.DefaultTimeout].
	Timeout time.Duration
	// Budget bounds one task of a model.
	Budget worker.Budget
	// Policy values a plan. It defaults to [resolver.NetValue].
	Policy resolver.Policy

	// Approver is asked about each command that is not accepted by policy. With
	// none, and nobody watching the inbox, such a command is declined at once.
	Approver approval.Approver
	// TrustTests runs this worktree's certified tests without asking, in the sandbox.
	TrustTests bool
	// TrustedRoots sets TrustTests if one of them is the worktree's root. A folder above it does not count.
	TrustedRoots []string
	// Sandbox confines commands. It defaults to bubblewrap.
	Sandbox command.Sandbox

	// Store replaces SQLite. It is the caller's to close. Test runs and requests
	// for approval are kept only if it is also a [store.Runs] and an [approval.Inbox].
	Store store.ClaimStore
	// Validator replaces the built-in validator.
	Validator certificate.Validator
	// Supervisor replaces the built-in supervisor, and with it Worker, Timeout and Budget.
	Supervisor worker.Supervisor
	// Wrap adjusts each part after it has been chosen.
	Wrap Wrappers

	// OneShot suits a process that asks once and exits: it does not watch the worktree.
	OneShot bool
	// Progress is told how far a long scan has come.
	Progress func(done, total int)
	// Activity is told what a model is doing, in short lines that are safe to print.
	// Needs that are resolved at once call it at once.
	Activity func(line string)
	// Logger receives notices. By default there are none.
	Logger *slog.Logger
}

// Wrappers are each given a part, and return what to use in its place. Any may be nil.
type Wrappers struct {
	Store      func(store.ClaimStore) store.ClaimStore
	Validator  func(certificate.Validator) certificate.Validator
	Supervisor func(worker.Supervisor) worker.Supervisor
	Resolver   func(resolver.Resolver) resolver.Resolver
}

// A Needle serves evidence about one worktree. It is safe for concurrent use.
type Needle struct {
	stateDir string
	logger   *slog.Logger
	tree     *snapshot.Tree
	store    store.ClaimStore
	// archive and inbox are nil if the store that replaced SQLite is not one.
	archive  store.Archive
	inbox    approval.Inbox
	standard *resolver.Standard
	resolver resolver.Resolver
	changes  *change.Desk
	close    func() error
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
	claims, closeStore := opts.Store, func() error { return nil }
	if claims == nil {
		database, err := sqlite.Open(ctx, filepath.Join(stateDir, databaseFile))
		if err != nil {
			return nil, errors.Join(err, tree.Close())
		}
		claims, closeStore = database, database.Close
	}
	rules := certificate.New(opts.Languages...)
	finder := cmp.Or[worker.Worker](opts.Worker, static.New(rules))
	runs, _ := claims.(store.Runs)
	inbox, _ := claims.(approval.Inbox)
	commands := opts.commands(tree.Root(), stateDir, inbox)
	supervision := &worker.Options{
		Timeout: opts.Timeout, Budget: opts.Budget, Languages: opts.Languages, Progress: opts.Activity,
		RunsDir: filepath.Join(stateDir, runsFolder), Commands: commands, Runs: runs,
	}
	supervisor := cmp.Or(opts.Supervisor, worker.Supervise(finder, supervision))

	n := &Needle{stateDir: stateDir, tree: tree, store: wrap(opts.Wrap.Store, store.Cache(claims)), inbox: inbox}
	n.logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	n.archive, _ = claims.(store.Archive)
	validator := wrap(opts.Wrap.Validator, cmp.Or[certificate.Validator](opts.Validator, rules))
	n.standard = resolver.New(tree, n.store, &resolver.Options{
		Repository: opts.Repository, Policy: opts.Policy, Logger: opts.Logger, LockDir: filepath.Join(stateDir, lockFolder),
		Tests: commands, Runs: runs, Team: opts.team(claims),
		Validator:  validator,
		Supervisor: wrap(opts.Wrap.Supervisor, supervisor),
	})
	n.resolver = wrap[resolver.Resolver](opts.Wrap.Resolver, n.standard)
	closeChanges := n.openChanges(ctx, opts, claims, validator, supervision)
	n.close = sync.OnceValue(func() error {
		return errors.Join(n.standard.Flush(context.WithoutCancel(ctx)), tree.Close(), closeChanges(), closeStore())
	})
	return n, nil
}

// What the state folder holds.
const (
	databaseFile = "needle.db"
	cacheFolder  = "cache"
	lockFolder   = "locks"
	runsFolder   = "runs"
)

func (o *Options) stateDir() (string, error) {
	return filepath.Abs(cmp.Or(o.StateDir, filepath.Join(xdg.StateHome, "needle")))
}

func (o *Options) openTree(ctx context.Context, dir, stateDir string) (*snapshot.Tree, error) {
	return snapshot.Open(ctx, dir, &snapshot.Options{
		CacheDir: filepath.Join(stateDir, cacheFolder), Exclude: []string{stateDir},
		Sweep: o.OneShot, Progress: o.Progress, Logger: o.Logger,
	})
}

func (o *Options) commands(root, stateDir string, inbox approval.Inbox) *command.Runner {
	trusted := o.TrustTests || slices.ContainsFunc(o.TrustedRoots, func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err == nil && resolved == root
	})
	return command.New(command.Options{
		Approver: o.Approver, Inbox: inbox, TrustTests: trusted, Sandbox: o.Sandbox,
		Root: root, RunsDir: filepath.Join(stateDir, runsFolder), Logger: o.Logger,
	})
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

// Submit validates and stores evidence that the caller found. If any of it is
// untrue, nothing is stored, and the result is [resolver.Rejected] with the reason.
func (n *Needle) Submit(ctx context.Context, proposal claim.Proposal) (*resolver.Result, error) {
	result, err := n.resolver.Submit(ctx, proposal)
	if err == nil && result.Resolution != resolver.Rejected {
		n.tidy(ctx)
	}
	return result, err
}

// Root returns the folder that the paths in results start from.
func (n *Needle) Root() string { return n.tree.Root() }

// Close saves counters and caches, and releases the store.
func (n *Needle) Close() error { return n.close() }
