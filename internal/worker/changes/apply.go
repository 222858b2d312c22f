package changes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
)

// Apply writes a verified change to the worktree, once. It is for a person's
// decision: etag is that of the change as they were shown it.
//
// It fails with [change.ErrNotFound], [change.ErrWrongETag], or a [*patch.Refusal] such as
// [patch.Replay], [patch.Unverified], [patch.Drift], [patch.PathConflict] or
// [patch.Ambiguous]. The worktree is then as it was.
func (w *Workflow) Apply(ctx context.Context, id, etag string) (*change.Change, error) {
	c, err := w.load(ctx, id)
	if err != nil {
		return nil, err
	}
	// Applying changes the tag, so a second click is reported as a replay and not as a wrong tag.
	if c.State != change.Applied && strings.Trim(etag, `"`) != strings.Trim(c.ETag(), `"`) {
		return nil, change.ErrWrongETag
	}
	if err := c.checkApplicable(); err != nil {
		return nil, err
	}
	// A verified revision is final, so its ID names it.
	if err := w.worktree.Apply(ctx, c.ID, c.patch); err != nil {
		return nil, err
	}
	return exported(w.load(context.WithoutCancel(ctx), c.ID))
}

func (c *revision) checkApplicable() error {
	switch c.State {
	case change.Verified:
		return nil
	case change.Applied:
		return &patch.Refusal{Reason: patch.Replay, Detail: "the change has already been applied"}
	default:
		return &patch.Refusal{Reason: patch.Unverified, Detail: fmt.Sprintf("revision %d is %s, and only a verified one can be applied", c.Revision, c.State)}
	}
}

// A ledger records an apply in the state of its change.
type ledger struct{ *Workflow }

func (l ledger) Applied(ctx context.Context, id string) (bool, error) {
	c, err := l.load(ctx, id)
	if errors.Is(err, change.ErrNotFound) {
		return false, nil
	}
	return err == nil && c.State == change.Applied, err
}

func (l ledger) MarkApplied(ctx context.Context, id string) error {
	c, err := l.load(ctx, id)
	if err != nil {
		return err
	}
	if err := c.checkApplicable(); err != nil {
		return err
	}
	c.State = change.Applied
	return l.save(ctx, c)
}

// Recover completes or rolls back an apply that a crash interrupted.
// With nothing to do it costs one stat. If one of the files was edited since,
// it changes nothing, and returns a [*patch.Refusal] that names the file.
func (w *Workflow) Recover(ctx context.Context) error { return w.worktree.Recover(ctx) }

// Dismiss gives up an apply whose recovery has stopped. The files stay as they are.
func (w *Workflow) Dismiss(ctx context.Context) error {
	// One that can be recovered must not be left half done.
	if err := w.Recover(ctx); patch.ReasonOf(err) != patch.Ambiguous {
		return err
	}
	return w.worktree.Dismiss(ctx)
}
