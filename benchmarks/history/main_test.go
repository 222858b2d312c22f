package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/testrepo"
)

func TestRerunsAreCountedThreeWays(t *testing.T) {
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

	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, settings{commits: 3, subjects: 5}, []string{repo.Dir}))
	assert.Contains(t, out.String(), "| location | 2 | 0 | 6 / 4 / 1 | 4.0 | 2 / 2 / 1 | 2.0 |")
	assert.Contains(t, out.String(), "| flow | 1 | 0 | 3 / 2 / 1 | 2.0 | 1 / 1 / 1 | 1.0 |")

	assert.ErrorContains(t, run(t.Context(), &out, settings{commits: 4}, []string{repo.Dir}), "too few")
}
