package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
)

// Refresh makes the patch of an outdated change a new [change.Prepared] revision, on
// the worktree as it is now. It asks no model, and does not use the repair. A
// change that is not outdated is returned as it is, with its verdict.
//
// If one of the patch's own files has changed, the change is returned as
// [change.Refused] but is not stored so: undoing that edit lets it be refreshed.
func (w *Workflow) Refresh(ctx context.Context, id string) (*change.Change, error) {
	return w.withLock(ctx, id, func(c *revision) error {
		if !c.open() {
			return badf("change %s is %s, so there is nothing to refresh", c.ID, c.State)
		}
		now, err := w.tree.Snapshot(ctx)
		if err != nil || now.ID() == c.base {
			return err
		}
		err = w.rebase(ctx, c, now)
		if refusal, ok := errors.AsType[*patch.Refusal](err); ok {
			c.State, c.Verdict, c.Refusal = change.Refused, "", refusal.Reason
			c.Reason = refusal.Error() + "; undo that edit and refresh again, or prepare a new change"
			return nil
		}
		if errors.Is(err, snapshot.ErrChanged) {
			return editedMeanwhile(err)
		}
		if err != nil {
			return err
		}
		return w.save(ctx, c)
	})
}

// rebase keeps the findings, which were made on the very same patch.
func (w *Workflow) rebase(ctx context.Context, c *revision, now *snapshot.Snapshot) error {
	rebased, err := c.patch.Rebase(ctx, now)
	if err != nil {
		return err
	}
	evidence, err := w.evidence(ctx, c)
	if err != nil {
		return err
	}
	return w.withPatched(ctx, now, rebased, func(patched *snapshot.Snapshot) error {
		tests, leftOut, err := w.testsOf(ctx, patched, rebased, evidence.Tests)
		if err == nil {
			c.Revision, c.Refreshes, c.Verdict, c.Refusal, c.Reason = c.Revision+1, c.Refreshes+1, "", "", ""
			c.prepared(rebased, now, tests, leftOut)
		}
		return err
	})
}

func editedMeanwhile(err error) error {
	return fmt.Errorf("the worktree was edited while it was being copied; ask again: %w", err)
}

// markOutdated notes how the worktree differs from the base of each open change. The files are named only for one that has its patch.
func (w *Workflow) markOutdated(ctx context.Context, changes ...*revision) error {
	if !slices.ContainsFunc(changes, (*revision).open) {
		return nil
	}
	now, err := w.tree.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if c.Outdated = c.open() && c.base != now.ID(); c.Outdated && c.patch != nil {
			c.Conflicts = c.patch.Conflicts(now)
			if c.Differing = c.manifest.differing(now); c.manifest == nil {
				c.Differing = c.Conflicts
			}
		}
	}
	return nil
}

// A manifest lists a snapshot's files: for each, its path, a zero byte and its
// mark. It only names what differs, and the snapshot's ID decides whether anything does.
type manifest []byte

// A mark is a file's mode and the start of its digest.
type mark [8]byte

func markOf(f snapshot.File) mark {
	m := mark{byte(f.Mode)}
	copy(m[1:], f.Digest[:])
	return m
}

func manifestOf(snap *snapshot.Snapshot) manifest {
	m := manifest{}
	for _, f := range snap.FilesIn("") {
		mark := markOf(f)
		m = append(append(append(m, f.Path...), 0), mark[:]...)
	}
	return m
}

// differing returns the sorted paths that were added, edited or removed.
func (m manifest) differing(now *snapshot.Snapshot) []string {
	marks := map[string]mark{}
	for end := slices.Index(m, 0); end >= 0 && end+len(mark{}) < len(m); end = slices.Index(m, 0) {
		marks[string(m[:end])], m = mark(m[end+1:]), m[end+1+len(mark{}):]
	}
	for _, f := range now.FilesIn("") {
		if before, known := marks[f.Path]; known && before == markOf(f) {
			delete(marks, f.Path)
		} else {
			marks[f.Path] = mark{}
		}
	}
	return slices.Sorted(maps.Keys(marks))
}
