package benchmarks

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

// Target: looking up a test's status adds a few microseconds to a hit.
func BenchmarkTestStatus(b *testing.B) {
	testrepo.Program(b, "bwrap")
	repo := testrepo.New(b, "-- go.mod --\nmodule a\n-- a.go --\npackage a\nfunc A() {}\n"+
		"-- a_test.go --\npackage a\nimport \"testing\"\nfunc TestA(*testing.T) { A() }\n")
	database, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "needle.db"))
	require.NoError(b, err)
	defer database.Close()
	open := func(claims store.ClaimStore) *needle.Needle {
		n, err := needle.Open(b.Context(), repo.Dir, &needle.Options{StateDir: b.TempDir(), Store: claims, TrustTests: true})
		require.NoError(b, err)
		return n
	}
	withRuns, without, need := open(database), open(struct{ store.ClaimStore }{database}), needle.Tests("A")
	defer withRuns.Close()
	defer without.Close()
	mustComplete(b, withRuns, need.Run())
	timed := func(n *needle.Needle) float64 {
		start := time.Now()
		mustHit(b, n, need)
		return float64(time.Since(start))
	}
	var with, plain []float64
	for b.Loop() {
		with, plain = append(with, timed(withRuns)), append(plain, timed(without))
	}
	slices.Sort(with)
	slices.Sort(plain)
	b.ReportMetric(with[b.N/2]-plain[b.N/2], "median-extra-ns")
	b.ReportMetric(with[b.N/2]/plain[b.N/2], "x-plain-hit")
}
