package sqlite

import (
	"context"
	"errors"
	"runtime"

	"github.com/ncruces/go-sqlite3"
)

// maxConns caps the pool, as each connection reserves 256 MB of address space.
const maxConns = 4

// read runs do on one consistent state of the database.
func (s *database) read(ctx context.Context, do func(*conn) error) error {
	return s.use(ctx, func(c *conn) error { return c.read(do) })
}

// readAll returns what decode makes of each row of one query.
func readAll[T any](ctx context.Context, s *database, query string, decode func(*sqlite3.Stmt) (T, error), args ...any) (all []T, err error) {
	err = s.read(ctx, func(c *conn) error {
		all, err = collect(c, query, decode, args...)
		return err
	})
	return all, err
}

// write runs do with the write lock, and keeps all of its changes or none.
func (s *database) write(ctx context.Context, do func(*conn) error) error {
	return s.useToWrite(ctx, func(c *conn) error { return c.write(do) })
}

// writeSynced is a write that is on the disk when it returns.
func (s *database) writeSynced(ctx context.Context, do func(*conn) error) error {
	return s.useToWrite(ctx, func(c *conn) error {
		// The level cannot be set inside a transaction.
		if err := c.exec("sync at commits"); err != nil {
			return err
		}
		err := c.write(do)
		_ = c.exec("sync at checkpoints") // a connection that stays at the other level is only slower
		return err
	})
}

// useToWrite is use, for one writer at a time.
func (s *database) useToWrite(ctx context.Context, do func(*conn) error) error {
	select {
	case s.writing <- struct{}{}:
		return s.useLocked(ctx, do)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// useLocked ends the turn to write, which its caller has taken.
func (s *database) useLocked(ctx context.Context, do func(*conn) error) error {
	defer func() { <-s.writing }()
	return s.use(ctx, func(c *conn) error {
		if err := s.checkFile(); err != nil {
			return err
		}
		err := do(c)
		s.trimWAL(c, walLimit)
		return err
	})
}

// use calls do with a connection, which ctx interrupts, and explains any fault.
func (s *database) use(ctx context.Context, do func(*conn) error) (err error) {
	c, err := s.acquire(ctx)
	if err != nil {
		return s.explain(ctx, err)
	}
	defer func() {
		failure := recover()
		if c == nil || failure != nil || !c.db.GetAutocommit() {
			_ = c.close() // it is past use, and the fault that matters is in err
			s.spare <- struct{}{}
		} else {
			c.db.SetInterrupt(context.Background())
			s.idle <- c
		}
		if failure != nil {
			err = driverFailure(failure)
		}
		if err != nil {
			err = s.explain(ctx, err)
		}
	}()
	if c == nil {
		if err := s.checkFile(); err != nil {
			return err
		}
		if c, err = connect(ctx, s.path); err != nil {
			return err
		}
	}
	c.db.SetInterrupt(ctx)
	return do(c)
}

// acquire returns an idle connection, or nil as permission to open one.
func (s *database) acquire(ctx context.Context) (*conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case c := <-s.idle:
		return c, nil
	default:
	}
	select {
	case c := <-s.idle:
		return c, nil
	case <-s.spare:
		return nil, nil
	case <-s.closed:
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// driverFailure returns the error that the driver panics with when it runs out
// of memory. Any other panic is a bug, and goes on.
func driverFailure(failure any) error {
	err, ok := failure.(error)
	if _, bug := failure.(runtime.Error); bug || !ok {
		panic(failure)
	}
	return err
}

// Close waits for the calls in progress, and releases the database. Later calls fail.
func (s *database) Close() (err error) {
	s.closing.Do(func() {
		s.writing <- struct{}{}
		defer func() { <-s.writing }()
		close(s.closed)
		for range maxConns {
			select {
			case <-s.spare:
			case c := <-s.idle:
				s.trimWAL(c, walLimitAtClose)
				err = errors.Join(err, c.close())
			}
		}
	})
	if err != nil {
		return s.explain(context.Background(), err)
	}
	return nil
}
