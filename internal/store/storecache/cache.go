// Package storecache keeps what a store has answered in memory, for as long as its version stays the same.
package storecache

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/lru"
	"github.com/needle/needle/store"
)

// cacheBytes bounds the memory that a cache keeps alive.
const cacheBytes = 8 << 20

// A refresher is a store that can reuse the entries which the cache has already decoded.
type refresher interface {
	// Refresh returns what Candidates would. It takes from cached, an earlier
	// answer to the same question, each entry that has not changed since.
	Refresh(ctx context.Context, repository, word string, cached []*store.Entry) ([]*store.Entry, error)
}

// Claims puts an LRU of about 8 MB in front of a store, and closes the store when it is closed.
//
// Candidates and Promotions ask the store for its Version on every call, so a
// write by another process counts at once. PutProof does not ask: it skips a
// proof that was there at the version that the latest read saw. FindingsAbout goes by that version too.
func Claims(inner store.ClaimStore) store.ClaimStore {
	return &cache{ClaimStore: inner, items: lru.New[cacheKey, cacheItem](cacheBytes)}
}

type cache struct {
	store.ClaimStore
	// seen is the version that the latest read saw, or nil if that may be out of date.
	seen  atomic.Pointer[uint64]
	items *lru.Cache[cacheKey, cacheItem]
}

type cacheKey struct {
	of         cacheKind
	repository string
	name       string // a word, or the bytes of a proof's ID
}

type cacheKind uint8

const (
	ofCandidates cacheKind = iota
	ofPromotions
	ofProof
	ofFindings
)

// A cacheItem is an answer that is at least as new as its version. The version
// is read first, so a write in between can only cause a needless reload.
type cacheItem struct {
	version    uint64
	entries    []*store.Entry
	promotions []store.Promotion
	findings   []*store.FindingEntry
}

func (c *cache) Version(ctx context.Context) (uint64, error) {
	version, err := c.ClaimStore.Version(ctx)
	if err != nil {
		return 0, err
	}
	if seen := c.seen.Load(); seen == nil || *seen != version {
		c.seen.Store(new(version))
	}
	return version, nil
}

func (c *cache) Candidates(ctx context.Context, repository, word string) ([]*store.Entry, error) {
	item, err := c.current(ctx, cacheKey{ofCandidates, repository, word}, func(item *cacheItem) (err error) {
		if refresher, ok := c.ClaimStore.(refresher); ok {
			item.entries, err = refresher.Refresh(ctx, repository, word, item.entries)
		} else {
			item.entries, err = c.ClaimStore.Candidates(ctx, repository, word)
		}
		return err
	})
	return item.entries, err
}

func (c *cache) Promotions(ctx context.Context, repository string) ([]store.Promotion, error) {
	item, err := c.current(ctx, cacheKey{of: ofPromotions, repository: repository}, func(item *cacheItem) (err error) {
		item.promotions, err = c.ClaimStore.Promotions(ctx, repository)
		return err
	})
	return item.promotions, err
}

func (c *cache) PutProof(ctx context.Context, proof *certificate.Proof) error {
	seen := c.seen.Load()
	if seen == nil {
		return c.ClaimStore.PutProof(ctx, proof)
	}
	id := proof.ID()
	key := cacheKey{of: ofProof, name: string(id[:])}
	if item, ok := c.items.Get(key); ok && item.version == *seen {
		return ctx.Err()
	}
	if err := c.ClaimStore.PutProof(ctx, proof); err != nil {
		return err
	}
	c.add(key, cacheItem{version: *seen})
	return nil
}

func (c *cache) FindingsAbout(ctx context.Context, repository, key string) ([]*store.FindingEntry, error) {
	under := cacheKey{ofFindings, repository, key}
	if seen := c.seen.Load(); seen != nil {
		if item, ok := c.items.Get(under); ok && item.version == *seen {
			return item.findings, ctx.Err()
		}
	}
	item, err := c.current(ctx, under, func(item *cacheItem) (err error) {
		item.findings, err = c.ClaimStore.FindingsAbout(ctx, repository, key)
		return err
	})
	return item.findings, err
}

func (c *cache) PutFinding(ctx context.Context, entry store.FindingEntry) error {
	defer c.seen.Store(nil)
	return c.ClaimStore.PutFinding(ctx, entry)
}

func (c *cache) ForgetFinding(ctx context.Context, id certificate.FindingID) error {
	defer c.seen.Store(nil)
	return c.ClaimStore.ForgetFinding(ctx, id)
}

// Proof reads the version too, so that a proof found missing can be put again.
func (c *cache) Proof(ctx context.Context, repository, prefix string) (*certificate.Proof, error) {
	if _, err := c.Version(ctx); err != nil {
		return nil, err
	}
	return c.ClaimStore.Proof(ctx, repository, prefix)
}

func (c *cache) Collect(ctx context.Context, unusedSince time.Time) (store.Collected, error) {
	defer c.seen.Store(nil)
	return c.ClaimStore.Collect(ctx, unusedSince)
}

func (c *cache) Close() error {
	c.seen.Store(nil)
	return c.ClaimStore.Close()
}

// current returns the item for the store's present version. If what is cached is
// of another version, load gets a copy of it to bring up to date.
func (c *cache) current(ctx context.Context, key cacheKey, load func(*cacheItem) error) (cacheItem, error) {
	version, err := c.Version(ctx)
	if err != nil {
		return cacheItem{}, err
	}
	cached, ok := c.items.Get(key)
	if ok && cached.version == version {
		return cached, nil
	}
	item := cached
	if err := load(&item); err != nil {
		return cacheItem{}, err
	}
	item.version = version
	c.add(key, item)
	return item, nil
}

func (c *cache) add(key cacheKey, item cacheItem) { c.items.Add(key, item, itemSize(key, item)) }
