//go:build cgo

package treesitter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/snapshot/outline/treesitter"
)

func TestACommaThatMakesATupleIsInTheDigest(t *testing.T) {
	digest := func(body string) [32]byte {
		return treesitter.Python().Outline([]byte("def f(a, x):\n    " + body + "\n")).Decls[1].Digest
	}
	assert.NotEqual(t, digest("return a[x]"), digest("return a[x,]"))
	assert.NotEqual(t, digest("(x) = a"), digest("(x,) = a"))
	assert.Equal(t, digest("return a[x, x]"), digest("return a[x, x,]"))
	assert.Equal(t, digest("return a(x)"), digest("return a(x,)"))
}
