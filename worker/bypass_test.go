package worker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

func TestASnapshotThatCannotBeCopiedIsBypassed(t *testing.T) {
	repo, text := testrepo.New(t, "-- a.go --\npackage a\nfunc F() {}\n-- notes --\n"), ""
	// A task's first line of progress comes between its snapshot and its checkout.
	n := needletest.Open(t, repo.Dir, &needle.Options{Worker: player(nil), Activity: func(line string) {
		text += line
		repo.Write("notes", text)
	}})
	result, err := n.Resolve(t.Context(), needle.Locate("F"))
	require.NoError(t, err)
	assert.Equal(t, resolver.Bypass, result.Resolution)
	assert.Empty(t, result.Evidence)
}
