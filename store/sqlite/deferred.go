package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/store"
)

// A hit writes its counts, and its proof the first time, but must not wait for another writer.
// If the database is locked, the write is left in a file beside it. The next such write takes
// those files in, and so does whatever reads counts or proofs.

// briefWait is how long a hit waits for the write lock, which most writers keep for less.
const briefWait = 10 * time.Millisecond

// A deferredWrite has a tally or a proof.
type deferredWrite struct {
	Tally *store.Tally
	Proof *certificate.Proof
}

func (w deferredWrite) apply(c *conn) error {
	if w.Proof != nil {
		return c.putProof(w.Proof)
	}
	if w.Tally != nil {
		return c.count(*w.Tally)
	}
	return nil
}

func (s *database) deferredDir() string { return s.path + "-deferred" }

// writeOrDefer makes a write now if it can without waiting, and else leaves it for later.
func (s *database) writeOrDefer(ctx context.Context, w deferredWrite) error {
	select {
	case s.writing <- struct{}{}:
		err := s.useLocked(ctx, func(c *conn) error {
			_ = c.db.BusyTimeout(briefWait) // it fails only on a closed connection
			defer func() { _ = c.db.BusyTimeout(lockTimeout) }()
			return c.write(func(c *conn) error {
				if err := w.apply(c); err != nil {
					return err
				}
				return s.takeDeferred(c)
			})
		})
		if !errors.Is(err, sqlite3.BUSY) {
			return err
		}
	case <-time.After(briefWait):
	case <-ctx.Done():
		return ctx.Err()
	}
	data, err := codec.Marshal(w)
	if err == nil {
		err = os.MkdirAll(s.deferredDir(), 0o700)
	}
	// It takes its ending only once it is whole.
	name := filepath.Join(s.deferredDir(), rand.Text())
	if err == nil {
		err = os.WriteFile(name, data, 0o600)
	}
	if err == nil {
		err = os.Rename(name, name+deferredEnding)
	}
	if err != nil {
		return s.explain(ctx, err)
	}
	return nil
}

const deferredEnding = ".write"

func (s *database) deferredFiles() (names []string) {
	files, _ := os.ReadDir(s.deferredDir()) // there is seldom such a folder
	for _, file := range files {
		if filepath.Ext(file.Name()) == deferredEnding {
			names = append(names, filepath.Join(s.deferredDir(), file.Name()))
		}
	}
	return names
}

// catchUp waits, if any write was deferred, until it has been made.
func (s *database) catchUp(ctx context.Context) error {
	if s.deferredFiles() == nil {
		return nil
	}
	return s.write(ctx, s.takeDeferred)
}

// takeDeferred must be the last step of a write transaction. It removes each file before the commit,
// so that a crash may lose a count but never doubles one, and so it must not be cancelled.
func (s *database) takeDeferred(c *conn) error {
	defer c.db.SetInterrupt(c.db.SetInterrupt(context.Background()))
	for _, name := range s.deferredFiles() {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.Remove(name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		var w deferredWrite
		if codec.Unmarshal(data, &w) != nil {
			continue // a power cut has left it short
		}
		if err := w.apply(c); err != nil {
			return err
		}
	}
	return nil
}
