package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store/sqlite"
)

const doubling = `-- go.mod --
module double
-- double.go --
package double

func Double(n int) int { return 2 * n }
-- double_test.go --
package double

import "testing"

func TestPasses(t *testing.T) { _ = Double(1) }
func TestFails(t *testing.T)  { t.Fatal("long", "output", Double(1)) }
func TestSkips(t *testing.T)  { t.Skip(Double(1)) }
`

func statuses(result *resolver.Result) map[string]claim.TestStatus {
	found := map[string]claim.TestStatus{}
	for _, e := range result.Evidence {
		found[e.Symbol] = e.Status
	}
	return found
}

func TestARunHoldsForOneSnapshotAndToolchain(t *testing.T) {
	testrepo.Program(t, "bwrap")
	database, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "needle.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, database.Close()) })
	p := attach(t, needletest.FromTxtar(t, doubling), needle.Options{Store: database, Repository: "double"})
	trusting := open(t, p.Dir, needle.Options{Store: database, Repository: "double", StateDir: t.TempDir(), TrustTests: true})
	need := needle.Tests("Double")
	located := map[string]claim.TestStatus{"TestPasses": claim.Located, "TestFails": claim.Located, "TestSkips": claim.Located}
	ran := map[string]claim.TestStatus{"TestPasses": claim.Passed, "TestFails": claim.Failed, "TestSkips": claim.Inconclusive}

	result := p.resolve(need.Run())
	assert.Equal(t, located, statuses(result))
	assert.Equal(t, []string{resolver.Executed}, result.Missing)
	assert.Contains(t, result.Reason, "--trust-tests")
	requests, err := database.Requests(t.Context(), "double", 1)
	require.NoError(t, err)
	assert.Equal(t, approval.ByAbsence, requests[0].Source)

	result = needletest.Resolve(t, trusting, need.Run())
	assert.Equal(t, ran, statuses(result))
	assert.Equal(t, resolver.PartialHit, result.Resolution)
	assert.Equal(t, "TestSkips is inconclusive: the test was skipped", result.Reason)
	assert.Contains(t, result.View, "double_test.go:6: long output 2")
	assert.Equal(t, ran, statuses(p.cached(need, resolver.ExactHit)))

	elsewhere := need.Run()
	elsewhere.World.OS = "windows"
	result = needletest.Resolve(t, trusting, elsewhere)
	assert.Equal(t, located, statuses(result))
	assert.Contains(t, result.Reason, "cannot run on this machine")

	p.Write("README.md", "An edit.\n")
	assert.Equal(t, located, statuses(p.cached(need, resolver.ExactHit)))
	p.Remove("README.md")
	one := p.resolve(needle.Tests("TestPasses").OfKind(claim.Test).Run())
	assert.True(t, one.Complete(), one.View)

	plan := claim.TestPlan{Runner: "go", Argv: one.Evidence[0].Argv, Cwd: "."}
	runs, err := database.Runs(t.Context(), "double", []claim.PlanID{plan.ID()})
	require.NoError(t, err)
	require.Len(t, runs, 1)
	require.FileExists(t, runs[0].Toolchain[0].Path)
	runs[0].Toolchain[0].Path = os.Args[0] // as if another program had taken its place
	require.NoError(t, database.PutRuns(t.Context(), "double", runs))
	assert.Equal(t, claim.Located, statuses(p.cached(need, resolver.ExactHit))["TestPasses"])
	assert.NoError(t, database.Check(t.Context()))
}
