package outline

import (
	"slices"
	"strings"
)

// inModule resolves a bare name in a language with modules: in each scope from
// the innermost, then among the file's declarations and imports.
func (s *Source) inModule(unit *Unit, name string, scope *Expr) value {
	var within string
	if scope != nil {
		within = scope.Name
	}
	for ; ; within, _ = splitName(within) {
		if v := s.inScope(unit, within, name); v.class != unknown {
			return v
		}
		if within == "" {
			break
		}
	}
	if pkg, ok := unit.Modules.Prelude(unit.Path, name); ok {
		return value{class: ofPackage, pkg: pkg}
	}
	return value{}
}

// inScope looks in one class, function or namespace, or in the file's own scope.
func (s *Source) inScope(unit *Unit, within, name string) value {
	owner := unit.find(splitName(within))
	isType := owner.Decl != nil && owner.Kind == Type
	if isType && (unit.Untyped || unit.OpenTypes) || within != "" && (owner.Decl == nil || owner.Kind == Variable || owner.Kind == Constant) {
		return value{} // a method does not see its owner's members by their bare names
	}
	for _, site := range unit.named(name) {
		if site.Owner == within && !site.Constructs && !site.Assigned {
			return value{class: declared, site: site}
		}
	}
	if isType {
		if v := s.member(owner, name); v.class == declared && !v.site.Constructs {
			return v
		}
		return value{}
	}
	return s.imported(unit, within, name)
}

// imported resolves a name by the imports of one scope: first by name, then by those that bring in every name.
func (s *Source) imported(unit *Unit, within, name string) value {
	key := lookup{unit.Path, within, name}
	if slices.Contains(s.following, key) || !s.enter() {
		return value{}
	}
	s.following = append(s.following, key)
	defer func() { s.following = s.following[:len(s.following)-1]; s.leave() }()
	for _, i := range unit.Outline.Imports {
		if i.Within == within && i.Name == name {
			return s.follow(unit, i)
		}
	}
	if within == "" && unit.Package != unit.Path {
		if site := s.beside(unit, "", name); site.Decl != nil {
			return value{class: declared, site: site}
		}
	}
	for _, i := range unit.Outline.Imports {
		if i.Within == within && i.Name == "" {
			if v := s.selectFrom(unit, s.follow(unit, i), name); v.class == declared || v.class == ofPackage {
				return v
			}
		}
	}
	return value{}
}

// follow returns what an import stands for.
func (s *Source) follow(unit *Unit, i Import) value {
	v := value{class: ofPackage, pkg: unit.Package}
	if i.Path != "" {
		var ok bool
		if v.pkg, ok = unit.Project.Import(unit.Path, i.Path); !ok {
			v = value{class: foreign}
		}
		if !ok && unit.OpenTypes { // the path may start at a type or an inline module
			if local := s.inScope(unit, "", i.Path); local.class != unknown {
				v = local
			}
		}
	}
	for name := range strings.SplitSeq(i.Member, ".") {
		if name == "" {
			break
		}
		if member := s.selectFrom(unit, v, name); member.class != unknown || name != Default {
			v = member
		}
	}
	return v
}

// selectFrom finds a name in a module, which may only pass it on, or in a type.
func (s *Source) selectFrom(from *Unit, of value, name string) value {
	switch of.class {
	case declared:
		return s.member(of.site, name)
	case ofPackage:
	default:
		return of
	}
	if unit := s.Unit(of.pkg); unit != nil && unit.Modules != nil {
		if v := s.inScope(unit, "", name); v.class != unknown {
			return v
		}
	} else if site := s.exported(of.pkg, name); site.Decl != nil {
		return value{class: declared, site: site}
	}
	if pkg, ok := from.Modules.Child(of.pkg, name); ok {
		return value{class: ofPackage, pkg: pkg}
	}
	return value{}
}
