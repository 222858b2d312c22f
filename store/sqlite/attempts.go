package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

func decodeAttempt(row *sqlite3.Stmt) (claim.Attempt, error) {
	attempt, err := sealed(row).Attempt()
	return attempt, asDamage(err)
}

// putAttempt returns the attempt's row.
func (c *conn) putAttempt(attempt claim.Attempt, failed bool) (int64, error) {
	key := attempt.Key[:]
	row, err := record.SealAttempt(attempt)
	if err != nil {
		return 0, err
	}
	if err := c.exec("supersede failure", key); err != nil {
		return 0, err
	}
	return c.number("put attempt", key, failed, attempt.Repository, attempt.Started, attempt.Usage.Tokens(), row.Checksum, row.Body)
}

// Failure implements [store.ClaimStore].
func (s *database) Failure(ctx context.Context, key claim.AttemptKey) (attempt claim.Attempt, err error) {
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
