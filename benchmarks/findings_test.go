package benchmarks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
)

// Target: 10,000 findings slow no lookup by more than a fifth.
func BenchmarkLookupsAmongManyFindings(b *testing.B) {
	const findings, vocabulary = 10_000, 5000
	eachTree(b, func(b *testing.B, t *tree) {
		empty, full := t.open(b), t.open(b)
		zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 4, vocabulary)
		text := func(count int) string {
			words := make([]string, count)
			for i := range words {
				words[i] = fmt.Sprintf("%xword", zipf.Uint64())
			}
			return strings.Join(words, " ")
		}
		for i := range findings {
			require.True(b, needletest.Submit(b, full, claim.Proposal{
				Subject: claim.Subject{Name: fmt.Sprint("why ", text(7), " ", i)}, Answer: text(60),
				Locations: []claim.Citation{{Path: "fetcher/stats.go", Symbol: "Stats.Total"}},
			}).Kept())
		}
		for name, need := range map[string]claim.Need{"locate": needle.Locate(t.symbol), "ask": needle.Ask("how often does the client retry " + text(3))} {
			b.Run(name, func(b *testing.B) {
				var with, without []time.Duration
				needletest.Resolve(b, full, need)
				needletest.Resolve(b, empty, need)
				for b.Loop() {
					with = append(with, timed(func() { needletest.Resolve(b, full, need) }))
					without = append(without, timed(func() { needletest.Resolve(b, empty, need) }))
				}
				b.ReportMetric(float64(median(with)), "ns/op")
				b.ReportMetric(float64(median(with))/float64(median(without)), "x-no-findings")
			})
		}
	})
}
