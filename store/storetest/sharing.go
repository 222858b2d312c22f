package storetest

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
)

func testConcurrency(s *suite) {
	const writers, rounds = 8, 10
	group, ctx := errgroup.WithContext(s.t.Context())
	handles := []store.ClaimStore{s.a, s.b}
	for w := range writers {
		writer, reader, name := handles[w%2], handles[(w+1)%2], fmt.Sprint("F", w)
		group.Go(func() error {
			for round := range rounds {
				pair := []*certificate.Certificate{storefixture.Certificate(here, name+".Run", 2*round), storefixture.Certificate(here, name+".Run", 2*round+1)}
				if err := putAndSee(ctx, writer, reader, pair); err != nil {
					return err
				}
			}
			return nil
		})
	}
	s.NoError(group.Wait())
	s.Len(s.candidates(here, "Run"), 2*writers*rounds)
	s.Equal(map[string]int64{"hit": writers * rounds}, s.stats(here).Counters)
}

// putAndSee puts a pair, and checks that the reader sees it at once, and sees no pair by halves.
func putAndSee(ctx context.Context, writer, reader store.ClaimStore, pair []*certificate.Certificate) error {
	if err := writer.Put(ctx, storefixture.Attempt(here, "Run"), pair); err != nil {
		return err
	}
	entries, err := reader.Candidates(ctx, here, "Run")
	if err != nil {
		return err
	}
	found, first, second := 0, pair[0].ID(), pair[1].ID()
	for _, entry := range entries {
		if entry.ID == first || entry.ID == second {
			found++
		}
	}
	if found != 2 || len(entries)%2 != 0 {
		return fmt.Errorf("saw %d of a pair that was just put, among %d entries", found, len(entries))
	}
	if err := reader.PutProof(ctx, storefixture.Proof(pair[0])); err != nil {
		return err
	}
	return reader.Count(ctx, store.Tally{Repository: here, At: later(0), Counters: map[string]int64{"hit": 1}})
}

// everyCall calls each method but Close, about a certificate, and returns the errors by name.
func everyCall(ctx context.Context, h store.ClaimStore, cert *certificate.Certificate) map[string]error {
	second := func(_ any, err error) error { return err }
	attempt, proof := storefixture.Attempt(here, "Run"), storefixture.Proof(cert)
	return map[string]error{
		"Version":    second(h.Version(ctx)),
		"Put":        h.Put(ctx, attempt, []*certificate.Certificate{storefixture.Certificate(here, "Run", 99)}),
		"Candidates": second(h.Candidates(ctx, here, "Run")),
		"Failure":    second(h.Failure(ctx, attempt.Key)),
		"List":       second(h.List(ctx, here, nil, 1)),
		"Forget":     second(h.Forget(ctx, here, cert.Artifact.ID().String())),
		"PutProof":   h.PutProof(ctx, proof),
		"Proof":      second(h.Proof(ctx, here, proof.ID().String())),
		"Promote":    h.Promote(ctx, store.Promotion{Repository: here, Kind: claim.RuntimeFlow}),
		"Demote":     h.Demote(ctx, here, claim.RuntimeFlow),
		"Promotions": second(h.Promotions(ctx, here)),
		"Count":      h.Count(ctx, store.Tally{Repository: here, Counters: map[string]int64{"hit": 1}}),
		"Stats":      second(h.Stats(ctx, here)),
		"Collect":    second(h.Collect(ctx, later(1))),
	}
}

// warm stores a certificate and its proof, and gives a handle every chance to remember them.
func (s *suite) warm(h store.ClaimStore) *certificate.Certificate {
	cert := storefixture.Certificate(here, "Run", 1)
	s.put(cert)
	for range 2 {
		_, err := h.Candidates(s.t.Context(), here, "Run")
		s.NoError(err)
		s.NoError(h.PutProof(s.t.Context(), storefixture.Proof(cert)))
	}
	return cert
}

func testCancellation(s *suite) {
	cert := s.warm(s.a)
	before := s.stats(here)
	ctx, cancel := context.WithCancel(s.t.Context())
	cancel()
	for name, err := range everyCall(ctx, s.a, cert) {
		s.ErrorIs(err, context.Canceled, name)
	}
	s.Equal(before, s.stats(here))
	s.areEntriesOf(s.candidates(here, "Run"), cert)
}

func testClose(s *suite) {
	handle := s.open()
	cert := s.warm(handle)
	s.NoError(handle.Close())
	for name, err := range everyCall(s.t.Context(), handle, cert) {
		s.Error(err, name)
	}
	s.b = s.handle()
	s.areEntriesOf(s.candidates(here, "Run"), cert)
	s.Equal(storefixture.Proof(cert), s.proof(here, storefixture.Proof(cert).ID().Short()))
}
