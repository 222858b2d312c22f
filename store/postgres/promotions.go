package postgres

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// Promote implements [store.ClaimStore].
func (s *database) Promote(ctx context.Context, p store.Promotion) error {
	row, err := record.SealPromotion(p)
	if err != nil {
		return err
	}
	return s.run(ctx, func(b *batch) {
		b.add("promote", key(p.Repository), row.Key, p.Expires.UnixMicro(), row.Checksum, row.Body)
		b.add("tick")
	})
}

// Demote implements [store.ClaimStore].
func (s *database) Demote(ctx context.Context, repository string, kind claim.Predicate) error {
	return s.run(ctx, func(b *batch) {
		b.add("demote", key(repository), []byte(kind))
		b.add("tick")
	})
}

// Promotions implements [store.ClaimStore].
func (s *database) Promotions(ctx context.Context, repository string) ([]store.Promotion, error) {
	rows, err := s.sealed(ctx, "promotions", key(repository))
	if err != nil {
		return nil, err
	}
	var promotions []store.Promotion
	for _, row := range rows {
		promotion, err := row.Promotion(repository)
		if err != nil {
			return nil, s.fault(err)
		}
		promotions = append(promotions, promotion)
	}
	return promotions, nil
}
