// Package changes prepares, verifies, repairs, refreshes and applies the changes of one worktree.
// Only [Workflow.Apply] writes to the worktree. [Workflow.Affected] chooses tests for the user's own edits as it does for a patch.
package changes

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/lockfile"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/change"
)

// route names the attempts and the commands of changes.
const route = "change"

// Options has the parts that a [Workflow] works with. Worker and Evidence may be nil.
type Options struct {
	Repository string
	Changes    store.Changes
	// Attempts records what each conversation spent.
	Attempts store.ClaimStore
	// Validator finds the tests that an edit reaches, and derives the plan of each.
	Validator *checker.Checker
	// Worker must be a [worker.Model] for a change to be prepared or verified.
	Worker worker.Worker
	// Supervision bounds each conversation, and runs tests. It needs a RunsDir.
	Supervision worker.Options
	// Evidence returns what is certified about a request.
	Evidence func(context.Context, change.Request) (Briefing, error)
	// Dir holds journals and locks. It must not be cleaned like a cache.
	Dir string
}

// Briefing is what is certified, and fresh, about a request.
type Briefing struct {
	// View is bounded text for the patch worker.
	View  string
	Tests []change.Test
}

// A Workflow handles the changes of one worktree. It is safe for concurrent use, by any number of processes.
type Workflow struct {
	opts     Options
	tree     *snapshot.Tree
	worktree *patchset.Worktree
	model    worker.Model
}

// New returns a workflow. It does no I/O.
func New(tree *snapshot.Tree, opts Options) *Workflow {
	w := &Workflow{opts: opts, tree: tree}
	w.worktree = patchset.NewWorktree(tree, opts.Dir, ledger{w})
	w.model, _ = opts.Worker.(worker.Model)
	return w
}

// HasModel reports whether changes can be prepared and verified.
func (w *Workflow) HasModel() bool { return w.model != nil }

// withLock waits for any other verification, repair or refresh of a change, then loads it and calls work.
func (w *Workflow) withLock(ctx context.Context, id string, work func(*revision) error) (*change.Change, error) {
	c, err := w.load(ctx, id)
	if err != nil {
		return nil, err
	}
	// Changes share 256 lock files, which then never need to be removed.
	lock, err := lockfile.Wait(ctx, filepath.Join(w.opts.Dir, "change-"+c.ID[:2]+".lock"))
	if err != nil {
		return nil, fmt.Errorf("waiting for other work on change %s: %w", c.ID, err)
	}
	defer func() { _ = lock.Unlock() }()
	if c, err = w.load(ctx, c.ID); err == nil {
		err = work(c)
	}
	if err == nil {
		err = w.markOutdated(context.WithoutCancel(ctx), c)
	}
	return exported(c, err)
}

// perform runs one conversation about a change, and records what it spent.
func (w *Workflow) perform(ctx context.Context, c *revision, snap *snapshot.Snapshot, role worker.Role, opts worker.Options, outcome func() claim.Outcome) error {
	role.Repository, role.Route, role.Task, role.Change = w.opts.Repository, route, c.Task, c.ID
	attempt, err := worker.Perform(ctx, w.model, public.Of(snap), role, &opts)
	attempt.Repository, attempt.Route, attempt.Snapshot = w.opts.Repository, route, snap.ID()
	if c.Tokens += attempt.Usage.Tokens(); err == nil {
		attempt.Outcome = outcome()
	}
	return errors.Join(err, w.opts.Attempts.Put(context.WithoutCancel(ctx), attempt, nil))
}

// base returns the snapshot that a change's patch was made for. Only the
// worktree has its bytes, so the error is [snapshot.ErrChanged] if that has moved on.
func (w *Workflow) base(ctx context.Context, c *revision) (*snapshot.Snapshot, error) {
	snap, err := w.tree.Snapshot(ctx)
	if err == nil && snap.ID() != c.patch.Base {
		return nil, snapshot.ErrChanged
	}
	return snap, err
}

const driftReason = "the worktree has changed since the patch was made, so it cannot be checked: " +
	"refresh the change, or undo those edits and ask again"

// withPatched calls use with a base that has a patch applied. That snapshot lasts until use returns.
func (w *Workflow) withPatched(ctx context.Context, base *snapshot.Snapshot, p *patchset.Patch, use func(*snapshot.Snapshot) error) (err error) {
	checkout, err := base.Checkout(ctx, w.opts.Supervision.RunsDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, checkout.Close()) }()
	if err := p.ApplyTo(ctx, checkout); err != nil {
		return err
	}
	patched, err := checkout.Edited(ctx)
	if err != nil {
		return err
	}
	return use(patched)
}
