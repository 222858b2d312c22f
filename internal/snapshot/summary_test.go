package snapshot_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestSummariesAreKeptByContent(t *testing.T) {
	repo, cache := testrepo.New(t, "-- a --\nalpha\n-- b --\nbeta\n"), t.TempDir()
	repo.Write("large", strings.Repeat("long ", 100_000))
	repo.Write("binary", "x\x00")
	summarize := func(version byte) (summaries map[string]string, calls int32) {
		tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{CacheDir: cache, Sweep: true})
		require.NoError(t, err)
		defer func() { assert.NoError(t, tree.Close()) }()
		snap, err := tree.Snapshot(t.Context())
		require.NoError(t, err)
		var count atomic.Int32
		all, err := snap.Summaries(t.Context(), snapshot.Summarizer{Version: [32]byte{version}, MaxSize: 1 << 20, New: func() func([]byte) []byte {
			return func(text []byte) []byte { count.Add(1); return text[:2] }
		}})
		require.NoError(t, err)
		summaries = map[string]string{}
		for _, s := range all {
			summaries[s.File.Path] = string(s.Data)
		}
		return summaries, count.Load()
	}
	summaries, calls := summarize(1)
	assert.Equal(t, map[string]string{"a": "al", "b": "be", "large": "lo"}, summaries)
	assert.EqualValues(t, 3, calls)

	repo.Write("a", "gamma")
	summaries, calls = summarize(1)
	assert.Equal(t, map[string]string{"a": "ga", "b": "be", "large": "lo"}, summaries)
	assert.EqualValues(t, 1, calls)

	_, calls = summarize(2)
	assert.EqualValues(t, 3, calls)
}

func TestAnEditedCheckoutSharesWhatIsKeptByContent(t *testing.T) {
	repo := testrepo.New(t, "-- a --\nalpha\n")
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{CacheDir: t.TempDir(), Sweep: true})
	require.NoError(t, err)
	defer func() { assert.NoError(t, tree.Close()) }()
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	snap.Keep([32]byte{1}, []byte("parsed"))
	checkout, err := snap.Checkout(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer func() { assert.NoError(t, checkout.Close()) }()
	edited, err := checkout.Edited(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "parsed", string(edited.Kept([32]byte{1})), "or each patch would have its whole repository parsed again")
}
