package storetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
)

func testEmpty(s *suite) {
	s.Empty(s.candidates(here, "Run"))
	s.Empty(s.candidates("", ""))
	s.Empty(s.list(here, 10))
	s.Empty(s.promotions(here))
	stats := s.stats(here)
	s.Empty(stats.Counters)
	stats.Counters = nil
	s.Zero(stats)
	s.Zero(s.collect(later(1)))
}

func testRoundTrip(s *suite) {
	ctx := s.t.Context()
	// The twin differs only where a lossy encoding would make the two alike.
	const odd, twin = "a\xff\x00'世", "a\xfe\x00'世"
	for _, text := range []string{odd, twin} {
		cert := storefixture.Certificate(text, text, 1)
		cert.Artifact.Subject.Within, cert.Artifact.World.Tags, cert.Artifact.Absent = text, []string{text}, []string{text}
		cert.Artifact.Parts[0].Plan = claim.TestPlan{Runner: "go", Argv: []string{"go", text}, Cwd: text}
		cert.Notes, cert.Gaps = []string{text}, []string{text}
		attempt := storefixture.Attempt(text, text)
		attempt.Commands, attempt.Reason, attempt.Profile.Model = [][]string{{text}}, text, text
		promotion := store.Promotion{Repository: text, Kind: claim.RuntimeFlow, Validator: claim.Definition(text), Expires: attempt.Started}
		proof := storefixture.Proof(cert)

		s.NoError(s.a.Put(ctx, attempt, []*certificate.Certificate{cert}))
		s.NoError(s.a.Put(ctx, attempt, nil))
		s.NoError(s.a.PutProof(ctx, proof))
		s.NoError(s.a.Promote(ctx, promotion))
		s.NoError(s.a.Count(ctx, store.Tally{Repository: text, At: later(0), Counters: map[string]int64{text: 2}}))

		s.areEntriesOf(s.candidates(text, text), cert)
		s.areEntriesOf(s.list(text, 10, text), cert)
		s.Equal([]store.Origin{origin(attempt)}, s.candidates(text, text)[0].Origins)
		s.Equal(attempt, both(s, func(h store.ClaimStore) (claim.Attempt, error) { return h.Failure(ctx, attempt.Key) }))
		s.Equal(proof, s.proof(text, proof.ID().String()))
		s.Equal([]store.Promotion{promotion}, s.promotions(text))
		s.Equal(map[string]int64{text: 2}, s.stats(text).Counters)
	}
	s.Empty(s.candidates(odd, twin))
	s.Empty(s.candidates(odd, "a\xff"))
	s.Empty(s.list(odd, 10, twin))
}

func origin(a claim.Attempt) store.Origin {
	return store.Origin{Request: a.Request, Subject: a.Subject, Snapshot: a.Snapshot, Profile: a.Profile, Tokens: a.Usage.Tokens(), At: a.Started}
}

func testVersion(s *suite) {
	ctx, cert := s.t.Context(), storefixture.Certificate(here, "Run", 1)
	seen := map[store.ClaimStore][]uint64{}
	changed := func(what string, err error) {
		s.NoError(err)
		for _, handle := range []store.ClaimStore{s.a, s.b} {
			version, err := handle.Version(ctx)
			s.NoError(err)
			s.NotContains(seen[handle], version, "after %s", what)
			seen[handle] = append(seen[handle], version)
		}
	}
	changed("opening", nil)
	promotion := store.Promotion{Repository: here, Kind: claim.RuntimeFlow, Expires: later(1)}
	for _, writer := range []store.ClaimStore{s.a, s.b} {
		changed("Put", writer.Put(ctx, storefixture.Attempt(here, "Run"), []*certificate.Certificate{cert}))
		changed("a new origin", writer.Put(ctx, storefixture.Attempt(here, "pkg.Run"), []*certificate.Certificate{cert}))
		_, err := writer.Forget(ctx, here, cert.Artifact.ID().Short())
		changed("Forget", err)
		changed("Promote", writer.Promote(ctx, promotion))
		changed("Demote", writer.Demote(ctx, here, claim.RuntimeFlow))
		for what, write := range map[string]func() error{
			"a proof":     func() error { return writer.PutProof(ctx, storefixture.Proof(cert)) },
			"a promotion": func() error { return writer.Promote(ctx, promotion) },
			"a certificate": func() error {
				return writer.Put(ctx, storefixture.Attempt(here, "Run"), []*certificate.Certificate{cert})
			},
		} {
			changed("putting "+what, write())
			_, err = writer.Collect(ctx, later(2))
			changed("collecting "+what, err)
		}
	}
}

