package outline

import "slices"

// dispatches says whether a call of an interface's method runs another method.
//
// A caller that names some implementations is taken to use those. One that names
// none may be given any, except that a test is about one in particular.
func (s *Source) dispatches(from *Unit, call *Use, abstract, method Site) Certainty {
	if !abstract.Abstract && from.Modules == nil || abstract.Name != method.Name || method.Constructs || abstract.Kind != Function || method.Kind != Function || method.Abstract {
		return No
	}
	iface, owner := s.OwnerOf(abstract), s.OwnerOf(method)
	if !s.implements(owner, iface) && !s.extends(method, iface) {
		return No
	}
	if !abstract.Abstract {
		return Maybe // an override, of a method that may well be the one that runs
	}
	named := s.typesNamed(from, int(call.Line))
	isRival := func(typ Site) bool { return !typ.Same(owner) && s.implements(typ, iface) }
	switch {
	case slices.ContainsFunc(named, owner.Same):
		return Yes
	case slices.ContainsFunc(named, isRival):
		return Maybe
	case !from.Test && !testingAt(from, int(call.Line)):
		return Yes
	}
	for _, pkg := range append(slices.Clip(s.Visible(from)), owner.Unit.Package) {
		if slices.ContainsFunc(s.declarations(pkg, anyOwner, method.Name), func(m Site) bool { return isRival(s.OwnerOf(m)) }) {
			return Maybe
		}
	}
	return Yes
}

func testingAt(unit *Unit, line int) bool {
	return slices.ContainsFunc(unit.Outline.Decls, func(d Decl) bool { return d.Testing && d.Covers(line) })
}

// implements reports whether a concrete type says that it implements an
// interface or, in a language where none does, has a member for each of its methods.
func (s *Source) implements(typ, iface Site) bool {
	if typ.Decl != nil && typ.Unit.Modules != nil {
		return s.extends(typ, iface)
	}
	return typ.Decl != nil && iface.Decl != nil && !typ.Abstract && !slices.ContainsFunc(Members(iface), func(m Site) bool {
		return !m.Embedded && s.member(typ, m.Name).class == unknown
	})
}

// typesNamed returns the types that the declaration at a line names, or gets from a function that it calls.
func (s *Source) typesNamed(unit *Unit, line int) []Site {
	var types []Site
	for site := range unit.Sites() {
		for i := 0; site.Start <= line && line <= site.End && i < len(site.Uses); i++ {
			target := s.Target(unit, &site.Uses[i])
			if target.Decl != nil && target.Kind == Function {
				target = s.ResultOf(target)
			}
			if target.Decl != nil && target.Kind == Type && !slices.ContainsFunc(types, target.Same) {
				types = append(types, target)
			}
		}
	}
	return types
}
