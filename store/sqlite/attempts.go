package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

type attemptRecord struct {
	Attempt claim.Attempt
	Started instant
}

func decodeAttempt(row *sqlite3.Stmt) (claim.Attempt, error) {
	var record attemptRecord
	err := unseal("attempt", row, &record)
	record.Attempt.Started = record.Started.time()
	return record.Attempt, err
}

// putAttempt returns the attempt's row.
func (c *conn) putAttempt(attempt claim.Attempt, failed bool) (int64, error) {
	key := attempt.Key[:]
	checksum, body, err := seal(key, attemptRecord{attempt, instantOf(attempt.Started)})
	if err != nil {
		return 0, err
	}
	if err := c.exec("supersede failure", key); err != nil {
		return 0, err
	}
	return c.number("put attempt", key, failed, attempt.Repository, attempt.Started, attempt.Usage.Tokens(), checksum, body)
}

// Failure implements [store.Evidence].
func (s *Store) Failure(ctx context.Context, key claim.AttemptKey) (attempt claim.Attempt, err error) {
	err = s.read(ctx, func(c *conn) error {
		found, err := collect(c, "failure", decodeAttempt, key[:])
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			return store.ErrNotFound
		case found[0].Key != key:
			return damage("attempt " + found[0].Key.Short() + " is filed under another key")
		}
		attempt = found[0]
		return nil
	})
	return attempt, err
}
