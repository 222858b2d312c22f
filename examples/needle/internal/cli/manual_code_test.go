package cli

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// surroundings is what the manual's Go blocks may take for granted. Each becomes the body of a function.
const surroundings = `package manual

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store/postgres"
	"github.com/needle/needle/worker/change"
	"github.com/needle/needle/worker/chat"
)

var (
	ctx   context.Context
	t     *testing.T
	n     *needle.Needle
	tool  needle.Tool
	inbox approval.Inbox

	arguments, dir, key, repository, task, url string
)
`

type loadedPackages map[string]*types.Package

func (l loadedPackages) Import(path string) (*types.Package, error) { return l[path], nil }

func TestManualCodeCompiles(t *testing.T) {
	source := surroundings
	for _, p := range readManual(t) {
		for _, block := range p.blocks {
			if block.language == "go" {
				source += fmt.Sprintf("func _() error {\n//line %s:1\n%sreturn nil\n}\n", p.name, block.text)
			}
		}
	}
	require.NotEqual(t, surroundings, source)
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "surroundings.go", source, 0)
	require.NoError(t, err)

	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes},
		captures(`"(.*)"`, surroundings)...)
	require.NoError(t, err)
	imports := loadedPackages{}
	for _, p := range loaded {
		require.Empty(t, p.Errors)
		imports[p.PkgPath] = p.Types
	}
	config := types.Config{Importer: imports, Error: func(err error) {
		// An example need not use what it gets.
		if !strings.Contains(err.Error(), "declared and not used") {
			t.Error(err)
		}
	}}
	_, _ = config.Check("manual", files, []*ast.File{file}, nil) // each error has been reported
}
