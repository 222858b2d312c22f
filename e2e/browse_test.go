package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

func TestEvidenceInAReleasedStoreIsFoundByWhatItCites(t *testing.T) {
	state := t.TempDir()
	content, err := os.ReadFile("testdata/stores/1.db")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(state, "needle.db"), content, 0o600))
	n := needletest.Open(t, needletest.FromTxtar(t, fetcherSource(t)).Dir, &needle.Options{StateDir: state, Repository: released})
	list, err := n.Browse(t.Context(), resolver.Filter{Text: "client.go:client.do", Type: claim.RuntimeFlow, Limit: 10})
	require.NoError(t, err)
	require.Equal(t, 1, list.Total)
	assert.Equal(t, "--retries", list.Artifacts[0].Subject.Name)
}
