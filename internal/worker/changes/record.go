package changes

import (
	"context"
	"time"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker/change"
)

// A revision is a change with what only the workflow needs of it.
type revision struct {
	change.Change
	base snapshot.ID
	// A listing has neither of these. The manifest is the base's, and nil for a change that was stored without one.
	patch    *patchset.Patch
	manifest manifest
}

// open reports whether the change has a patch that may yet be applied.
func (c *revision) open() bool {
	return c.State != change.Refused && c.State != change.Applied && c.State != change.Rejected
}

// repaired reports whether the one repair has been used.
func (c *revision) repaired() bool { return c.Revision-c.Refreshes > 1 }

// A head is what a listing needs of a stored change, and a body is the rest.
type (
	head struct {
		change.Change
		Base snapshot.ID
	}
	body struct {
		patchset.Patch
		Manifest manifest
	}
)

// Change returns a change by its ID, or by four or more of its first digits.
func (w *Workflow) Change(ctx context.Context, id string) (*change.Change, error) {
	c, err := w.load(ctx, id)
	if err == nil {
		err = w.markOutdated(ctx, c)
	}
	return exported(c, err)
}

// exported returns what a caller sees of a revision.
func exported(c *revision, err error) (*change.Change, error) {
	if err != nil {
		return nil, err
	}
	return &c.Change, nil
}

// load returns a change as it is stored, without a look at the worktree.
func (w *Workflow) load(ctx context.Context, id string) (*revision, error) {
	record, err := w.opts.Changes.Change(ctx, w.tree.Root(), id)
	if err != nil {
		return nil, err
	}
	var b *body
	c, err := decode(record)
	if err == nil {
		err = codec.Unmarshal(record.Body, &b)
	}
	if err != nil {
		return nil, err
	}
	if b != nil {
		c.patch, c.manifest, c.base, c.Diff = &b.Patch, b.Manifest, b.Base, b.Diff
	}
	return c, nil
}

// List returns up to limit changes without their diffs, the latest first.
func (w *Workflow) List(ctx context.Context, limit int) ([]*change.Change, error) {
	records, err := w.opts.Changes.Changes(ctx, w.tree.Root(), limit)
	if err != nil {
		return nil, err
	}
	changes, list := make([]*revision, len(records)), make([]*change.Change, len(records))
	for i, record := range records {
		if changes[i], err = decode(record); err != nil {
			return nil, err
		}
		list[i] = &changes[i].Change
		if c := changes[i]; c.open() && c.base == (snapshot.ID{}) { // the first release kept it only in the body
			whole, err := w.load(ctx, c.ID)
			if err != nil {
				return nil, err
			}
			c.base = whole.base
		}
	}
	return list, w.markOutdated(ctx, changes...)
}

func decode(record store.ChangeRecord) (*revision, error) {
	var h head
	err := codec.Unmarshal(record.Head, &h)
	h.Serial, h.Created, h.Updated = record.Serial, h.Created.UTC(), h.Updated.UTC()
	return &revision{Change: h.Change, base: h.Base}, err
}

// save writes a change, unless it was written since it was read. It does so
// even if the caller has stopped waiting.
func (w *Workflow) save(ctx context.Context, c *revision) (err error) {
	record := store.ChangeRecord{ID: c.ID, Worktree: w.tree.Root(), Serial: c.Serial + 1, Updated: time.Now()}
	if c.Updated = record.Updated.UTC().Truncate(time.Second); c.Serial == 0 {
		c.Created = c.Updated
	}
	h := head{c.Change, c.base}
	h.Diff = ""
	var b *body
	if c.patch != nil {
		b = &body{*c.patch, c.manifest}
	}
	if record.Head, err = codec.Marshal(h); err != nil {
		return err
	}
	if record.Body, err = codec.Marshal(b); err != nil {
		return err
	}
	c.Serial = record.Serial
	return w.opts.Changes.PutChange(context.WithoutCancel(ctx), record)
}

// Collect removes, in every worktree, the changes that were last updated before
// a time. It keeps those that an open journal needs.
func (w *Workflow) Collect(ctx context.Context, before time.Time) (int, error) {
	open, err := patchset.OpenKeys(w.opts.Dir)
	if err != nil {
		return 0, err
	}
	return w.opts.Changes.CollectChanges(ctx, before, open)
}
