package snapshot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/testrepo"
	"github.com/needle/needle/snapshot"
)

func checkOut(t *testing.T, s *snapshot.Snapshot) *snapshot.Checkout {
	t.Helper()
	runs := t.TempDir()
	c, err := s.Checkout(t.Context(), runs)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, c.Close())
		require.Empty(t, names(t, runs))
	})
	require.NoError(t, c.Verify(t.Context()))
	return c
}

func names(t *testing.T, dir string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	return found
}

// within returns r as it would be in another folder.
func within(r *testrepo.Repo, dir string) *testrepo.Repo {
	other := *r
	other.Dir = dir
	return &other
}

func TestCheckoutOfADirtyTreeIsExact(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write("main.go", "package main // edited\r\n")
	r.Remove("lib/lib.go")
	r.Write("new/deep/日本 語.bin", "\x00\xff")
	r.Write("huge", strings.Repeat("\x00", snapshot.MaxRead+1))
	r.Write("run.sh", "#!/bin/sh")
	r.Write(".env", "secret")
	r.Write("out.log", "ignored")
	require.NoError(t, os.Chmod(r.Path("run.sh"), 0o700))
	require.NoError(t, os.Symlink("../nowhere", r.Path("link")))
	s := once(t, r.Dir, "")
	c := checkOut(t, s)
	own := within(r, c.Dir)

	assert.Equal(t, s.Holding(""), once(t, c.Dir, "").Holding(""))
	assert.NoFileExists(t, own.Path(".env"))
	assert.NoFileExists(t, own.Path("out.log"))
	assert.Equal(t, "HEAD", own.Git("rev-parse", "--abbrev-ref", "HEAD"))
	for _, command := range []string{"log", "show", "diff"} {
		assert.Equal(t, r.Git(command), own.Git(command))
	}
	assert.Equal(t, strings.Replace(r.Git("status", "--short"), "?? .env\n", "", 1), own.Git("status", "--short"))

	r.Write("main.go", "later")
	assert.Equal(t, s.ID(), c.Snapshot().ID())
	got, err := snapshot.Remember(c.Snapshot(), [32]byte{1}, func(s *snapshot.Snapshot) (string, error) { return read(t, s, "main.go"), nil })
	require.NoError(t, err)
	assert.Equal(t, "package main // edited\r\n", got)
	checkOut(t, c.Snapshot())
}
