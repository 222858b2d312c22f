package sqlite_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/store/storecache"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/store/storetest"
)

const repository = "/src/project/.git"

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "state", "needle.db") }

func open(t testing.TB, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func put(t testing.TB, s store.ClaimStore, certs ...*certificate.Certificate) {
	t.Helper()
	require.NoError(t, s.Put(t.Context(), storefixture.Attempt(repository, "Run"), certs))
}

func revisions(symbol string, n int) (certs []*certificate.Certificate) {
	for revision := range n {
		certs = append(certs, storefixture.Certificate(repository, symbol, revision))
	}
	return certs
}

// hit does what the resolver does to serve a word.
func hit(ctx context.Context, s store.ClaimStore, word string) error {
	entries, err := s.Candidates(ctx, repository, word)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return errors.New("no candidate for " + word)
	}
	proof := storefixture.Proof(entries[0].Certificate)
	if err := s.PutProof(ctx, proof); err != nil {
		return err
	}
	return s.Count(ctx, store.Tally{
		Repository: repository, At: time.Now(), Counters: map[string]int64{"hit": 1},
		Used: []certificate.ID{entries[0].ID}, Proofs: []certificate.ProofID{proof.ID()},
	})
}

// tamper runs SQL on a database, as another program would.
func tamper(t *testing.T, path, sql string) {
	t.Helper()
	db, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, db.Exec(sql))
	require.NoError(t, db.Close())
}

func size(t testing.TB, path string) int64 {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Size()
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.ClaimStore {
		path := newPath(t)
		return func() store.ClaimStore { return open(t, path) }
	})
}

func TestConformanceBehindCache(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.ClaimStore {
		path := newPath(t)
		return func() store.ClaimStore { return storecache.Claims(open(t, path)) }
	})
}

func TestOddPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"relative.db", "a b/世界/100%#&.db"} {
		put(t, open(t, path), revisions("Run", 1)...)
		require.NoError(t, hit(t.Context(), open(t, path), "Run"))
		assert.FileExists(t, path)
	}
}

func TestAnArtifactKeepsWhatWasLastPutOrUsed(t *testing.T) {
	s, certs := open(t, newPath(t)), revisions("Run", 258)
	put(t, s, certs[:256]...)
	require.NoError(t, s.Count(t.Context(), store.Tally{At: time.Now().Add(time.Hour), Used: []certificate.ID{certs[0].ID()}}))
	put(t, s, certs[256:]...)

	kept := func() (ids []certificate.ID) {
		entries, err := s.Candidates(t.Context(), repository, "Run")
		require.NoError(t, err)
		for _, entry := range entries {
			ids = append(ids, entry.ID)
		}
		require.Len(t, ids, 256)
		return ids
	}
	ids := kept()
	assert.Subset(t, ids, []certificate.ID{certs[0].ID(), certs[3].ID(), certs[256].ID(), certs[257].ID()})

	// Even after a clock that ran ahead, the newest is not the one to go.
	require.NoError(t, s.Count(t.Context(), store.Tally{At: time.Now().Add(time.Hour), Used: ids}))
	put(t, s, certs[1])
	assert.Equal(t, certs[1].ID(), kept()[0])
	assert.NoError(t, s.Check(t.Context()))
}

func TestBookkeepingKeepsTheVersion(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	a, b := open(t, path), open(t, path)
	put(t, a, revisions("Run", 1)...)
	require.NoError(t, hit(ctx, a, "Run"))
	before, err := a.Version(ctx)
	require.NoError(t, err)
	for _, s := range []*sqlite.Store{a, b} {
		require.NoError(t, hit(ctx, s, "Run"))
		put(t, s)
		_, err := s.Collect(ctx, time.Time{})
		require.NoError(t, err)
		after, err := a.Version(ctx)
		require.NoError(t, err)
		assert.Equal(t, before, after)
	}
}

func TestWALStaysBounded(t *testing.T) {
	for name, test := range map[string]struct {
		reopen bool
		hits   int
		limit  int64
	}{
		"short-lived handles": {true, 150, 600 << 10},
		"one resident handle": {false, 1500, 4200 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			s := open(t, path)
			put(t, s, revisions("Run", 1)...)
			emptied := 0
			for range test.hits {
				require.NoError(t, hit(t.Context(), s, "Run"))
				if test.reopen {
					require.NoError(t, s.Close())
					s = open(t, path)
				}
				require.Less(t, size(t, path+"-wal"), test.limit)
				if size(t, path+"-wal") == 0 {
					emptied++
				}
			}
			assert.Less(t, emptied, test.hits/20, "a checkpoint costs fsyncs, so it must be rare")
		})
	}
}

func TestCollectGivesSpaceBack(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	put(t, s, revisions("Run", 256)...)
	put(t, s, revisions("Stop", 256)...)
	require.NoError(t, s.Close())
	full := size(t, path)

	s = open(t, path)
	_, err := s.Collect(t.Context(), time.Now().Add(time.Hour))
	require.NoError(t, err)
	require.NoError(t, s.Close())
	assert.Less(t, size(t, path), full/4)
}

