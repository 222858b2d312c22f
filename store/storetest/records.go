package storetest

import (
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
)

func testProofs(s *suite) {
	ctx, proof := s.t.Context(), storefixture.Proof(storefixture.Certificate(here, "Run", 1))
	prefix := proof.ID().Short()
	absent := func(handle store.ClaimStore, repository string) {
		_, err := handle.Proof(ctx, repository, prefix)
		s.ErrorIs(err, store.ErrNotFound)
	}
	absent(s.a, here)
	s.NoError(s.a.PutProof(ctx, proof))
	s.Equal(proof, s.proof(here, prefix))
	absent(s.b, elsewhere)

	before, err := s.b.Version(ctx)
	s.NoError(err)
	s.NoError(s.a.PutProof(ctx, proof))
	s.NoError(s.b.PutProof(ctx, proof))
	after, err := s.b.Version(ctx)
	s.NoError(err)
	s.Equal(before, after, "a proof that was there was written again")

	// A collected proof can be put again: by the collector, and by a handle that has read since.
	for _, putter := range []func() store.ClaimStore{
		func() store.ClaimStore { return s.a },
		func() store.ClaimStore { absent(s.b, here); return s.b },
		func() store.ClaimStore { s.candidates(here, "Run"); return s.b },
	} {
		s.Equal(1, s.collect(later(1)).Proofs)
		s.NoError(putter().PutProof(ctx, proof))
		s.Equal(proof, s.proof(here, prefix))
		s.NoError(s.b.PutProof(ctx, proof))
	}
}

func testPromotions(s *suite) {
	ctx := s.t.Context()
	tests := store.Promotion{Repository: here, Kind: claim.FocusedTests, Validator: "v/1", Expires: later(1)}
	expired := store.Promotion{Repository: here, Kind: claim.RuntimeFlow, Validator: "v/1", Expires: later(-1)}
	foreign := store.Promotion{Repository: elsewhere, Kind: claim.RuntimeFlow, Expires: time.Date(9999, 1, 1, 0, 0, 0, 1, time.UTC)}
	s.Empty(s.promotions(here))
	for _, promotion := range []store.Promotion{tests, expired, foreign} {
		s.NoError(s.a.Promote(ctx, promotion))
	}
	s.Equal([]store.Promotion{expired, tests}, s.promotions(here))

	tests.Validator, tests.Expires = "v/2", later(5)
	s.NoError(s.a.Promote(ctx, tests))
	s.Equal([]store.Promotion{expired, tests}, s.promotions(here))
	for range 2 {
		s.NoError(s.a.Demote(ctx, here, claim.RuntimeFlow))
		s.Equal([]store.Promotion{tests}, s.promotions(here))
	}
	s.Equal([]store.Promotion{foreign}, s.promotions(elsewhere))

	s.collect(later(4))
	s.Equal([]store.Promotion{tests}, s.promotions(here))
	s.collect(later(6))
	s.Empty(s.promotions(here))
	s.Equal([]store.Promotion{foreign}, s.promotions(elsewhere))
}

func testStats(s *suite) {
	ctx := s.t.Context()
	supported := storefixture.Certificate(here, "Run", 1)
	supported.Artifact.Parts = append(supported.Artifact.Parts, claim.Part{Role: claim.Supporting, Ref: claim.Ref{Path: "doc.go"}})
	supported.Claims = append(supported.Claims, certificate.ClaimCertificate{Claim: supported.Artifact.Claims()[1]})
	s.put(storefixture.Certificate(here, "Run", 1), storefixture.Certificate(here, "Run", 2), supported, supported, storefixture.Certificate(elsewhere, "Stop", 1))
	s.NoError(s.a.Put(ctx, storefixture.Attempt(here, "Missing"), nil))
	for _, tally := range []store.Tally{
		{Repository: here, At: later(0), Counters: map[string]int64{"hit": 2, "miss": 1}},
		{Repository: here, At: later(0), Counters: map[string]int64{"hit": 3}},
		{Repository: here, At: later(-72), Counters: map[string]int64{"hit": 1 << 40}},
		{Repository: here, At: later(0), Used: []certificate.ID{storefixture.Sum("unknown")}, Proofs: []certificate.ProofID{storefixture.Sum("unknown")}},
		{Repository: elsewhere, At: later(0), Counters: map[string]int64{"hit": 7}},
		{},
	} {
		s.NoError(s.a.Count(ctx, tally))
	}
	s.Equal(store.Stats{
		Artifacts: 2, Certificates: 3, Claims: 2, Attempts: 5, TokensSpent: 150,
		Counters: map[string]int64{"hit": 5 + 1<<40, "miss": 1},
	}, s.stats(here))
}

func testCollect(s *suite) {
	ctx := s.t.Context()
	used, newer, stop := storefixture.Certificate(here, "Run", 1), storefixture.Certificate(here, "Run", 2), storefixture.Certificate(here, "Stop", 1)
	all := []*certificate.Certificate{used, stop, newer, storefixture.Certificate(here, "Idle", 1), storefixture.Certificate(elsewhere, "Run", 1)}
	s.put(all...)
	for _, cert := range all {
		s.NoError(s.a.PutProof(ctx, storefixture.Proof(cert)))
	}
	s.Zero(s.collect(later(-1)), "what was just put is in use")
	s.areEntriesOf(s.candidates(here, "Run"), newer, used)

	// A tally that arrives late does not undo a later one.
	for _, at := range []time.Time{later(2), later(-5)} {
		s.NoError(s.b.Count(ctx, store.Tally{
			Repository: here, At: at, Used: []certificate.ID{used.ID(), stop.ID()}, Proofs: []certificate.ProofID{storefixture.Proof(used).ID()},
		}))
	}
	s.Equal(store.Collected{Artifacts: 2, Certificates: 3, Proofs: 4, Attempts: 3}, s.collect(later(1)))
	s.areEntriesOf(s.candidates(here, "Run"), used)
	s.areEntriesOf(s.list(here, 10), stop, used)
	s.Empty(s.candidates(elsewhere, "Run"))
	s.Equal(2, s.stats(here).Claims)
	s.Equal(storefixture.Proof(used), s.proof(here, storefixture.Proof(used).ID().Short()))
	_, err := s.b.Proof(ctx, here, storefixture.Proof(newer).ID().Short())
	s.ErrorIs(err, store.ErrNotFound)
}

func testCollectAttempts(s *suite) {
	ctx := s.t.Context()
	old, recent := storefixture.Attempt(here, "Old"), storefixture.Attempt(here, "Recent")
	recent.Started = later(0)
	s.NoError(s.a.Put(ctx, old, nil))
	s.NoError(s.a.Put(ctx, recent, nil))
	s.put(storefixture.Certificate(here, "Run", 1))

	s.Equal(store.Collected{Attempts: 1}, s.collect(later(-1)))
	_, err := s.b.Failure(ctx, old.Key)
	s.ErrorIs(err, store.ErrNotFound)
	_, err = s.b.Failure(ctx, recent.Key)
	s.NoError(err)
	s.Equal(2, s.stats(here).Attempts)
}
