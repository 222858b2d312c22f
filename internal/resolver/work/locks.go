package work

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lockfile"
)

// requestLocks lets one caller at a time work on a request. The others wait, and
// then find its result in the store. No result is handed over, so a caller that
// is cancelled, or a process that dies, only lets the next one start.
type requestLocks struct {
	dir string

	mu      sync.Mutex
	running map[claim.RequestID]chan struct{}
}

// lock waits for the turn to work on a request. Calling release ends it.
// If the turn was another's at first, it calls onWait.
func (t *requestLocks) lock(ctx context.Context, id claim.RequestID, onWait func()) (release func(), err error) {
	done := make(chan struct{})
	for other := t.tryLock(id, done); other != nil; other = t.tryLock(id, done) {
		onWait()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.running, id)
		close(done)
	}
	if t.dir == "" {
		return leave, nil
	}
	path := filepath.Join(t.dir, id.String())
	lock, err := lockfile.Try(path)
	if lock == nil && err == nil {
		onWait()
		lock, err = lockfile.Wait(ctx, path)
	}
	if err != nil {
		leave()
		return nil, fmt.Errorf("waiting for other processes: %w", err)
	}
	return func() {
		_ = lock.Remove() // the work is done, whatever becomes of its file
		leave()
	}, nil
}

// tryLock takes the turn, or returns what is closed when the caller who has it is done.
func (t *requestLocks) tryLock(id claim.RequestID, done chan struct{}) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if other, ok := t.running[id]; ok {
		return other
	}
	if t.running == nil {
		t.running = map[claim.RequestID]chan struct{}{}
	}
	t.running[id] = done
	return nil
}
