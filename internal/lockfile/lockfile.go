// Package lockfile has locks between processes, which are released when their process ends.
package lockfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// poll is how often a waiting process tries a lock again.
const poll = 10 * time.Millisecond

// A Lock is held on the file that is at a path.
type Lock struct{ file *flock.Flock }

// Try takes a lock, making its file and a private folder for it. It returns nil if another holds it.
func Try(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		file := flock.New(path)
		if locked, err := file.TryLock(); !locked {
			return nil, err
		}
		// Its last holder may have removed the file since it was opened.
		held, err := file.Stat()
		if current, gone := os.Stat(path); err == nil && gone == nil && os.SameFile(held, current) {
			return &Lock{file}, nil
		}
		if err := errors.Join(err, file.Unlock()); err != nil {
			return nil, err
		}
	}
}

// Wait takes a lock as soon as it is free.
func Wait(ctx context.Context, path string) (*Lock, error) {
	for {
		if lock, err := Try(path); lock != nil || err != nil {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(poll):
		}
	}
}

// Unlock releases the lock, and leaves the file for the next holder.
func (l *Lock) Unlock() error { return l.file.Unlock() }

// Remove releases the lock, and removes its file. A file that cannot be removed does no harm.
func (l *Lock) Remove() error {
	removed := os.Remove(l.file.Path()) == nil
	err := l.Unlock()
	if !removed { // Windows removes no open file
		_ = os.Remove(l.file.Path())
	}
	return err
}
