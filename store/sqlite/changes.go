package sqlite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

type changeRecord struct {
	Worktree string
	Serial   int
	Updated  record.Instant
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
	change := store.ChangeRecord{ID: string(row.ColumnRawBlob(0)), Worktree: r.Worktree, Serial: r.Serial, Updated: r.Updated.Time(), Head: r.Head}
	if row.ColumnCount() > 3 {
		if change.Body = row.ColumnBlob(3, nil); sha256.Sum256(change.Body) != r.Bulk {
			return store.ChangeRecord{}, mismatch("change", row, "checksum")
		}
	}
	return change, nil
}

// PutChange implements [store.Changes].
func (s *database) PutChange(ctx context.Context, r store.ChangeRecord) error {
	checksum, body, err := seal([]byte(r.ID), changeRecord{r.Worktree, r.Serial, record.InstantOf(r.Updated), r.Head, sha256.Sum256(r.Body)})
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

// Change implements [store.Changes].
func (s *database) Change(ctx context.Context, worktree, prefix string) (store.ChangeRecord, error) {
	if _, err := record.ParsePrefix(prefix); err != nil {
		return store.ChangeRecord{}, fmt.Errorf("change %w: %w", store.ErrNotFound, err)
	}
	first := strings.ToLower(prefix)
	found, err := readAll(ctx, s, "changes by prefix", decodeChange, worktree, first, first+"g")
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
func (s *database) Changes(ctx context.Context, worktree string, limit int) ([]store.ChangeRecord, error) {
	return readAll(ctx, s, "changes", decodeChange, worktree, max(limit, 0))
}

// CollectChanges implements [store.Changes].
func (s *database) CollectChanges(ctx context.Context, before time.Time, spare []string) (removed int, err error) {
	err = s.write(ctx, func(c *conn) error {
		if err := c.exec("collect changes", before, " "+strings.Join(spare, " ")); err != nil {
			return err
		}
		removed = int(c.db.Changes())
		return c.exec("shrink")
	})
	return removed, err
}
