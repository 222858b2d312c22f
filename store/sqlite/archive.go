package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// Artifact implements [store.Archive]. The prefix has at least 4 digits, in any letter case.
func (s *database) Artifact(ctx context.Context, repository, prefix string) (entry *store.Entry, err error) {
	start, err := record.ParsePrefix(prefix)
	if err != nil {
		return nil, err
	}
	err = s.read(ctx, func(c *conn) error {
		id, err := c.complete("artifact", "artifacts by prefix", repository, start)
		if err != nil {
			return err
		}
		return c.scan("artifact", func(row *sqlite3.Stmt) error {
			entry, err = c.latest(row.ColumnInt64(0), repository, row.ColumnText(1))
			return err
		}, id)
	})
	return entry, err
}

// Days implements [store.Archive].
func (s *database) Days(ctx context.Context, repository string, since time.Time) (days []store.Day, err error) {
	err = s.read(ctx, func(c *conn) error {
		return c.scan("days", func(row *sqlite3.Stmt) error {
			start := record.DayStart(row.ColumnInt64(0))
			if len(days) == 0 || !days[len(days)-1].Start.Equal(start) {
				days = append(days, store.Day{Start: start, Counters: map[string]int64{}})
			}
			days[len(days)-1].Counters[string(row.ColumnRawBlob(1))] = row.ColumnInt64(2)
			return nil
		}, repository, record.Day(since))
	})
	return days, err
}
