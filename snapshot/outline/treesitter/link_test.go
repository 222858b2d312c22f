//go:build cgo

package treesitter_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachLanguageLinksOnlyItsOwnGrammar(t *testing.T) {
	for _, language := range []string{"c", "cpp", "java", "kotlin", "php", "python", "ruby", "rust", "typescript"} {
		linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./"+language).Output()
		require.NoError(t, err)
		assert.Equal(t, []string{"/tree-sitter-" + language + "/bindings"}, regexp.MustCompile(`/tree-sitter-\w+/bindings`).FindAllString(string(linked), -1))
	}
}
