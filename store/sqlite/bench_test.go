package sqlite_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/store/storecache"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

var artifacts = flag.Int("stored", 10, "how many artifacts the benchmarks' store holds")

// fill returns a closed store in which Run has one certificate, and Edited a hundred.
func fill(b *testing.B) string {
	path := newPath(b)
	s := open(b, path)
	var batch []*certificate.Certificate
	for i := range *artifacts {
		if batch = append(batch, storefixture.Certificate(repository, fmt.Sprint("Symbol", i), 1)); len(batch) == 1000 {
			put(b, s, batch...)
			batch = nil
		}
	}
	put(b, s, append(append(batch, revisions("Run", 1)...), revisions("Edited", 100)...)...)
	require.NoError(b, s.Close())
	return path
}

func BenchmarkStore(b *testing.B) {
	path, ctx := fill(b), b.Context()
	b.Logf("%d artifacts take %d KB", *artifacts, size(b, path)>>10)
	run := func(name string, step func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	// No other handle is open yet, so each of these recovers the WAL, as a lone process does.
	for name, word := range map[string]string{"OneShot": "Run", "OneShot100Revisions": "Edited"} {
		run(name, func() error {
			s, err := sqlite.Open(ctx, path)
			if err != nil {
				return err
			}
			if err := hit(ctx, storecache.Claims(s), word); err != nil {
				return err
			}
			return s.Close()
		})
	}

	s, proof := storecache.Claims(open(b, path)), storefixture.Proof(storefixture.Certificate(repository, "Edited", 99))
	warm := func() error {
		if _, err := s.Candidates(ctx, repository, "Edited"); err != nil {
			return err
		}
		return s.PutProof(ctx, proof)
	}
	run("WarmHit", warm)
	b.Run("WarmHitParallel", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if err := warm(); err != nil {
					b.Error(err)
				}
			}
		})
	})
	revision := 0
	putRevision := func() error {
		revision++
		cert := storefixture.Certificate(repository, "Busy", revision)
		return s.Put(ctx, storefixture.Attempt(repository, "Busy"), []*certificate.Certificate{cert})
	}
	run("Put", putRevision)
	promotion := store.Promotion{Repository: "another"}
	run("UnrelatedWriteThenHit", func() error {
		if err := s.Promote(ctx, promotion); err != nil {
			return err
		}
		return warm()
	})
	run("ListWithoutAMatch", func() error { _, err := s.List(ctx, repository, []string{"absent"}, 10); return err })
	run("Stats", func() error { _, err := s.Stats(ctx, repository); return err })
	run("CollectNothing", func() error { _, err := s.Collect(ctx, time.Time{}); return err })
}
