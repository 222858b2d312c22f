package resolver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/store"
)

// How long a promotion lasts.
const (
	DefaultPromotion = 7 * 24 * time.Hour
	MaxPromotion     = 366 * 24 * time.Hour
)

// Promote lets claims of one kind be served, in this repository, under the
// present validator, for a time. Zero means [DefaultPromotion].
func (r *Standard) Promote(ctx context.Context, kind claim.Predicate, duration time.Duration) (store.Promotion, error) {
	kind, err := evidence.ParsePredicate(string(kind))
	if err != nil {
		return store.Promotion{}, err
	}
	if duration < 0 || duration > MaxPromotion {
		return store.Promotion{}, errors.New("a promotion lasts for a positive time of at most 366 days")
	}
	promotion := store.Promotion{
		Repository: r.repository, Kind: kind, Validator: r.validator.Definition(),
		Expires: r.now().Add(cmp.Or(duration, DefaultPromotion)),
	}
	return promotion, r.store.Promote(ctx, promotion)
}

// Demote puts claims of one kind back in Shadow mode.
func (r *Standard) Demote(ctx context.Context, kind claim.Predicate) error {
	kind, err := evidence.ParsePredicate(string(kind))
	if err != nil {
		return err
	}
	return r.store.Demote(ctx, r.repository, kind)
}

// Promotions lists the promotions that are in force.
func (r *Standard) Promotions(ctx context.Context) ([]store.Promotion, error) {
	all, err := r.store.Promotions(ctx, r.repository)
	active := []store.Promotion{}
	for _, p := range all {
		if p.Validator == r.validator.Definition() && r.now().Before(p.Expires) {
			active = append(active, p)
		}
	}
	return active, err
}
