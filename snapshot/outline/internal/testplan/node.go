//go:build cgo

package testplan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Node plans the tests of JavaScript and TypeScript.
type Node struct {
	project project
	runners []nodeRunner
}

// NewNode returns the planner for some files. It reads their settings with TypeScript's grammar.
func NewNode(files parsed.Files, typescript func() unsafe.Pointer) *Node {
	p := newProject(files)
	p.typescript = typescript
	return &Node{p, nodeRunners()}
}

// A setup is the way that a project runs one test file.
type setup struct {
	nodeRunner
	root string
	call call
	// options are the call's options that a test needs, and operands its positional arguments.
	options, operands []string
}

func (s setup) start() claim.TestPlan {
	return claim.TestPlan{Runner: s.name, Argv: slices.Concat(s.command, s.options, s.last), Cwd: s.root}
}

func (s setup) operand(file string) string {
	if s.name == "bun" { // without "./", Bun matches it as a substring of paths
		return "./" + folders.Below(s.root, file)
	}
	return operand(folders.Below(s.root, file))
}

// TestPlan returns the command that runs one test and no other, or says why there is none.
func (n *Node) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(n.project.files, in, decl)
	err := CheckRunnable(test, `JavaScript runners run only test("title", ...) and it("title", ...), at the top of a file or in a describe`)
	if err != nil {
		return claim.TestPlan{}, err
	}
	s, err := n.setupOf(test.Unit.Path)
	if err != nil {
		return claim.TestPlan{}, err
	}
	plan, file, pattern := s.start(), s.operand(test.Unit.Path), s.pattern(test.Decl)
	if plan.Argv = append(plan.Argv, file, s.filter, pattern); s.name == "node" { // what follows its file is the script's own
		plan.Argv = slices.Concat(s.start().Argv, []string{s.filter, pattern, file})
	}
	for other := range others(test) {
		if s.confuses(test.Decl, other) {
			return claim.TestPlan{}, noCommand("no pattern selects it without the test at line %d, whose title is too similar", other.Start)
		}
	}
	return plan, n.twinElsewhere(s, test)
}

// SuitePlans implements [outline.Suites].
func (n *Node) SuitePlans(paths []string) []claim.TestPlan {
	return gather(paths, func(file string) (claim.TestPlan, string, error) {
		s, err := n.setupOf(file)
		return s.start(), s.operand(file), err
	}, appendOperands)
}

// setupOf returns the first setup that collects a file, in the nearest package that has a runner.
func (n *Node) setupOf(file string) (setup, error) {
	imported := n.importedBy(file)
	for folder := range folders.Above(file) {
		var refusal error
		for _, s := range n.setups(folder, imported) {
			takes, why := s.collects(n.project, s, folders.Below(folder, file))
			if takes == yes || takes == unknown && n.looksLikeTest(file) {
				return s, nil
			}
			refusal = cmp.Or(refusal, fmt.Errorf("it is not in a test file: %s", cmp.Or(why, "its path is not like *.test.ts")))
		}
		if refusal != nil {
			return setup{}, refusal
		}
	}
	return setup{}, noCommand("no package.json above it has vitest, jest or mocha, and it imports neither node:test nor bun:test; those are the runners that Needle knows")
}

func (n *Node) looksLikeTest(file string) bool {
	unit := n.project.files.Unit(file)
	return unit != nil && unit.Test
}

// importedBy returns the name of the runner that a file imports, if it imports one.
func (n *Node) importedBy(file string) string {
	return parse(n.project, file, func(text []byte) string {
		found := regexp.MustCompile(`(?m)^[^/*\n]*(?:\bfrom|\brequire\(|\bimport\(?)\s*["'](?:(vitest|mocha)|@(jest)/globals|(node|bun):test)["']`).FindSubmatch(text)
		if found == nil {
			return ""
		}
		return string(slices.Concat(found[1:]...))
	})
}

