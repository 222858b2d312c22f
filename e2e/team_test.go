package e2e_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/needletest/testpg"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/postgres"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker"
)

// A crew is a team's database, which its members reach through a proxy.
type crew struct {
	*testpg.Proxy
	t  *testing.T
	db testpg.Database
	// direct goes round the proxy, and round Needle.
	direct *postgres.Store
}

func (c *crew) connect(url string) *postgres.Store {
	s, err := postgres.Open(url)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { require.NoError(c.t, s.Close()) })
	return s
}

// member returns a clone with a state folder of its own.
func (c *crew) member(options needle.Options) *project {
	if options.Repository = "fetcher"; options.Team == nil {
		options.Team = c.connect(c.URL("admin"))
	}
	return attach(c.t, needletest.FromTxtar(c.t, fetcherSource(c.t)), options)
}

func (c *crew) entries() []*store.Entry {
	entries, err := c.direct.List(c.t.Context(), "fetcher", nil, 1000)
	require.NoError(c.t, err)
	return entries
}

func (c *crew) plant(attempt claim.Attempt, certificates ...*certificate.Certificate) {
	require.NoError(c.t, c.direct.Put(c.t.Context(), attempt, certificates))
}

func TestTeam(t *testing.T) {
	t.Parallel()
	server := testpg.Start(t)
	for name, test := range map[string]func(*testing.T, *crew){
		"Shares": teamShares, "EveryShape": teamEveryShape, "Revisions": teamRevisions, "Privacy": teamPrivacy,
		"Forgeries": teamForgeries, "Provenance": teamProvenance, "Flood": teamFlood, "Forgetting": teamForgetting,
		"Outage": teamOutage, "ReadOnly": teamReadOnly, "Backlog": teamBacklog, "OnlyHits": teamOnlyHits,
		"Findings": teamFindings, "FirstRelease": teamFirstRelease,
		"Released": teamReleased, "ReleasedRights": teamReleasedRights, "ReleasedCutOff": teamReleasedCutOff,
	} {
		t.Run(name, func(t *testing.T) {
			db := server.Database(t)
			c := &crew{Proxy: db.Proxy(t), t: t, db: db}
			c.direct = c.connect(db.URL())
			require.Empty(t, c.entries())
			test(t, c)
		})
	}
}

func TestTeamNeedsANameAndAMemory(t *testing.T) {
	team, err := postgres.Open("postgres://unused/unused")
	require.NoError(t, err)
	defer team.Close()
	_, err = needle.Open(t.Context(), t.TempDir(), &needle.Options{StateDir: t.TempDir(), Team: team})
	assert.ErrorContains(t, err, "needs Options.Repository")
	_, err = needle.Open(t.Context(), t.TempDir(), &needle.Options{StateDir: t.TempDir(), Team: team, Repository: "r", Store: team})
	assert.ErrorContains(t, err, "store.Sharing")
}

func teamShares(t *testing.T, c *crew) {
	proposal := retriesFlow()
	proposal.Flow[2].Note = "bounds the loop"
	c.member(needle.Options{}).accept(proposal)
	attempts := c.db.Exec(t, "SELECT count(*) FROM needle.attempts")

	idle := needletest.Script()
	bob := c.member(needle.Options{Worker: idle})
	c.RoundTrips.Store(0)
	result := bob.resolve(needle.Trace("--retries"))
	needletest.RequireHit(t, result)
	assert.Contains(t, result.View, "unverified note: bounds the loop")
	assert.Zero(t, result.WorkerRuns+idle.Runs())
	assert.EqualValues(t, 2, c.RoundTrips.Load(), "one to log in, and one to ask")

	bob.cached(needle.Trace("--retries"), resolver.CompositeHit)
	assert.EqualValues(t, 2, c.RoundTrips.Load(), "a local hit used the network")
	bob.cached(needle.Locate("target"), resolver.Miss)
	assert.Equal(t, attempts, c.db.Exec(t, "SELECT count(*) FROM needle.attempts"), "what came from the team went back")
}

func teamEveryShape(t *testing.T, c *crew) {
	ann, bob := c.member(needle.Options{}), c.member(needle.Options{})
	for _, need := range []claim.Need{
		needle.Locate("Client.Do"), needle.Tests("NewClient"), needle.Locate("flags.go"), needle.Locate("--verbose"),
		needle.Locate("Retries").Within("stats.go"),
	} {
		found := ann.resolve(need)
		require.True(t, found.Complete(), found.View)
		need.CacheOnly = true
		assert.Equal(t, found.Evidence, bob.resolve(need).Evidence)
	}
	for _, proposal := range []claim.Proposal{
		{Subject: about("target"), Locations: cite("primary client.go target"), Absent: []string{"Jitter"}},
		{Subject: about("Total"), Locations: cite("primary stats.go Stats.Total"), Gaps: []string{"callers were not read"}},
	} {
		found, need := ann.accept(proposal), evidence.NeedOf(proposal)
		need.CacheOnly = true
		assert.Equal(t, found.View, bob.resolve(need).View)
	}
}