func testCandidates(s *suite) {
	function, method, foreign := storefixture.Certificate(here, "Run", 1), storefixture.Certificate(here, "Server.Run", 1), storefixture.Certificate(elsewhere, "Run", 1)
	option, windows := storefixture.Certificate(here, "--Run", 1), storefixture.Certificate(here, "Run", 1)
	option.Artifact.Subject.Kind, windows.Artifact.World.OS = claim.CLIOption, "windows"
	s.Empty(s.candidates(here, "Run"))

	s.put(function, method, foreign, option, windows, storefixture.Certificate(here, "run", 1), storefixture.Certificate(here, "Runner", 1))
	s.areEntriesOf(s.candidates(here, "Run"), windows, option, method, function)
	s.areEntriesOf(s.candidates(elsewhere, "Run"), foreign)

	before := s.candidates(here, "Run")
	s.put(method)
	after := s.candidates(here, "Run")
	s.areEntriesOf(after, method, windows, option, function)
	s.areEntriesOf(before, windows, option, method, function)
	for i := 1; i < len(after); i++ {
		s.Greater(after[i-1].Revision, after[i].Revision)
	}
}

func testPutAgain(s *suite) {
	worded := func(notes, gaps []string) *certificate.Certificate {
		cert := storefixture.Certificate(here, "Run", 1)
		cert.Notes, cert.Gaps = notes, gaps
		return cert
	}
	first, second := worded([]string{"note 1"}, []string{"gap 1"}), worded([]string{"note 2"}, []string{"gap 2"})
	s.put(first)
	s.areEntriesOf(s.candidates(here, "Run"), first)
	s.put(second)
	s.areEntriesOf(s.candidates(here, "Run"), second)

	silent := worded(nil, nil)
	s.put(silent, worded([]string{""}, nil))
	s.areEntriesOf(s.candidates(here, "Run"), second)
	s.Equal(worded(nil, nil), silent, "Put changed its argument")

	s.put(worded([]string{"note 3"}, nil))
	s.areEntriesOf(s.candidates(here, "Run"), worded([]string{"note 3"}, []string{"gap 2"}))
}

func testOrigins(s *suite) {
	certs := []*certificate.Certificate{storefixture.Certificate(here, "Run", 1), storefixture.Certificate(here, "Stop", 1)}
	first, otherRequest := storefixture.Attempt(here, "Run"), storefixture.Attempt(here, "pkg.Run")
	otherProfile, again := first, first
	otherProfile.Profile.Model = "large"
	again.Started, again.Snapshot, again.Usage.InputTokens = first.Started.Add(time.Nanosecond), storefixture.Sum("edited"), 900
	for _, attempt := range []claim.Attempt{first, otherRequest, otherProfile, again} {
		s.NoError(s.a.Put(s.t.Context(), attempt, certs))
		s.Contains(s.candidates(here, "Run")[0].Origins, origin(attempt))
	}
	for _, word := range []string{"Run", "Stop"} {
		s.ElementsMatch([]store.Origin{origin(otherRequest), origin(otherProfile), origin(again)}, s.candidates(here, word)[0].Origins)
	}
}

func testRevisions(s *suite) {
	var certs []*certificate.Certificate
	for revision := range 120 {
		certs = append(certs, storefixture.Certificate(here, "Run", revision))
	}
	s.put(certs...)
	slices.Reverse(certs)
	s.areEntriesOf(s.candidates(here, "Run"), certs...)
	s.areEntriesOf(s.list(here, 10), certs[0])
}

func testFailure(s *suite) {
	ctx, attempt := s.t.Context(), storefixture.Attempt(here, "Run")
	absent := func(key claim.AttemptKey) {
		_, err := s.b.Failure(ctx, key)
		s.ErrorIs(err, store.ErrNotFound)
	}
	fail := func(reason string) {
		attempt.Outcome, attempt.Reason = claim.Refused, reason
		s.NoError(s.a.Put(ctx, attempt, nil))
		s.Equal(attempt, both(s, func(h store.ClaimStore) (claim.Attempt, error) { return h.Failure(ctx, attempt.Key) }))
	}
	absent(attempt.Key)
	fail("first")
	fail("second")
	absent(storefixture.Attempt(here, "Stop").Key)

	cert := storefixture.Certificate(here, "Run", 1)
	s.put(cert)
	absent(attempt.Key)
	_, err := s.a.Forget(ctx, here, cert.Artifact.ID().String())
	s.NoError(err)
	absent(attempt.Key)
	attempt.Started = time.Time{}
	fail("after a success")
}

