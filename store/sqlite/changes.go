package sqlite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
)

var _ store.Changes = (*Store)(nil)

type changeRecord struct {
	Worktree string
	Serial   int
	Updated  instant
	Head     []byte
	// Bulk is the digest of the column of that name.
	Bulk [sha256.Size]byte
}

// decodeChange reads the bulk too, if the row has it.
func decodeChange(row *sqlite3.Stmt) (store.ChangeRecord, error) {
	var r changeRecord
	if err := unseal("change", row, &r); err != nil {
		return store.ChangeRecord{}, err
	}
	record := store.ChangeRecord{ID: string(row.ColumnRawBlob(0)), Worktree: r.Worktree, Serial: r.Serial, Updated: r.Updated.time(), Head: r.Head}
	if row.ColumnCount() > 3 {
		if record.Body = row.ColumnBlob(3, nil); sha256.Sum256(record.Body) != r.Bulk {
			return store.ChangeRecord{}, mismatch("change", row, "checksum")
		}
	}
	return record, nil
}

// PutChange implements [store.Changes].
func (s *Store) PutChange(ctx context.Context, r store.ChangeRecord) error {
	checksum, body, err := seal([]byte(r.ID), changeRecord{r.Worktree, r.Serial, instantOf(r.Updated), r.Head, sha256.Sum256(r.Body)})
	if err != nil {
		return err
	}
	query, written := "update change", false
	if r.Serial == 1 {
		query = "put change"
	}
	err = s.writeSynced(ctx, func(c *conn) error {
		err := c.exec(query, r.ID, r.Worktree, r.Serial, r.Updated, checksum, body, r.Body)
		written = c.db.Changes() > 0
		return err
	})
	if err == nil && !written {
		return store.ErrOvertaken
	}
	return err
}

// writeSynced is a write that is on the disk when it returns.
func (s *Store) writeSynced(ctx context.Context, do func(*conn) error) error {
	return s.use(ctx, func(c *conn) error {
		if err := s.checkFile(); err != nil {
			return err
		}
		// The level cannot be set inside a transaction.
		if err := c.exec("sync at commits"); err != nil {
			return err
		}
		err := c.write(do)
		_ = c.exec("sync at checkpoints") // a connection that stays at the other level is only slower
		s.trimWAL(c, walLimit)
		return err
	})
}

// Change implements [store.Changes].
func (s *Store) Change(ctx context.Context, worktree, prefix string) (store.ChangeRecord, error) {
	if _, err := parsePrefix(prefix); err != nil {
		return store.ChangeRecord{}, fmt.Errorf("change %w: %w", store.ErrNotFound, err)
	}
	var found []store.ChangeRecord
	err := s.read(ctx, func(c *conn) (err error) {
		found, err = collect(c, "changes by prefix", decodeChange, worktree, strings.ToLower(prefix), strings.ToLower(prefix)+"g")
		return err
	})
	switch {
	case err != nil:
		return store.ChangeRecord{}, err
	case len(found) > 1:
		return store.ChangeRecord{}, fmt.Errorf("change %s: %w: give more digits", prefix, store.ErrAmbiguousID)
	case len(found) == 0 || found[0].Worktree != worktree:
		return store.ChangeRecord{}, fmt.Errorf("change %s: %w in this worktree", prefix, store.ErrNotFound)
	}
	return found[0], nil
}

// Changes implements [store.Changes].
func (s *Store) Changes(ctx context.Context, worktree string, limit int) (records []store.ChangeRecord, err error) {
	err = s.read(ctx, func(c *conn) error {
		records, err = collect(c, "changes", decodeChange, worktree, max(limit, 0))
		return err
	})
	return records, err
}

// CollectChanges implements [store.Changes].
func (s *Store) CollectChanges(ctx context.Context, before time.Time, spare []string) (removed int, err error) {
	err = s.write(ctx, func(c *conn) error {
		if err := c.exec("collect changes", before, " "+strings.Join(spare, " ")); err != nil {
			return err
		}
		removed = int(c.db.Changes())
		return c.exec("shrink")
	})
	return removed, err
}
