package resolver

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/store"
)

// flushEvery is how long counts may wait in memory, while calls keep coming.
const flushEvery = 10 * time.Second

// The names of counters, beside one for each resolution.
const (
	countWorkerRuns  = "worker runs"
	countTokensSaved = "tokens saved"
	countShadow      = "shadow "
)

// counts gathers a batch, so that a hit need not write.
type counts struct {
	mu       sync.Mutex
	since    time.Time
	counters map[string]int64
	used     map[certificate.ID]bool
	proofs   map[certificate.ProofID]bool
}

// begin starts a batch, unless there is one. The caller holds the lock.
func (c *counts) begin(now time.Time) {
	if c.counters == nil {
		c.since, c.counters, c.used, c.proofs = now, map[string]int64{}, map[certificate.ID]bool{}, map[certificate.ProofID]bool{}
	}
}

// countFault counts a worker's run that gave no decision.
func (r *Standard) countFault() {
	r.counts.mu.Lock()
	defer r.counts.mu.Unlock()
	r.counts.begin(r.now())
	r.counts.counters[countWorkerRuns]++
}

func (r *Standard) count(ctx context.Context, d *decision) {
	now, c := r.now(), &r.counts
	c.mu.Lock()
	c.begin(now)
	c.counters[string(d.resolution)]++
	if d.workerRuns > 0 {
		c.counters[countWorkerRuns] += int64(d.workerRuns)
	} else if saved := d.plan.reuse().Tokens; saved > 0 && !d.advisory {
		c.counters[countTokensSaved] += int64(saved)
	}
	if d.shadow != "" {
		c.counters[countShadow+string(d.shadow)]++
	}
	for _, o := range d.plan.offers {
		c.used[o.ID], c.proofs[d.proofID] = true, true
	}
	due := now.Sub(c.since) >= flushEvery
	c.mu.Unlock()

	// An answer is no less true for not having been counted.
	if due {
		if err := r.Flush(ctx); err != nil {
			r.logger.WarnContext(ctx, "counters were not saved", "error", err)
		}
	}
}

// Flush writes the counters that are still in memory.
func (r *Standard) Flush(ctx context.Context) error {
	c := &r.counts
	c.mu.Lock()
	tally := store.Tally{Repository: r.repository, At: r.now(), Counters: c.counters,
		Used: slices.Collect(maps.Keys(c.used)), Proofs: slices.Collect(maps.Keys(c.proofs))}
	c.counters, c.used, c.proofs = nil, nil, nil
	c.mu.Unlock()
	if tally.Counters == nil {
		return nil
	}
	return r.store.Count(ctx, tally)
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
	TokensSaved int64             `json:"tokens_saved"`
	Promotions  []store.Promotion `json:"promotions"`
}

// Stats returns the repository's figures.
func (r *Standard) Stats(ctx context.Context) (*Stats, error) {
	if err := r.Flush(ctx); err != nil {
		return nil, err
	}
	stored, err := r.store.Stats(ctx, r.repository)
	if err != nil {
		return nil, err
	}
	stats := &Stats{Repository: r.repository, Stats: stored, Resolutions: map[Resolution]int64{}, Shadow: map[Resolution]int64{}}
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
	stats.Promotions, err = r.Promotions(ctx)
	return stats, err
}