// setups lists the ways in which a folder runs tests: as its main script does, with no options, and as its other scripts do.
func (n *Node) setups(folder, imported string) []setup {
	m := n.project.manifest(folder)
	var main, bare, rest []setup
	for _, r := range n.runners {
		calls := m.calls(r)
		builtIn := r.verb != "" && imported == r.name && (m.value != nil || folder == ".")
		// Bun runs the files that are written for the others too.
		fits := imported == "" && r.name != "node" || imported == r.name || r.name == "bun" && imported != "node" && imported != "mocha"
		if !fits || len(calls) == 0 && !builtIn && (r.verb != "" || !m.dependsOn(r.name) && m.table(r.name) == nil) {
			continue
		}
		if len(calls) == 0 || !calls[0].main {
			calls = append(calls, call{})
		}
		for _, c := range calls {
			s := setup{nodeRunner: r, root: folder, call: c}
			if s.options, s.operands = c.read(r); c.program == "tsx" {
				s.options = append(s.options, "--import=tsx")
			}
			switch {
			case c.main:
				main = append(main, s)
			case c.program == "" && r.name != "mocha": // its options are mostly in scripts
				bare = append(bare, s)
			default:
				rest = append(rest, s)
			}
		}
	}
	return slices.Concat(main, bare, rest)
}

// pattern returns the regular expression by which the runner selects a test.
func (s setup) pattern(test *outline.Decl) string {
	quoted := make([]string, len(test.Titles))
	for i, title := range test.Titles {
		quoted[i] = regexp.QuoteMeta(title)
	}
	plain := test.Selector == "^"+strings.Join(quoted, " ")+"$"
	switch {
	case len(quoted) == 1:
	case s.name == "vitest" && plain: // since version 5 it joins titles by " > "
		return "^" + strings.Join(quoted, "( >)? ") + "$"
	case s.name == "vitest":
		return strings.ReplaceAll(test.Selector, " ", "( >)? ")
	case s.name == "node": // before version 22 it matches one title at a time
		own := quoted[len(quoted)-1] + "$"
		if strings.HasSuffix(test.Selector, " "+own) {
			return "^" + own
		}
		if hole := regexp.MustCompile(`\\\$\\\{.*\\\}`); hole.MatchString(own) {
			return "^" + hole.ReplaceAllLiteralString(own, ".*")
		}
		return "^.*$"
	}
	return test.Selector
}

// confuses reports whether the pattern for a test would select another too.
func (s setup) confuses(test, other *outline.Decl) bool {
	if !other.Test || other.Skipped != "" {
		return false
	}
	pattern, names := s.pattern(test), []string{strings.Join(other.Titles, " ")}
	if s.name == "node" { // a suite that matches has all its tests run
		for i, title := range other.Titles {
			names = append(names, title, strings.Join(other.Titles[:i+1], " "))
		}
	}
	if !strings.Contains(pattern, ".*") && s.name != "node" {
		return test.Selector == other.Selector || s.name == "jest" && strings.EqualFold(test.Selector, other.Selector)
	}
	if s.name == "jest" {
		pattern = "(?i)" + pattern
	}
	compiled, err := regexp.Compile(pattern)
	return err != nil || test.Selector == other.Selector || slices.ContainsFunc(names, compiled.MatchString)
}

// twinElsewhere returns an error if the test's command would also run a test with the same title in
// another file.
func (n *Node) twinElsewhere(s setup, test parsed.Site) error {
	if s.alsoLoads == nil {
		return nil
	}
	for _, file := range n.project.files.FilesIn(s.root, strings.Fields(test.Titles[len(test.Titles)-1])...) {
		if file.Path == test.Unit.Path || !s.alsoLoads(n.project, s, folders.Below(s.root, test.Unit.Path), folders.Below(s.root, file.Path)) {
			continue
		}
		if unit := n.project.files.Unit(file.Path); unit != nil && unit.Outline != nil &&
			slices.ContainsFunc(unit.Outline.Decls, func(other outline.Decl) bool { return s.confuses(test.Decl, &other) }) {
			return noCommand("no filter selects it without the test of the same title in %s", file.Path)
		}
	}
	return nil
}
