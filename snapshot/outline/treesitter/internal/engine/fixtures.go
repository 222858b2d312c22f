//go:build cgo

package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// calledName returns the last name of an attribute or of what a call calls.
func calledName(n parsed.Node) string {
	for n.Op() == outline.Call {
		n = n.Kid(0)
	}
	return n.Text()
}

// marks returns those of a definition's attributes that have one of some names.
func marks(def parsed.Node, names string) (found []parsed.Node) {
	for attribute := range def.Kid(outline.Attributes).Items() {
		if def.Op() >= outline.Let && words.In(calledName(attribute), names) {
			found = append(found, attribute)
		}
	}
	return found
}

// enclosingBodies returns the members of each class or suite around a node, the nearest first, and then its file's code.
func enclosingBodies(n parsed.Node) (bodies []parsed.Node) {
	for above := range n.Ancestors() {
		if above.Op() == outline.Class {
			bodies = append(bodies, above.Kid(outline.ClassMembers))
		}
	}
	return append(bodies, n.Unit.Root())
}

// withBases adds to the members of some classes those of their bases in the same file.
func withBases(bodies []parsed.Node) []parsed.Node {
	for i := 0; i < len(bodies); i++ {
		for base := range bodies[i].Parent().Kid(outline.ClassBases).Items() {
			for _, site := range base.Unit.Named(base.Text()) {
				if body := site.Node().Kid(outline.ClassMembers); base.Op() == outline.Name && site.Kind == outline.Type && !slices.Contains(bodies, body) {
					bodies = slices.Insert(bodies, i+1, body)
				}
			}
		}
	}
	return bodies
}

// SetUp returns the hooks of the suites around a test.
func (*packages) SetUp(test parsed.Site) (hooks []parsed.Node) {
	for _, body := range enclosingBodies(test.Node()) {
		for statement := range body.Items() {
			if call := statement.Kid(0); call.Op() == outline.Call && call.Kid(0).Op() == outline.Name &&
				words.In(calledName(call), "beforeEach afterEach beforeAll afterAll before after") {
				hooks = append(hooks, statement)
			}
		}
	}
	return hooks
}

// SetUp returns the methods that JUnit runs around a test, from its own file.
func (*maven) SetUp(test parsed.Site) (methods []parsed.Node) {
	for _, body := range withBases(enclosingBodies(test.Node())) {
		for member := range body.Items() {
			if member.Op() == outline.Func && (member.Has(outline.Constructor) || words.In(member.Text(), "setUp tearDown") && len(marks(member, "Override")) > 0 ||
				len(marks(member, "BeforeEach AfterEach BeforeAll AfterAll Before After BeforeClass AfterClass")) > 0) {
				methods = append(methods, member)
			}
		}
	}
	return methods
}

// fixtureScopes returns the code in which pytest seeks a fixture, the nearest first.
func (p pythonProject) fixtureScopes(n parsed.Node) []parsed.Node {
	scopes := withBases(enclosingBodies(n))
	for folder := range folders.Above(n.Unit.Path) {
		if conftest := p.files.Unit(path.Join(folder, "conftest.py")).Root(); conftest.Exists() && conftest.Unit != n.Unit {
			scopes = append(scopes, conftest)
		}
	}
	return scopes
}

// fixtureOption returns what a fixture's decorator gives for a keyword.
func fixtureOption(function parsed.Node, keyword string) string {
	for _, decorator := range marks(function, "fixture") {
		for _, argument := range decorator.From(1) {
			if argument.Op() == outline.Pair && argument.Text() == keyword {
				return argument.Kid(1).Text()
			}
		}
	}
	return ""
}

// fixture finds what a name stands for in a function's request. A fixture that asks for its own name gets the one that it overrides.
func (p pythonProject) fixture(function parsed.Node, name string) (found parsed.Node) {
	for _, scope := range p.fixtureScopes(function) {
		for def := range scope.Items() {
			if given := fixtureOption(def, "name"); def != function && len(marks(def, "fixture")) > 0 && (given == name || given == "" && def.Text() == name) {
				found = def
			}
		}
		// An imported fixture is not followed, and shadows the outer ones.
		if found.Exists() || scope.Exists() && !scope.Parent().Exists() && slices.ContainsFunc(scope.Unit.Outline.Imports, func(i outline.Import) bool { return i.Name == name }) {
			break
		}
	}
	return found
}

// markedWith returns the names in a pytest mark's arguments, on a test, its enclosing classes or its whole file.
func markedWith(function parsed.Node, mark string) (texts []string) {
	calls := marks(function, mark)
	for class := range function.Ancestors() {
		calls = append(calls, marks(class, mark)...)
	}
	for _, all := range function.Unit.Named("pytestmark") {
		for name := range all.Node().WithText(mark) {
			calls = append(calls, name.Parent())
		}
	}
	for _, call := range calls {
		for i, argument := range call.From(1) {
			for n := range argument.Walk() {
				if n.Op() == outline.String && (i == 0 || mark == "usefixtures") {
					texts = append(texts, strings.FieldsFunc(n.Text(), func(r rune) bool { return r == ',' || r == ' ' })...)
				}
			}
		}
	}
	return texts
}

// Provider returns the fixture that a parameter of a test or of another fixture asks for.
func (p pythonProject) Provider(parameter parsed.Node) parsed.Node {
	function, name := parameter.Parent().Parent(), parameter.Kid(outline.LetPattern).Text()
	site := function.Site()
	switch {
	case site.Decl == nil || !site.Unit.Test || !site.Test && len(marks(function, "fixture")) == 0:
	case parameter.Has(outline.Receiver|outline.Variadic) || parameter.Kid(outline.LetValue).Exists():
	case len(marks(function, "patch object given")) > 0 && parameter.Position() < len(marks(function, "patch object given"))+1: // a mock may fill it
	case !slices.Contains(markedWith(function, "parametrize"), name):
		return p.fixture(function, name)
	}
	return parsed.Node{}
}

// SetUp returns the fixtures that a test uses without a parameter, and the hooks of unittest and pytest.
func (p pythonProject) SetUp(test parsed.Site) (functions []parsed.Node) {
	code := test.Node()
	for _, name := range markedWith(code, "usefixtures") {
		if fixture := p.fixture(code, name); fixture.Exists() {
			functions = append(functions, fixture)
		}
	}
	for _, scope := range p.fixtureScopes(code) {
		hooks := "setUp tearDown asyncSetUp asyncTearDown setUpClass tearDownClass setup_method teardown_method setup_class teardown_class"
		if !scope.Parent().Exists() {
			if hooks = "setUpModule tearDownModule setup_module teardown_module"; test.Owner == "" {
				hooks += " setup_function teardown_function"
			}
		}
		for def := range scope.Items() {
			overridden := slices.ContainsFunc(functions, func(nearer parsed.Node) bool { return nearer.Text() == def.Text() })
			if def.Op() == outline.Func && !overridden && (fixtureOption(def, "autouse") == "True" || def.Unit == code.Unit && words.In(def.Text(), hooks)) {
				functions = append(functions, def)
			}
		}
	}
	return functions
}
