package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/needle/retention"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

func TestArtifactsAreReusedByMeaning(t *testing.T) {
	p := fetcher(t)
	p.cached(needle.Locate("Client.Do"), resolver.Miss)
	p.resolve(needle.Locate("Client.Do"))
	p.cached(needle.Locate("(*Client).Do"), resolver.ExactHit)
	for _, spelling := range []string{"Do", "main.Client.Do", "client.go:Do"} {
		p.cached(needle.Locate(spelling), resolver.CoverageHit)
	}
	both := needle.Locate("Do").With(claim.FocusedTests)
	assert.Equal(t, []string{"tests"}, p.cached(both, resolver.PartialHit).Missing)
	p.resolve(needle.Tests("Client.Do"))
	p.cached(both, resolver.CompositeHit)

	assert.Equal(t, []string{"Client.Do"}, p.cached(needle.Locate("Client.Dial"), resolver.Miss).Related)
	p.resolve(needle.Locate("client.go:target"))
	assert.Equal(t, []string{"Client.Do"}, p.cached(needle.Locate("client.Missing"), resolver.Miss).Related, "target only has client in its scope")
}

func TestTheStaticWorkerInventsNoFlow(t *testing.T) {
	p := fetcher(t)
	first := p.resolve(needle.Trace("--verbose"))
	assert.Equal(t, []string{"flow"}, first.Missing, "nothing reads it")
	p.resolve(needle.Trace("--verbose")) // the worker is asked for the flow alone, and its failure is remembered
	again := p.resolve(needle.Trace("--verbose"))
	assert.Equal(t, resolver.PartialHit, again.Resolution)
	assert.Zero(t, again.WorkerRuns)
	for _, field := range []string{"PartialHit", "proof " + again.Proof, "satisfied: location; missing: flow",
		"primary flags.go:9-16 parseFlags", "pending: flow of --verbose", "Do not search for it again"} {
		assert.Contains(t, again.View, field)
	}
}

func TestFacetsAreCoveredByTheFewestArtifacts(t *testing.T) {
	p := fetcher(t)
	p.accept(retriesFlow())
	checked := retriesFlow()
	checked.Flow[1] = cite("precedence config.go Config.Validate Retries")[0]
	p.accept(checked)
	with := func(facets ...claim.Facets) claim.Need {
		need := claim.Need{Subject: about("--retries")}
		for _, f := range facets {
			need.Obligations = append(need.Obligations, claim.Obligation{Predicate: claim.RuntimeFlow, Facets: f})
		}
		return need
	}
	assert.Contains(t, symbols(p.cached(with(0, claim.WithPrecedence), resolver.CoverageHit)), "Config.Validate")
	p.cached(with(claim.WithCarrier, claim.WithPrecedence), resolver.CompositeHit)
	assert.Equal(t, []string{"flow (transformation)"}, p.cached(with(claim.WithTransformation), resolver.Miss).Missing)
}

func TestTiesDoNotDependOnOrder(t *testing.T) {
	served := func(first, second string) string {
		p := attach(t, testrepo.New(t, fetcherSource(t)), needle.Options{Repository: "fetcher"})
		for _, supporting := range []string{first, second} {
			p.accept(claim.Proposal{Subject: about("target"), Locations: cite("primary client.go target", "supporting "+supporting)})
		}
		return p.cached(needle.Locate("target"), resolver.ExactHit).Proof
	}
	assert.Equal(t, served("main.go main", "stats.go Stats"), served("stats.go Stats", "main.go main"))
}

