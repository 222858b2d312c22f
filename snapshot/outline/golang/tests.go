package golang

import (
	"errors"
	"go/ast"
	"go/doc"
	"path"
	"slices"
	"sort"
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
		return hasTestPrefix(name, "Example") && r.isCheckedExample(decl)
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

// isCheckedExample reports whether a function is an example with an Output comment.
// It is judged alone, since go/doc searches a whole file for each example in it.
func (r *reader) isCheckedExample(decl *ast.FuncDecl) bool {
	first := sort.Search(len(r.comments), func(i int) bool { return r.comments[i].Pos() > decl.Pos() })
	examples := doc.Examples(&ast.File{Name: ast.NewIdent("p"), Decls: []ast.Decl{decl}, Comments: r.comments[first:]})
	return len(examples) > 0 && (examples[0].Output != "" || examples[0].EmptyOutput)
}

// TestPlan returns the go test command for one test, to be run in its module's folder.
func (p *project) TestPlan(test outline.Site) (claim.TestPlan, error) {
	if !p.IsTest(test.Unit.Path) {
		return claim.TestPlan{}, errors.New("go test runs only what is in a _test.go file")
	}
	pattern := "^" + test.Name + "$"
	if suite := suiteOf(test); suite != "" {
		pattern = "^" + suite + "$/" + pattern
	} else if !test.Test {
		return claim.TestPlan{}, errors.New("go test runs only func TestXxx(*testing.T), func FuzzXxx(*testing.F), " +
			"examples that have an Output comment, and the TestXxx methods of a type that a test in their file gives to suite.Run")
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
	return claim.TestPlan{Runner: "go", Argv: append(argv, target, "-run", pattern), Cwd: path.Clean(root)}, nil
}

// suiteOf returns the test in a method's file of which testify makes that method a subtest, or "".
func suiteOf(method outline.Site) string {
	imports := method.Unit.Outline.Imports
	i := slices.IndexFunc(imports, func(i outline.Import) bool { return i.Path == "github.com/stretchr/testify/suite" })
	if i < 0 || method.Kind != outline.Function || method.Owner == "" || method.Params > 0 || !strings.HasPrefix(method.Name, "Test") {
		return ""
	}
	for test := range method.Unit.Sites() {
		if test.Test && suiteRunBy(test, imports[i].Name) == method.Owner {
			return test.Name
		}
	}
	return ""
}

// suiteRunBy returns the type in a test's suite.Run(t, new(T)) or suite.Run(t, &T{}).
// With a second Run, or one in a loop or a closure, its subtests have other names.
func suiteRunBy(test outline.Site, suite string) string {
	isRun := func(u outline.Use) bool {
		return u.Name == "Run" && u.Is(outline.Call) && u.Of != nil && u.Of.Name == suite
	}
	i := slices.IndexFunc(test.Uses, isRun)
	if i < 0 || test.Groups[test.Uses[i].Group].Guard != outline.NoGroup || slices.ContainsFunc(test.Uses[i+1:], isRun) {
		return ""
	}
	for _, use := range test.Uses[i+1:] {
		if use.Form == outline.Global && use.Name != "new" && isWithin(test, use.Group, test.Uses[i].Group) {
			return use.Name
		}
	}
	return ""
}

func isWithin(site outline.Site, group, outer int32) bool {
	for group > outer {
		group = site.Groups[group].Parent
	}
	return group == outer
}
