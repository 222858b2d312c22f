package installed_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/worker/installed"
)

func TestAnIndexSeesEveryChangeButACache(t *testing.T) {
	repo := testrepo.Plain(t, "-- lib/a/deep/x.py --\none\n-- lib/b/y.py --\n-- other/z.py --\n")
	var index installed.Index
	folder := repo.Path("lib")
	changes := func(edit func()) bool {
		index.Fingerprint(folder)
		before := index.Fingerprint(folder) // it is watched by now
		edit()
		require.Equal(t, installed.Fingerprint(folder), index.Fingerprint(folder))
		return index.Fingerprint(folder) != before
	}
	assert.False(t, changes(func() { repo.Write("lib/a/__pycache__/x.pyc", "compiled") }))
	assert.True(t, changes(func() { repo.Write("lib/a/deep/x.py", "another\n") }))
	assert.True(t, changes(func() { repo.Write("lib/c/new/w.py", "") }))
	assert.True(t, changes(func() { repo.Write("lib/c/new/w.py", "edited") }))
	assert.True(t, changes(func() { require.NoError(t, os.Rename(repo.Path("lib/b"), repo.Path("b"))) }))
	assert.True(t, changes(func() { require.NoError(t, os.RemoveAll(folder)) }))
	assert.True(t, changes(func() { require.NoError(t, os.Rename(repo.Path("other"), folder)) }))
}
