package benchmarks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
)

// commonNames are among the words that most files of the Go distribution have. The first three are ambiguous.
var commonNames = []string{"Error", "String", "New", "fmt.Sprintf", "errors.New", "bytes.Buffer.String", "io.Writer.Write", "time.Time"}

// Targets, on the large tree once its files have been parsed: no call over a second, and a 99th percentile under 100 ms.
// Each name is located, and has its uses and its tests found, and each question is asked. An edit is to one file that has the name.
func BenchmarkResidentCalls(b *testing.B) {
	dir, n := large.dir(b), large.open(b)
	path := filepath.Join(dir, "fetcher", "stats.go")
	original, err := os.ReadFile(path)
	require.NoError(b, err)
	defer os.WriteFile(path, original, 0o644) //nolint:errcheck // the tree is a scratch copy
	for _, draw := range []struct {
		name  string
		names []string
	}{{"drawn", large.functions(b)[:50]}, {"common", commonNames}} {
		var needs []claim.Need
		for _, name := range draw.names {
			needs = append(needs, needle.Locate(name), needle.Uses(name), needle.Tests(name), needle.Ask("what goes wrong if "+name+" is called twice"))
		}
		round := func(before func(claim.Need)) (times []time.Duration) {
			for _, need := range needs {
				before(need)
				times = append(times, timed(func() { needletest.Resolve(b, n, need) }))
			}
			return times
		}
		unchanged, edits := func(claim.Need) {}, 0
		edit := func(need claim.Need) {
			edits++
			require.NoError(b, os.WriteFile(path, fmt.Appendf(slices.Clip(original), "// %s %d\n", need.Subject.Name, edits), 0o644))
		}
		first, again, edited := round(unchanged), round(unchanged), round(edit)
		b.Run(draw.name+"/first", func(b *testing.B) { reportSpread(b, first) })
		b.Run(draw.name+"/again", func(b *testing.B) { reportSpread(b, again) })
		b.Run(draw.name+"/after-edit", func(b *testing.B) { reportSpread(b, edited) })
	}
}

// reportSpread reports times that were taken once, since a second round would find the caches warm.
func reportSpread(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(float64(median(times)), "ns/op")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "slowest-ms")
}

// Whole commands, when much has changed but the state has seen the contents before. The other branch changes 200 files.
func BenchmarkAnotherCheckout(b *testing.B) {
	eachTree(b, func(b *testing.B, t *tree) {
		program, state, scratch := cli(b), b.TempDir(), b.TempDir()
		clone := filepath.Join(scratch, "clone")
		run(b, scratch, "git", "clone", "--quiet", "--shared", t.dir(b), clone)
		git := func(arguments ...string) string {
			return run(b, clone, "git", append([]string{"-c", "user.name=n", "-c", "user.email=n@example.com"}, arguments...)...)
		}
		git("switch", "--quiet", "--create", "other")
		files := strings.Fields(git("ls-files", "*.go"))
		for i := 0; i < len(files); i += max(1, len(files)/200) {
			text, err := os.ReadFile(filepath.Join(clone, files[i]))
			require.NoError(b, err)
			require.NoError(b, os.WriteFile(filepath.Join(clone, files[i]), append(text, "// other\n"...), 0o644))
		}
		git("commit", "--quiet", "--all", "--message=other")
		tests := func(b *testing.B, dir string) time.Duration {
			return timed(func() { require.Contains(b, run(b, dir, program, "--state", state, "tests", t.symbol), "proof") })
		}
		grep := t.git(b, "grep", "--word-regexp", claim.Subject{Kind: claim.Symbol, Name: t.symbol}.Word())
		tests(b, clone)
		b.Run("branch-switch", func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				git("switch", "--quiet", "-")
				times = append(times, tests(b, clone))
			}
			report(b, times, grep, "git-grep")
		})
		b.Run("new-worktree", func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				dir := filepath.Join(scratch, fmt.Sprint("worktree", len(times)))
				git("worktree", "add", "--quiet", "--detach", dir)
				times = append(times, tests(b, dir))
			}
			report(b, times, grep, "git-grep")
		})
	})
}
