package sqlite_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
)

// The shelves and the totals are kept by triggers, so they are held against a plain list of what was put.
func TestSearchAndTotalsFollowEveryWrite(t *testing.T) {
	s, ctx, round := open(t, newPath(t)), t.Context(), 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		here, elsewhere := fmt.Sprint("here", round), fmt.Sprint("elsewhere", round)
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aB\x00é")), 1, 3, -1)
		var kept []*certificate.Certificate // the latest first
		attempts := 0
		for range rapid.IntRange(1, 25).Draw(t, "writes") {
			name, repository := text.Draw(t, "name"), rapid.SampledFrom([]string{here, here, elsewhere}).Draw(t, "repository")
			cert := storefixture.Certificate(repository, name, rapid.IntRange(1, 2).Draw(t, "revision"))
			cert.Artifact.Subject.Within = text.Draw(t, "scope") + "\xff"
			require.NoError(t, s.Put(ctx, storefixture.Attempt(repository, name), []*certificate.Certificate{cert}))
			if repository == here {
				attempts++
				kept = slices.Insert(slices.DeleteFunc(kept, func(c *certificate.Certificate) bool { return c.ID() == cert.ID() }), 0, cert)
			}
			if len(kept) > 0 && rapid.IntRange(0, 4).Draw(t, "forget") == 0 {
				id := kept[rapid.IntRange(0, len(kept)-1).Draw(t, "which")].Artifact.ID()
				_, err := s.Forget(ctx, here, id.String())
				require.NoError(t, err)
				kept = slices.DeleteFunc(kept, func(c *certificate.Certificate) bool { return c.Artifact.ID() == id })
			}
		}

		query := store.Query{Words: rapid.SliceOfN(text, 0, 2).Draw(t, "words"), Limit: 3}
		var want, got []claim.ArtifactID
		artifacts, claims := map[claim.ArtifactID]bool{}, map[claim.ID]bool{}
		for _, c := range kept {
			subject := strings.ToLower(c.Artifact.Subject.Name + " " + c.Artifact.Subject.Within)
			lacks := func(word string) bool { return !strings.Contains(subject, strings.ToLower(word)) }
			if !artifacts[c.Artifact.ID()] && !slices.ContainsFunc(query.Words, lacks) {
				want = append(want, c.Artifact.ID())
			}
			artifacts[c.Artifact.ID()], claims[c.Claims[0].Claim] = true, true
		}
		for more := true; more; {
			page, err := s.Search(ctx, here, query)
			require.NoError(t, err)
			for _, entry := range page {
				got, query.Before = append(got, entry.Artifact), entry.Revision
			}
			more = len(page) == query.Limit
		}
		require.Equal(t, want, got)
		stats, err := s.Stats(ctx, here)
		require.NoError(t, err)
		require.Equal(t, store.Stats{Artifacts: len(artifacts), Certificates: len(kept), Claims: len(claims),
			Attempts: attempts, TokensSpent: int64(30 * attempts), Counters: map[string]int64{}}, stats)
	})
	_, err := s.Collect(ctx, time.Now().Add(time.Hour))
	require.NoError(t, err)
	for i := range round {
		stats, err := s.Stats(ctx, fmt.Sprint("here", i+1))
		require.NoError(t, err)
		require.Equal(t, store.Stats{Counters: map[string]int64{}}, stats)
	}
}

func TestDaysKeepCountersApart(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	day := func(n int) time.Time { return time.Date(2024, time.May, n, 0, 0, 0, 0, time.UTC) }
	for _, at := range []time.Time{day(1), day(2), day(3).Add(-time.Second), day(5)} {
		require.NoError(t, s.Count(ctx, store.Tally{Repository: repository, At: at, Counters: map[string]int64{"a": 1, "b": 2}}))
	}
	days, err := s.Days(ctx, repository, day(2).Add(time.Hour))
	require.NoError(t, err)
	assert.Equal(t, []store.Day{
		{Start: day(2), Counters: map[string]int64{"a": 2, "b": 4}}, {Start: day(5), Counters: map[string]int64{"a": 1, "b": 2}},
	}, days)
}
