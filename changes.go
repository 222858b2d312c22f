package needle

import (
	"context"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needle/browse"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/internal/worker/changes"
	"github.com/needle/needle/worker/change"
)

// PrepareChange has the model write a patch in a disposable checkout. A patch
// that is not admitted gives a change whose state is [change.Refused].
func (n *Needle) PrepareChange(ctx context.Context, request change.Request) (*change.Change, error) {
	return n.changes.Prepare(ctx, request)
}

// VerifyChange runs a change's tests where that is allowed, and has the model
// judge it afresh. A verdict other than [change.Inconclusive] is final for its revision.
func (n *Needle) VerifyChange(ctx context.Context, id string) (*change.Change, error) {
	return n.changes.Verify(ctx, id)
}

// RepairChange makes a new revision of a [change.Repairable] change, once. It needs its own verification.
func (n *Needle) RepairChange(ctx context.Context, id string) (*change.Change, error) {
	return n.changes.Repair(ctx, id)
}

// RefreshChange makes the patch of an outdated change a new [change.Prepared] revision on the files as they
// are now. It needs no model, and does not use the repair. If one of the patch's own files
// has changed, it returns the change as [change.Refused], and leaves the stored one as it was.
func (n *Needle) RefreshChange(ctx context.Context, id string) (*change.Change, error) {
	return n.changes.Refresh(ctx, id)
}

// Change returns a change of this worktree, or [change.ErrNotFound].
func (n *Needle) Change(ctx context.Context, id string) (*change.Change, error) {
	return n.changes.Change(ctx, id)
}

// Changes returns up to limit changes of this worktree without their diffs, the latest first.
func (n *Needle) Changes(ctx context.Context, limit int) ([]*change.Change, error) {
	return n.changes.List(ctx, limit)
}

// ApplyChange writes a verified change to the worktree. Call it only on a
// person's word, with the [change.Change.ETag] of what they were shown.
//
// It fails with [change.ErrNotFound], [change.ErrWrongETag], or a
// [*patch.Refusal] for drift, replay, stale verification, a path conflict or an
// ambiguous recovery. The worktree is then as it was.
func (n *Needle) ApplyChange(ctx context.Context, id, etag string) (*change.Change, error) {
	return n.changes.Apply(ctx, id, etag)
}

// RecoverApply settles an apply that a crash cut short, as [Open] has tried to.
// It returns a [*patch.Refusal] that names the file if recovery has stopped at
// an edit, and nil, for the cost of one stat, if there is nothing to do.
func (n *Needle) RecoverApply(ctx context.Context) error { return n.changes.Recover(ctx) }

// DismissApply gives up an apply whose recovery has stopped. The files stay as they are.
func (n *Needle) DismissApply(ctx context.Context) error { return n.changes.Dismiss(ctx) }

func (n *Needle) evidenceFor(ctx context.Context, r change.Request) (changes.Briefing, error) {
	briefing, err := browse.Briefer{Browser: n.browser, Resolver: n.resolver}.Brief(ctx, r.Task+" "+strings.Join(r.Criteria, " "), patchset.Scopes(r.Scopes).Contain)
	certified := changes.Briefing{View: briefing.View}
	for _, test := range briefing.Tests {
		certified.Tests = append(certified.Tests,
			change.Test{Path: test.Ref.Path, Name: test.Ref.Symbol, TestPlan: test.Plan, Source: change.Certified, Status: claim.Located})
	}
	return certified, err
}
