package resolver

import (
	"context"
	"log/slog"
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

// Counters counts what a resolver does. It gathers a batch, so that a hit need not write.
type Counters struct {
	store      store.ClaimStore
	repository string
	now        func() time.Time
	logger     *slog.Logger

	mu       sync.Mutex
	since    time.Time
	counters map[string]int64
	used     map[certificate.ID]bool
	proofs   map[certificate.ProofID]bool
}

// begin starts a batch, unless there is one. The caller holds the lock.
func (c *Counters) begin(now time.Time) {
	if c.counters == nil {
		c.since, c.counters, c.used, c.proofs = now, map[string]int64{}, map[certificate.ID]bool{}, map[certificate.ProofID]bool{}
	}
}

// countFault counts a worker's run that gave no decision.
func (c *Counters) countFault() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin(c.now())
	c.counters[countWorkerRuns]++
}

func (c *Counters) count(ctx context.Context, d *decision) {
	now := c.now()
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
		if err := c.Flush(ctx); err != nil {
			c.logger.WarnContext(ctx, "counters were not saved", "error", err)
		}
	}
}

// Flush writes the counters that are still in memory.
func (c *Counters) Flush(ctx context.Context) error {
	c.mu.Lock()
	tally := store.Tally{Repository: c.repository, At: c.now(), Counters: c.counters,
		Used: slices.Collect(maps.Keys(c.used)), Proofs: slices.Collect(maps.Keys(c.proofs))}
	c.counters, c.used, c.proofs = nil, nil, nil
	c.mu.Unlock()
	if tally.Counters == nil {
		return nil
	}
	return c.store.Count(ctx, tally)
}
