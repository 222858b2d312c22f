package snapshot_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/snapshot"
)

// BenchmarkRepository measures the repository that NEEDLE_BENCH_REPO names,
// beside the git commands that the targets are ratios of. It writes one
// temporary file there.
func BenchmarkRepository(b *testing.B) {
	dir, cacheDir := os.Getenv("NEEDLE_BENCH_REPO"), b.TempDir()
	if dir == "" {
		b.Skip("set NEEDLE_BENCH_REPO to a git worktree")
	}
	run := func(name string, do func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				do()
			}
		})
	}
	git := func(args ...string) func() {
		return func() {
			require.NoError(b, exec.CommandContext(b.Context(), "git", append([]string{"-C", dir}, args...)...).Run())
		}
	}
	lookUp := func(s *snapshot.Snapshot) {
		remember(b, s, 0, func(s *snapshot.Snapshot) int { return len(s.FilesIn("", "ReadFull")) })
	}
	scratch, edits := filepath.Join(dir, "needle-benchmark.txt"), 0
	edit := func() {
		edits++
		require.NoError(b, os.WriteFile(scratch, []byte(strconv.Itoa(edits)), 0o644))
	}
	edit()
	defer func() { _ = os.Remove(scratch) }()
	settle()

	run("git status", git("status"))
	run("git grep", git("grep", "ReadFull"))
	run("first scan", func() { once(b, dir, b.TempDir()) })
	lookUp(once(b, dir, cacheDir))
	run("new process", func() { lookUp(once(b, dir, cacheDir)) })
	run("new process after an edit", func() { edit(); lookUp(once(b, dir, cacheDir)) })

	tree := open(b, dir, &snapshot.Options{CacheDir: cacheDir})
	s := take(b, tree)
	cited := s.FilesIn("", "ReadFull")[0].Path
	run("FilesIn", func() { s.FilesIn("", "ReadFull") })
	run("Confirm", func() { tree.Confirm(s, cited) })
	run("resident", func() { lookUp(take(b, tree)) })
	run("edit alone", edit)
	run("resident after an edit", func() { edit(); lookUp(take(b, tree)) })
	b.Run("heap", func(b *testing.B) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		b.ReportMetric(float64(stats.HeapAlloc)/1e6, "MB")
	})
}
