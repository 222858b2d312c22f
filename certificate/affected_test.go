package certificate_test

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/public"
)

const shop = `
-- go.mod --
module example.com/shop

go 1.22
-- README.md --
A shop.
-- price/price.go --
package price

import "fmt"

type Money int

func (m Money) String() string { return "$" }
func (m Money) Double() Money  { return m * 2 }

type Rounder interface{ Round(Money) Money }
type Down struct{}

func (Down) Round(m Money) Money { return m }

func Tax(m Money) Money   { return m / 5 }
func Total(m Money) Money { return m + Tax(m) }
func Show(m Money) string { return fmt.Sprint(m) }
func Gone()               {}
-- price/testdata/list.json --
[]
-- price/price_test.go --
package price

import "testing"

func TestTax(t *testing.T)    { Tax(1) }
func TestTotal(t *testing.T)  { Total(1) }
func TestDouble(t *testing.T) { Money(1).Double() }
func TestNames(t *testing.T)  { _ = []any{Tax} }
func TestTable(t *testing.T) {
	t.Run("with tax", func(t *testing.T) { Tax(2) })
	t.Run("without", func(t *testing.T) {})
}
-- till/till.go --
package till

import "example.com/shop/price"

func init() { println("ready") }

func Pay(r price.Rounder) { r.Round(1) }
func Close()              { price.Gone() }
-- till/till_test.go --
package till

import "testing"

func TestPay(t *testing.T)   { Pay(nil) }
func TestClose(t *testing.T) { Close() }
`

func symbolsOf(leads []claim.Lead) (symbols []string) {
	for _, lead := range leads {
		symbols = append(symbols, lead.Symbol)
	}
	return symbols
}

func TestAffectedTests(t *testing.T) {
	for name, c := range map[string]struct{ file, from, to, want, unmapped string }{
		"a function, through its caller": {"price/price.go", "m / 5", "m / 4", "TestTax TestNames TestTable TestTotal", ""},
		"a method that is called":        {"price/price.go", "m * 2", "m + m", "TestDouble", ""},
		"an implementation":              {"price/price.go", "Money { return m }", "Money { return 0 }", "TestPay", ""},
		"a method that fmt calls":        {"price/price.go", `"$"`, `"€"`, "TestTax TestNames TestTable TestTotal TestDouble TestPay", ""},
		"a deleted function":             {"price/price.go", "func Gone()               {}", "", "TestClose", ""},
		"what runs at start-up":          {"till/till.go", `"ready"`, `"set"`, "TestPay TestClose", ""},
		"a test":                         {"price/price_test.go", "Total(1)", "Total(2)", "TestTotal", ""},
		"a comment":                      {"price/price.go", "type Down", "// Down rounds.\ntype Down", "", ""},
		"prose":                          {"README.md", "shop", "store", "", ""},
		"data":                           {"price/testdata/list.json", "[]", "[1]", "TestTax TestNames TestTable TestTotal TestDouble", "price/testdata/list.json"},
	} {
		t.Run(name, func(t *testing.T) {
			before := map[string][]byte{}
			for _, file := range txtar.Parse([]byte(shop)).Files {
				if file.Name == c.file {
					before[c.file] = file.Data
				}
			}
			require.Contains(t, string(before[c.file]), c.from)
			j := newJudge(t, strings.Replace(shop, string(before[c.file]), strings.Replace(string(before[c.file]), c.from, c.to, 1), 1))
			affected, err := j.Affected(t.Context(), j.snap, claim.World{OS: "linux", Arch: "amd64"}, before)
			require.NoError(t, err)
			assert.ElementsMatch(t, strings.Fields(c.want), symbolsOf(affected.Tests))
			assert.ElementsMatch(t, strings.Fields(c.unmapped), affected.Unmapped)
			assert.Equal(t, c.want != "", len(affected.Commands) == 1, affected.Commands)
		})
	}
}

func TestTestsThatOnlyReachOrNameASubjectAreLeads(t *testing.T) {
	j, subject := newJudge(t, shop), claim.Subject{Kind: claim.Symbol, Name: "Tax"}
	tests, err := j.Index.Tests(t.Context(), j.snap, subject, claim.World{OS: "linux", Arch: "amd64"})
	require.NoError(t, err)
	assert.Equal(t, []string{"TestTax", "TestTable"}, symbolsOf(tests.Proved))
	require.Equal(t, []string{"TestTotal", "TestNames"}, symbolsOf(tests.Leads))
	assert.Equal(t, "TestTotal → Total → Tax", tests.Leads[0].Why)
	assert.Equal(t, []string{"go", "test", "./price", "-run", "^TestTotal$"}, tests.Leads[0].Argv)
}

func TestSubtests(t *testing.T) {
	j := newJudge(t, shop)
	cite := func(name string) claim.Proposal {
		return claim.Proposal{Subject: claim.Subject{Name: "Tax"}, Tests: []claim.TestCitation{{Path: "price/price_test.go", Name: name}}}
	}
	j.requireVerdict(t, cite("TestTable/with tax"), "")
	j.requireVerdict(t, cite("TestTable/without"), unproved+"is not proved to use Tax")
	j.requireVerdict(t, cite("TestTable/invented"), "0 subtests")

	certificates, err := j.Validate(t.Context(), public.Of(j.snap), "repository", cite("TestTable/with_tax"))
	require.NoError(t, err)
	assert.Equal(t, []string{"go", "test", "./price", "-run", "^TestTable$/^with_tax$"}, certificates[0].Artifact.Parts[0].Plan.Argv)
}
