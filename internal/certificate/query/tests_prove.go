package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/flow"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// TestPlan returns the code of a test or of one of its subtests, and the command that runs only that.
func TestPlan(test Place, subtest string) (code graph.Node, plan claim.TestPlan, err error) {
	if test.Decl == nil {
		return code, plan, errors.New(test.Ref().String() + " is read as plain text, in which no test can be found" + Because(facts.MissingParser(test.Unit)))
	}
	if nesting, ok := test.Unit.Project.(facts.Subtests); subtest != "" && ok {
		return nesting.Subtest(test.Site, subtest)
	}
	if plan, err = test.Unit.Project.TestPlan(test.Unit.Path, test.Decl); errors.Is(err, parsed.ErrNoCommand) {
		return code, plan, fmt.Errorf("%s: %w", test.Ref(), err)
	} else if err != nil || subtest != "" {
		return code, plan, fmt.Errorf("%s is not a test: %w", test.Ref(), errors.Join(err))
	}
	return test.Node(), plan, nil
}

// A TestProver says whether tests exercise one subject.
type TestProver struct {
	*graph.Graph
	Subject claim.Subject
	Chosen  []Primary
	// noTracing leaves unproved a call that only the origin of its receiver would prove.
	noTracing bool
}

// Exercises returns the line at which a test certainly exercises the subject, and any helper, table or fixture that it does so through.
func (j TestProver) Exercises(test parsed.Site, code graph.Node) (line int, helper parsed.Site, _ error) {
	if j.Subject.Kind != claim.Symbol && j.isSubject(code) {
		return test.Start, helper, nil
	}
	if line = j.usedIn(code); line == 0 {
		for _, h := range j.helpers(test, code) {
			if line == 0 && j.usedIn(h.code) > 0 {
				line, helper = h.line, h.code.Within()
			}
		}
	}
	if line == 0 {
		line, helper = j.calledByAnotherName(test, code)
	}
	if line == 0 {
		return 0, helper, fmt.Errorf("is not proved to use %s, directly or through one helper or table; a mention of its name is not enough", j.Subject.Name)
	}
	if def := j.Chosen[0].Node(); graph.Replaceable(def) && !IsSetting(j.Subject.Kind) {
		if at := j.Replaced(def, j.around(test, code)...); at.Exists() {
			return 0, helper, fmt.Errorf("may replace %s with a mock, at line %d", j.Subject.Name, at.Line())
		}
	}
	return line, helper, nil
}

// calledByAnotherName returns the line at which a test calls the subject under a name that a module gives it,
// or through a variable that only ever has it, and any such variable.
func (j TestProver) calledByAnotherName(test parsed.Site, code graph.Node) (line int, alias parsed.Site) {
	if j.Subject.Kind != claim.Symbol {
		return 0, alias
	}
	for call := range code.Walk() {
		if call.Op() != outline.Call {
			continue
		}
		def, alias := j.Target(call.Kid(0)), parsed.Site{}
		if def.Op() == outline.Let && def.Site().Decl != nil && !j.Owner(def).Exists() {
			def, alias = j.Target(def.Kid(outline.LetValue)), def.Site()
		}
		if def != j.Chosen[0].Node() || def.Op() != outline.Func || j.Owner(def).Exists() || j.Mocked(call.Kid(0)) || alias.Decl != nil && len(j.Writers(alias.Node())) > 0 {
			continue
		}
		// A mock may be put in its place under the other name.
		if !mayReplace(call.Kid(0).Text(), j.around(test, code)) {
			return call.Line(), alias
		}
	}
	return 0, parsed.Site{}
}

// mayReplace reports whether some code has a string that ends in a name, or assigns to a member of that name.
func mayReplace(name string, code []graph.Node) bool {
	return slices.ContainsFunc(code, func(part graph.Node) bool {
		for n := range part.Walk() {
			if n.Op() == outline.String && strings.HasSuffix("."+n.Text(), "."+name) || n.Text() == name && (n.IsTarget() || n.Op() == outline.Pair && !graph.InPattern(n)) {
				return true
			}
		}
		return false
	})
}

// around returns a test's code, and all that runs round it: its set-up, its suites' attributes and its file's own statements.
func (j TestProver) around(test parsed.Site, code graph.Node) []graph.Node {
	nodes := []graph.Node{code}
	for _, h := range j.helpers(test, code) {
		nodes = append(nodes, h.code)
	}
	for above := range code.Ancestors() {
		for item := range above.Items() {
			if site := item.Site(); above.Op() == outline.Block && site.Decl != nil && site.Kind == outline.Statements && !site.Test {
				nodes = append(nodes, item)
			}
		}
	}
	return nodes
}

type helper struct {
	code graph.Node
	line int
}

