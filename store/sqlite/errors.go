package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/store"
)

// A refusal says why a database cannot be used, in words that follow its path.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errClosed   refusal = "is closed"
	errForeign  refusal = "is another program's database: move it away, or choose another state folder"
	errReplaced refusal = "was deleted or replaced while in use: restart this process"
)

func newerSchema(found int64, known int) error {
	return refusal(fmt.Sprintf("has schema version %d, which is newer than this Needle's %d: "+
		"upgrade Needle, or choose another state folder", found, known))
}

// A damage says what in a database is not as it was written.
type damage string

func (d damage) Error() string { return string(d) }

// explain adds to a fault its likely cause, and the way out.
func (s *database) explain(ctx context.Context, err error) error {
	_, refused := errors.AsType[refusal](err)
	_, damaged := errors.AsType[damage](err)
	_, unusable := errors.AsType[*fs.PathError](err)
	switch {
	case isAny(err, store.ErrNotFound, store.ErrAmbiguousID, approval.ErrUnknown):
		return err
	case ctx.Err() != nil && isAny(err, ctx.Err(), sqlite3.INTERRUPT, sqlite3.BUSY):
		return ctx.Err()
	case refused:
		return fmt.Errorf("the store %s %w", s.path, err)
	case damaged || isAny(err, sqlite3.CORRUPT, sqlite3.NOTADB):
		return fmt.Errorf("the store %s is damaged: %w; stop every Needle process, then delete it "+
			"with its -wal and -shm files, and evidence will be gathered again", s.path, err)
	case isAny(err, sqlite3.FULL, syscall.ENOSPC):
		return fmt.Errorf("the store %s cannot grow, as the disk is full: %w; "+
			"free some space, or choose another state folder", s.path, err)
	case isAny(err, sqlite3.IOERR_WRITE, sqlite3.IOERR_FSYNC, sqlite3.IOERR_SHMSIZE):
		// The driver seldom keeps the system's own error, which would tell these apart.
		return fmt.Errorf("the store %s cannot be written, as the disk is full or failing, or a quota or "+
			"file size limit is reached: %w; free some space, or choose another state folder", s.path, err)
	case isAny(err, sqlite3.READONLY, syscall.EROFS, fs.ErrPermission):
		return fmt.Errorf("the store %s or its folder is read-only: %w; "+
			"make it writable, or choose another state folder", s.path, err)
	case errors.Is(err, sqlite3.BUSY):
		return fmt.Errorf("the store %s has been locked for %v: %w; end the process that holds it", s.path, lockTimeout, err)
	case unusable || errors.Is(err, sqlite3.CANTOPEN):
		return fmt.Errorf("the store %s cannot be used: %w; choose another state folder", s.path, err)
	default:
		return fmt.Errorf("the store %s failed: %w", s.path, err)
	}
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
