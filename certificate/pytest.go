package certificate

import (
	"path"
	"slices"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// pytest fills a test's parameters from the fixtures of those names, which no import leads to.

const conftest = "conftest.py"

// throughFixture returns the line at which a test uses the subject through a fixture, or 0, and that fixture.
func (t *trail) throughFixture(test outline.Site) (int, outline.Site) {
	for _, parameter := range test.Parameters {
		fixture := t.fixture(test, parameter.Name)
		if fixture.Decl == nil {
			continue
		}
		if t.usedBy(fixture) > 0 {
			return test.Start, fixture
		}
		for use := range usesIn(test) {
			// The parameter's type is the fixture's result, so in the fixture's file its members resolve.
			if c := t.carrierOf(fixture, use); c != nil && c.reach == itself && rootOf(use.Of) == parameter.Name {
				return int(use.Line), fixture
			}
		}
	}
	return 0, outline.Site{}
}

// fixtureDenies reports whether a member, which was resolved by what a parameter is called, is of something else that a fixture gives.
func (t *trail) fixtureDenies(test outline.Site, member *outline.Use) bool {
	name := rootOf(member.Of)
	if parameterNamed(test, name) < 0 {
		return false
	}
	fixture := t.fixture(test, name)
	return fixture.Decl != nil && t.carrierOf(fixture, member) == nil
}

// fixture returns the nearest fixture of a name in a conftest.py, unless the test's own file gives the name a meaning.
func (t *trail) fixture(test outline.Site, name string) outline.Site {
	if test.Unit.Family != "python" || mayShadow(test.Unit, name) {
		return outline.Site{}
	}
	for folder := test.Unit.Path; folder != "."; {
		folder = path.Dir(folder)
		unit := t.source.Unit(path.Join(folder, conftest))
		if unit == nil || unit.Outline == nil {
			continue
		}
		for site := range unit.Sites() {
			if site.FullName() == name && site.Repeat == 0 && usesName(site, "fixture") {
				return site
			}
		}
		if mayShadow(unit, name) {
			break
		}
	}
	return outline.Site{}
}

// mayShadow reports whether a file declares or imports a name, or has it in a decorator, as parametrize and fixture(name=) do.
func mayShadow(unit *outline.Unit, name string) bool {
	for site := range unit.Sites() {
		if site.Name == name || slices.ContainsFunc(site.Uses, func(u outline.Use) bool {
			return u.Form == outline.Literal && int(u.Line) < site.Start && words.Occurs([]byte(u.Name), name)
		}) {
			return true
		}
	}
	return slices.ContainsFunc(unit.Outline.Imports, func(i outline.Import) bool { return i.Name == name })
}

// rootOf returns the name that an expression starts from.
func rootOf(e *outline.Expr) string {
	for ; e != nil; e = e.Of {
		if e.Op == outline.Named {
			return e.Name
		}
	}
	return ""
}
