// Package sqlite keeps a [store.ClaimStore] in one SQLite database, which any
// number of processes on one machine may share.
//
// A write that has returned outlives its process, however that ends. Only
// checkpoints are synced to the disk, so a power cut may undo the latest
// writes, each of them whole. Every row that holds evidence is checked when it
// is read: damage gives an error, and never another value.
//
// The database is in WAL mode, which needs a local file system. Its -wal and
// -shm files stay beside it, and are part of it. So is a -deferred folder, in
// which a hit leaves its counts rather than wait for another writer.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/needle/needle/store"
)

// A Store is a handle on a database, with the methods of [store.Local]. It is safe for concurrent use.
type Store struct {
	store.Local
	db *database
}

// database implements [store.Local].
type database struct {
	path string
	wal  string      // empty until the database is known to be Needle's
	file fs.FileInfo // tells the database from a later one at the same path

	idle    chan *conn
	spare   chan struct{} // one for each connection that may still be opened
	writing chan struct{} // keeps writers that wait from taking the readers' connections
	closed  chan struct{}
	closing sync.Once
}

// Open opens the database at path. It creates one that is missing, with its
// folder, readable only by the user, and upgrades one that an earlier version wrote.
// It refuses a database of a later version, or of another program.
func Open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("locating the store: %w", err)
	}
	s := &database{
		path:    path,
		idle:    make(chan *conn, maxConns),
		spare:   make(chan struct{}, maxConns),
		writing: make(chan struct{}, 1),
		closed:  make(chan struct{}),
	}
	for range maxConns {
		s.spare <- struct{}{}
	}
	if s.file, err = create(path); err != nil {
		return nil, s.explain(ctx, err)
	}
	err = s.use(ctx, func(c *conn) error {
		if err := c.upgrade(migrations()); err != nil {
			return err
		}
		name := c.db.Filename("main").String() // with links resolved
		s.wal = name + "-wal"
		return keepPrivate(name, s.wal, name+"-shm")
	})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &Store{s, s}, nil
}

// create makes sure of a file at path, and that it can be written: SQLite
// would fall back to reading, and fail later without saying why.
func create(path string) (fs.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	return info, errors.Join(err, file.Close())
}

// keepPrivate narrows the modes of files, as the driver creates them for all to read.
func keepPrivate(names ...string) error {
	for _, name := range names {
		info, err := os.Stat(name)
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			err = os.Chmod(name, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// checkFile fails if the database is no longer at its path, where no other
// process could see what this one writes.
func (s *database) checkFile() error {
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, s.file) {
		return errReplaced
	}
	return err
}

// Version implements [store.ClaimStore]. All handles on a database agree on it,
// and counting, marking as used and recording a failure leave it as it is.
func (s *database) Version(ctx context.Context) (version uint64, err error) {
	err = s.use(ctx, func(c *conn) error {
		version, err = c.currentVersion()
		return err
	})
	return version, err
}
