package storecache_test

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/store/storecache"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/store/storetest"
)

func open(t *testing.T, path string) *sqlite.Store {
	s, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "needle.db") }

func put(t *testing.T, s store.ClaimStore, cert *certificate.Certificate) {
	require.NoError(t, s.Put(t.Context(), storefixture.Attempt("r", "Run"), []*certificate.Certificate{cert}))
}

func candidates(t *testing.T, s store.ClaimStore, word string) []*store.Entry {
	entries, err := s.Candidates(t.Context(), "r", word)
	require.NoError(t, err)
	return entries
}

// A spy counts the calls that get past a cache. It is no refresher.
type spy struct {
	store.ClaimStore
	calls int
	after func() // runs once Candidates has read its answer
}

func (s *spy) Candidates(ctx context.Context, repository, word string) ([]*store.Entry, error) {
	s.calls++
	if s.after != nil {
		defer s.after()
	}
	return s.ClaimStore.Candidates(ctx, repository, word)
}

func (s *spy) Promotions(ctx context.Context, repository string) ([]store.Promotion, error) {
	s.calls++
	return s.ClaimStore.Promotions(ctx, repository)
}

func (s *spy) PutProof(ctx context.Context, proof *certificate.Proof) error {
	s.calls++
	return s.ClaimStore.PutProof(ctx, proof)
}

func TestCacheInFrontOfAPlainStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.ClaimStore {
		path := newPath(t)
		return func() store.ClaimStore { return storecache.Claims(struct{ store.ClaimStore }{open(t, path)}) }
	})
}

func TestAWarmHitAsksOnlyForTheVersion(t *testing.T) {
	inner, cert := &spy{ClaimStore: open(t, newPath(t))}, storefixture.Certificate("r", "Run", 1)
	cache := storecache.Claims(inner)
	put(t, cache, cert)
	hit := func() {
		require.Len(t, candidates(t, cache, "Run"), 1)
		_, err := cache.Promotions(t.Context(), "r")
		require.NoError(t, err)
		require.NoError(t, cache.PutProof(t.Context(), storefixture.Proof(cert)))
		require.NoError(t, cache.Count(t.Context(), store.Tally{Repository: "r", Counters: map[string]int64{"hit": 1}}))
	}
	hit()
	hit()
	inner.calls = 0
	hit()
	assert.Zero(t, inner.calls)
}

func TestAWriteDuringALoadIsNotHidden(t *testing.T) {
	inner := &spy{ClaimStore: open(t, newPath(t))}
	inner.after = func() { put(t, inner, storefixture.Certificate("r", "Run", 1)) }
	cache := storecache.Claims(inner)
	assert.Empty(t, candidates(t, cache, "Run"))
	assert.Len(t, candidates(t, cache, "Run"), 1)
}

func TestUnchangedEntriesOutliveAVersion(t *testing.T) {
	cache := storecache.Claims(open(t, newPath(t)))
	put(t, cache, storefixture.Certificate("r", "Run", 1))
	before := candidates(t, cache, "Run")
	put(t, cache, storefixture.Certificate("r", "Run", 2))
	assert.Same(t, before[0], candidates(t, cache, "Run")[1])
}

// An inventor makes up an entry for any word, with a note of some size.
type inventor struct {
	store.ClaimStore
	note int
}

func (inventor) Version(context.Context) (uint64, error) { return 1, nil }

func (i inventor) Candidates(_ context.Context, repository, word string) ([]*store.Entry, error) {
	cert := storefixture.Certificate(repository, word, 1)
	cert.Notes = []string{strings.Repeat("n", i.note)}
	return []*store.Entry{{Certificate: cert}}, nil
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for note, words := range map[int]int{0: 30_000, 100 << 10: 300} {
		before := heap()
		inner := &spy{ClaimStore: inventor{note: note}}
		cache := storecache.Claims(inner)
		for i := range words {
			candidates(t, cache, fmt.Sprint("F", i))
			candidates(t, cache, "Favourite")
		}
		assert.InDelta(t, 8<<20, heap()-before, 2<<20)
		assert.Equal(t, words+1, inner.calls, "what is in use must stay")
		candidates(t, cache, "F0")
		assert.Equal(t, words+2, inner.calls, "the oldest must go")
	}
}

func TestAnAnswerLargerThanTheCacheIsStillServed(t *testing.T) {
	assert.Len(t, candidates(t, storecache.Claims(inventor{note: 9 << 20}), "Run"), 1)
}
