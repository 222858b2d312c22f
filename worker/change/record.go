package change

import (
	"context"
	"time"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store"
)

// A head is what a listing needs of a stored change, and a body is the rest.
type (
	head struct {
		Change
		Base snapshot.ID
	}
	body struct {
		patch.Patch
		Manifest manifest
	}
)

// Change returns a change by its ID, or by four or more of its first digits.
func (d *Desk) Change(ctx context.Context, id string) (*Change, error) {
	c, err := d.load(ctx, id)
	if err == nil {
		err = d.compare(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// load returns a change as it is stored, without a look at the worktree.
func (d *Desk) load(ctx context.Context, id string) (*Change, error) {
	record, err := d.opts.Changes.Change(ctx, d.tree.Root(), id)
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
func (d *Desk) List(ctx context.Context, limit int) ([]*Change, error) {
	records, err := d.opts.Changes.Changes(ctx, d.tree.Root(), limit)
	if err != nil {
		return nil, err
	}
	changes := make([]*Change, len(records))
	for i, record := range records {
		if changes[i], err = decode(record); err != nil {
			return nil, err
		}
		if c := changes[i]; c.open() && c.base == (snapshot.ID{}) { // the first release kept it in the body alone
			whole, err := d.load(ctx, c.ID)
			if err != nil {
				return nil, err
			}
			c.base = whole.base
		}
	}
	return changes, d.compare(ctx, changes...)
}

func decode(record store.ChangeRecord) (*Change, error) {
	var h head
	err := codec.Unmarshal(record.Head, &h)
	h.serial, h.base, h.Created, h.Updated = record.Serial, h.Base, h.Created.UTC(), h.Updated.UTC()
	return &h.Change, err
}

// save writes a change, unless it was written since it was read. What was paid
// for is kept, even if the caller has stopped waiting.
func (d *Desk) save(ctx context.Context, c *Change) (err error) {
	record := store.ChangeRecord{ID: c.ID, Worktree: d.tree.Root(), Serial: c.serial + 1, Updated: time.Now()}
	if c.Updated = record.Updated.UTC().Truncate(time.Second); c.serial == 0 {
		c.Created = c.Updated
	}
	h := head{*c, c.base}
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
	c.serial = record.Serial
	return d.opts.Changes.PutChange(context.WithoutCancel(ctx), record)
}

// Collect removes, in every worktree, the changes that were last updated before
// a time. It spares those that an open journal needs.
func (d *Desk) Collect(ctx context.Context, before time.Time) (int, error) {
	open, err := patch.OpenKeys(d.opts.Dir)
	if err != nil {
		return 0, err
	}
	return d.opts.Changes.CollectChanges(ctx, before, open)
}
