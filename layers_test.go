package needle_test

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/needle/needle"

// layers has the families of packages, from the top down.
var layers = []string{"benchmarks", "e2e", "examples", "needletest", "needle", "resolver", "worker", "store", "approval",
	"certificate", "rank", "flow", "settings", "graph", "snapshot", "claim", "internal"}

// family returns the layer of one of the module's packages: its top folder, or the one that it is named for under internal.
func family(importPath string) (string, bool) {
	rest, ok := strings.CutPrefix(importPath+"/", module+"/")
	top, below, _ := strings.Cut(rest, "/")
	if name, _, _ := strings.Cut(below, "/"); top == "internal" && slices.Contains(layers, name) {
		return name, ok
	}
	return cmp.Or(top, "needle"), ok
}

func goList(t *testing.T, arguments ...string) []string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, arguments...)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestPackagesImportOnlyDownwards(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		own, _ := family(paths[0])
		require.Contains(t, layers, own, "%s has no layer", paths[0])
		for _, imported := range paths[1:] {
			if other, ours := family(imported); ours {
				assert.LessOrEqual(t, slices.Index(layers, own), slices.Index(layers, other), "%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestTheCoreLinksLittle(t *testing.T) {
	linked := goList(t, "-deps", ".")
	require.Contains(t, linked, module+"/store/sqlite")
	for _, path := range linked {
		for _, unwanted := range []string{"modelcontextprotocol", "openai", "jackc", "spf13", "progressbar", "tree-sitter", "treesitter", "testify"} {
			assert.NotContains(t, path, unwanted)
		}
		assert.NotContains(t, []string{"runtime/cgo", "net/http", "testing", "github.com/ncruces/go-sqlite3/driver"}, path)
	}
}