func teamFindings(t *testing.T, c *crew) {
	ann, bob, ask := c.member(doubting(needle.Options{})), c.member(needle.Options{}), needle.Ask("how many tries does the client make before giving up")
	id := ann.keep(loopFinding()).Findings[0].ID
	ann.keep(retriesFlow())
	assert.NotEmpty(t, bob.recalls(needle.Trace("--retries"), "").Findings[0].Unproved)
	bob.Replace("client.go", "tries <=", "tries <")
	assert.NotContains(t, bob.resolve(ask).View, loopAnswer)
	bob.Replace("client.go", "tries <", "tries <=")
	bob.recalls(ask, loopAnswer)
	c.RoundTrips.Store(0)
	bob.recalls(needle.Ask(loopQuestion), loopAnswer)
	assert.Zero(t, c.RoundTrips.Load(), "a question that is answered here uses no network")

	_, err := bob.resident.Forget(t.Context(), id)
	require.NoError(t, err)
	assert.NotContains(t, bob.resolve(ask).View, loopAnswer)

	forged, err := c.direct.Finding(t.Context(), "fetcher", id)
	require.NoError(t, err)
	forged.Finding.Answer = strings.Repeat("long ", limits.MaxAnswer)
	require.NoError(t, c.direct.PutFinding(t.Context(), *forged))
	assert.NotContains(t, c.member(needle.Options{}).resolve(needle.Ask(loopQuestion)).View, "long long")
}

// The first release had no table of findings, and kept free text as evidence.
func teamFirstRelease(t *testing.T, c *crew) {
	ann := c.member(needle.Options{})
	ann.resolve(needle.Locate("Client.Do"))
	old := *c.entries()[0].Certificate
	old.Artifact.Subject, old.Notes = claim.Subject{Kind: claim.Behavior, Name: "how often it tries"}, []string{"the loop"}
	c.plant(claim.Attempt{}, &old)
	reader := "reader" + strings.ToLower(rand.Text())
	c.db.Exec(t, fmt.Sprintf(`DROP TABLE needle.findings; CREATE ROLE %[1]s;
		GRANT USAGE ON SCHEMA needle TO %[1]s; GRANT SELECT ON ALL TABLES IN SCHEMA needle TO %[1]s`, reader))

	assert.Contains(t, c.member(needle.Options{}).recalls(needle.Ask("how often it tries"), "").View, "the loop")
	assert.Equal(t, "1", c.db.Exec(t, "SELECT version FROM needle.version"), "clients of the first release go on working")
	assert.Equal(t, "t", c.db.Exec(t, fmt.Sprintf("SELECT has_table_privilege('%s', 'needle.findings', 'SELECT')", reader)))
}

func teamRevisions(_ *testing.T, c *crew) {
	ann, bob, need := c.member(needle.Options{}), c.member(needle.Options{}), needle.Locate("target")
	ann.resolve(need)
	bob.Replace("client.go", "somewhere", "elsewhere")
	bob.cached(need, resolver.Miss)
	ann.Replace("client.go", "somewhere", "elsewhere")
	ann.resolve(need)
	bob.cached(need, resolver.ExactHit)
	c.member(needle.Options{}).cached(need, resolver.ExactHit)
}

func teamPrivacy(t *testing.T, c *crew) {
	ann := c.member(needle.Options{Worker: needletest.Play(func(_ context.Context, task worker.Task) (worker.Report, error) {
		proposal := retriesFlow()
		proposal.Flow[0].Note = "see " + task.Root + "/flags.go"
		return worker.Report{Proposal: proposal, Usage: claim.Usage{InputTokens: 900}}, nil
	})})
	need := needle.Trace("--retries")
	need.Constraint = "a private question"
	require.True(t, ann.resolve(need).Complete())
	dump := c.db.Exec(t, `SELECT string_agg(r, '') FROM (
		SELECT c::text FROM needle.certificates c UNION ALL SELECT a::text FROM needle.attempts a) rows(r)`)
	assert.Contains(t, dump, hex.EncodeToString([]byte("see ./flags.go")))
	for _, private := range []string{ann.Dir, "a private question", "how often to try", "IntVar", "c.cfg", "tries++"} {
		assert.NotContains(t, dump, hex.EncodeToString([]byte(private)), private)
	}
}

