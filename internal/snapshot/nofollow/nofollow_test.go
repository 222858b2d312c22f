package nofollow_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

func TestFileFollowsNoSymlink(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(root, "real"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(root, "real", "a.txt"), []byte("text"), 0o600))
	if err := os.Symlink("real", filepath.Join(root, "folder")); err != nil {
		t.Skip("symlinks cannot be made here:", err)
	}
	require.NoError(t, os.Symlink("a.txt", filepath.Join(root, "real", "link")))
	for file, want := range map[string]string{"real/a.txt": "text", "real/link": "a.txt"} {
		content, _, err := nofollow.File(root, file)
		require.NoError(t, err)
		got, err := io.ReadAll(content)
		require.NoError(t, err)
		require.NoError(t, content.Close())
		assert.Equal(t, want, string(got))
	}
	for _, file := range []string{"folder/a.txt", "real"} {
		_, _, err := nofollow.File(root, file)
		assert.ErrorIs(t, err, nofollow.ErrInTheWay, file)
	}
	_, _, err = nofollow.File(filepath.Join(root, "real"), "../real/a.txt")
	assert.Error(t, err)
}
