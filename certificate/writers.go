package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// dependOnVia makes a step rest on a via's declaration, and on all that writes or calls it.
func (d *deriver) dependOnVia(part int, via outline.Site) {
	d.depend(part, place{Site: via}.content())
	writers := Dependency{Question: Writers, About: via.Ref().String()}
	if slices.ContainsFunc(d.Closure, writers.sameQuestion) { // it is answered already
		d.depend(part, writers)
		return
	}
	listed := map[claim.Ref]bool{via.Ref(): true}
	for _, p := range d.artifact.Parts {
		listed[p.Ref] = true
	}
	for _, a := range d.OtherWriters {
		listed[claim.Ref{Path: a.Path, Symbol: a.Symbol}] = true
	}
	target := newReferent(d.source, via)
	var setters []outline.Site
	for unit := range neighbours(d.source, via, target.aliases...) {
		writers.Answer = append(writers.Answer, unparsedHolding(d.source, unit, via.Called())...)
		for site := range unit.Sites() {
			i := slices.IndexFunc(site.Uses, func(use outline.Use) bool {
				return (via.Kind == outline.Function || use.Is(outline.Write)) && target.usedBy(d.source, unit, &use)
			})
			if i < 0 || site.Testing && !via.InTests() {
				continue
			}
			writers.Answer = append(writers.Answer, factOf(site))
			if isSetter(site, via) {
				setters = append(setters, site)
			}
			if via.Kind != outline.Function && !listed[site.Ref()] {
				d.OtherWriters = append(d.OtherWriters, place{Site: site}.anchor(d.source, int(site.Uses[i].Line), 0))
			}
		}
	}
	slices.SortFunc(writers.Answer, Fact.compare)
	d.depend(part, writers)
	for _, setter := range setters {
		d.dependOnVia(part, setter)
	}
}

// dependOnMember makes a step rest on all that writes a member which nothing declares.
func (d *deriver) dependOnMember(part int, in outline.Site, name string) {
	writers := Dependency{Question: Writers, About: "." + name}
	like, word := outline.Site{Unit: in.Unit, Decl: &outline.Decl{}}, strings.Trim(name, "[]")
	for unit := range filesSeeing(d.source, like, word) {
		writers.Answer = append(writers.Answer, unparsedHolding(d.source, unit, word)...)
		assigns := func(u outline.Use) bool {
			return u.Name == name && u.Form == outline.Member && u.Is(outline.Write) && d.source.Target(unit, &u).Decl == nil
		}
		for site := range unit.Sites() {
			if !site.Testing && slices.ContainsFunc(site.Uses, assigns) {
				writers.Answer = append(writers.Answer, factOf(site))
			}
		}
	}
	d.depend(part, writers)
}

// calls returns, for each declaration that calls a step, which steps it calls and in what order.
func calls(source *outline.Source, steps []place) Dependency {
	var functions []referent
	for _, step := range steps {
		if step.Kind == outline.Function {
			functions = append(functions, newReferent(source, step.Site))
		}
	}
	dependency := Dependency{Question: Calls}
	seen := map[string]bool{}
	for _, function := range functions {
		for unit := range neighbours(source, function.Site, function.aliases...) {
			if !seen[unit.Path] {
				seen[unit.Path] = true
				dependency.Answer = append(dependency.Answer, callsIn(source, unit, functions)...)
			}
		}
	}
	slices.SortFunc(dependency.Answer, Fact.compare)
	return dependency
}

func callsIn(source *outline.Source, unit *outline.Unit, functions []referent) []Fact {
	var facts []Fact
	for site := range unit.Sites() {
		var order []string
		for use := range usesIn(site) {
			for _, function := range functions {
				// A test file is searched only for the steps that are test code.
				if (!unit.Test || function.Unit.Test) && function.usedBy(source, unit, use) {
					order = append(order, function.Ref().String())
				}
			}
		}
		if len(order) > 0 && !site.Testing {
			facts = append(facts, Fact{Ref: site.Ref(), Digest: digest.New("needle calls 1").List(order).Sum()})
		}
	}
	return facts
}
