package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
)

func (b *bench) refresh(id string) *change.Change {
	b.t.Helper()
	c, err := b.n.RefreshChange(b.t.Context(), id)
	require.NoError(b.t, err)
	return c
}

func (b *bench) stored(id string) *change.Change {
	b.t.Helper()
	c, err := b.n.Change(b.t.Context(), id)
	require.NoError(b.t, err)
	return c
}

func TestARefreshedChangeOutlivesOtherWork(t *testing.T) {
	b := newBench(t, needle.Options{})
	c, other := b.model.Verified(b.n, b.with("client.go", "somewhere", "elsewhere")), b.model.Verified(b.n, aNote)
	assert.Equal(t, c, b.refresh(c.ID), "a change that is up to date keeps its verdict")
	_, err := b.n.ApplyChange(t.Context(), other.ID, other.ETag())
	require.NoError(t, err)
	b.Write("README.md", "Rewritten.\n")
	b.Remove("stats.go")

	assert.Equal(t, []string{"NOTES.md", "README.md", "stats.go"}, b.stored(c.ID).Differing)
	listed, err := b.n.Changes(t.Context(), 2)
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true}, []bool{listed[0].Outdated, listed[1].Outdated})
	_, err = b.n.RefreshChange(t.Context(), other.ID)
	require.ErrorIs(t, err, change.ErrBadRequest)

	asked, fresh := len(b.model.Requests()), b.refresh(c.ID)
	assert.Len(t, b.model.Requests(), asked)
	assert.Equal(t, []any{2, change.Prepared, change.State(""), c.Diff, false}, []any{fresh.Revision, fresh.State, fresh.Verdict, fresh.Diff, fresh.Outdated})
	_, err = b.n.ApplyChange(t.Context(), c.ID, fresh.ETag())
	assert.Equal(t, patch.Unverified, patch.ReasonOf(err))

	c = b.model.Verify(b.n, c.ID, change.Verified)
	_, err = b.n.ApplyChange(t.Context(), c.ID, c.ETag())
	require.NoError(t, err)
	assert.Contains(t, b.files()["client.go"], "elsewhere")
	assert.Equal(t, "Rewritten.\n", b.files()["README.md"])
}

func TestARefreshNeverMerges(t *testing.T) {
	b := newBench(t, needle.Options{})
	original := b.files()
	c := b.model.Verified(b.n, map[string]string{"NOTES.md": "A note.\n", "README.md": "Short.\n", "stats.go": ""})
	for _, path := range c.Files {
		b.Write(path, "package mine\n")
		refused := b.refresh(c.ID)
		assert.Equal(t, []any{change.Refused, patch.Drift}, []any{refused.State, refused.Refusal})
		assert.Contains(t, refused.Reason, path)
		assert.Equal(t, []string{path}, b.stored(c.ID).Conflicts)
		if b.Write(path, original[path]); original[path] == "" {
			b.Remove(path)
		}
	}
	assert.Equal(t, c, b.stored(c.ID), "a refusal costs nothing")
}

func TestARefreshNeitherUsesNorRestoresTheRepair(t *testing.T) {
	b := newBench(t, needle.Options{})
	id := b.model.Prepare(b.n, change.Request{}, aNote).ID
	b.model.Verify(b.n, id, change.Inconclusive, "Too terse.")
	b.Write("one.txt", "work")
	assert.Equal(t, []string{"Too terse."}, b.model.Verify(b.n, id, change.Verified).Findings, "findings outlast an edit")
	b.refresh(id)
	assert.Equal(t, change.Repairable, b.model.Verify(b.n, id, change.Repairable).Verdict)
	assert.Contains(t, b.lastRequest(), "Too terse.")

	b.repair(id, editing("path", "NOTES.md", "content", "A longer note.\n"), handingIn("NOTES.md"))
	b.Write("two.txt", "work")
	assert.Equal(t, 4, b.refresh(id).Revision)
	assert.Equal(t, change.Rejected, b.model.Verify(b.n, id, change.Repairable).Verdict)
	b.Write("three.txt", "work")
	_, err := b.n.RefreshChange(t.Context(), id)
	require.ErrorIs(t, err, change.ErrBadRequest, "a rejected patch gets no second verdict")
}
