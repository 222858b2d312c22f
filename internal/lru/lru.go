// Package lru is a cache that is bounded in bytes, and whose readers do not wait for each other.
package lru

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Cache drops what was least recently used. Of the values used between one
// Add and the next, any may count as the older. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	limit int

	mu    sync.RWMutex
	items *simplelru.LRU[K, *item[V]]
	bytes int
	adds  uint64
}

type item[V any] struct {
	value V
	bytes int
	// used is the number of adds when it was last moved to the front.
	used uint64
}

// New returns a cache that holds at most limit bytes.
func New[K comparable, V any](limit int) *Cache[K, V] {
	c := &Cache[K, V]{limit: limit}
	// The one error is for a count below 1.
	c.items, _ = simplelru.NewLRU(math.MaxInt, func(_ K, dropped *item[V]) { c.bytes -= dropped.bytes })
	return c
}

// Get returns the value of a key, if it is cached.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.RLock()
	cached, ok := c.items.Peek(key)
	behind := ok && cached.used != c.adds
	c.mu.RUnlock()
	if !ok {
		return value, false
	}
	if behind {
		c.mu.Lock()
		c.items.Get(key)
		cached.used = c.adds
		c.mu.Unlock()
	}
	return cached.value, true
}

// Add replaces the value of a key. One that is larger than the whole cache only removes it.
func (c *Cache[K, V]) Add(key K, value V, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.items.Remove(key); bytes > c.limit {
		return
	}
	c.adds++
	c.items.Add(key, &item[V]{value, bytes, c.adds})
	for c.bytes += bytes; c.bytes > c.limit; {
		c.items.RemoveOldest()
	}
}
