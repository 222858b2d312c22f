package benchmarks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store/sqlite"
)

const flow = `{"subject": {"name": "--retries"},
	"locations": [{"role": "primary", "path": "fetcher/flags.go", "symbol": "parseFlags"}],
	"flow": [{"role": "producer", "path": "fetcher/flags.go", "symbol": "parseFlags"},
		{"role": "carrier", "path": "fetcher/config.go", "symbol": "Config", "via": "Retries"},
		{"role": "consumer", "path": "fetcher/client.go", "symbol": "Client.Do", "via": "Retries"}]}`

// An operation is one thing that a user does, through each interface that has it.
type operation struct {
	name    string
	library func(*testing.B)
	command []string
	// tool is the name and the arguments of an MCP call.
	tool [2]string
	// want is in the output of the command and the tool.
	want string
}

// Targets: through the library, every hit 100 times faster than git status on
// the small tree and 1,000 times on the large, and no slower on the huge or
// with a full store. Through the CLI, 1.5 times on the large and 1 on the huge.
func BenchmarkOperations(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		state := b.TempDir()
		n := needletest.Open(b, t.dir(b), &needle.Options{StateDir: state})
		operations := prepare(b, t, n)
		for _, stored := range []int{10, 100_000} {
			b.Run(fmt.Sprint("stored=", stored), func(b *testing.B) {
				fill(b, n, state, stored)
				program, request, status := cli(b), mcpServer(b, t.dir(b), state), t.git(b, "status")
				for _, o := range operations {
					measure(b, o.name+"/library", status, o.library)
					b.Run(o.name+"/cli", func(b *testing.B) {
						t.inTurnWithStatus(b, func() {
							require.Contains(b, run(b, t.dir(b), program, append([]string{"--state", state, "--json"}, o.command...)...), o.want)
						})
					})
					if params := fmt.Sprintf(`{"name":%q,"arguments":%s}`, o.tool[0], o.tool[1]); o.tool[0] != "" {
						measure(b, o.name+"/mcp", status, func(*testing.B) { request("tools/call", params, o.want) })
					}
				}
			})
		}
	})
}

func measure(b *testing.B, name string, status time.Duration, f func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		f(b)
		var times []time.Duration
		for b.Loop() {
			times = append(times, timed(func() { f(b) }))
		}
		report(b, times, status, "git-status")
	})
}

// inTurnWithStatus times a whole process. The machine's speed drifts by more than
// such a one differs from git status, so the two take turns.
func (t *tree) inTurnWithStatus(b *testing.B, process func()) {
	var own, status []time.Duration
	for range 15 {
		own = append(own, timed(process))
		status = append(status, timed(func() { run(b, t.dir(b), "git", "status") }))
	}
	report(b, own, median(status), "git-status")
}

// prepare stores the evidence that the operations use.
func prepare(b *testing.B, t *tree, n *needle.Needle) []operation {
	ctx, file := b.Context(), filepath.Join(b.TempDir(), "proposal.json")
	require.NoError(b, os.WriteFile(file, []byte(flow), 0o600))
	proposal, err := claim.ReadProposal(strings.NewReader(flow))
	require.NoError(b, err)
	proof := needletest.Submit(b, n, proposal).Proof
	mustComplete(b, n, needle.Locate(t.symbol))
	mustComplete(b, n, needle.Tests(t.symbol))
	storeALoneClaim(b, t, n)

	hit := func(name string, route claim.Route, subject string, want resolver.Resolution) operation {
		need := evidence.NeedFor(route, subject)
		var types []claim.Predicate
		for _, o := range need.Obligations {
			types = append(types, o.Predicate)
		}
		arguments, err := json.Marshal(map[string]any{"subject": subject, "want": types})
		require.NoError(b, err)
		return operation{name, func(b *testing.B) { mustHit(b, n, need) }, []string{string(route), "--", subject},
			[2]string{"need_context", string(arguments)}, string(want)}
	}
	return []operation{
		hit("location", claim.LocateRoute, t.symbol, resolver.ExactHit),
		hit("tests", claim.TestsRoute, t.symbol, resolver.ExactHit),
		hit("flow", claim.TraceRoute, "--retries", resolver.CompositeHit),
		hit("claim", claim.LocateRoute, "fetcher:target", resolver.ClaimHit),
		{"submit", func(b *testing.B) { needletest.Submit(b, n, proposal) }, []string{"submit", file},
			[2]string{"submit_evidence", strings.Join(strings.Fields(flow), " ")}, "CompositeHit"},
		{name: "replay", library: succeeds(func() (any, error) { return n.Replay(ctx, proof) }), command: []string{"replay", proof}, want: "CompositeHit"},
		{name: "explain", library: succeeds(func() (any, error) { return n.Explain(ctx, needle.Trace("--retries")) }),
			command: []string{"explain", "--", "--retries"}, want: "dependencies"},
		{name: "list", library: succeeds(func() (any, error) { return n.List(ctx, []string{"retries"}, 50) }), command: []string{"list", "retries"}, want: "flow"},
		{name: "stats", library: succeeds(func() (any, error) { return n.Stats(ctx) }), command: []string{"stats"}, want: "artifacts"},
	}
}

func succeeds(f func() (any, error)) func(*testing.B) {
	return func(b *testing.B) {
		if _, err := f(); err != nil {
			b.Fatal(err)
		}
	}
}

// storeALoneClaim leaves a promoted location whose supporting code is gone.
func storeALoneClaim(b *testing.B, t *tree, n *needle.Needle) {
	path := filepath.Join(t.dir(b), "fetcher", "gone.go")
	require.NoError(b, os.WriteFile(path, []byte("package main\nfunc gone() {}\n"), 0o600))
	needletest.Submit(b, n, claim.Proposal{Subject: claim.Subject{Name: "fetcher:target"}, Locations: []claim.Citation{
		{Role: claim.Primary, Path: "fetcher/client.go", Symbol: "target"}, {Role: claim.Supporting, Path: "fetcher/gone.go", Symbol: "gone"},
	}})
	require.NoError(b, os.Remove(path))
	_, err := n.Promote(b.Context(), claim.ImplementationLocation, 0)
	require.NoError(b, err)
}

// fill adds made-up artifacts until the repository has so many.
func fill(b *testing.B, n *needle.Needle, state string, artifacts int) {
	stats, err := n.Stats(b.Context())
	require.NoError(b, err)
	database, err := sqlite.Open(b.Context(), filepath.Join(state, "needle.db"))
	require.NoError(b, err)
	defer database.Close()
	for next := stats.Artifacts; next < artifacts; {
		batch := make([]*certificate.Certificate, min(1000, artifacts-next))
		for i := range batch {
			batch[i] = storefixture.Certificate(stats.Repository, fmt.Sprintf("Fixture.Stored%dx", next), 1)
			next++
		}
		require.NoError(b, database.Put(b.Context(), storefixture.Attempt(stats.Repository, "fill"), batch))
	}
}
