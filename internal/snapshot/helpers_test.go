package snapshot_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/needle/needle/internal/snapshot"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const project = `
-- .gitignore --
*.log
node_modules/
-- main.go --
package main // alpha
-- lib/lib.go --
package lib // beta
`

func projectPaths(more ...string) []string {
	return append([]string{".gitignore", "lib/lib.go", "main.go"}, more...)
}

func open(t testing.TB, dir string, opts *snapshot.Options) *snapshot.Tree {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	return tree
}

func take(t require.TestingT, tree *snapshot.Tree) *snapshot.Snapshot {
	s, err := tree.Snapshot(context.Background())
	require.NoError(t, err)
	return s
}

// once takes a snapshot as a process does that asks one question and exits.
func once(t require.TestingT, dir, cacheDir string) *snapshot.Snapshot {
	tree, err := snapshot.Open(context.Background(), dir, &snapshot.Options{CacheDir: cacheDir, Sweep: true})
	require.NoError(t, err)
	s := take(t, tree)
	require.NoError(t, tree.Close())
	return s
}

func paths(files []snapshot.File) []string {
	var list []string
	for _, f := range files {
		list = append(list, f.Path)
	}
	return list
}

func read(t require.TestingT, s *snapshot.Snapshot, path string) string {
	f, ok := s.File(path)
	require.True(t, ok, "no file %s", path)
	data, err := s.Read(f)
	require.NoError(t, err)
	return string(data)
}

// settle lets timestamps grow old enough to be trusted.
func settle() { time.Sleep(60 * time.Millisecond) }

func withoutGit(t *testing.T) (restore func()) {
	path := os.Getenv("PATH")
	t.Setenv("PATH", t.TempDir())
	return func() { t.Setenv("PATH", path) }
}

// observers follow one folder in every way that there is.
type observers struct {
	t                  testing.TB
	dir, cacheDir      string
	watching, sweeping *snapshot.Tree
}

func observe(t testing.TB, dir string) *observers {
	return &observers{
		t: t, dir: dir, cacheDir: t.TempDir(),
		watching: open(t, dir, nil),
		sweeping: open(t, dir, &snapshot.Options{Sweep: true}),
	}
}

// agree checks that all see what a scan from nothing sees, and returns that.
func (o *observers) agree(t require.TestingT) *snapshot.Snapshot {
	views := map[string]*snapshot.Snapshot{
		"watching": take(t, o.watching),
		"sweeping": take(t, o.sweeping),
		"reopened": once(t, o.dir, o.cacheDir),
	}
	want := once(t, o.dir, "")
	for name, s := range views {
		require.Equal(t, want.FilesIn(""), s.FilesIn(""), name)
		require.Equal(t, want.FilesIn("", "alpha"), s.FilesIn("", "alpha"), name)
		require.Equal(t, want.ID(), s.ID(), name)
	}
	return want
}

func (o *observers) see(want ...string) *snapshot.Snapshot {
	o.t.Helper()
	s := o.agree(o.t)
	require.ElementsMatch(o.t, want, paths(s.FilesIn("")))
	return s
}
