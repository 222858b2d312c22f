package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// decodePromotion reads a sealed row whose fourth column is its repository.
func decodePromotion(row *sqlite3.Stmt) (store.Promotion, error) {
	promotion, err := sealed(row).Promotion(string(row.ColumnRawBlob(3)))
	return promotion, asDamage(err)
}

// Promote implements [store.ClaimStore].
func (s *database) Promote(ctx context.Context, p store.Promotion) error {
	return s.write(ctx, func(c *conn) error {
		row, err := record.SealPromotion(p)
		if err != nil {
			return err
		}
		return c.change("promote", p.Repository, string(p.Kind), p.Expires, row.Checksum, row.Body)
	})
}

// Demote implements [store.ClaimStore].
func (s *database) Demote(ctx context.Context, repository string, kind claim.Predicate) error {
	return s.write(ctx, func(c *conn) error { return c.change("demote", repository, string(kind)) })
}

// Promotions implements [store.ClaimStore].
func (s *database) Promotions(ctx context.Context, repository string) ([]store.Promotion, error) {
	return readAll(ctx, s, "promotions", decodePromotion, repository)
}
