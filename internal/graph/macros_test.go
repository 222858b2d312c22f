//go:build cgo

package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
)

// Following each of the 40^6 expansions would not end.
func TestNestedMacrosThatRepeatAnArgumentEnd(t *testing.T) {
	source := "-- a.c --\nint work(void) { return 1; }\n#define M0(x) 0\n"
	for i := 1; i <= 6; i++ {
		source += fmt.Sprintf("#define M%d(x) (%s0)\n", i, strings.Repeat(fmt.Sprintf("M%d(x) + ", i-1), 40))
	}
	g := open(t, source+"int main(void) { return M6(work()); }\n")
	uses := g.Uses(g.Declarations(claim.Subject{Kind: claim.Symbol, Name: "work"}).Sites[0].Node())
	require.Len(t, uses, 1)
	assert.False(t, uses[0].Certain(), "the innermost macro drops its argument")
}
