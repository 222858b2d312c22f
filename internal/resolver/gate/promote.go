package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/store"
)

// How long a promotion lasts.
const (
	DefaultPromotion = 7 * 24 * time.Hour
	MaxPromotion     = 366 * 24 * time.Hour
)

// Promote lets claims of one kind be served, in this repository, under the
// present validator, for a time. Zero means [DefaultPromotion].
func (g *Gate) Promote(ctx context.Context, kind claim.Predicate, duration time.Duration) (store.Promotion, error) {
	kind, err := evidence.ParsePredicate(string(kind))
	if err != nil {
		return store.Promotion{}, err
	}
	if duration < 0 || duration > MaxPromotion {
		return store.Promotion{}, errors.New("a promotion lasts for a positive time of at most 366 days")
	}
	promotion := store.Promotion{
		Repository: g.Repository(), Kind: kind, Validator: g.Checker.Definition(),
		Expires: g.Now().Add(cmp.Or(duration, DefaultPromotion)),
	}
	return promotion, g.Store.Promote(ctx, promotion)
}

// Demote puts claims of one kind back in Shadow mode.
func (g *Gate) Demote(ctx context.Context, kind claim.Predicate) error {
	kind, err := evidence.ParsePredicate(string(kind))
	if err != nil {
		return err
	}
	return g.Store.Demote(ctx, g.Repository(), kind)
}

// Promotions lists the promotions that are in force.
func (g *Gate) Promotions(ctx context.Context) ([]store.Promotion, error) {
	all, err := g.Store.Promotions(ctx, g.Repository())
	active := []store.Promotion{}
	for _, p := range all {
		if p.Validator == g.Checker.Definition() && g.Now().Before(p.Expires) {
			active = append(active, p)
		}
	}
	return active, err
}
