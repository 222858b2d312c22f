package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestRetainedFilesOutliveAnEdit(t *testing.T) {
	repo := testrepo.New(t, "-- named --\nold\n-- other --\nolder\n")
	tree, err := snapshot.Open(t.Context(), repo.Dir, nil)
	require.NoError(t, err)
	defer tree.Close()
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	files := snap.FilesIn("")
	view := snap.Retaining(files[0])
	repo.Write("named", "new")
	repo.Write("other", "new")

	content, err := view.Read(files[0])
	require.NoError(t, err)
	assert.Equal(t, "old\n", string(content))
	_, err = view.Read(files[1])
	assert.ErrorIs(t, err, snapshot.ErrChanged)
}
