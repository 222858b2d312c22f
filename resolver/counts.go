package resolver

import (
	"context"
	"maps"
	"slices"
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
