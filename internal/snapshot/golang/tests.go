package golang

import (
	"errors"
	"fmt"
	"go/ast"
	"go/doc"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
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
// It is passed by itself, since go/doc searches a whole file for each example in it.
func (r *reader) isCheckedExample(decl *ast.FuncDecl) bool {
	first := sort.Search(len(r.comments), func(i int) bool { return r.comments[i].Pos() > decl.Pos() })
	examples := doc.Examples(&ast.File{Name: ast.NewIdent("p"), Decls: []ast.Decl{decl}, Comments: r.comments[first:]})
	return len(examples) > 0 && (examples[0].Output != "" || examples[0].EmptyOutput)
}

// TestPlan returns the go test command for one test, to be run in its module's folder.
func (p *project) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(p.files, in, decl)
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
func suiteOf(method parsed.Site) string {
	imports := method.Unit.Outline.Imports
	i := slices.IndexFunc(imports, func(i outline.Import) bool { return i.Path == "github.com/stretchr/testify/suite" })
	if i < 0 || method.Kind != outline.Function || method.Owner == "" || method.Node().Kid(outline.FuncParams).Kid(1).Exists() || !strings.HasPrefix(method.Name, "Test") {
		return ""
	}
	for test := range method.Unit.Sites() {
		if test.Test && suiteRunBy(test.Node(), imports[i].Name) == method.Owner {
			return test.Name
		}
	}
	return ""
}

// suiteRunBy returns the type in a test's suite.Run(t, new(T)) or suite.Run(t, &T{}).
// With a second Run, or one in a loop or a closure, its subtests have other names.
func suiteRunBy(test parsed.Node, suite string) string {
	runs := slices.DeleteFunc(slices.Collect(test.WithText("Run")), func(n parsed.Node) bool { return n.Kid(0).Text() != suite })
	if len(runs) != 1 || runs[0].Parent().Parent() != test.Kid(outline.FuncBody) {
		return ""
	}
	switch made := runs[0].Parent().Kid(2); {
	case made.Op() == outline.Record:
		return made.Kid(0).Text()
	case made.Op() == outline.Call && made.Kid(0).Text() == "new":
		return made.Kid(1).Text()
	}
	return ""
}

// SetUp returns a package's TestMain, and the methods that testify runs around those of a suite.
func (p *project) SetUp(test parsed.Site) (functions []parsed.Node) {
	names := []string{"TestMain"}
	if test.Owner != "" {
		names = append(names, "SetupSuite", "SetupTest", "BeforeTest", "AfterTest", "TearDownTest", "TearDownSuite")
	}
	for _, name := range names {
		for _, file := range p.files.FilesIn(test.Unit.Package, name) {
			if p.IsTest(file.Path) && p.Package(file.Path) == test.Unit.Package {
				for _, site := range p.files.Unit(file.Path).Named(name) {
					if site.Owner == test.Owner || site.Owner == "" {
						functions = append(functions, site.Node())
					}
				}
			}
		}
	}
	return functions
}

// Subtest finds what t.Run("name", ...) runs inside a test, by a path of such names as go test prints them.
// A name may also be the one string of a table's row, in a test that runs a subtest for each.
func (p *project) Subtest(test parsed.Site, name string) (parsed.Node, claim.TestPlan, error) {
	plan, err := p.TestPlan(test.Unit.Path, test.Decl)
	if err != nil {
		return parsed.Node{}, plan, err
	}
	code := test.Node()
	for title := range strings.SplitSeq(strings.ReplaceAll(name, " ", "_"), "/") {
		var found []parsed.Node
		for n := range code.Walk() {
			if n.Op() == outline.String && strings.ReplaceAll(n.Text(), " ", "_") == title && n.Above(outline.Func) == code {
				found = append(found, subtestsNamed(n, code)...)
			}
		}
		if len(found) != 1 {
			return parsed.Node{}, plan, fmt.Errorf("%s has %d subtests that are seen to be named %s", test.Name, len(found), title)
		}
		code = found[0]
		plan.Argv[len(plan.Argv)-1] += "/^" + regexp.QuoteMeta(title) + "$"
	}
	return code, plan, nil
}

// subtestsNamed returns the closures of a function that are run under a string.
func subtestsNamed(title, function parsed.Node) (closures []parsed.Node) {
	for run := range function.WithText("Run") {
		call := run.Parent()
		name, closure := call.Kid(1), call.Kid(2)
		inRow := name.Op() == outline.Select && title.Parent().Op() == outline.Pair && title.Parent().Text() == name.Text()
		if run.IsFirst() && closure.Op() == outline.Func && call.Above(outline.Func) == function && (name == title || inRow) {
			closures = append(closures, closure)
		}
	}
	return closures
}
