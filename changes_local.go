package needle

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

// localChanges keeps changes in the state folder when the caller's store does not. It opens the database on first use.
type localChanges struct {
	path string

	mu       sync.Mutex
	database *sqlite.Store
	closed   bool
}

func withLocal[T any](ctx context.Context, l *localChanges, use func(*sqlite.Store) (T, error)) (none T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return none, errors.New("the Needle is closed")
	}
	if l.database == nil {
		if l.database, err = sqlite.Open(ctx, l.path); err != nil {
			return none, err
		}
	}
	return use(l.database)
}

func (l *localChanges) PutChange(ctx context.Context, record store.ChangeRecord) error {
	_, err := withLocal(ctx, l, func(s *sqlite.Store) (any, error) { return nil, s.PutChange(ctx, record) })
	return err
}

func (l *localChanges) Change(ctx context.Context, worktree, prefix string) (store.ChangeRecord, error) {
	return withLocal(ctx, l, func(s *sqlite.Store) (store.ChangeRecord, error) { return s.Change(ctx, worktree, prefix) })
}

func (l *localChanges) Changes(ctx context.Context, worktree string, limit int) ([]store.ChangeRecord, error) {
	return withLocal(ctx, l, func(s *sqlite.Store) ([]store.ChangeRecord, error) { return s.Changes(ctx, worktree, limit) })
}

func (l *localChanges) CollectChanges(ctx context.Context, before time.Time, spare []string) (int, error) {
	if _, err := os.Stat(l.path); errors.Is(err, os.ErrNotExist) {
		return 0, nil
	}
	return withLocal(ctx, l, func(s *sqlite.Store) (int, error) { return s.CollectChanges(ctx, before, spare) })
}

func (l *localChanges) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed = true; l.database == nil {
		return nil
	}
	return l.database.Close()
}
