package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/resolver"
)

// A liar gives set answers, so that every way of being wrong can be shown to the judge.
type liar struct {
	answers map[string]resolver.Result
	// picks is asked when the file has been edited.
	picks func() []claim.Lead
}

func (l liar) Resolve(_ context.Context, need claim.Need) (*resolver.Result, error) {
	result, ok := l.answers[need.Subject.Name]
	if !ok {
		return &resolver.Result{Resolution: resolver.Ambiguous, Missing: []string{"location"}}, nil
	}
	result.Resolution, result.Satisfied = resolver.Derived, []string{"location"}
	return &result, nil
}

func (l liar) affected(context.Context, string, []byte) ([]claim.Lead, error) {
	return l.picks(), nil
}

func TestUsesAreMarked(t *testing.T) {
	at := func(line int) place { return place{"shop_test.go", line} }
	use := func(p place) resolver.Evidence {
		return resolver.Evidence{Type: claim.Uses, Path: p.path, Line: p.line}
	}
	lead := func(p place) claim.Lead { return claim.Lead{Path: p.path, Line: p.line} }
	truth := &usesTruth{
		Files:      []string{"shop.go", "shop_test.go"},
		Unresolved: map[string][]place{"Price": {at(20), at(21)}},
		Declarations: []declaration{
			{"shop.go", "Price", kindFunction, []int{9}, []place{at(1), at(2), at(3)}, nil},
			{"shop.go", "Total", kindFunction, []int{7}, []place{at(4)}, nil},
			{"other.go", "Price", kindField, []int{1}, []place{at(7)}, nil},
		},
	}
	var misses strings.Builder
	j := newJudge(liar{answers: map[string]resolver.Result{"shop.go:Price": {
		Evidence: []resolver.Evidence{
			{Type: claim.ImplementationLocation, Path: "shop.go", Line: 9},
			use(at(1)), use(at(1)), use(at(7)), use(at(20)), use(place{"unread.go", 1}),
		},
		Leads: []claim.Lead{lead(at(1)), lead(at(2)), lead(at(8)), lead(at(21))},
	}}}, clone(testrepo.New(t, goShop).Dir), sampling{}, &misses)

	score, err := j.uses(t.Context(), truth)
	require.NoError(t, err)
	assert.Equal(t, usesTally{declarations: 3, unknown: 2, uses: 5, proved: 1, leads: 1, falseProved: 1, unconfirmedProved: 2, falseLeads: 1, unconfirmedLeads: 1}, score.total())
	assert.Equal(t, usesTally{declarations: 1, unknown: 1, uses: 1}, *score[kindField])
	assert.Contains(t, misses.String(), "FALSE\tshop.go:Price\tshop_test.go:7\tfunc TestPrice(t *testing.T) { Price(); Setup() }\tit is the field at other.go:1\n")
	assert.Contains(t, misses.String(), "missed\tshop.go:Price\tshop_test.go:3\timport \"testing\"\n")
}

func TestTestsAreMarked(t *testing.T) {
	repo := testrepo.New(t, goShop)
	proved := func(name string) resolver.Evidence {
		return resolver.Evidence{Type: claim.FocusedTests, Path: "shop_test.go", Symbol: name}
	}
	lead := func(name string) claim.Lead { return claim.Lead{Path: "shop_test.go", Symbol: name} }
	j := newJudge(liar{
		answers: map[string]resolver.Result{
			"shop.go:Price":  {Evidence: []resolver.Evidence{proved("TestPrice/cheap"), proved("TestSkipped")}},
			"shop.go:Setup":  {Leads: []claim.Lead{lead("TestTotal"), lead("TestPriceX"), lead(""), lead("TestPrice")}},
			"shop.go:Total":  {Leads: []claim.Lead{lead("TestTotal")}},
			"shop.go:Unused": {Evidence: []resolver.Evidence{proved("TestTotal")}},
		},
		picks: func() []claim.Lead {
			assert.Equal(t, "1\t1\tshop.go", repo.Git("diff", "--numstat"))
			return []claim.Lead{lead("TestTotal")}
		},
	}, clone(repo.Dir), sampling{}, io.Discard)

	score, err := j.tests(t.Context(), record(t, repo, "tests", "go").Coverage)
	require.NoError(t, err)
	assert.Equal(t, testsScore{covered: 3, found: 2, proved: 2, running: 1, unconfirmed: 1, needed: 4, caught: 2, picked: 3, suite: 6}, score)
	assert.Empty(t, repo.Git("status", "--porcelain"))
}