// helpers returns the test code that a test certainly runs or reads.
func (j TestProver) helpers(test parsed.Site, code graph.Node) (helpers []helper) {
	add := func(def graph.Node, line int) {
		site := def.Within()
		if site.Decl != nil && !code.Contains(def) && !def.Unit.Builtin && (site.InTests() || facts.IsTestSupport(site.Unit)) &&
			!slices.ContainsFunc(helpers, func(h helper) bool { return h.code == def }) {
			helpers = append(helpers, helper{def, line})
		}
	}
	injector, injects := test.Unit.Project.(facts.Injector)
	for n := range code.Walk() {
		switch op := n.Op(); {
		case op == outline.Call:
			add(j.Callee(n), n.Line())
		case op == outline.Let && injects && graph.FunctionOf(n) == code:
			add(injector.Provider(n), n.Line())
		case op == outline.Name && !graph.CallOf(n).Exists():
			if def := j.Target(n); def.Op() == outline.Let {
				add(def, n.Line())
			} else if def.Op() == outline.Bind && !code.Contains(def) { // a subtest's table
				add(def.Above(outline.Assign, outline.Let, outline.Each), n.Line())
			}
		}
	}
	if fixtures, ok := test.Unit.Project.(facts.Fixtures); ok {
		for _, def := range fixtures.SetUp(test) {
			add(def, test.Start)
		}
	}
	for above := range code.Ancestors() {
		if above.Op() == outline.Class {
			add(above.Kid(outline.Attributes), test.Start)
		}
	}
	return helpers
}

// isSubject reports whether a definition is the subject or, for a type, a file or a module, a part of it.
func (j TestProver) isSubject(def graph.Node) bool {
	return def.Exists() && slices.ContainsFunc(j.Chosen, func(h Primary) bool {
		switch j.Subject.Kind {
		case claim.File:
			return def.Unit == h.Unit
		case claim.Module:
			return def.Unit.Package == h.Unit.Package && !def.Unit.Builtin && def.Within().InTests() == h.Unit.Test
		case claim.CLIOption, claim.ConfigurationKey:
			return false
		}
		return def == h.Node() || h.Kind == outline.Type && j.Owner(def) == h.Node()
	})
}

// usedIn returns the first line at which some code certainly runs, makes, reads or gives the subject, or 0.
func (j TestProver) usedIn(code graph.Node) int {
	for _, h := range j.Chosen {
		for _, d := range h.definitions {
			if line, certainty := d.SetBy(j.Graph, code); certainty == graph.Certain {
				return line
			}
		}
	}
	if IsSetting(j.Subject.Kind) {
		return 0
	}
	for n := range code.Walk() {
		def := graph.Node{}
		switch op := n.Op(); {
		case !j.mayName(n):
		case op == outline.Name || op == outline.Select || op == outline.Pair:
			def = j.Target(n)
		}
		if call := graph.CallOf(n); call.Exists() && n.Text() == j.Subject.Word() && !j.isSubject(def) && j.mayRun(n) && j.isSubject(flow.Runs(j.Graph, call)) {
			def = j.Chosen[0].Node()
		}
		if call := graph.CallOf(n); def.Op() == outline.Class && call.Exists() && j.isSubject(j.Callee(call)) {
			def = j.Callee(call)
		}
		if !j.isSubject(def) || code.Contains(def) || j.Mocked(n) {
			continue
		}
		switch role := graph.RoleOf(n, def); {
		case def.Has(outline.Abstract) && def.Op() == outline.Func && j.Chosen[0].Node() != def:
		case n.Op() == outline.Pair && graph.InPattern(n) && j.isCalled(n.Kid(1)):
			return n.Line()
		case role == claim.Reference && !graph.Makes(n) && (def.Op() != outline.Class || code.Op() != outline.Block || !code.IsFirst()):
		case role == claim.Write && def.Op() == outline.Func && !def.Has(outline.Setter):
		default:
			return n.Line()
		}
	}
	return 0
}

// mayRun spares tracing the receiver of a call that is certainly of something else.
func (j TestProver) mayRun(callee graph.Node) bool {
	target := j.Target(callee)
	return !j.noTracing && (j.Subject.Kind != claim.Symbol || j.Chosen[0].Kind == outline.Type || target.Op() != outline.Func ||
		target.Has(outline.Abstract) || target.Unit.Untyped || j.Overrides(j.Chosen[0].Node(), target))
}

// isCalled reports whether a pattern's variable keeps its value and is called, as after const {f} = await import("./f").
func (j TestProver) isCalled(variable graph.Node) bool {
	return variable.Op() == outline.Bind && !variable.Has(outline.Reassigned) &&
		slices.ContainsFunc(j.Mentions(variable), func(n graph.Node) bool { return graph.CallOf(n).Exists() })
}

// mayName spares the resolving of names that cannot be the subject's.
func (j TestProver) mayName(n graph.Node) bool {
	h := j.Chosen[0]
	if j.Subject.Kind != claim.Symbol || h.Kind == outline.Type || h.Node().Has(outline.Constructor) || n.Text() == h.Name {
		return !n.Has(outline.Implicit)
	}
	return n.Op() == outline.Name && slices.ContainsFunc(n.Unit.Outline.Imports, func(i outline.Import) bool { return i.Name == n.Text() && i.Member != "" })
}
