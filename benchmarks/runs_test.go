package benchmarks

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/testrepo"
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
	timed := func(n *needle.Needle, need claim.Need) time.Duration {
		start := time.Now()
		mustHit(b, n, need)
		return time.Since(start)
	}
	var with, plain time.Duration
	for b.Loop() {
		with, plain = with+timed(withRuns, need), plain+timed(without, need)
	}
	b.ReportMetric(float64(with-plain)/float64(b.N), "extra-ns")
	b.ReportMetric(float64(with)/float64(plain), "x-plain-hit")
}
