//go:build unix

package patchset_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
)

// requireApplied checks that the fixture's patch is all that differs from an image.
func (f *fixture) requireApplied(before map[string]string) {
	f.t.Helper()
	now := image(f.t, f.Dir)
	require.Equal(f.t, "-rwxr-x--- echo two\n", now["run.sh"])
	require.True(f.t, strings.HasSuffix(now["new/deep/file.go"], " package deep\n"))
	require.NotContains(f.t, now, "lib/old.txt")
	delete(now, "new")
	delete(now, "new/deep")
	delete(now, "new/deep/file.go")
	now["run.sh"], now["lib/old.txt"] = before["run.sh"], before["lib/old.txt"]
	require.Equal(f.t, before, now)
	require.Len(f.t, ledger(f.state).marks(), 1)
}

func (f *fixture) requireSettled() {
	f.t.Helper()
	require.False(f.t, f.worktree().Open())
}

func TestApplyWritesThePatchAndNothingElse(t *testing.T) {
	for _, f := range []*fixture{newFixture(t), fixtureOf(t, testrepo.Plain(t, project))} {
		f.requireSettled()
		assert.Len(t, image(t, f.state), 1, "recovering from nothing writes nothing")
		before := image(t, f.Dir)
		require.NoError(t, f.worktree().Apply(t.Context(), "key", f.patch()))
		f.requireApplied(before)
		f.requireSettled()
	}
}

func TestARefusalLeavesTheWorktreeAsItWas(t *testing.T) {
	link := func(f *fixture, target, name string) { require.NoError(f.t, os.Symlink(target, f.Path(name))) }
	for name, c := range map[string]struct {
		meanwhile func(*fixture, *patchset.Patch)
		want      patch.Reason
	}{
		"patched file edited": {func(f *fixture, _ *patchset.Patch) { f.Write("run.sh", "mine") }, patch.Drift},
		"other file edited":   {func(f *fixture, _ *patchset.Patch) { f.Write("main.go", "mine") }, patch.Drift},
		"file added":          {func(f *fixture, _ *patchset.Patch) { f.Write("notes", "mine") }, patch.Drift},
		"applied before":      {func(f *fixture, _ *patchset.Patch) { _ = ledger(f.state).MarkApplied(f.t.Context(), "key") }, patch.Replay},
		"patch altered":       {func(_ *fixture, p *patchset.Patch) { p.Files[2].After = "rm" }, patch.Damaged},
		"newly ignored":       {func(f *fixture, _ *patchset.Patch) { f.Write(".git/info/exclude", "new/") }, patch.Ignored},
		"ignored file in the way": {func(f *fixture, _ *patchset.Patch) {
			f.Write(".git/info/exclude", "new/")
			f.Write("new/deep/file.go", "mine")
		}, patch.PathConflict},
		"empty folder in the way": {func(f *fixture, _ *patchset.Patch) { _ = os.MkdirAll(f.Path("new/deep/file.go"), 0o700) }, patch.PathConflict},
		"new folder is a symlink": {func(f *fixture, _ *patchset.Patch) { link(f, "pkg", "new") }, patch.PathConflict},
		"parent is a symlink": {func(f *fixture, _ *patchset.Patch) {
			require.NoError(f.t, os.Rename(f.Path("lib"), f.Path("generated")))
			link(f, "generated", "lib")
		}, patch.PathConflict},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			p := f.patch()
			c.meanwhile(f, p)
			before := image(t, f.Dir)
			refused(t, f.worktree().Apply(t.Context(), "key", p), c.want)
			assert.Equal(t, before, image(t, f.Dir))
			f.requireSettled()
		})
	}
}

func TestWhatTheUserDoesDuringAnApplyIsKept(t *testing.T) {
	outside := t.TempDir()
	for step, c := range map[string]struct {
		path string
		do   func(*fixture)
		want patch.Reason
	}{
		"staged run.sh":     {"run.sh", func(f *fixture) { f.Write("run.sh", "mine") }, patch.Drift},
		"wrote lib/old.txt": {"new", func(f *fixture) { _ = os.Symlink(outside, f.Path("new")) }, patch.PathConflict},
	} {
		f := newFixture(t)
		p, w, want := f.patch(), f.worktree(), image(t, f.Dir)
		w.OnStep(func(name string) {
			if name == step {
				c.do(f)
				want[c.path] = image(t, f.Dir)[c.path]
			}
		})
		refused(t, w.Apply(t.Context(), "key", p), c.want)
		assert.Equal(t, want, image(t, f.Dir))
		assert.Len(t, image(t, outside), 1)
		f.requireSettled()
	}
}

var errStale = errors.New("the verification is stale")

// failing is a ledger that reports an error, whether or not it made the mark.
type failing struct {
	ledger
	marks bool
}

func (l failing) MarkApplied(ctx context.Context, key string) error {
	if l.marks {
		_ = l.ledger.MarkApplied(ctx, key)
	}
	return errStale
}

func TestTheLedgerDecides(t *testing.T) {
	f := newFixture(t)
	p, before, journals := f.patch(), image(t, f.Dir), filepath.Join(f.state, "journals")
	require.ErrorIs(t, patchset.NewWorktree(f.tree, journals, failing{ledger(f.state), false}).Apply(t.Context(), "key", p), errStale)
	assert.Equal(t, before, image(t, f.Dir))
	f.requireSettled()
	require.NoError(t, patchset.NewWorktree(f.tree, journals, failing{ledger(f.state), true}).Apply(t.Context(), "key", p))
	f.requireApplied(before)
	f.requireSettled()
}

func TestAFailedWriteIsRolledBack(t *testing.T) {
	f := newFixture(t)
	p, w, before := f.patch(), f.worktree(), image(t, f.Dir)
	w.OnStep(func(name string) {
		if name == "staged run.sh" {
			staged, _ := filepath.Glob(f.Path(".needle-*"))
			require.NoError(t, os.Remove(staged[0]))
		}
	})
	require.ErrorContains(t, w.Apply(t.Context(), "key", p), `write "run.sh"`)
	assert.Equal(t, before, image(t, f.Dir))
	f.requireSettled()
}
