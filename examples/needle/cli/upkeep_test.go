package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
)

func TestGCCountsAbandonedCheckouts(t *testing.T) {
	r := reader{T: t, dir: t.TempDir(), home: t.TempDir()}
	require.NoError(t, os.MkdirAll(filepath.Join(r.home, "needle", "runs", "run-abcdefghijkl"), 0o700))
	assert.Contains(t, r.run([]string{"gc"}, ""), "Removed 1 checkout left")
	assert.NotContains(t, r.run([]string{"gc"}, ""), "checkout")
}

func TestDoctorAsksForCgoOnlyWhereItIsMissing(t *testing.T) {
	checks := []needle.Check{{Name: "git"}, {Name: "languages", Health: needle.Healthy}}
	explainLanguages(checks)
	assert.Empty(t, checks[0].Fix)
	assert.Equal(t, len(languages()) == 0, checks[1].Health == needle.Limited)
}
