package benchmarks

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/needletest/testpg"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/postgres"
)

func teamStore(b *testing.B, url string) *postgres.Store {
	s, err := postgres.Open(url)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, s.Close()) })
	return s
}

func teamMember(b *testing.B, team store.ClaimStore) *needle.Needle {
	n, err := needle.Open(b.Context(), small.dir(b), &needle.Options{StateDir: b.TempDir(), Repository: "crypto", Team: team})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, n.Close()) })
	return n
}

// Target: the same time as with no team, and no round trip.
func BenchmarkLocalHitWithTeam(b *testing.B) {
	proxy, need := testpg.Start(b).Database(b).Proxy(b), needle.Locate(small.symbol)
	members := []*needle.Needle{teamMember(b, teamStore(b, proxy.URL("admin"))), teamMember(b, nil)}
	for _, n := range members {
		mustComplete(b, n, need)
	}
	proxy.RoundTrips.Store(0)
	var times [2][]time.Duration
	for b.Loop() {
		for i, n := range members {
			start := time.Now()
			mustHit(b, n, need)
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(float64(median(times[0]))/float64(median(times[1])), "x-without-team")
	b.ReportMetric(float64(proxy.RoundTrips.Load()), "round-trips")
}

// Target: at most two round trips. The first hit also logs in, with no password and no TLS.
func BenchmarkTeamHit(b *testing.B) {
	proxy, need := testpg.Start(b).Database(b).Proxy(b), needle.Locate(small.symbol)
	mustComplete(b, teamMember(b, teamStore(b, proxy.URL("admin"))), need)
	n := teamMember(b, teamStore(b, proxy.URL("admin")))
	proxy.RoundTrips.Store(0)
	mustHit(b, n, need)
	first := proxy.RoundTrips.Swap(0)
	for b.Loop() {
		b.StopTimer()
		collected, err := n.GC(b.Context(), 0)
		require.NoError(b, err)
		require.Equal(b, 1, collected.Artifacts)
		b.StartTimer()
		mustHit(b, n, need)
	}
	b.ReportMetric(float64(proxy.RoundTrips.Load())/float64(b.N), "round-trips/op")
	b.ReportMetric(float64(first), "round-trips-first")
}

// fillTeam adds rows of one repository that have real keys and short bodies.
const fillTeam = `INSERT INTO needle.certificates (id, artifact, repository, word, topic, name, scope, claims, used, checksum, body)
SELECT id, id, (SELECT repository FROM needle.certificates LIMIT 1), id, id, id, '', '{}', 0, id, id
FROM generate_series(1, 1000000) n, sha256(int8send(n)) id ORDER BY id;
ANALYZE needle.certificates`

// Target: fifty clients lose nothing, and a lookup among a million artifacts takes as long as among a thousand.
func BenchmarkTeamOfFifty(b *testing.B) {
	const clients, each = 50, 20
	server := testpg.Start(b)
	few, many := server.Database(b), server.Database(b)
	cert := func(round, i int) *certificate.Certificate {
		return storefixture.Certificate("r", fmt.Sprintf("F%d_%d", round, i), 1)
	}
	find := func(s *postgres.Store, c *certificate.Certificate) error {
		found, err := s.Find(b.Context(), "r", c.Artifact.Subject, c.Artifact.World)
		if err == nil && (len(found) != 1 || found[0].ID != c.ID()) {
			err = fmt.Errorf("%s was lost", c.Artifact.Subject.Name)
		}
		return err
	}
	// Each client puts artifacts of its own, and one that they all put.
	crowd := func(db testpg.Database, round int) {
		var group errgroup.Group
		for client := range clients {
			s := teamStore(b, db.URL())
			group.Go(func() (err error) {
				defer s.Close()
				for i := client * each; i < (client+1)*each && err == nil; i++ {
					if err = s.Put(b.Context(), storefixture.Attempt("r", "F"), []*certificate.Certificate{cert(round, i), cert(round, -1)}); err == nil {
						err = find(s, cert(round, i))
					}
				}
				return err
			})
		}
		require.NoError(b, group.Wait())
	}
	crowd(few, 0)
	crowd(many, 0)
	many.Exec(b, fillTeam)
	rounds := 0
	for b.Loop() {
		rounds++
		crowd(many, rounds)
	}
	require.Equal(b, fmt.Sprint(1_000_000+(rounds+1)*(clients*each+1)), many.Exec(b, "SELECT count(*) FROM needle.certificates"))
	b.ReportMetric(float64(rounds*clients*each)/b.Elapsed().Seconds(), "puts/s")

	var times [2][]time.Duration
	stores := []*postgres.Store{teamStore(b, many.URL()), teamStore(b, few.URL())}
	for i := range clients * each {
		for j, s := range stores {
			start := time.Now()
			require.NoError(b, find(s, cert(0, i)))
			times[j] = append(times[j], time.Since(start))
		}
	}
	b.ReportMetric(float64(median(times[0])), "ns/lookup")
	b.ReportMetric(float64(median(times[0]))/float64(median(times[1])), "x-lookup-among-1000")
}
