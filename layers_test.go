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

// families has the internal packages that belong to a layer above the rest of internal, with that layer.
var families = map[string]string{
	"internal/changetest":   "needletest",
	"internal/storecache":   "store",
	"internal/storefixture": "store",
	"internal/permit":       "approval",
	"internal/changes":      "worker",
	"internal/command":      "worker",
	"internal/patchset":     "snapshot",
	"internal/evidence":     "internal/evidence",
	"internal/ids":          "internal/evidence",
	"internal/tools":        "internal/browse",
	"internal/browse":       "internal/browse",
	"internal/verify":       "internal/browse",
	"internal/work":         "internal/work",
	"internal/team":         "internal/work",
	"internal/testruns":     "internal/work",
	"internal/counters":     "internal/gate",
	"internal/findings":     "internal/gate",
	"internal/gate":         "internal/gate",
	"internal/excerpt":      "internal/gate",
	"internal/inbox":        "approval",
	"internal/checker":      "internal/checker",
	"internal/query":        "internal/query",
	"internal/parsed":       "snapshot",
	"internal/snapshot":     "snapshot",
	"internal/rank":         "internal/rank",
	"internal/flow":         "internal/flow",
	"internal/settings":     "internal/settings",
	"internal/graph":        "internal/graph",
	"internal/facts":        "snapshot",
	"internal/golang":       "snapshot",
}

// family returns the layer of one of the module's packages: by default, its top folder.
func family(importPath string) (string, bool) {
	rest, ok := strings.CutPrefix(importPath+"/", module+"/")
	top, below, _ := strings.Cut(rest, "/")
	name, _, _ := strings.Cut(below, "/")
	return cmp.Or(families[top+"/"+name], top), ok
}

func goList(t *testing.T, arguments ...string) []string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, arguments...)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestPackagesImportOnlyDownwards(t *testing.T) {
	layers := []string{"benchmarks", "e2e", "examples", "needletest", "", "internal/browse", "resolver", "internal/work", "internal/gate", "worker", "store", "approval",
		"internal/checker", "certificate", "internal/query", "internal/rank", "internal/flow", "internal/settings", "internal/graph", "snapshot", "internal/evidence", "claim", "internal"}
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