func testList(s *suite) {
	parse, percent, greek := storefixture.Certificate(here, "ParseConfig", 1), storefixture.Certificate(here, "100%_sure", 1), storefixture.Certificate(here, "Οδός", 1)
	load, reload := storefixture.Certificate(here, "LoadConfig", 1), storefixture.Certificate(here, "LoadConfig", 2)
	parse.Artifact.Subject.Within = "Cmd/flags.go"
	s.put(load, parse, percent, greek, reload, storefixture.Certificate(elsewhere, "Config", 1))

	s.areEntriesOf(s.list(here, 10), reload, greek, percent, parse)
	s.areEntriesOf(s.list(here, 10, ""), reload, greek, percent, parse)
	s.areEntriesOf(s.list(here, 2), reload, greek)
	s.areEntriesOf(s.list(here, 0))
	s.areEntriesOf(s.list(here, 10, "cONFIG"), reload, parse)
	s.areEntriesOf(s.list(here, 1, "config", "cmd/"), parse)
	s.areEntriesOf(s.list(here, 10, "ΟΔΌΣ"), greek)
	s.areEntriesOf(s.list(here, 10, "%"), percent)
	s.areEntriesOf(s.list(here, 10, "_"), percent)
	for _, words := range [][]string{{"config", "sure"}, {"L%g"}, {"Lo_d"}, {"*"}, {`\`}, {"'"}, {"configcmd"}, {"goparse"}} {
		s.Empty(s.list(here, 10, words...), "%q", words)
	}
	s.put(load)
	s.areEntriesOf(s.list(here, 1), load)
}

func testForget(s *suite) {
	ctx := s.t.Context()
	old, cert, kept := storefixture.Certificate(here, "Run", 1), storefixture.Certificate(here, "Run", 2), storefixture.Certificate(here, "Server.Run", 1)
	s.put(old, kept, cert)
	s.Len(s.candidates(here, "Run"), 3)
	id := cert.Artifact.ID()

	_, err := s.a.Forget(ctx, elsewhere, id.String())
	s.ErrorIs(err, store.ErrNotFound)
	forgotten, err := s.a.Forget(ctx, here, strings.ToUpper(id.String()[:7]))
	s.NoError(err)
	s.Equal(id, forgotten)
	s.areEntriesOf(s.candidates(here, "Run"), kept)
	s.areEntriesOf(s.list(here, 10), kept)
	stats := s.stats(here)
	s.Equal([]int{1, 1, 1}, []int{stats.Artifacts, stats.Certificates, stats.Claims})
	_, err = s.b.Forget(ctx, here, id.String())
	s.ErrorIs(err, store.ErrNotFound)

	// Nothing of what was forgotten may attach itself to what comes next.
	_, err = s.a.Forget(ctx, here, kept.Artifact.ID().String())
	s.NoError(err)
	s.put(cert)
	s.areEntriesOf(s.candidates(here, "Run"), cert)
	s.Equal(1, s.stats(here).Claims)
}

// colliding returns two certificates for which id gives the same first four digits, and other fifth ones.
func colliding(id func(*certificate.Certificate) string) (a, b *certificate.Certificate) {
	seen := map[string]*certificate.Certificate{}
	for i := 0; ; i++ {
		b = storefixture.Certificate(here, fmt.Sprint("F", i), 1)
		if a = seen[id(b)[:4]]; a != nil && id(a)[4] != id(b)[4] {
			return a, b
		}
		seen[id(b)[:4]] = b
	}
}

func testPrefixes(s *suite) {
	ctx := s.t.Context()
	for _, kind := range []struct {
		id   func(*certificate.Certificate) string
		find func(prefix string) error
	}{
		{
			func(cert *certificate.Certificate) string { return storefixture.Proof(cert).ID().String() },
			func(prefix string) error { _, err := s.b.Proof(ctx, here, prefix); return err },
		},
		{
			func(cert *certificate.Certificate) string { return cert.Artifact.ID().String() },
			func(prefix string) error { _, err := s.b.Forget(ctx, here, prefix); return err },
		},
	} {
		a, b := colliding(kind.id)
		s.put(a, b)
		s.NoError(s.a.PutProof(ctx, storefixture.Proof(a)))
		s.NoError(s.a.PutProof(ctx, storefixture.Proof(b)))
		id := kind.id(a)

		s.ErrorIs(kind.find(id[:4]), store.ErrAmbiguousID)
		s.ErrorIs(kind.find(id[:8]+strings.Repeat("0", 56)), store.ErrNotFound)
		for _, malformed := range []string{"", id[:3], id + "0", id + "00", id[:4] + "%", "wxyz", " " + id[:6]} {
			s.ErrorContains(kind.find(malformed), "hexadecimal digits", "%q", malformed)
		}
		s.NoError(kind.find(strings.ToUpper(id[:5])))
		s.NoError(kind.find(kind.id(b)))
	}
}
