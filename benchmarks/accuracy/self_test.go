package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// This reads the worktree as it is, since a change is tested before it is committed.
func TestGoTypesAgreesWithTheUsesInNeedleItself(t *testing.T) {
	testrepo.Slow(t, "it type-checks the whole module")
	root, err := openClone(t.Context(), ".")
	require.NoError(t, err)
	truth, err := findUses(t.Context(), root, "go")
	require.NoError(t, err)
	n, err := needle.Open(t.Context(), string(root), &needle.Options{StateDir: t.TempDir(), Languages: treesitter.All()})
	require.NoError(t, err)
	defer n.Close()

	var misses strings.Builder
	score, err := newJudge(library{Needle: n}, root, sampling{size: 300, seed: 1}, &misses).uses(t.Context(), truth)
	require.NoError(t, err)
	total := score.total()
	require.Greater(t, total.uses, 500, "too few uses to judge by")
	assert.Zero(t, total.falseProved, "proved uses that are false")
	assert.GreaterOrEqual(t, float64(total.proved)/float64(total.uses), 0.90, "true uses that are proved")
	assert.GreaterOrEqual(t, float64(total.proved+total.leads)/float64(total.uses), 0.99, "true uses that are proved or leads")
	if t.Failed() {
		t.Log("\n" + misses.String())
	}
}
