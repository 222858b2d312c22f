//go:build unix

package patchset_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
)

const project = `
-- .gitignore --
*.log
generated/
-- main.go --
package main
-- run.sh --
echo one
-- lib/lib.go --
package lib
-- lib/old.txt --
nobody needs this
-- internal/build/plan.go --
package build
-- pkg/cache/lru.go --
package cache
`

type fixture struct {
	*testrepo.Repo
	t     *testing.T
	tree  *snapshot.Tree
	state string
}

func newFixture(t *testing.T) *fixture { return fixtureOf(t, testrepo.New(t, project)) }

func fixtureOf(t *testing.T, r *testrepo.Repo) *fixture {
	require.NoError(t, os.Chmod(r.Path("run.sh"), 0o750))
	require.NoError(t, os.Chmod(r.Path("lib/old.txt"), 0o440))
	tree, err := snapshot.Open(t.Context(), r.Dir, &snapshot.Options{Sweep: true, Exclude: []string{r.Path("own/state")}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	return &fixture{Repo: r, t: t, tree: tree, state: t.TempDir()}
}

func (f *fixture) checkout() *snapshot.Checkout {
	s, err := f.tree.Snapshot(f.t.Context())
	require.NoError(f.t, err)
	c, err := s.Checkout(f.t.Context(), filepath.Join(f.state, "runs"))
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, c.Close()) })
	return c
}

// draft returns a draft for the whole tree, and its checkout to edit as a command would.
func (f *fixture) draft() (*patchset.Draft, *testrepo.Repo) {
	c, files := f.checkout(), *f.Repo
	files.Dir = c.Dir
	return patchset.NewDraft(c, patchset.Scopes{"./"}), &files
}

// patch returns one with every operation, and new folders.
func (f *fixture) patch() *patchset.Patch {
	d, _ := f.draft()
	ctx := f.t.Context()
	require.NoError(f.t, d.Delete(ctx, "lib/old.txt"))
	require.NoError(f.t, d.Write(ctx, "new/deep/file.go", "package deep\n"))
	require.NoError(f.t, d.Replace(ctx, "run.sh", "one", "two"))
	p, err := d.Admit(ctx, []string{"run.sh", "./lib/old.txt", "new/deep/file.go"})
	require.NoError(f.t, err)
	return p
}

func (f *fixture) worktree() *patchset.Worktree {
	return patchset.NewWorktree(f.tree, filepath.Join(f.state, "journals"), ledger(f.state))
}

// image returns all that is in a folder, .git and empty folders too.
func image(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := d.Info()
		require.NoError(t, err)
		var data []byte
		if d.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		all[strings.TrimPrefix(path, dir+"/")] = fmt.Sprintf("%v %s", info.Mode(), data)
		return err
	}))
	return all
}

func refused(t *testing.T, err error, reason patch.Reason) {
	t.Helper()
	require.Equal(t, reason, patch.ReasonOf(err), "%v", err)
}

// ledger is a folder with a file of marks, one a line.
type ledger string

func (l ledger) marks() []string {
	data, _ := os.ReadFile(filepath.Join(string(l), "marks"))
	return strings.Fields(string(data))
}

func (l ledger) Applied(_ context.Context, key string) (bool, error) {
	return slices.Contains(l.marks(), key), nil
}

func (l ledger) MarkApplied(_ context.Context, key string) error {
	return os.WriteFile(filepath.Join(string(l), "marks"), []byte(strings.Join(append(l.marks(), key), "\n")), 0o600)
}
