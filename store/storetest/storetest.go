// Package storetest tests an implementation of [store.ClaimStore] against its contract.
package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
)

// Run tests a store. For each test, database makes an empty database, and
// returns a function that opens a handle on it. Run closes the handles.
func Run(t *testing.T, database func(t *testing.T) (open func() store.ClaimStore)) {
	for _, test := range []struct {
		name string
		run  func(*suite)
	}{
		{"Empty", testEmpty},
		{"RoundTrip", testRoundTrip},
		{"Version", testVersion},
		{"Candidates", testCandidates},
		{"PutAgain", testPutAgain},
		{"Origins", testOrigins},
		{"Revisions", testRevisions},
		{"Failure", testFailure},
		{"List", testList},
		{"Forget", testForget},
		{"Findings", testFindings},
		{"FindingsLike", testFindingsLike},
		{"ListFindings", testListFindings},
		{"CollectFindings", testCollectFindings},
		{"Prefixes", testPrefixes},
		{"Proofs", testProofs},
		{"Promotions", testPromotions},
		{"Stats", testStats},
		{"Collect", testCollect},
		{"CollectAttempts", testCollectAttempts},
		{"Concurrency", testConcurrency},
		{"Cancellation", testCancellation},
		{"Close", testClose},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &suite{Assertions: require.New(t), t: t, open: database(t)}
			s.a, s.b = s.handle(), s.handle()
			test.run(s)
		})
	}
}

// The repositories that the tests use.
const (
	here      = "/src/one/.git"
	elsewhere = "/src/two/.git"
)

// A suite is one test's two handles on one database. Writes mostly go through
// a, and reads through both, so that a handle that remembers too much fails.
type suite struct {
	*require.Assertions
	t    *testing.T
	open func() store.ClaimStore
	a, b store.ClaimStore
}

func (s *suite) handle() store.ClaimStore {
	handle := s.open()
	s.t.Cleanup(func() { s.NoError(handle.Close()) })
	return handle
}

// both reads through each handle, and returns the answer that they must agree on.
func both[T any](s *suite, read func(store.ClaimStore) (T, error)) T {
	s.t.Helper()
	fromA, err := read(s.a)
	s.NoError(err)
	fromB, err := read(s.b)
	s.NoError(err)
	s.Equal(fromA, fromB, "the handles disagree")
	return fromB
}

// put stores each certificate with an attempt of its own.
func (s *suite) put(certs ...*certificate.Certificate) {
	s.t.Helper()
	for _, cert := range certs {
		attempt := storefixture.Attempt(cert.Artifact.Repository, cert.Artifact.Subject.Name)
		s.NoError(s.a.Put(s.t.Context(), attempt, []*certificate.Certificate{cert}))
	}
}

func (s *suite) candidates(repository, word string) []*store.Entry {
	s.t.Helper()
	return both(s, func(h store.ClaimStore) ([]*store.Entry, error) { return h.Candidates(s.t.Context(), repository, word) })
}

func (s *suite) list(repository string, limit int, words ...string) []*store.Entry {
	s.t.Helper()
	return both(s, func(h store.ClaimStore) ([]*store.Entry, error) {
		return h.List(s.t.Context(), repository, words, limit)
	})
}

func (s *suite) promotions(repository string) []store.Promotion {
	s.t.Helper()
	return both(s, func(h store.ClaimStore) ([]store.Promotion, error) { return h.Promotions(s.t.Context(), repository) })
}

func (s *suite) stats(repository string) store.Stats {
	s.t.Helper()
	return both(s, func(h store.ClaimStore) (store.Stats, error) { return h.Stats(s.t.Context(), repository) })
}

func (s *suite) proof(repository, prefix string) *certificate.Proof {
	s.t.Helper()
	return both(s, func(h store.ClaimStore) (*certificate.Proof, error) {
		return h.Proof(s.t.Context(), repository, prefix)
	})
}

func (s *suite) collect(since time.Time) store.Collected {
	s.t.Helper()
	collected, err := s.a.Collect(s.t.Context(), since)
	s.NoError(err)
	return collected
}

// areEntriesOf asserts that the entries are those of the certificates, in order.
func (s *suite) areEntriesOf(entries []*store.Entry, certs ...*certificate.Certificate) {
	s.t.Helper()
	s.Len(entries, len(certs))
	for i, cert := range certs {
		s.Equal(cert, entries[i].Certificate, "entry %d", i)
		s.Equal(cert.ID(), entries[i].ID)
		s.Equal(cert.Artifact.ID(), entries[i].Artifact)
	}
}

// later returns a time well after any at which the test puts something.
func later(hours int) time.Time {
	return time.Now().Add(time.Duration(hours) * time.Hour).UTC().Round(0)
}
