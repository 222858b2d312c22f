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

// flushAfter is how long counts wait in memory.
const flushAfter = 2 * time.Second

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

	// saving is held while a batch is written, so that a Flush ends after any that the timer began.
	saving sync.Mutex

	mu       sync.Mutex
	timer    *time.Timer
	counters map[string]int64
	used     map[certificate.ID]bool
	proofs   map[certificate.ProofID]bool
	findings []certificate.FindingID
}

// begin starts a batch, unless there is one. The caller holds the lock.
func (c *Counters) begin() {
	if c.counters != nil {
		return
	}
	c.counters, c.used, c.proofs = map[string]int64{}, map[certificate.ID]bool{}, map[certificate.ProofID]bool{}
	c.timer = time.AfterFunc(flushAfter, func() {
		// An answer is no less true for not having been counted.
		if err := c.Flush(context.Background()); err != nil {
			c.logger.Warn("counters were not saved", "error", err)
		}
	})
}

// countFault counts a worker's run that gave no decision.
func (c *Counters) countFault() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin()
	c.counters[countWorkerRuns]++
}

func (c *Counters) count(_ context.Context, d *decision) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin()
	c.counters[string(d.resolution)]++
	if d.workerRuns > 0 {
		c.counters[countWorkerRuns] += int64(d.workerRuns)
	} else if saved := d.plan.reuse().Tokens; saved > 0 && !d.advisory {
		c.counters[countTokensSaved] += int64(saved)
	}
	if d.shadow != "" {
		c.counters[countShadow+string(d.shadow)]++
	}
	c.findings = append(c.findings, d.findings...)
	for _, o := range d.plan.offers {
		c.used[o.ID], c.proofs[d.proofID] = true, true
	}
}

// Flush writes the counters that are still in memory.
func (c *Counters) Flush(ctx context.Context) error {
	c.saving.Lock()
	defer c.saving.Unlock()
	c.mu.Lock()
	if c.timer != nil {
		c.timer.Stop()
	}
	tally := store.Tally{Repository: c.repository, At: c.now(), Counters: c.counters,
		Used: slices.Collect(maps.Keys(c.used)), Proofs: slices.Collect(maps.Keys(c.proofs)), Findings: c.findings}
	c.counters, c.used, c.proofs, c.findings = nil, nil, nil, nil
	c.mu.Unlock()
	if tally.Counters == nil {
		return nil
	}
	return c.store.Count(ctx, tally)
}