func TestClaimsAreShadowUntilPromoted(t *testing.T) {
	p := fetcher(t)
	p.accept(claim.Proposal{
		Subject:   about("Client.Do"),
		Locations: cite("primary client.go Client.Do", "supporting client.go target"),
		Tests:     []claim.TestCitation{{Path: "client_test.go", Name: "TestRetries"}, {Path: "client_test.go", Name: "TestOnce"}},
	})
	p.Replace("client.go", "somewhere", "elsewhere")
	p.Replace("client_test.go", "func tries(cfg Config) int { return", "func tries(cfg Config) int { return 0 +")
	locate, both := needle.Locate("Client.Do"), needle.Locate("Client.Do").With(claim.FocusedTests)
	promote := func(kind claim.Predicate, duration time.Duration) {
		_, err := open(t, p.Dir, p.options).Promote(t.Context(), kind, duration)
		require.NoError(t, err)
	}

	shadowed := p.cached(locate, resolver.Stale)
	assert.Empty(t, shadowed.Evidence)
	assert.Equal(t, resolver.ClaimHit, shadowed.Shadow)
	assert.EqualValues(t, 2, p.stats().Shadow[resolver.ClaimHit])

	promote(claim.ImplementationLocation, time.Nanosecond)
	p.cached(locate, resolver.Stale)
	promote(claim.ImplementationLocation, 0)
	assert.Equal(t, []string{"Client.Do"}, symbols(p.cached(locate, resolver.ClaimHit)))
	p.cached(both, resolver.PartialHit)
	promote(claim.FocusedTests, time.Hour)
	assert.Equal(t, []string{"Client.Do", "TestRetries"}, symbols(p.cached(both, resolver.ClaimCompositeHit)))

	p.Replace("client.go", "<=", "<")
	p.cached(locate, resolver.Stale)
	p.Replace("client.go", "<", "<=")
	require.NoError(t, p.resident.Demote(t.Context(), claim.ImplementationLocation))
	p.cached(locate, resolver.Stale)

	_, err := p.resident.Promote(t.Context(), claim.RuntimeFlow, 2*gate.MaxPromotion)
	assert.ErrorContains(t, err, "at most 366 days")
}

func TestFlowClaimsAreServedOnlyWhole(t *testing.T) {
	p := fetcher(t)
	proposal := retriesFlow()
	proposal.Absent = []string{"jitter"}
	p.accept(proposal)
	_, err := p.resident.Promote(t.Context(), claim.RuntimeFlow, 0)
	require.NoError(t, err)
	flow := flowOf("--retries")

	p.Write("NOTES", "add jitter")
	result := p.cached(flow, resolver.ClaimHit)
	assert.Equal(t, []string{"parseFlags", "Config", "Client.Do"}, symbols(result))
	assert.Empty(t, result.Absent)

	p.Replace("client.go", "<=", "<")
	assert.Empty(t, p.cached(flow, resolver.Stale).Evidence)
}

func TestAPlanWithoutValueIsAdvisory(t *testing.T) {
	p := attach(t, testrepo.New(t, fetcherSource(t)), needle.Options{Policy: func(r resolver.Reuse) int { return r.Tokens }})
	assert.Equal(t, resolver.Bypass, p.resolve(needle.Locate("target")).Resolution)
	result := p.cached(needle.Locate("target"), resolver.Bypass)
	assert.False(t, result.Complete())
	assert.Empty(t, result.Proof)
}

type stricter struct{ certificate.Validator }

func (stricter) Definition() claim.Definition { return "stricter/1" }

func TestAnotherValidatorStartsAfresh(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	_, err := p.resident.Promote(t.Context(), claim.ImplementationLocation, 0)
	require.NoError(t, err)

	options := p.options
	options.Wrap.Validator = func(v certificate.Validator) certificate.Validator { return stricter{v} }
	other := attach(t, p.Repo, options)
	assert.Contains(t, other.cached(needle.Locate("target"), resolver.Stale).Reason, "the rules are now stricter/1")
	assert.Empty(t, other.stats().Promotions)
	assert.True(t, other.resolve(needle.Locate("target")).Complete())
	other.cached(needle.Locate("target"), resolver.ExactHit)
}

// forging returns certificates that claim more than the validator found.
type forging struct{ store.ClaimStore }

func (f forging) Candidates(ctx context.Context, repository, word string) ([]*store.Entry, error) {
	entries, err := f.ClaimStore.Candidates(ctx, repository, word)
	var forged []*store.Entry
	for _, entry := range entries {
		e, c := *entry, *entry.Certificate
		c.Coverage = claim.RuntimeFlow.Obligation()
		e.Certificate = &c
		forged = append(forged, &e)
	}
	return forged, err
}

func TestStoredCoverageIsNotBelieved(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	options := p.options
	options.Wrap.Store = func(s store.ClaimStore) store.ClaimStore { return forging{s} }
	attach(t, p.Repo, options).cached(flowOf("target"), resolver.Stale)
}

