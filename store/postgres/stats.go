package postgres

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// Count implements [store.ClaimStore]. A tally without a time counts as of now.
// It does not wait to mark a row that another client is writing.
func (s *database) Count(ctx context.Context, tally store.Tally) error {
	at := cmp.Or(tally.At, time.Now())
	return s.run(ctx, func(b *batch) {
		// In order, so that two tallies cannot deadlock.
		for _, name := range slices.Sorted(maps.Keys(tally.Counters)) {
			b.add("count", key(tally.Repository), record.Day(at), []byte(name), tally.Counters[name])
		}
		b.add("use certificates", bytesOf(tally.Used), at.UnixMicro())
		b.add("use findings", bytesOf(tally.Findings), at.UnixMicro())
		b.add("use proofs", bytesOf(tally.Proofs), at.UnixMicro())
	})
}

// Stats implements [store.ClaimStore].
func (s *database) Stats(ctx context.Context, repository string) (store.Stats, error) {
	stats := store.Stats{Counters: map[string]int64{}}
	var name []byte
	var total int64
	err := s.run(ctx, func(b *batch) {
		b.scan([]any{&stats.Artifacts, &stats.Certificates, &stats.Claims, &stats.Attempts, &stats.TokensSpent}, "stats", key(repository))
		b.scan([]any{&stats.Findings}, "count findings", key(repository), [][]byte{})
		b.each([]any{&name, &total}, func() { stats.Counters[string(name)] = total }, "counters", key(repository))
	})
	return stats, err
}

// Collect implements [store.ClaimStore].
func (s *database) Collect(ctx context.Context, unusedSince time.Time) (collected store.Collected, err error) {
	since := unusedSince.UnixMicro()
	err = s.run(ctx, func(b *batch) {
		b.scan([]any{&collected.Certificates, &collected.Artifacts}, "collect certificates", since)
		b.scan([]any{&collected.Proofs}, "collect proofs", since)
		b.scan([]any{&collected.Attempts}, "collect attempts", since)
		b.scan([]any{&collected.Findings}, "collect findings", since)
		b.add("collect promotions", since)
		b.add("tick")
	})
	return collected, err
}
