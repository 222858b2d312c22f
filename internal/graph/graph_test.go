package graph_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

func open(t *testing.T, archive string) *graph.Graph {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), testrepo.New(t, archive).Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	world, err := claim.World{}.Normalize()
	require.NoError(t, err)
	return graph.New(facts.NewLibrary(all.Languages()...).Source(t.Context(), snap, world))
}

// Each line that uses a subject is marked <call Subject>, with its role, or <may Subject>. No other line may be a use of it.
func TestUses(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	mark := regexp.MustCompile(`<(call|read|write|reference|may) ([^>]+)>`)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			if filepath.Base(file) != "go.txtar" && len(all.Languages()) == 0 {
				t.Skip("this build has no cgo")
			}
			archive, err := os.ReadFile(file)
			require.NoError(t, err)
			want := map[string][]string{}
			for _, source := range txtar.Parse(archive).Files {
				for i, line := range strings.Split(string(source.Data), "\n") {
					for _, m := range mark.FindAllStringSubmatch(line, -1) {
						want[m[2]] = append(want[m[2]], fmt.Sprintf("%s:%d %s", source.Name, i+1, m[1]))
					}
				}
			}
			g := open(t, string(archive))
			for name, places := range want {
				subject, err := claim.Subject{Kind: claim.Symbol, Name: name}.Normalize()
				require.NoError(t, err)
				sites := g.Declarations(subject).Sites
				require.Len(t, sites, 1, name)
				var got []string
				for _, e := range g.Uses(sites[0].Node()) {
					grade := "may"
					if e.Certain() {
						grade = string(e.Role)
					}
					got = append(got, fmt.Sprintf("%s:%d %s", e.From.Unit.Path, e.Line, grade))
				}
				assert.ElementsMatch(t, places, slices.Compact(got), name)
			}
			require.NoError(t, g.Err())
		})
	}
}

func TestTypesDefinedInCirclesEnd(t *testing.T) {
	g := open(t, `
-- a.go --
package p

type A = B
type B = A
type C struct{ *C }
type D[T any] struct{ next *D[D[T]] }
type Real struct{}

func (Real) Get() {}

var x = y
var y = x

func f(a A, c C, d D[int]) { a.Get(); c.Get(); x.Get(); d`+strings.Repeat(".next", 400)+`.Get() }
`)
	uses := g.Uses(g.Declarations(claim.Subject{Kind: claim.Symbol, Name: "Real.Get"}).Sites[0].Node())
	assert.Len(t, uses, 4)
	assert.False(t, slices.ContainsFunc(uses, graph.Edge.Certain))
}

func TestAConstructorIsReachedThroughItsClassAsAValue(t *testing.T) {
	if len(all.Languages()) == 0 {
		t.Skip("this build has no cgo")
	}
	g := open(t, `
-- writers.py --
class Chunked:
    def __init__(self): ...

WRITERS = {"chunked": Chunked}

def direct(): return Chunked()
def by_table(kind): return WRITERS[kind]()
def unrelated(): ...
`)
	sites := g.Declarations(claim.Subject{Kind: claim.Symbol, Name: "Chunked.__init__"}).Sites
	require.Len(t, sites, 1)
	var reached []string
	for p := range g.Reach([]graph.Edge{{From: sites[0]}}, func(*graph.Path) bool { return true }) {
		reached = append(reached, p.From.Name)
	}
	assert.ElementsMatch(t, []string{"__init__", "direct", "WRITERS", "by_table"}, reached)
}
