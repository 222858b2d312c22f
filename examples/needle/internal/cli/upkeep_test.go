package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

func TestGCLeavesNoAbandonedCheckouts(t *testing.T) {
	r := reader{T: t, dir: t.TempDir(), home: t.TempDir()}
	checkout := filepath.Join(r.home, "needle", "runs", "run-abcdefghijkl")
	require.NoError(t, os.MkdirAll(checkout, 0o700))
	r.run([]string{"gc"}, "")
	assert.NoDirExists(t, checkout)
}

func TestDoctorAsksForCgoOnlyWhereItIsMissing(t *testing.T) {
	checks := []needle.Check{{Name: "git"}, {Name: "languages", Health: needle.Healthy}}
	explainLanguages(checks)
	assert.Empty(t, checks[0].Fix)
	assert.Equal(t, len(treesitter.All()) == 0, checks[1].Health == needle.Limited)
}
