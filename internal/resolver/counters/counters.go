// Package counters counts what a resolver does, and saves the counts in batches.
package counters

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/store"
)

// flushAfter is how long counts wait in memory.
const flushAfter = 2 * time.Second

// The names of counters, beside one for each resolution.
const (
	WorkerRuns   = "worker runs"
	TokensSaved  = "tokens saved"
	ShadowPrefix = "shadow "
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

// New returns the counters of a repository. Call [Counters.Flush] before closing the store.
func New(claims store.ClaimStore, repository string, now func() time.Time, logger *slog.Logger) *Counters {
	return &Counters{store: claims, repository: repository, now: now, logger: logger}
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

// CountFailedRun counts a worker's run that gave no decision.
func (c *Counters) CountFailedRun() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin()
	c.counters[WorkerRuns]++
}

// Count counts a decision, and marks as used its certificates, its proof and the findings that were shown with it.
func (c *Counters) Count(d *gate.Decision, proof certificate.ProofID, shown []certificate.FindingID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin()
	c.counters[string(d.Resolution)]++
	if d.WorkerRuns > 0 {
		c.counters[WorkerRuns] += int64(d.WorkerRuns)
	} else if saved, _ := d.Plan.Reuse(); saved > 0 && !d.Advisory {
		c.counters[TokensSaved] += int64(saved)
	}
	if d.Shadow != "" {
		c.counters[ShadowPrefix+string(d.Shadow)]++
	}
	c.findings = append(c.findings, shown...)
	for _, o := range d.Plan.Offers {
		c.used[o.ID], c.proofs[proof] = true, true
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
