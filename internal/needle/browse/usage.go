package browse

import (
	"context"
	"strings"
	"time"

	"github.com/needle/needle/internal/resolver/counters"
	"github.com/needle/needle/resolver"
)

// Usage returns a number of days that ends with today, the earliest first.
func (b *Browser) Usage(ctx context.Context, count int) ([]resolver.Day, error) {
	if b.archive == nil {
		return nil, errNoArchive
	} else if count < 1 {
		return nil, nil
	}
	const length = 24 * time.Hour
	days, today := make([]resolver.Day, count), b.gate.Now().UTC().Truncate(length)
	for i := range days {
		days[i].Start = today.AddDate(0, 0, i+1-count)
	}
	counted, err := b.archive.Days(ctx, b.gate.Repository(), days[0].Start)
	for _, stored := range counted {
		if i := int(stored.Start.Sub(days[0].Start) / length); i >= 0 && i < count {
			addCounts(&days[i], stored.Counters)
		}
	}
	return days, err
}

func addCounts(d *resolver.Day, counts map[string]int64) {
	for name, count := range counts {
		switch {
		case name == counters.TokensSaved:
			d.TokensSaved += count
		case resolver.Resolution(name).Hit():
			d.Hits += count
		case name != counters.WorkerRuns && !strings.HasPrefix(name, counters.ShadowPrefix):
			d.Misses += count
			if resolver.Resolution(name) == resolver.Answered {
				d.Answered += count
			} else if resolver.Resolution(name) == resolver.Stale {
				d.Stale += count
			}
		}
	}
}

// Stats returns the repository's figures.
func (b *Browser) Stats(ctx context.Context) (*resolver.Stats, error) {
	stored, err := b.gate.Store.Stats(ctx, b.gate.Repository())
	if err != nil {
		return nil, err
	}
	stats := &resolver.Stats{Repository: b.gate.Repository(), Stats: stored, Resolutions: map[resolver.Resolution]int64{}, Shadow: map[resolver.Resolution]int64{}}
	for name, count := range stored.Counters {
		switch would, shadow := strings.CutPrefix(name, counters.ShadowPrefix); {
		case name == counters.WorkerRuns:
			stats.WorkerRuns = count
		case name == counters.TokensSaved:
			stats.TokensSaved = count
		case shadow:
			stats.Shadow[resolver.Resolution(would)] = count
		default:
			stats.Resolutions[resolver.Resolution(name)] = count
			if stats.Lookups += count; resolver.Resolution(name).Hit() {
				stats.Hits += count
			}
		}
	}
	stats.Promotions, err = b.gate.Promotions(ctx)
	return stats, err
}
