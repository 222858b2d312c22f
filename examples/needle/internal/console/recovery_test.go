package console_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
)

// An interruption fails an apply at its last step, once the user has edited the file that it wrote.
type interruption struct{ *project }

func (interruption) Applied(context.Context, string) (bool, error) { return false, nil }

func (i interruption) MarkApplied(context.Context, string) error {
	i.Write("README.md", "the user's edit\n")
	return errors.New("interrupted")
}

func (p *project) leaveAnApplyHalfDone() {
	ctx := p.t.Context()
	tree, err := snapshot.Open(ctx, p.Dir, nil)
	require.NoError(p.t, err)
	defer tree.Close()
	base, err := tree.Snapshot(ctx)
	require.NoError(p.t, err)
	checkout, err := base.Checkout(ctx, p.t.TempDir())
	require.NoError(p.t, err)
	defer checkout.Close()
	draft := patchset.NewDraft(checkout, patchset.Scopes{"README.md"})
	require.NoError(p.t, draft.Write(ctx, "README.md", "patched\n"))
	admitted, err := draft.Admit(ctx, []string{"README.md"})
	require.NoError(p.t, err)
	require.Error(p.t, patchset.NewWorktree(tree, filepath.Join(p.state, "changes"), interruption{p}).Apply(ctx, "abcdef", admitted))
}

func TestDismissingAStoppedRecovery(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	s := p.serve()
	p.leaveAnApplyHalfDone()
	b.open(s.link)
	b.press("Changes")
	b.sees("its recovery has stopped")
	assert.Contains(t, b.text(), "README.md")
	b.look("recovery")
	b.press("Dismiss…")
	b.press("Dismiss")
	b.sees("The recovery was dismissed")
	assert.Contains(t, b.text(), "left as they are")
	assert.NotContains(t, b.text(), "has stopped")
	assert.Equal(t, "the user's edit\n", p.read("README.md"))
}
