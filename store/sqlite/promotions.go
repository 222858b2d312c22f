package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

type promotionRecord struct {
	Repository string
	Validator  claim.Definition
	Expires    instant
}

// decodePromotion reads a sealed row whose fourth column is its repository.
func decodePromotion(row *sqlite3.Stmt) (store.Promotion, error) {
	var record promotionRecord
	if err := unseal("promotion", row, &record); err != nil {
		return store.Promotion{}, err
	}
	if !holds(row, 3, []byte(record.Repository)) {
		return store.Promotion{}, mismatch("promotion", row, "repository")
	}
	return store.Promotion{
		Repository: record.Repository,
		Kind:       claim.Predicate(row.ColumnRawBlob(0)),
		Validator:  record.Validator,
		Expires:    record.Expires.time(),
	}, nil
}

// Promote implements [store.Promotions].
func (s *Store) Promote(ctx context.Context, p store.Promotion) error {
	return s.write(ctx, func(c *conn) error {
		checksum, body, err := seal([]byte(p.Kind), promotionRecord{p.Repository, p.Validator, instantOf(p.Expires)})
		if err != nil {
			return err
		}
		return c.change("promote", p.Repository, string(p.Kind), p.Expires, checksum, body)
	})
}

// Demote implements [store.Promotions].
func (s *Store) Demote(ctx context.Context, repository string, kind claim.Predicate) error {
	return s.write(ctx, func(c *conn) error { return c.change("demote", repository, string(kind)) })
}

// Promotions implements [store.Promotions].
func (s *Store) Promotions(ctx context.Context, repository string) (promotions []store.Promotion, err error) {
	err = s.read(ctx, func(c *conn) error {
		promotions, err = collect(c, "promotions", decodePromotion, repository)
		return err
	})
	return promotions, err
}
