package lockfile_test

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/lockfile"
)

func TestAHeldLockIsWaitedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	held, err := lockfile.Try(path)
	require.NoError(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = lockfile.Wait(cancelled, path)
	require.ErrorIs(t, err, context.Canceled)

	require.NoError(t, held.Unlock())
	held, err = lockfile.Wait(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, held.Remove())
	assert.NoFileExists(t, path)
}

func TestALockThatIsRemovedHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 2000 {
				lock, err := lockfile.Try(path)
				if assert.NoError(t, err); lock != nil {
					assert.Equal(t, int32(1), holders.Add(1))
					assert.FileExists(t, path)
					holders.Add(-1)
					assert.NoError(t, lock.Remove())
				}
			}
		})
	}
	all.Wait()
}
