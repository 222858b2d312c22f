package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker/change"
)

var twoFiles = map[string]string{"README.md": "New.\n", "completions/fetcher.zsh": "compdef\n"}

func TestARefusedApplyChangesNothing(t *testing.T) {
	b := newBench(t, needle.Options{})
	refused := func(id, etag string) error {
		before := b.files()
		_, err := b.n.ApplyChange(t.Context(), id, etag)
		assert.Equal(t, before, b.files())
		return err
	}
	prepared := b.model.Prepare(b.n, change.Request{}, twoFiles)
	assert.Equal(t, patch.Unverified, patch.ReasonOf(refused(prepared.ID, prepared.ETag())))
	rejected := b.model.Verify(b.n, b.model.Prepare(b.n, change.Request{}, twoFiles).ID, change.Rejected)
	assert.Equal(t, patch.Unverified, patch.ReasonOf(refused(rejected.ID, rejected.ETag())))

	c := b.model.Verify(b.n, prepared.ID, change.Verified)
	for _, etag := range []string{prepared.ETag(), "", "*"} {
		require.ErrorIs(t, refused(c.ID, etag), change.ErrWrongETag)
	}
	for _, id := range []string{"000000000000", "", "<b>"} {
		require.ErrorIs(t, refused(id, c.ETag()), change.ErrNotFound)
	}
	b.Write("mine.txt", "work")
	assert.Equal(t, patch.Drift, patch.ReasonOf(refused(c.ID, c.ETag())))
	b.Remove("mine.txt")
	require.NoError(t, os.Mkdir(b.Path("completions/fetcher.zsh"), 0o755))
	assert.Equal(t, patch.PathConflict, patch.ReasonOf(refused(c.ID, c.ETag())))
	b.Remove("completions/fetcher.zsh")

	elsewhere := filepath.Join(t.TempDir(), "completions")
	require.NoError(t, os.Rename(b.Path("completions"), elsewhere))
	require.NoError(t, os.Symlink(elsewhere, b.Path("completions")))
	assert.NotEmpty(t, patch.ReasonOf(refused(c.ID, c.ETag())))
	assert.NoFileExists(t, filepath.Join(elsewhere, "fetcher.zsh"))
	b.Remove("completions")
	require.NoError(t, os.Rename(elsewhere, b.Path("completions")))

	reasons := make([]patch.Reason, 2)
	var group sync.WaitGroup
	for i, n := range []*needle.Needle{b.n, open(t, b.Dir, b.options)} {
		group.Go(func() {
			_, err := n.ApplyChange(t.Context(), c.ID, c.ETag())
			reasons[i] = patch.ReasonOf(err)
		})
	}
	group.Wait()
	assert.ElementsMatch(t, []patch.Reason{"", patch.Replay}, reasons)
	assert.Equal(t, "New.\n", b.files()["README.md"])

	b.Git("checkout", ".")
	b.Remove("completions/fetcher.zsh")
	assert.Equal(t, patch.Replay, patch.ReasonOf(refused(c.ID, c.ETag())), "not even onto its base")
}

func TestAChangeBelongsToOneWorktree(t *testing.T) {
	b := newBench(t, needle.Options{})
	first, second := b.model.Verified(b.n, aNote), b.model.Prepare(b.n, change.Request{}, twoFiles)
	listed, err := b.n.Changes(t.Context(), 5)
	require.NoError(t, err)
	assert.Equal(t, []string{second.ETag(), first.ETag(), ""}, []string{listed[0].ETag(), listed[1].ETag(), listed[0].Diff})

	other := filepath.Join(t.TempDir(), "other")
	b.Git("worktree", "add", other)
	n := open(t, other, b.options)
	_, err = n.ApplyChange(t.Context(), first.ID, first.ETag())
	require.ErrorIs(t, err, change.ErrNotFound)
	listed, err = n.Changes(t.Context(), 5)
	require.NoError(t, err)
	assert.Empty(t, listed)
}

func TestChangesStayLocalUnderAnotherStore(t *testing.T) {
	database, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "theirs.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, database.Close()) })
	b := newBench(t, needle.Options{Store: struct{ store.ClaimStore }{database}})
	c := b.model.Verified(b.n, aNote)
	_, err = open(t, b.Dir, needle.Options{StateDir: b.options.StateDir}).ApplyChange(t.Context(), c.ID, c.ETag())
	require.NoError(t, err)
}

// A fatalStore ends its goroutine just before, or just after, it marks an apply.
// Package patch kills real processes at every step; this is about what Needle does next.
type fatalStore struct {
	*sqlite.Store
	marks bool
}

func (s fatalStore) PutChange(ctx context.Context, record store.ChangeRecord) error {
	if s.marks {
		_ = s.Store.PutChange(ctx, record)
	}
	runtime.Goexit()
	return nil
}

func (b *bench) interruptApply(c *change.Change, marks bool) {
	database, err := sqlite.Open(b.t.Context(), filepath.Join(b.options.StateDir, "needle.db"))
	require.NoError(b.t, err)
	n := open(b.t, b.Dir, needle.Options{StateDir: b.options.StateDir, Store: fatalStore{database, marks}})
	var group sync.WaitGroup
	group.Go(func() { _, _ = n.ApplyChange(b.t.Context(), c.ID, c.ETag()) })
	group.Wait()
	require.NoError(b.t, database.Close())
	require.Equal(b.t, "New.\n", b.files()["README.md"])
}

func TestOpenRecoversAnApply(t *testing.T) {
	for _, marks := range []bool{false, true} {
		b := newBench(t, needle.Options{})
		b.model.Verified(b.n, aNote)
		c, want := b.model.Verified(b.n, twoFiles), b.files()
		if b.interruptApply(c, marks); marks {
			want = b.files()
		}
		removed, err := b.n.GC(t.Context(), 0)
		require.NoError(t, err)
		assert.Equal(t, 1, removed.Changes, "the change of the open journal is spared")

		c, err = open(t, b.Dir, b.options).Change(t.Context(), c.ID)
		require.NoError(t, err)
		assert.Equal(t, !marks, c.State == change.Verified)
		assert.Equal(t, want, b.files())
	}
}

func TestAnAmbiguousRecoveryNamesTheFile(t *testing.T) {
	b := newBench(t, needle.Options{})
	c := b.model.Verified(b.n, twoFiles)
	b.interruptApply(c, false)
	b.Write("README.md", "Mine.\n")
	before := b.files()

	n := open(t, b.Dir, b.options)
	require.ErrorContains(t, n.RecoverApply(t.Context()), "README.md")
	_, err := n.ApplyChange(t.Context(), c.ID, c.ETag())
	assert.Equal(t, patch.Ambiguous, patch.ReasonOf(err))
	checks := doctor(t, b.Dir, needle.Options{StateDir: b.options.StateDir})
	i := slices.IndexFunc(checks, func(c needle.Check) bool { return c.Health == needle.Broken })
	require.NotEqual(t, -1, i)
	assert.Contains(t, checks[i].Detail, "README.md")

	require.NoError(t, n.DismissApply(t.Context()))
	require.NoError(t, n.RecoverApply(t.Context()))
	assert.Equal(t, before, b.files())
}
