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
	Misses int64 `json:"misses"`
	// Answered counts those of the misses that a finding answered, and Stale those whose evidence had gone stale.
	Answered    int64 `json:"answered"`
	Stale       int64 `json:"stale"`
	TokensSaved int64 `json:"tokens_saved"`
}

// Usage returns a number of days that ends with today, the earliest first.
func (c *Counters) Usage(ctx context.Context, archive store.Archive, count int) ([]Day, error) {
	if err := c.Flush(ctx); err != nil || count < 1 {
		return nil, err
	}
	const length = 24 * time.Hour
	days, today := make([]Day, count), c.now().UTC().Truncate(length)
	for i := range days {
		days[i].Start = today.AddDate(0, 0, i+1-count)
	}
	counted, err := archive.Days(ctx, c.repository, days[0].Start)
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
			if Resolution(name) == Answered {
				d.Answered += count
			} else if Resolution(name) == Stale {
				d.Stale += count
			}
		}
	}
}

// Stats sums up what is stored for the repository, and how it has been used.
type Stats struct {
	Repository string `json:"repository"`
	store.Stats
	// Hits counts the needs that stored evidence alone satisfied, out of Lookups.
	Hits        int64                `json:"hits"`
	Lookups     int64                `json:"lookups"`
	Resolutions map[Resolution]int64 `json:"resolutions"`
	// Shadow counts what promoted claims would have given instead.
	Shadow     map[Resolution]int64 `json:"shadow"`
	WorkerRuns int64                `json:"worker_runs"`
	// TokensSaved is what the attempts behind reused evidence recorded. Nothing is estimated.
	TokensSaved int64 `json:"tokens_saved"`
	// Promotions are those in force. [Counters.Stats] leaves them for its caller to add.
	Promotions []store.Promotion `json:"promotions"`
}

// Stats returns the repository's figures.
func (c *Counters) Stats(ctx context.Context) (*Stats, error) {
	if err := c.Flush(ctx); err != nil {
		return nil, err
	}
	stored, err := c.store.Stats(ctx, c.repository)
	if err != nil {
		return nil, err
	}
	stats := &Stats{Repository: c.repository, Stats: stored, Resolutions: map[Resolution]int64{}, Shadow: map[Resolution]int64{}}
	for name, count := range stored.Counters {
		switch would, shadow := strings.CutPrefix(name, countShadow); {
		case name == countWorkerRuns:
			stats.WorkerRuns = count
		case name == countTokensSaved:
			stats.TokensSaved = count
		case shadow:
			stats.Shadow[Resolution(would)] = count
		default:
			stats.Resolutions[Resolution(name)] = count
			if stats.Lookups += count; Resolution(name).Hit() {
				stats.Hits += count
			}
		}
	}
	return stats, nil
}
