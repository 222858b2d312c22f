package sqlite

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// lockTimeout is how long a call waits for another process's write.
const lockTimeout = time.Minute

// A conn is a connection and its prepared statements, for one goroutine at a time.
type conn struct {
	db         *sqlite3.Conn
	queries    string
	statements map[string]*sqlite3.Stmt

	// version is the store's, or 0 if unknown. It is valid until SQLite's
	// data_version moves, which it does for other connections' commits only.
	version     uint64
	dataVersion int64
}

func connect(ctx context.Context, path string) (*conn, error) {
	db, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if err != nil {
		return nil, err
	}
	c := &conn{db: db, queries: script("queries"), statements: map[string]*sqlite3.Stmt{}}
	db.SetInterrupt(ctx)
	if err = errors.Join(db.BusyTimeout(lockTimeout), stopCheckpoints(db)); err == nil {
		err = c.exec("sync at checkpoints")
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *conn) close() error {
	if c == nil {
		return nil
	}
	for _, statement := range slices.Collect(c.db.Stmts()) {
		_ = statement.Close() // this repeats the statement's last error
	}
	return c.db.Close()
}

func (c *conn) currentVersion() (uint64, error) {
	dataVersion, err := c.number("data version")
	if err != nil || c.version != 0 && dataVersion == c.dataVersion {
		return c.version, err
	}
	err = c.read(func(c *conn) error {
		version, err := c.number("version")
		c.version, c.dataVersion = uint64(version), dataVersion
		return err
	})
	return c.version, err
}

// tick gives the store a new version, and returns it.
func (c *conn) tick() (int64, error) {
	c.version = 0
	return c.number("tick")
}

// change runs a statement, and gives the store a new version if any row changed.
func (c *conn) change(query string, args ...any) error {
	err := c.exec(query, args...)
	if err == nil && c.db.Changes() > 0 {
		_, err = c.tick()
	}
	return err
}

func (c *conn) read(do func(*conn) error) error  { return c.inSchema("begin read", do) }
func (c *conn) write(do func(*conn) error) error { return c.inSchema("begin write", do) }

// inSchema runs a transaction, unless a later Needle has upgraded the database since it was opened.
func (c *conn) inSchema(begin string, do func(*conn) error) error {
	return c.transact(begin, func() error {
		found, err := c.number("schema version")
		if err != nil {
			return err
		}
		if known := len(migrations()); found > int64(known) {
			return newerSchema(found, known)
		}
		return do(c)
	})
}

func (c *conn) transact(begin string, do func() error) error {
	err := c.exec(begin)
	if err == nil {
		err = do()
	}
	// Cancellation must not stop a rollback, or report a commit as failed.
	defer c.db.SetInterrupt(c.db.SetInterrupt(context.Background()))
	if err == nil {
		err = c.exec("commit")
	}
	if !c.db.GetAutocommit() {
		err = errors.Join(err, c.exec("rollback"))
	}
	return err
}