// forge returns a copy of a certificate whose parts and claims may be changed.
func forge(of *certificate.Certificate, change func(*certificate.Certificate)) *certificate.Certificate {
	c := *of
	c.Artifact.Parts, c.Claims = slices.Clone(c.Artifact.Parts), slices.Clone(c.Claims)
	change(&c)
	return &c
}

func teamForgeries(t *testing.T, c *crew) {
	need := needle.Locate("Client.Do")
	want := c.member(needle.Options{}).resolve(need).Evidence
	honest := c.entries()[0].Certificate
	c.db.Exec(t, "DELETE FROM needle.certificates")
	var forgeries []*certificate.Certificate
	for _, change := range []func(*certificate.Certificate){
		func(c *certificate.Certificate) {
			c.Artifact.Primary.Symbol, c.Artifact.Parts[0].Ref.Symbol = "Client.Close", "Client.Close"
		},
		func(c *certificate.Certificate) { c.Artifact.Parts[0].Ref.Path = "../client.go" },
		func(c *certificate.Certificate) { c.Artifact.Parts[0].Plan.Argv = []string{"echo"} },
		func(c *certificate.Certificate) { c.Artifact.Parts, c.Claims = nil, nil },
		func(c *certificate.Certificate) { c.Artifact.Primary = claim.Ref{} },
		func(c *certificate.Certificate) { c.Artifact.Type, c.Notes = "other", []string{"a", "b"} },
		func(c *certificate.Certificate) { c.Artifact.Repository = "other" },
		func(c *certificate.Certificate) { c.Closure = nil },
		func(c *certificate.Certificate) { c.Claims[0].Closure = []int{-1, 99} },
		func(c *certificate.Certificate) { c.Freshness = certificate.SnapshotExact },
		func(c *certificate.Certificate) { c.Validator = "other/1" },
	} {
		forgeries = append(forgeries, forge(honest, change))
	}
	// This one is fresh, but has no gap to explain its freshness.
	gapped := c.member(needle.Options{})
	gapped.accept(claim.Proposal{Subject: about("Client.Do"), Locations: cite("primary client.go Client.Do"), Gaps: []string{"a gap"}})
	forgeries = append(forgeries, forge(c.entries()[0].Certificate, func(c *certificate.Certificate) { c.Gaps = nil }))
	c.db.Exec(t, "DELETE FROM needle.certificates")
	c.plant(claim.Attempt{}, forgeries...)
	bob := c.member(needle.Options{})
	bob.cached(need, resolver.Miss)
	assert.Zero(t, bob.stats().Artifacts)

	c.plant(claim.Attempt{}, forge(honest, func(c *certificate.Certificate) {
		c.Notes, c.Gaps = []string{strings.Repeat("n", 9000), "spare"}, []string{"a gap that it never had"}
	}))
	c.plant(claim.Attempt{}, forgeries...)
	want[0].Note = strings.Repeat("n", limits.MaxNote)
	result := bob.cached(need, resolver.ExactHit)
	assert.Equal(t, want, result.Evidence)
	assert.Empty(t, result.Gaps)
}

func teamProvenance(t *testing.T, c *crew) {
	ann := c.member(needle.Options{})
	ann.resolve(needle.Locate("target"))
	need := needle.Locate("target")
	need.Constraint = "it is never empty"
	need, err := need.Normalize()
	require.NoError(t, err)
	_, snap := snapshotOf(t, ann.Dir)
	c.plant(claim.Attempt{
		Request: ids.Request(need, "fetcher"), Snapshot: snap.ID(), Profile: claim.Profile{Model: "large"}, Usage: claim.Usage{InputTokens: 1 << 30},
	}, c.entries()[0].Certificate)

	bob := c.member(needle.Options{})
	assert.Len(t, bob.cached(need, resolver.PartialHit).Evidence, 1)
	stats := bob.stats()
	assert.Zero(t, stats.TokensSaved+stats.TokensSpent+stats.WorkerRuns)
}

func snapshotOf(t *testing.T, dir string) (*snapshot.Tree, *snapshot.Snapshot) {
	tree, err := snapshot.Open(t.Context(), dir, nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	return tree, snap
}

type validations struct {
	certificate.Validator
	atomic.Int64
}

func (v *validations) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*certificate.Certificate, error) {
	v.Add(1)
	return v.Validator.Validate(ctx, public.Of(public.Unwrap(snap)), repository, p)
}