func TestSettingsAreMarked(t *testing.T) {
	primary := func(start int) []resolver.Evidence {
		return []resolver.Evidence{{Role: claim.Primary, Path: "shop.go", Line: start, StartLine: start, EndLine: start + 2}}
	}
	right, other := claim.Lead{Path: "shop.go", Line: 5, StartLine: 5, EndLine: 5}, claim.Lead{Path: "other.go", Line: 5, StartLine: 5, EndLine: 5}
	j := newJudge(liar{answers: map[string]resolver.Result{
		"--right":   {Evidence: primary(4)},
		"--wrong":   {Evidence: primary(6), Leads: []claim.Lead{right}},
		"--third":   {Leads: []claim.Lead{other, other, right}},
		"--fourth":  {Leads: []claim.Lead{other, other, other, right}},
		"--nowhere": {Evidence: primary(4)},
	}}, clone(t.TempDir()), sampling{}, io.Discard)
	settings := []setting{{claim.CLIOption, "--nowhere", nil}}
	for _, name := range []string{"--right", "--wrong", "--third", "--fourth"} {
		settings = append(settings, setting{claim.CLIOption, name, []place{{"shop.go", 5}}})
	}

	scores, err := j.settings(t.Context(), settings)
	require.NoError(t, err)
	assert.Equal(t, []*settingsScore{{kind: claim.CLIOption, defined: 4, proved: 1, wrong: 1, led: 1, undefined: 1, unconfirmed: 1}}, scores)
}

func TestCompareAsksAtTheTruthsCommitAndFailsOnAFalseProof(t *testing.T) {
	repo := testrepo.New(t, `
-- go.mod --
module example.com/shop
-- main.go --
package main

import "flag"

var retries = flag.Int("retries", 3, "how often to try")

func main() { flag.Parse() }
`)
	commit := repo.Git("rev-parse", "HEAD")
	repo.Remove("main.go")
	repo.Commit()
	compareWith := func(line string) (string, error) {
		file := filepath.Join(t.TempDir(), "truth.json")
		require.NoError(t, os.WriteFile(file, []byte(`[{"commit": "`+commit+`",
			"settings": [{"kind": "cli_option", "name": "--retries", "definitions": [["main.go", `+line+`]]}]}]`), 0o600))
		var out strings.Builder
		err := run(t.Context(), &out, []string{"compare", "-C", repo.Dir, "-v", file})
		return out.String(), err
	}

	out, err := compareWith("5")
	require.NoError(t, err)
	assert.Regexp(t, `proved +1 of 1`, out)
	out, err = compareWith("7")
	require.ErrorContains(t, err, "1 proved uses, declarations or settings are false")
	assert.Contains(t, out, "FALSE\t--retries\tmain.go:5")
}

func TestADrawFollowsItsSeed(t *testing.T) {
	all := make([]int, 100)
	for i := range all {
		all[i] = i
	}
	first := draw(sampling{size: 10, seed: 1}, all, strconv.Itoa)
	assert.Len(t, first, 10)
	assert.Equal(t, first, draw(sampling{size: 10, seed: 1}, all, strconv.Itoa))
	assert.NotEqual(t, first, draw(sampling{size: 10, seed: 2}, all, strconv.Itoa))
	assert.Equal(t, []int{7, 77}, draw(sampling{only: regexp.MustCompile(`^7+$`)}, all, strconv.Itoa))
}