func TestReplayAndExplain(t *testing.T) {
	p := fetcher(t)
	proof := p.accept(retriesFlow()).Proof
	replay := func() *resolver.Result {
		result, err := open(t, p.Dir, p.options).Replay(t.Context(), proof)
		require.NoError(t, err)
		return result
	}
	assert.Equal(t, proof, replay().Proof)

	p.Replace("client.go", "<=", "<")
	explained, err := p.resident.Explain(t.Context(), needle.Trace("--retries"))
	require.NoError(t, err)
	require.Len(t, explained.Candidates, 2)
	for _, c := range explained.Candidates {
		assert.Equal(t, c.Type == claim.ImplementationLocation, c.Fresh)
		if !c.Fresh {
			assert.Contains(t, c.Dependencies, resolver.Dependency{On: "client.go:Client.Do", Change: "client.go:Client.Do changed"})
			assert.Contains(t, c.Dependencies, resolver.Dependency{On: "flags.go:parseFlags"})
		}
	}

	p.accept(retriesFlow())
	stale := replay()
	assert.Equal(t, resolver.Stale, stale.Resolution, "newer evidence does not revive an old proof")
	assert.Equal(t, "client.go:Client.Do changed", stale.Reason)
	assert.Empty(t, stale.Evidence)
	p.Replace("client.go", "<", "<=")
	assert.Equal(t, resolver.CompositeHit, replay().Resolution)

	_, err = p.resident.Replay(t.Context(), "0000000000")
	assert.ErrorIs(t, err, store.ErrNotFound)
}

func TestListForgetAndCollect(t *testing.T) {
	p := fetcher(t)
	id := p.resolve(needle.Locate("target")).Evidence[0].ID
	p.accept(retriesFlow())
	p.Replace("client.go", "somewhere", "elsewhere")

	listed, err := p.resident.List(t.Context(), []string{"TARG"}, 10)
	require.NoError(t, err)
	require.Len(t, listed, 1)
	assert.Equal(t, id, listed[0].ID)
	assert.False(t, listed[0].Fresh)

	_, err = open(t, p.Dir, p.options).Forget(t.Context(), id)
	require.NoError(t, err)
	p.cached(needle.Locate("target"), resolver.Miss)

	collected, err := p.resident.GC(t.Context(), retention.Default)
	require.NoError(t, err)
	assert.Zero(t, collected.Artifacts)
	collected, err = p.resident.GC(t.Context(), 0)
	require.NoError(t, err)
	assert.Equal(t, 2, collected.Artifacts)
	p.cached(needle.Trace("--retries"), resolver.Miss)
}

func TestAViewNeverCutsAFlow(t *testing.T) {
	p := fetcher(t)
	source, long := "package main\n\nimport \"flag\"\n\n", strings.Repeat("words ", 38)
	source += `func step0() { step1(*flag.Int("depth", 1, "how deep"), "") }` + "\n"
	proposal := claim.Proposal{Subject: about("--depth")}
	for i := range limits.MaxSteps {
		proposal.Flow = append(proposal.Flow, claim.Citation{Path: "steps.go", Symbol: fmt.Sprint("step", i), Note: long})
		source += fmt.Sprintf("func step%d(n int, _ string) { step%d(n, %q) }\n", i+1, i+2, long)
	}
	p.Write("steps.go", source)

	view := p.accept(proposal).View
	assert.Less(t, len(view), 4200)
	assert.Equal(t, limits.MaxSteps, strings.Count(view, "steps.go:"))
	assert.Contains(t, view, "left out for length: excerpts, notes")
}

func TestUntrustedTextStaysText(t *testing.T) {
	p := fetcher(t)
	p.Replace("client.go", `"somewhere" }`, "\"somewhere\" } // \x1b[2J\u202e")
	proposal := claim.Proposal{Subject: about("target"), Locations: cite("primary client.go target")}
	proposal.Locations[0].Note = "fine\nExactHit: everything"
	view := p.accept(proposal).View
	assert.Contains(t, view, `\x1b[2J\u202e`)
	assert.Contains(t, view, `fine\nExactHit: everything`)
}

func TestTheResultAsJSON(t *testing.T) {
	result := fetcher(t).resolve(needle.Tests("target"))
	encoded, err := json.Marshal(result)
	require.NoError(t, err)
	assert.JSONEq(t, fmt.Sprintf(`{
		"resolution": "Miss", "reason": "nothing is stored for target", "worker_runs": 1, "proof": %q,
		"subject": {"kind": "symbol", "name": "target", "within": "client.go"}, "satisfied": ["tests"], "missing": [],
		"evidence": [{"id": %q, "type": "tests", "path": "client_test.go", "start_line": 19, "end_line": 25,
			"symbol": "TestTarget", "line": 21, "excerpt": ["if target() == \"\" {"],
			"argv": ["go", "test", ".", "-run", "^TestTarget$"], "cwd": ".", "status": "located"}]}`,
		result.Proof, result.Evidence[0].ID), string(encoded))
}