func TestWhileAnotherProgramHoldsTheWriteLock(t *testing.T) {
	path := newPath(t)
	s, cert := open(t, path), storefixture.Certificate(repository, "Run", 1)
	put(t, s, cert)
	require.NoError(t, hit(t.Context(), s, "Run"))
	db, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, db.Exec("BEGIN IMMEDIATE"))

	const writers = 8
	results := make(chan error)
	for i := range writers {
		go func() { results <- s.Put(t.Context(), storefixture.Attempt(repository, "Run"), nil) }()
		go func() { results <- s.PutChange(t.Context(), store.ChangeRecord{ID: strconv.Itoa(i), Serial: 1}) }()
	}
	proof := storefixture.Proof(storefixture.Certificate(repository, "Run", 2))
	for _, handle := range []*sqlite.Store{s, open(t, path)} {
		assert.NoError(t, handle.Count(t.Context(), store.Tally{Repository: repository, Counters: map[string]int64{"deferred": 1}}))
		assert.NoError(t, hit(t.Context(), handle, "Run"), "a hit waits for no writer")
		assert.NoError(t, handle.PutProof(t.Context(), proof), "nor does the first, which has a new proof")
	}
	require.NoError(t, db.Close())
	for range 2 * writers {
		assert.NoError(t, <-results)
	}
	later := open(t, path)
	_, err = later.Proof(t.Context(), repository, proof.ID().Short())
	require.NoError(t, err)
	stats, err := later.Stats(t.Context(), repository)
	require.NoError(t, err)
	assert.EqualValues(t, 2, stats.Counters["deferred"], "what was deferred is counted once")
}

// SQLite does not wait for this lock, which two processes on a new store can meet.
func TestTheSwitchToWALWaitsForAWriter(t *testing.T) {
	path := newPath(t)
	require.NoError(t, open(t, path).Close())
	db, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, db.Exec("PRAGMA journal_mode = DELETE; BEGIN IMMEDIATE"))

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = sqlite.Open(ctx, path)
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, db.Close())
	put(t, open(t, path))
	assert.Positive(t, size(t, path+"-wal"))
}

// countdown is cancelled once it has been polled some number of times.
type countdown struct {
	context.Context
	polls *int
}

func (c countdown) Err() error {
	if *c.polls--; *c.polls < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtEveryPointOfAPut(t *testing.T) {
	s, certs := open(t, newPath(t)), revisions("Run", 2)
	for polls := 0; ; polls++ {
		err := s.Put(countdown{t.Context(), new(polls)}, storefixture.Attempt(repository, "Run"), certs)
		stats, statsErr := s.Stats(t.Context(), repository)
		require.NoError(t, statsErr)
		if err == nil {
			assert.Equal(t, 2, stats.Certificates)
			assert.Greater(t, polls, 10)
			return
		}
		require.ErrorIs(t, err, context.Canceled)
		require.Zero(t, stats.Attempts+stats.Artifacts+stats.Certificates)
	}
}

func TestTheTeamCannotBringBackWhatWasForgotten(t *testing.T) {
	ctx, s, certs := t.Context(), open(t, newPath(t)), revisions("Run", 1)
	put(t, s, certs...)
	_, err := s.Forget(ctx, repository, certs[0].Artifact.ID().String())
	require.NoError(t, err)

	fromTeam := storefixture.Attempt(repository, "Run")
	fromTeam.Profile.Worker = store.TeamWorker
	require.NoError(t, s.Put(ctx, fromTeam, certs))
	entries, err := s.Candidates(ctx, repository, "Run")
	require.NoError(t, err)
	assert.Empty(t, entries)

	put(t, s, certs...)
	entries, err = s.Candidates(ctx, repository, "Run")
	require.NoError(t, err)
	assert.Len(t, entries, 1, "the user's own finding does come back")
}

func TestCancellationLosesNoDeferredWrite(t *testing.T) {
	path := newPath(t)
	s, proof := open(t, path), storefixture.Proof(storefixture.Certificate(repository, "Run", 1))
	db, err := sqlite3.Open(path)
	require.NoError(t, err)
	require.NoError(t, db.Exec("BEGIN IMMEDIATE"))
	require.NoError(t, s.PutProof(t.Context(), proof))
	require.NoError(t, s.Count(t.Context(), store.Tally{Repository: repository, Counters: map[string]int64{"hit": 1}}))
	require.NoError(t, db.Close())

	for polls := 0; ; polls++ {
		if stats, err := s.Stats(countdown{t.Context(), new(polls)}, repository); err == nil {
			assert.EqualValues(t, 1, stats.Counters["hit"])
			break
		}
	}
	_, err = s.Proof(t.Context(), repository, proof.ID().Short())
	assert.NoError(t, err)
}
