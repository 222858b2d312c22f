package resolver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/needle/needle/claim"
)

// lockPoll is how often a waiting process tries a lock again.
const lockPoll = 10 * time.Millisecond

// flights lets one caller at a time work on a request. The others wait, and
// then find its result in the store. No result is handed over, so a caller that
// is cancelled, or a process that dies, only lets the next one start.
type flights struct {
	dir string

	mu    sync.Mutex
	aloft map[claim.RequestID]chan struct{}
}

// takeOff waits for the turn to work on a request. Calling land ends it.
// If the turn was another's at first, it calls onWait.
func (f *flights) takeOff(ctx context.Context, id claim.RequestID, onWait func()) (land func(), err error) {
	landed := make(chan struct{})
	for other := f.enter(id, landed); other != nil; other = f.enter(id, landed) {
		onWait()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	leave := func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.aloft, id)
		close(landed)
	}
	if f.dir == "" {
		return leave, nil
	}
	lock, err := lockFile(ctx, filepath.Join(f.dir, id.String()), onWait)
	if err != nil {
		leave()
		return nil, fmt.Errorf("waiting for other processes: %w", err)
	}
	return func() {
		// Neither can fail in a way that matters: a file left behind is locked like a new one.
		_ = os.Remove(lock.Path())
		_ = lock.Unlock()
		leave()
	}, nil
}

// enter registers a flight, or returns the one that is in its way.
func (f *flights) enter(id claim.RequestID, landed chan struct{}) <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if other, ok := f.aloft[id]; ok {
		return other
	}
	if f.aloft == nil {
		f.aloft = map[claim.RequestID]chan struct{}{}
	}
	f.aloft[id] = landed
	return nil
}

// lockFile locks the file that is at a path, which its last holder may have removed meanwhile.
func lockFile(ctx context.Context, path string, onWait func()) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(path)
		free, err := lock.TryLock()
		if err == nil && !free {
			onWait()
			_, err = lock.TryLockContext(ctx, lockPoll)
		}
		if err != nil {
			return nil, err
		}
		held, err := lock.Stat()
		if current, gone := os.Stat(path); err == nil && gone == nil && os.SameFile(held, current) {
			return lock, nil
		}
		if err := lock.Unlock(); err != nil {
			return nil, err
		}
	}
}
