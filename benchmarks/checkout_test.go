package benchmarks

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/snapshot"
)

// Target: twice as fast as git worktree add on the large tree.
//
// The two take turns, and nothing is removed until the end, because a file
// system is slow to make files just after many were deleted.
func BenchmarkCheckout(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		dir, runs := t.dir(b), b.TempDir()
		source, err := snapshot.Open(b.Context(), dir, &snapshot.Options{Sweep: true})
		require.NoError(b, err)
		defer source.Close()
		s, err := source.Snapshot(b.Context())
		require.NoError(b, err)
		var git time.Duration
		for b.Loop() {
			checkout, err := s.Checkout(b.Context(), runs)
			require.NoError(b, err)
			b.StopTimer()
			start := time.Now()
			run(b, dir, "git", "worktree", "add", "--quiet", "--detach", filepath.Join(checkout.RunDir, "git"))
			git += time.Since(start)
			b.Cleanup(func() { require.NoError(b, checkout.Close()) })
			b.StartTimer()
		}
		b.ReportMetric(float64(s.Len()), "files")
		timesFaster(b, git/time.Duration(b.N), "git-worktree-add")
	})
}
