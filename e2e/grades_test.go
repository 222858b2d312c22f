package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot"
)

const searchNoMore = "Do not search for it again"

// shop has roundPrice, which seven tests call and one reaches through Total, and Tax, which another package uses.
func shop(t *testing.T, options needle.Options) *project {
	tests := "package price\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) { _ = Total(1) }\n"
	for i := range 7 {
		tests += fmt.Sprintf("\nfunc TestRound%d(t *testing.T) { _ = roundPrice(%[1]d) }\n", i)
	}
	return attach(t, needletest.FromMap(t, map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n",
		"price/price.go": `package price

var Tax = 2

func roundPrice(cents int) int {
	whole := floor(cents)

	return whole * 100
}

func floor(cents int) int { return cents / 100 }

func Total(cents int) int {
	net := roundPrice(cents)
	return net + roundPrice(Tax)
}
`,
		"price/price_test.go": tests,
		"cart/cart.go":        "package cart\n\nimport \"shop/price\"\n\nfunc Exempt() { price.Tax = 0 }\n\nfunc floor(a, b int) {}\n",
		"NOTES.md":            "Set ROUNDING_MODE to change it.\n",
	}), options)
}

func ofType(result *resolver.Result, p claim.Predicate) (lines []string) {
	for _, e := range result.Evidence {
		if e.Type == p {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", e.Path, e.Line, e.Symbol, e.Role)))
		}
	}
	return lines
}

func TestUsesComeFromTheWholeRepository(t *testing.T) {
	p := shop(t, needle.Options{})
	result := p.resolve(needle.Uses("Tax").Within("price"))
	assert.Equal(t, []string{"cart/cart.go:5 Exempt write", "price/price.go:15 Total read"}, ofType(result, claim.Uses))
	assert.True(t, result.Resolution == resolver.Derived && result.Succeeded())
	assert.Contains(t, result.View, searchNoMore)
	assert.Zero(t, p.stats().Artifacts)

	need := needle.Uses("roundPrice")
	assert.Equal(t, 1, strings.Count(p.resolve(need).View, " Total\n"), "two uses in one declaration are shown together")
	need.Budget = 700
	result = p.resolve(need)
	assert.Len(t, result.Evidence, 9)
	assert.Regexp(t, `\(\d of 9 uses; `, result.View)
	assert.NotContains(t, result.View, searchNoMore)
	assert.False(t, p.resolve(needle.Uses("Absent")).Succeeded())
}

func TestACutListOfTestsSaysSo(t *testing.T) {
	p, need := shop(t, needle.Options{}), needle.Tests("roundPrice")
	for range 2 {
		result := p.resolve(need)
		assert.Equal(t, [2]int{3, 4}, [2]int{len(result.Evidence), result.Omitted["tests"]})
		assert.Contains(t, result.View, "3 of 7 tests; tests --all")
		assert.NotContains(t, result.View, searchNoMore)
		needletest.RequireLead(t, result, "price/price_test.go:TestTotal")
		assert.Contains(t, result.Leads[0].Why, "Total")
		assert.NotEmpty(t, result.Leads[0].Argv)
	}
	need.All = true
	result := p.resolve(need)
	require.Len(t, result.Evidence, 7)
	assert.Empty(t, result.Omitted)
	for _, test := range result.Evidence {
		assert.Contains(t, result.View, approval.Payload{Argv: test.Argv}.Line())
	}
}

func TestANameGetsAWholeAnswer(t *testing.T) {
	result := shop(t, needle.Options{}).resolve(needle.Context("roundPrice"))
	assert.True(t, strings.HasPrefix(result.View, "Found: roundPrice"), result.View)
	for _, want := range []string{"\n7\n8   return whole * 100", "it calls: floor price/price.go:11", "14 call| net := roundPrice(cents)", "3 of 7 tests"} {
		assert.Contains(t, result.View, want)
	}
	assert.Equal(t, "price/price.go:14 Total call", ofType(result, claim.Uses)[0])

	setting := fetcher(t).resolve(needle.Context("--retries"))
	assert.Contains(t, setting.View, `"retries", 3,`)
	assert.NotEmpty(t, ofType(setting, claim.RuntimeFlow), setting.View)
	assert.Contains(t, ofType(setting, claim.Uses), "client.go:12 Client.Do read")
}

func TestNoReplyIsEmptyHanded(t *testing.T) {
	p := shop(t, needle.Options{})
	assert.Contains(t, p.resolve(needle.Locate("round_price")).Near, "roundPrice")
	for _, need := range []claim.Need{needle.Locate("ROUNDING_MODE"), needle.Context("ROUNDING_MODE"), needle.Uses("ROUNDING_MODE")} {
		result := p.resolve(need)
		needletest.RequireLead(t, result, "NOTES.md")
		assert.Empty(t, result.Evidence)
	}
	ambiguous := p.resolve(needle.Context("floor"))
	needletest.RequireResolution(t, ambiguous, resolver.Ambiguous)
	for _, signature := range []string{"7 func floor(a, b int)", "11 func floor(cents int) int"} {
		assert.Contains(t, ambiguous.View, signature)
	}
}

func TestACallerCannotChangeWhatIsRemembered(t *testing.T) {
	p := shop(t, needle.Options{})
	for _, need := range []claim.Need{needle.Context("roundPrice"), needle.Tests("roundPrice"), needle.Locate("floor"), needle.Trace("Tax")} {
		p.resolve(need)
		first := p.resolve(need)
		for _, leads := range [][]claim.Lead{first.Leads, first.Callees} {
			for i := range leads {
				clear(leads[i].Excerpt)
				clear(leads[i].Argv)
				leads[i].Path = "spoilt"
			}
		}
		assert.Equal(t, first.View, p.resolve(need).View)
	}
}

// A passer says that every test passed, and counts them.
type passer struct{ ran int }

func (r *passer) RunTests(_ context.Context, snap *public.Snapshot, _ string, plans []claim.TestPlan) (runs []claim.TestRun, _ error) {
	for _, plan := range plans {
		runs = append(runs, claim.TestRun{Plan: plan, Snapshot: snap.ID(), Status: claim.Passed})
	}
	r.ran += len(plans)
	return runs, nil
}

func TestAllTheTestsThatAreListedAreRun(t *testing.T) {
	p, ctx, runner := shop(t, needle.Options{}), t.Context(), &passer{}
	p.resolve(needle.Tests("roundPrice"))
	tree, err := snapshot.Open(ctx, p.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	defer tree.Close()
	gate := resolver.New(tree, openDatabase(t, p.options.StateDir), &resolver.Options{RunTests: runner.RunTests})
	need := needle.Tests("roundPrice").Run()
	need.All = true
	result := needletest.Resolve(t, gate, need)
	require.NoError(t, gate.Flush(ctx))
	needletest.RequireComplete(t, result)
	assert.Equal(t, [2]int{7, 7}, [2]int{runner.ran, len(result.Evidence)})
	replayed, err := gate.Replay(ctx, result.Proof)
	require.NoError(t, err)
	needletest.RequireHit(t, replayed)
}
