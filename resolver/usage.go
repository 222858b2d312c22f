package resolver

import (
	"context"
	"strings"
	"time"

	"github.com/needle/needle/store"
)

// A Day is how the repository's evidence was used on one day, in UTC.
type Day struct {
	Start time.Time `json:"start"`
	Hits  int64     `json:"hits"`
	// Misses counts every lookup that was not a hit.
	Misses      int64 `json:"misses"`
	TokensSaved int64 `json:"tokens_saved"`
}

// Usage returns a number of days that ends with today, the earliest first.
func (r *Standard) Usage(ctx context.Context, archive store.Archive, count int) ([]Day, error) {
	if err := r.Flush(ctx); err != nil || count < 1 {
		return nil, err
	}
	const length = 24 * time.Hour
	days, today := make([]Day, count), r.now().UTC().Truncate(length)
	for i := range days {
		days[i].Start = today.AddDate(0, 0, i+1-count)
	}
	counted, err := archive.Days(ctx, r.repository, days[0].Start)
	for _, stored := range counted {
		if i := int(stored.Start.Sub(days[0].Start) / length); i >= 0 && i < count {
			days[i].add(stored.Counters)
		}
	}
	return days, err
}

func (d *Day) add(counters map[string]int64) {
	for name, count := range counters {
		switch {
		case name == countTokensSaved:
			d.TokensSaved += count
		case Resolution(name).Hit():
			d.Hits += count
		case name != countWorkerRuns && !strings.HasPrefix(name, countShadow):
			d.Misses += count
		}
	}
}
