package sqlite

import (
	"context"
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// Count implements [store.ClaimStore]. A tally without a time counts as of now. It waits for no writer.
func (s *database) Count(ctx context.Context, tally store.Tally) error {
	if len(tally.Counters)+len(tally.Used)+len(tally.Proofs)+len(tally.Findings) == 0 {
		return ctx.Err()
	}
	if tally.At.IsZero() {
		tally.At = time.Now()
	}
	return s.writeOrDefer(ctx, deferredWrite{Tally: &tally})
}

func (c *conn) count(tally store.Tally) error {
	for name, n := range tally.Counters {
		if err := c.exec("count", tally.Repository, record.Day(tally.At), name, n); err != nil {
			return err
		}
	}
	return errors.Join(markUsed(c, "use certificate", tally.Used, tally.At),
		markUsed(c, "use proof", tally.Proofs, tally.At), markUsed(c, "use finding", tally.Findings, tally.At))
}

func markUsed[ID ~[32]byte](c *conn, query string, ids []ID, at time.Time) error {
	for _, id := range ids {
		if err := c.exec(query, id[:], at); err != nil {
			return err
		}
	}
	return nil
}

// Stats implements [store.ClaimStore].
func (s *database) Stats(ctx context.Context, repository string) (store.Stats, error) {
	if err := s.catchUp(ctx); err != nil {
		return store.Stats{}, err
	}
	stats := store.Stats{Counters: map[string]int64{}}
	err := s.read(ctx, func(c *conn) error {
		err := c.scan("stats", func(row *sqlite3.Stmt) error {
			stats.Artifacts, stats.Certificates, stats.Claims = row.ColumnInt(0), row.ColumnInt(1), row.ColumnInt(2)
			stats.Attempts, stats.TokensSpent = row.ColumnInt(3), row.ColumnInt64(4)
			return nil
		}, repository)
		if err != nil {
			return err
		}
		findings, err := c.number("count findings", repository)
		if stats.Findings = int(findings); err != nil {
			return err
		}
		return c.scan("counters", func(row *sqlite3.Stmt) error {
			stats.Counters[string(row.ColumnRawBlob(0))] = row.ColumnInt64(1)
			return nil
		}, repository)
	})
	if err != nil {
		return store.Stats{}, err
	}
	return stats, nil
}

// Collect implements [store.ClaimStore]. It gives the space back to the file system.
func (s *database) Collect(ctx context.Context, unusedSince time.Time) (store.Collected, error) {
	if err := s.catchUp(ctx); err != nil {
		return store.Collected{}, err
	}
	var collected store.Collected
	since := []any{unusedSince}
	steps := []struct {
		query   string
		args    []any
		removed *int
	}{
		{"collect certificates", since, &collected.Certificates},
		{"collect artifacts", nil, &collected.Artifacts},
		{"reorder artifacts", nil, new(int)},
		{"collect shelves", nil, new(int)},
		{"collect proofs", since, &collected.Proofs},
		{"collect attempts", since, &collected.Attempts},
		{"collect promotions", since, new(int)},
		{"collect runs", since, new(int)},
		{"collect requests", since, new(int)},
	}
	err := s.writeEvidence(ctx, func(c *conn) (err error) {
		before := c.db.TotalChanges()
		if collected.Findings, err = c.removeFindings("all findings unused since", unusedSince); err != nil {
			return err
		}
		for _, step := range steps {
			if err := c.exec(step.query, step.args...); err != nil {
				return err
			}
			*step.removed = int(c.db.Changes())
		}
		if c.db.TotalChanges() != before {
			if _, err := c.tick(); err != nil {
				return err
			}
		}
		return c.exec("shrink")
	})
	if err != nil {
		return store.Collected{}, err
	}
	if collected != (store.Collected{}) {
		// The file shrinks at a checkpoint. If this one is missed, a later one will do.
		_ = s.use(ctx, func(c *conn) error {
			s.trimWAL(c, 0)
			return nil
		})
	}
	return collected, nil
}
