package benchmarks

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

func mustComplete(b *testing.B, n *needle.Needle, need claim.Need) {
	result, err := n.Resolve(b.Context(), need)
	require.NoError(b, err)
	require.True(b, result.Complete(), result.View)
}

func mustHit(b *testing.B, n *needle.Needle, need claim.Need) {
	if result, err := n.Resolve(b.Context(), need); err != nil || !result.Resolution.Hit() {
		b.Fatal(result, err)
	}
}

// Target: 100 times faster than git status on the small tree, and 1,000 times on the large.
func BenchmarkResidentHit(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		n, need := t.open(b), needle.Locate(t.symbol)
		mustComplete(b, n, need)
		status := t.git(b, "status")
		b.ReportAllocs()
		for b.Loop() {
			mustHit(b, n, need)
		}
		timesFaster(b, status, "git-status")
	})
}

// Target: no slower than git status on the large tree.
func BenchmarkNewProcessHit(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		program, dir := cli(b), t.dir(b)
		arguments := []string{"--state", b.TempDir(), "--json", "locate", t.symbol}
		run(b, dir, program, arguments...)
		status := t.git(b, "status")
		for b.Loop() {
			require.Contains(b, run(b, dir, program, arguments...), "ExactHit")
		}
		timesFaster(b, status, "git-status")
	})
}

// Target: less than 5 times as long as git grep on the large tree.
func BenchmarkFirstLookup(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		program, dir := cli(b), t.dir(b)
		grep := t.git(b, "grep", "--word-regexp", claim.Subject{Kind: claim.Symbol, Name: t.symbol}.Word())
		for b.Loop() {
			run(b, dir, program, "--state", b.TempDir(), "locate", t.symbol)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(grep), "x-git-grep")
	})
}
