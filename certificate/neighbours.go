package certificate

import (
	"iter"
	"path"
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// searchAll yields, once each, the files that any of some queries selects.
func searchAll(source *outline.Source, queries ...outline.Query) iter.Seq[*outline.Unit] {
	return func(yield func(*outline.Unit) bool) {
		seen := map[string]bool{}
		for _, query := range queries {
			keep := query.Keep
			query.Keep = func(u *outline.Unit) bool { return !seen[u.Path] && keep(u) }
			for unit := range source.Search(query) {
				if seen[unit.Path] = true; !yield(unit) {
					return
				}
			}
		}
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
			for unit := range filesSeeing(source, target, names[i]) {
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

// usersOf yields each sure use of a declaration outside tests, and what it is in.
func usersOf(source *outline.Source, target outline.Site) iter.Seq2[outline.Site, *outline.Use] {
	return func(yield func(outline.Site, *outline.Use) bool) {
		for unit := range neighbours(source, target) {
			for site := range unit.Sites() {
				for use := range usesIn(site) {
					if !site.Testing && source.Refers(unit, use, target) == outline.Yes && !yield(site, use) {
						return
					}
				}
			}
		}
	}
}

// filesSeeing yields the files outside tests that hold a word and can see a declaration.
// Vendored code can only if it imports the declaration's package.
func filesSeeing(source *outline.Source, target outline.Site, word string) iter.Seq[*outline.Unit] {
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
