package resolver

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lockfile"
)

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
	path := filepath.Join(f.dir, id.String())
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
