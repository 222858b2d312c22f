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
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/approval/inbox"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needle/browse"
	"github.com/needle/needle/internal/needle/verify"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/internal/worker/changes"
	"github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/resolver"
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

var (
	// ErrVerify is wrapped by the error of a call, under [Options.Verify], whose evidence is not what deriving it again gives.
	ErrVerify = verify.ErrDiffers
	// ErrOtherRepository is returned by [Needle.Worktree] for a folder that is in no worktree of the repository.
	ErrOtherRepository = errors.New("is not in a worktree of the repository")
)

// A Needle serves evidence about one worktree. It is safe for concurrent use.
type Needle struct {
	stateDir string
	logger   *slog.Logger
	tree     *snapshot.Tree
	gate     *gate.Gate
	browser  *browse.Browser
	inbox    *inbox.Live
	standard *resolver.Standard
	// resolver is standard, inside any wrappers.
	resolver resolver.Resolver
	changes  *changes.Workflow
	commands *command.Runner
	// worktrees is shared with the Needles of the repository's other worktrees.
	worktrees *worktrees
	close     func() error
}

// Open returns a Needle for the worktree that contains dir, or for dir itself if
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
	stores, err := opts.openStores(ctx, stateDir)
	if err != nil {
		return nil, errors.Join(err, tree.Close())
	}
	n := &Needle{stateDir: stateDir, logger: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)), tree: tree}
	n.worktrees = &worktrees{options: *opts, first: n}
	n.wire(*opts, stores)
	resident := !opts.OneShot
	n.close = sync.OnceValue(func() error {
		ctx := context.WithoutCancel(ctx)
		if resident { // closing is part of a one-shot hit, which uses no network
			n.standard.Share(ctx)
		}
		return errors.Join(n.standard.Flush(ctx), tree.Close(), stores.close())
	})
	// Evidence is true of the files whatever a crash has left, so neither of these stops Open.
	if _, err := snapshot.RemoveAbandoned(filepath.Join(stateDir, runsFolder)); err != nil {
		n.logger.WarnContext(ctx, "the checkout of a killed process was not removed", "error", err)
	}
	if err := n.RecoverApply(ctx); err != nil {
		n.logger.WarnContext(ctx, "an interrupted apply was not recovered", "error", err)
	}
	return n, nil
}

// wire makes each part from those below it. Every part is given the one validator and the one store that the host chose.
func (n *Needle) wire(o Options, stores *stores) {
	repository, lockDir, policy := cmp.Or(o.Repository, n.tree.Repository()), filepath.Join(n.stateDir, lockFolder), o.Policy
	if policy == nil {
		policy = resolver.NetValue
	}
	validator := o.validator(repository)
	n.gate = &gate.Gate{
		Tree: n.tree, Store: stores.claims, Checker: validator, Now: time.Now,
		Policy: func(tokens, dependencies int) int {
			return policy(resolver.Reuse{Tokens: tokens, Dependencies: dependencies})
		},
	}
	n.browser = browse.New(n.gate, stores.archive)
	n.inbox = inbox.New(stores.inbox, repository, lockDir, n.Root())
	n.commands = o.commands(n.Root(), n.stateDir, n.inbox)
	supervision := worker.Options{
		Timeout: o.Timeout, Budget: o.Budget, Languages: validator.Index.Languages(), Progress: o.Activity,
		RunsDir: filepath.Join(n.stateDir, runsFolder), Commands: n.commands, Runs: stores.runs,
	}
	supervisor := cmp.Or(o.Supervisor, worker.Supervise(cmp.Or(o.Worker, static.New(validator)), &supervision))
	n.standard = resolver.New(public.TreeOf(n.tree), stores.claims, &resolver.Options{
		Repository: repository, Validator: validator, Supervisor: wrap(o.Wrap.Supervisor, supervisor), Policy: policy,
		Runs: stores.runs, Team: o.Team, Sharing: stores.sharing, LockDir: lockDir, Logger: o.Logger,
		RunTests: func(ctx context.Context, snap *public.Snapshot, repository string, plans []claim.TestPlan) ([]claim.TestRun, error) {
			return n.commands.RunTests(ctx, public.Unwrap(snap), repository, plans)
		},
	})
	if n.resolver = wrap[resolver.Resolver](o.Wrap.Resolver, n.standard); o.Verify {
		n.resolver = verify.Resolver{
			Resolver: n.resolver, Tree: n.tree, StateDir: n.stateDir,
			NewValidator: func() certificate.Validator { return o.validator(repository) },
		}
	}
	n.changes = changes.New(n.tree, changes.Options{
		Repository: repository, Changes: stores.changes, Attempts: stores.claims, Validator: validator, Evidence: n.evidenceFor,
		Worker: o.Worker, Supervision: supervision, Dir: filepath.Join(n.stateDir, changesFolder),
	})
}

func wrap[T any](wrapper func(T) T, part T) T {
	if wrapper == nil {
		return part
	}
	return wrapper(part)
}

// Resolve answers a need from stored evidence that is still true, and has the
// worker find what is missing. A miss is a result; an error is a malformed need or a fault.
func (n *Needle) Resolve(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	result, err := n.resolver.Resolve(ctx, need)
	if err == nil && result.WorkerRuns > 0 {
		n.collectIfDue(ctx)
	}
	return result, err
}

// Submit validates and stores what the caller found. What is proved becomes evidence. An answer, and what is
// neither proved nor disproved, becomes a finding. If any of it is disproved, nothing is stored, and the
// result is [resolver.Rejected] with the reason.
func (n *Needle) Submit(ctx context.Context, proposal claim.Proposal) (*resolver.Result, error) {
	result, err := n.resolver.Submit(ctx, proposal)
	if err == nil && result.Kept() {
		n.collectIfDue(ctx)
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
