package store

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/needle/needle/claim"
)

// Runs keeps what came of running tests on this machine. It is no part of a
// [ClaimStore], since runs are never shared with a team.
type Runs interface {
	// Version differs from every earlier one once anything has changed that Runs would report.
	Version(ctx context.Context) (uint64, error)
	// PutRuns replaces any run of the same plan on the same snapshot. It leaves
	// out those that are only [claim.Located].
	PutRuns(ctx context.Context, repository string, runs []claim.TestRun) error
	// Runs returns the runs of some plans, on the latest few snapshots that each was run on.
	Runs(ctx context.Context, repository string, plans []claim.PlanID) ([]claim.TestRun, error)
}

// CacheRuns puts an LRU in front of inner, which it asks for its Version on every call.
func CacheRuns(inner Runs) Runs {
	answers, _ := lru.New[string, heldRuns](256) // the one error is for a size below 1
	return &runCache{inner: inner, answers: answers}
}

type runCache struct {
	inner   Runs
	answers *lru.Cache[string, heldRuns]
}

type heldRuns struct {
	version uint64
	runs    []claim.TestRun
}

func (c *runCache) Version(ctx context.Context) (uint64, error) { return c.inner.Version(ctx) }

func (c *runCache) PutRuns(ctx context.Context, repository string, runs []claim.TestRun) error {
	return c.inner.PutRuns(ctx, repository, runs)
}

func (c *runCache) Runs(ctx context.Context, repository string, plans []claim.PlanID) ([]claim.TestRun, error) {
	version, err := c.inner.Version(ctx)
	if err != nil {
		return nil, err
	}
	key := append(append(make([]byte, 0, 512), repository...), 0)
	for _, plan := range plans {
		key = append(key, plan[:]...)
	}
	if held, ok := c.answers.Get(string(key)); ok && held.version == version {
		return held.runs, nil
	}
	runs, err := c.inner.Runs(ctx, repository, plans)
	if err == nil {
		c.answers.Add(string(key), heldRuns{version, runs})
	}
	return runs, err
}
