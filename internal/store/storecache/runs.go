package storecache

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// Runs puts an LRU in front of inner, which it asks for its Version on every call.
func Runs(inner store.Runs) store.Runs {
	answers, _ := lru.New[string, cachedRuns](256) // the one error is for a size below 1
	return &runCache{inner: inner, answers: answers}
}

type runCache struct {
	inner   store.Runs
	answers *lru.Cache[string, cachedRuns]
}

type cachedRuns struct {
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
	if cached, ok := c.answers.Get(string(key)); ok && cached.version == version {
		return cached.runs, nil
	}
	runs, err := c.inner.Runs(ctx, repository, plans)
	if err == nil {
		c.answers.Add(string(key), cachedRuns{version, runs})
	}
	return runs, err
}
