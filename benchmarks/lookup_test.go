package benchmarks

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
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

// Target: through the library, 30 times faster than git status on the large tree.
// Only the call is timed, and not the save.
func BenchmarkHitAfterASave(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		n, need, path := t.open(b), needle.Locate(t.symbol), filepath.Join(t.dir(b), "fetcher", "stats.go")
		program, command := cli(b), []string{"--state", b.TempDir(), "--json", "locate", t.symbol}
		mustComplete(b, n, need)
		run(b, t.dir(b), program, command...)
		original, err := os.ReadFile(path)
		require.NoError(b, err)
		defer os.WriteFile(path, original, 0o644) //nolint:errcheck // the tree is a scratch copy
		status := t.git(b, "status")
		afterSaves := func(name string, hit func(*testing.B)) {
			b.Run(name, func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					require.NoError(b, os.WriteFile(path, fmt.Appendf(original, "// %s %d\n", name, len(times)), 0o644))
					times = append(times, timed(func() { hit(b) }))
				}
				report(b, times, status, "git-status")
			})
		}
		afterSaves("library", func(b *testing.B) { mustHit(b, n, need) })
		afterSaves("cli", func(b *testing.B) { require.Contains(b, run(b, t.dir(b), program, command...), "ExactHit") })
	})
}

// Target: 1.8 times the rate of one goroutine. Two Needles that share nothing show what the machine and the collector allow.
func BenchmarkHitsFromTwoGoroutines(b *testing.B) {
	const hits = 20_000 // enough to span several collections
	eachTree(b, func(b *testing.B, t *tree) {
		n, other, need := t.open(b), t.open(b), needle.Locate(t.symbol)
		mustComplete(b, n, need)
		mustComplete(b, other, need)
		atOnce := func(needles ...*needle.Needle) time.Duration {
			return timed(func() {
				var all sync.WaitGroup
				for _, n := range needles {
					all.Go(func() {
						for range hits {
							mustHit(b, n, need)
						}
					})
				}
				all.Wait()
			})
		}
		var one, two, apart []time.Duration
		for range 9 {
			one, two, apart = append(one, atOnce(n)), append(two, atOnce(n, n)), append(apart, atOnce(n, other))
		}
		b.ReportMetric(float64(median(one))/hits, "ns/op")
		b.ReportMetric(2*float64(median(one))/float64(median(two)), "x-one")
		b.ReportMetric(2*float64(median(one))/float64(median(apart)), "x-one-sharing-nothing")
	})
}

// Target: through the library, 5 times faster than git grep on the large tree.
// Each lookup is of another function or method, drawn with a fixed seed.
func BenchmarkMiss(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		names := t.functions(b)
		grep := t.git(b, "grep", "--word-regexp", claim.Subject{Kind: claim.Symbol, Name: names[0]}.Word())
		misses := func(b *testing.B, count int, workerRan func(name string) bool) {
			workerRan(t.symbol)
			var times []time.Duration
			for _, name := range names[:count] {
				var ran bool
				if took := timed(func() { ran = workerRan(name) }); ran {
					times = append(times, took)
				}
			}
			report(b, times, grep, "git-grep")
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)*9/10].Microseconds()), "p90-µs")
		}
		b.Run("library", func(b *testing.B) {
			n := t.open(b)
			misses(b, 200, func(name string) bool { return needletest.Resolve(b, n, needle.Locate(name)).WorkerRuns == 1 })
		})
		b.Run("cli", func(b *testing.B) {
			program, state := cli(b), b.TempDir()
			misses(b, 30, func(name string) bool {
				// An ambiguous name fails, and is left out.
				output, _ := exec.Command(program, "-C", t.dir(b), "--state", state, "--json", "locate", name).Output()
				return strings.Contains(string(output), `"worker_runs":1`)
			})
		})
	})
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// report replaces the time per iteration by the median of some times, and compares that with a baseline.
func report(b *testing.B, times []time.Duration, baseline time.Duration, name string) {
	b.ReportMetric(float64(median(times)), "ns/op")
	b.ReportMetric(float64(baseline)/float64(median(times)), "x-faster-than-"+name)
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

// functions returns the names of the tree's functions and methods, shuffled with a fixed seed.
func (t *tree) functions(b *testing.B) []string {
	var names []string
	declared := run(b, t.dir(b), "git", "grep", "-hoP", `^func (\(\w+ \*?\K\w+\) |\K)\w+`, "--", "*.go", ":!*_test.go", ":!test", ":!vendor")
	for line := range strings.Lines(declared) {
		names = append(names, strings.Replace(strings.TrimSpace(line), ") ", ".", 1))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	rand.New(rand.NewPCG(5, 6)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}
