package certificate

import (
	"iter"
	"path"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// dependOnVia makes a step rest on a via's declaration, and on all that writes or calls it.
func (d *deriver) dependOnVia(part int, via outline.Site) {
	d.depend(part, place{Site: via}.content())
	writers := Dependency{Question: Writers, About: via.Ref().String()}
	if slices.ContainsFunc(d.Closure, writers.sameQuestion) {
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
			writers.Answer = append(writers.Answer, Fact{Ref: site.Ref(), Digest: site.Meaning()})
			if isSetter(site, via) {
				setters = append(setters, site)
			}
			if via.Kind != outline.Function && !listed[site.Ref()] {
				d.OtherWriters = append(d.OtherWriters, place{Site: site}.anchor(d.source, int(site.Uses[i].Line), 0))
			}
		}
	}
	slices.SortFunc(writers.Answer, func(a, b Fact) int { return a.Ref.Compare(b.Ref) })
	d.depend(part, writers)
	for _, setter := range setters {
		d.dependOnVia(part, setter)
	}
}

// neighbours yields, once each, the files outside tests that could use a declaration, which may have other names.
func neighbours(source *outline.Source, target outline.Site, aliases ...string) iter.Seq[*outline.Unit] {
	return func(yield func(*outline.Unit) bool) {
		seen := map[string]bool{}
		names := append([]string{target.Called()}, aliases...)
		// A literal may set a field by its position, naming only the type or one that is defined from it.
		var types []outline.Site
		if owner := source.OwnerOf(target); owner.Decl != nil && target.Kind == outline.Variable {
			names, types = append(names, owner.Name), append(types, owner)
		}
		for i := 0; i < len(names); i++ {
			for unit := range usersOf(source, target, names[i]) {
				for site := range unit.Sites() {
					if i > 0 && site.Kind == outline.Type && usesName(site, names[i]) && slices.ContainsFunc(types, source.DefinedAs(site).Same) {
						names, types = appendNew(names, site.Name), append(types, site)
					}
				}
				if !seen[unit.Path] && !yield(unit) {
					return
				}
				seen[unit.Path] = true
			}
		}
	}
}

// usersOf yields the files outside tests that hold a word and can see a declaration.
// Vendored code can only if it imports the declaration's package.
func usersOf(source *outline.Source, target outline.Site, word string) iter.Seq[*outline.Unit] {
	return func(yield func(*outline.Unit) bool) {
		for _, vendored := range []bool{false, true} {
			query := outline.Query{Words: []string{word}, Keep: func(u *outline.Unit) bool {
				return (!u.Test || target.Unit.Test) && (u.Foreign && !target.Unit.Foreign) == vendored &&
					u.Family == target.Unit.Family && (!target.Private || u.Package == target.Unit.Package)
			}}
			if target.Private {
				query.Within = target.Unit.Package
			}
			if vendored && target.Unit.Modules != nil {
				return
			}
			if vendored && target.Unit.Package != "" {
				query.Words = append(query.Words, path.Base(target.Unit.Package))
			}
			for unit := range source.Search(query) {
				if (!vendored || source.Sees(unit, target.Unit.Package)) && !yield(unit) {
					return
				}
			}
		}
	}
}

func usesName(site outline.Site, name string) bool {
	return slices.ContainsFunc(site.Uses, func(u outline.Use) bool { return u.Name == name })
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
	slices.SortFunc(dependency.Answer, func(a, b Fact) int { return a.Ref.Compare(b.Ref) })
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
