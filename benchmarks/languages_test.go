//go:build cgo

package benchmarks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// Target: a hit costs the same in every language as in Go.
func BenchmarkHitInEachLanguage(b *testing.B) {
	languages := []struct{ ending, head, function string }{
		{"go", "package p\n", "func %s(n int) int {\n\treturn n + 1\n}\n"},
		{"rs", "", "fn %s(n: u32) -> u32 {\n\tn + 1\n}\n"},
		{"py", "", "def %s(n):\n\tn += 1\n\treturn n\n"},
		{"ts", "", "function %s(n: number) {\n\treturn n + 1\n}\n"},
		{"js", "", "function %s(n) {\n\treturn n + 1\n}\n"},
		{"java", "", "class %s {\n\tint n = 1;\n}\n"},
	}
	var archive strings.Builder
	for _, l := range languages {
		fmt.Fprintf(&archive, "-- code.%s --\n%s", l.ending, l.head)
		for i := range 500 {
			fmt.Fprintf(&archive, l.function, fmt.Sprint(l.ending, i))
		}
	}
	options := &needle.Options{StateDir: b.TempDir(), Languages: treesitter.All()}
	n, err := needle.Open(b.Context(), testrepo.New(b, archive.String()).Dir, options)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, n.Close()) })
	for _, l := range languages {
		mustComplete(b, n, needle.Locate(l.ending+"250"))
	}
	// The languages take turns, so that a busy machine slows them all alike.
	spent := make([]time.Duration, len(languages))
	for b.Loop() {
		for _, i := range rand.Perm(len(languages)) {
			need, start := needle.Locate(languages[i].ending+"250"), time.Now()
			mustHit(b, n, need)
			spent[i] += time.Since(start)
		}
	}
	for i, l := range languages[1:] {
		b.ReportMetric(float64(spent[i+1])/float64(spent[0]), l.ending+"-x-go")
	}
}
