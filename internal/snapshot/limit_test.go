package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestTooManyFilesAreRefusedUnread(t *testing.T) {
	r := testrepo.New(t, "-- a --\n-- b/c --\n-- b/d --\n")
	refused := true
	tree := open(t, r.Dir, &snapshot.Options{MaxFiles: 3, Progress: func(int, int) { require.False(t, refused, "a file was read") }})
	for range 2 {
		_, err := tree.Snapshot(t.Context())
		require.ErrorContains(t, err, "more than the limit of 3 files")
	}
	r.Remove("b/c")
	refused = false
	require.Equal(t, []string{"a", "b/d"}, paths(take(t, tree).FilesIn("")))
}
