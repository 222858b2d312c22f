package golang

import (
	"bytes"
	"errors"
	"go/ast"
	"go/doc"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// isTest reports whether go test -run would select a function, were it in a test file.
func (r *reader) isTest(decl *ast.FuncDecl) bool {
	name, signature := decl.Name.Name, decl.Type
	if signature.TypeParams != nil || signature.Results.NumFields() > 0 || decl.Body == nil {
		return false
	}
	if signature.Params.NumFields() != 1 {
		return r.examples[name]
	}
	pointer, ok := signature.Params.List[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	parameter, _ := baseName(pointer)
	return parameter == "T" && hasTestPrefix(name, "Test") || parameter == "F" && hasTestPrefix(name, "Fuzz")
}

func hasTestPrefix(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

func hasExamples(source []byte) bool { return bytes.Contains(source, []byte("func Example")) }

func checkedExamples(tree *ast.File) map[string]bool {
	if len(tree.Comments) == 0 {
		return nil
	}
	checked := map[string]bool{}
	for _, example := range doc.Examples(tree) {
		checked["Example"+example.Name] = example.Output != "" || example.EmptyOutput
	}
	return checked
}

// TestPlan returns the go test command for one test, to be run in its module's folder.
func (p *project) TestPlan(test outline.Site) (claim.TestPlan, error) {
	if !p.IsTest(test.Unit.Path) {
		return claim.TestPlan{}, errors.New("go test runs only what is in a _test.go file")
	}
	if !test.Test {
		return claim.TestPlan{}, errors.New("go test runs only func TestXxx(*testing.T), func FuzzXxx(*testing.F) " +
			"and examples that have an Output comment")
	}
	root := p.moduleOf(test.Unit.Path).folder
	target := "."
	if below := strings.Trim(strings.TrimPrefix(test.Unit.Package, root), "/"); below != "" {
		target = "./" + below
	}
	argv := []string{"go", "test"}
	if len(p.context.BuildTags) > 0 {
		argv = append(argv, "-tags", strings.Join(p.context.BuildTags, ","))
	}
	return claim.TestPlan{Runner: "go", Argv: append(argv, target, "-run", "^"+test.Name+"$"), Cwd: path.Clean(root)}, nil
}
