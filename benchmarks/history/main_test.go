package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestRerunsAreCountedFourWays(t *testing.T) {
	repo := testrepo.New(t, `-- a.go --
package a
type T struct{ n int }
func set(t *T) { t.n = 1 }
func get(t *T) int { return t.n }
`)
	repo.Write("README", "no cited file")
	repo.Commit()
	repo.Replace("a.go", "type", "// No cited declaration.\ntype")
	repo.Commit()
	repo.Replace("a.go", "= 1", "= 2")
	repo.Commit()
	repo.Write("b.go", "package a\nfunc reset(t *T) { t.n = 0 } // No cited file, but a new writer.\n")
	repo.Commit()

	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, settings{commits: 4, subjects: 5}, []string{repo.Dir}))
	assert.Contains(t, out.String(), "| location | 2 | 0 | 8 / 4 / 1 / 1 | 4.0 (4.0) | 2 / 2 / 1 / 1 | 2.0 (2.0) |")
	assert.Contains(t, out.String(), "| flow | 1 | 0 | 4 / 2 / 1 / 2 | 1.0 (2.0) | 1 / 1 / 1 / 1 | 1.0 (1.0) |")

	assert.ErrorContains(t, run(t.Context(), &out, settings{commits: 5}, []string{repo.Dir}), "too few")
}