func teamFlood(t *testing.T, c *crew) {
	need := needle.Locate("target")
	c.member(needle.Options{}).resolve(need)
	honest := c.entries()[0].Certificate
	for i := range 50 {
		c.plant(claim.Attempt{}, forge(honest, func(c *certificate.Certificate) { c.Artifact.Parts[0].Ref.Symbol = fmt.Sprint("F", i) }))
	}
	counted := &validations{Validator: certificate.New()}
	bob := c.member(needle.Options{Validator: counted})
	need.CacheOnly = true
	needletest.RequireResolution(t, bob.resolve(need), resolver.Miss)
	assert.EqualValues(t, 2*32, counted.Load(), "each in two spellings")
	needletest.RequireHit(t, needletest.Resolve(t, open(t, bob.Dir, bob.options), need))
}

func teamForgetting(t *testing.T, c *crew) {
	need := needle.Locate("target")
	c.member(needle.Options{}).resolve(need)
	bob := c.member(needle.Options{})
	alone := open(t, bob.Dir, needle.Options{StateDir: bob.options.StateDir, Repository: "fetcher"})
	id := bob.cached(need, resolver.ExactHit).Evidence[0].ID
	collect := func() {
		_, err := alone.GC(t.Context(), 0)
		require.NoError(t, err)
	}
	collect()
	bob.cached(need, resolver.ExactHit)

	for _, id := range []string{id, needletest.Resolve(t, alone, needle.Locate("NewClient")).Evidence[0].ID} {
		_, err := alone.Forget(t.Context(), id)
		require.NoError(t, err)
	}
	collect()
	bob.cached(need, resolver.Miss)
	assert.Len(t, c.entries(), 1, "what was forgotten was sent")

	assert.Equal(t, 1, bob.resolve(need).WorkerRuns)
	collect()
	bob.cached(need, resolver.ExactHit)
}

func teamOutage(t *testing.T, c *crew) {
	var log bytes.Buffer
	c.Silent.Store(true)
	ann := c.member(needle.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	var calls sync.WaitGroup
	for _, name := range []string{"target", "NewClient", "Total"} {
		calls.Go(func() {
			result, err := ann.resident.Resolve(t.Context(), needle.Locate(name))
			assert.True(t, err == nil && result.Complete(), err)
		})
	}
	calls.Wait()
	c.Silent.Store(false)
	another := c.member(needle.Options{StateDir: ann.options.StateDir, Logger: ann.options.Logger})
	another.cached(needle.Locate("parseFlags"), resolver.Miss)
	assert.Zero(t, c.RoundTrips.Load(), "the server was not left alone")
	assert.Equal(t, 1, strings.Count(log.String(), "did not answer"), log.String())

	local, err := sqlite.Open(t.Context(), filepath.Join(ann.options.StateDir, "needle.db"))
	require.NoError(t, err)
	defer local.Close()
	tree, _ := snapshotOf(t, ann.Dir)
	later := resolver.New(tree, local, &resolver.Options{
		Repository: "fetcher", Team: c.connect(c.URL("admin")), Sharing: local,
		Now: func() time.Time { return time.Now().Add(time.Minute) },
	})
	needletest.Resolve(t, later, needle.Locate("parseFlags"))
	assert.Len(t, c.entries(), 3)
}

func teamReadOnly(t *testing.T, c *crew) {
	c.member(needle.Options{}).resolve(needle.Locate("target"))
	c.db.Exec(t, "CREATE USER ci PASSWORD 'p' IN ROLE pg_read_all_data")
	var log bytes.Buffer
	ci := c.member(needle.Options{Team: c.connect(c.URL("ci:p")), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	ci.resolve(needle.Locate("NewClient"))
	ci.cached(needle.Locate("target"), resolver.ExactHit)
	assert.Equal(t, 1, strings.Count(log.String(), "not being sent"), log.String())
}

func teamBacklog(t *testing.T, c *crew) {
	ann := c.member(needle.Options{})
	alone := open(t, ann.Dir, needle.Options{StateDir: ann.options.StateDir, Repository: "fetcher"})
	for i := range 40 {
		needletest.Submit(t, alone, claim.Proposal{
			Subject: about("target"), Locations: cite("primary client.go target"), Absent: []string{fmt.Sprint("Word", i)},
		})
	}
	ann.cached(needle.Locate("Total"), resolver.Miss)
	assert.Len(t, c.entries(), 40)
}

func teamOnlyHits(t *testing.T, c *crew) {
	ann := c.member(needle.Options{})
	alone := open(t, ann.Dir, needle.Options{StateDir: ann.options.StateDir, Repository: "fetcher"})
	needletest.Resolve(t, alone, needle.Locate("target"))
	ann.cached(needle.Locate("target"), resolver.ExactHit)
	assert.Zero(t, c.Connections.Load(), "a local hit used the network")
	require.NoError(t, ann.resident.Close())
	assert.Len(t, c.entries(), 1)

	needletest.Resolve(t, alone, needle.Locate("NewClient"))
	doctor(t, ann.Dir, ann.options)
	assert.Len(t, c.entries(), 2)
}
