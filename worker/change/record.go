package change

import (
	"context"
	"time"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store"
)

// Change returns a change by its ID, or by four or more of its first digits.
func (d *Desk) Change(ctx context.Context, id string) (*Change, error) {
	record, err := d.opts.Changes.Change(ctx, d.tree.Root(), id)
	if err != nil {
		return nil, err
	}
	c, err := decode(record)
	if err == nil {
		err = codec.Unmarshal(record.Body, &c.patch)
	}
	if err != nil {
		return nil, err
	}
	if c.patch != nil {
		c.Diff = c.patch.Diff
	}
	return c, nil
}

// List returns up to limit changes without their diffs, the latest first.
func (d *Desk) List(ctx context.Context, limit int) ([]*Change, error) {
	records, err := d.opts.Changes.Changes(ctx, d.tree.Root(), limit)
	changes := make([]*Change, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		changes[i], err = decode(records[i])
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}

func decode(record store.ChangeRecord) (*Change, error) {
	c := &Change{serial: record.Serial}
	err := codec.Unmarshal(record.Head, c)
	c.Created, c.Updated = c.Created.UTC(), c.Updated.UTC()
	return c, err
}

// save writes a change, unless it was written since it was read. What was paid
// for is kept, even if the caller has stopped waiting.
func (d *Desk) save(ctx context.Context, c *Change) (err error) {
	record := store.ChangeRecord{ID: c.ID, Worktree: d.tree.Root(), Serial: c.serial + 1, Updated: time.Now()}
	if c.Updated = record.Updated.UTC().Truncate(time.Second); c.serial == 0 {
		c.Created = c.Updated
	}
	head := *c
	head.Diff = ""
	if record.Head, err = codec.Marshal(head); err != nil {
		return err
	}
	if record.Body, err = codec.Marshal(c.patch); err != nil {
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
