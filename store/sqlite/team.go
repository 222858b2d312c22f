package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
)

// Unsent implements [store.Sharing].
func (s *database) Unsent(ctx context.Context, team, repository string, limit int) (entries []*store.Entry, err error) {
	err = s.read(ctx, func(c *conn) error {
		sent, err := c.number("sent revision", team, repository)
		if err != nil {
			return err
		}
		entries, err = collect(c, "unsent", func(row *sqlite3.Stmt) (*store.Entry, error) {
			return c.entry("certificate", row.ColumnInt64(0))
		}, repository, sent, limit)
		return err
	})
	return entries, err
}

// MarkSent implements [store.Sharing].
func (s *database) MarkSent(ctx context.Context, team, repository string, revision uint64) error {
	return s.write(ctx, func(c *conn) error { return c.exec("mark sent", team, repository, int64(revision)) })
}

// Refuse implements [store.Sharing].
func (s *database) Refuse(ctx context.Context, keys [][32]byte) error {
	if len(keys) == 0 {
		return ctx.Err()
	}
	return s.write(ctx, func(c *conn) error {
		for _, key := range keys {
			if err := c.exec("refuse", key[:]); err != nil {
				return err
			}
		}
		return c.exec("trim refusals")
	})
}

// Unwanted implements [store.Sharing].
func (s *database) Unwanted(ctx context.Context, keys [][32]byte) (map[[32]byte]bool, error) {
	unwanted := map[[32]byte]bool{}
	return unwanted, s.read(ctx, func(c *conn) error {
		for _, key := range keys {
			if found, err := c.unwanted(key); err != nil {
				return err
			} else if found {
				unwanted[key] = true
			}
		}
		return nil
	})
}

func (c *conn) unwanted(key [32]byte) (found bool, err error) {
	err = c.scan("unwanted", func(*sqlite3.Stmt) error {
		found = true
		return errStop
	}, key[:])
	return found, err
}

// Pause implements [store.Sharing].
func (s *database) Pause(ctx context.Context, team string, until time.Time) (replaced time.Time, err error) {
	err = s.write(ctx, func(c *conn) error {
		if replaced, err = c.pausedUntil(team); err != nil {
			return err
		}
		return c.exec("pause", team, until)
	})
	return replaced, err
}

// PausedUntil implements [store.Sharing].
func (s *database) PausedUntil(ctx context.Context, team string) (until time.Time, err error) {
	err = s.read(ctx, func(c *conn) error {
		until, err = c.pausedUntil(team)
		return err
	})
	return until, err
}

func (c *conn) pausedUntil(team string) (time.Time, error) {
	micros, err := c.number("paused until", team)
	return time.UnixMicro(micros), err
}
