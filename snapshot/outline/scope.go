package outline

import "slices"

type lookup struct{ pkg, owner, name string }

// declarations returns what a package declares under one owner and name, with
// those outside tests first.
func (s *Source) declarations(pkg, owner, name string) []Site {
	key := lookup{pkg, owner, name}
	if sites, ok := s.lookups[key]; ok {
		return sites
	}
	query := Query{Within: pkg, Words: []string{name}, Declares: name, Keep: func(u *Unit) bool { return u.Package == pkg }}
	var sites, inTests []Site
	for unit := range s.Search(query) {
		for _, site := range unit.named(name) {
			switch {
			case owner != anyOwner && site.Owner != owner:
			case unit.Test:
				inTests = append(inTests, site)
			default:
				sites = append(sites, site)
			}
		}
	}
	s.lookups[key] = append(sites, inTests...)
	return s.lookups[key]
}

// anyOwner asks declarations for every owner's.
const anyOwner = "*"

// beside returns a declaration in a unit's own package, preferring its own file.
func (s *Source) beside(unit *Unit, owner, name string) Site {
	if site := unit.find(owner, name); site.Decl != nil || unit.Modules != nil && (owner != "" || unit.Package == unit.Path) {
		return site
	}
	for _, site := range s.declarations(unit.Package, owner, name) {
		if site.Unit.language == unit.language && site.Unit.Outline.Package == unit.Outline.Package {
			return site
		}
	}
	return Site{}
}

// exported returns a top-level declaration of a package, as an importer sees it.
func (s *Source) exported(pkg, name string) Site {
	if sites := s.declarations(pkg, "", name); len(sites) > 0 {
		return sites[0]
	}
	return Site{}
}

// global resolves a bare name in the scope of a file.
func (s *Source) global(unit *Unit, name string, scope *Expr) value {
	if unit.Modules != nil {
		return s.inModule(unit, name, scope)
	}
	for _, imported := range unit.Outline.Imports {
		if imported.Name != name {
			continue
		}
		if pkg, ok := unit.Project.Import(unit.Path, imported.Path); ok {
			return value{class: ofPackage, pkg: pkg}
		}
		return value{class: foreign}
	}
	if site := s.beside(unit, "", name); site.Decl != nil {
		return value{class: declared, site: site}
	}
	for _, imported := range unit.Outline.Imports {
		if imported.Name != "" && !imported.Guessed {
			continue
		}
		switch pkg, ok := unit.Project.Import(unit.Path, imported.Path); {
		case !ok:
		case imported.Guessed && s.isCalled(pkg, name):
			return value{class: ofPackage, pkg: pkg}
		case imported.Name == "" && s.exported(pkg, name).Decl != nil:
			return value{class: declared, site: s.exported(pkg, name)}
		}
	}
	return value{}
}

// isCalled reports whether a package declares itself by a name.
func (s *Source) isCalled(pkg, name string) bool {
	for _, file := range s.Holding(pkg, name) {
		if unit := s.Describe(file); unit.Parsed() && unit.Package == pkg && !unit.Test {
			return s.Unit(file.Path).Outline.Package == name
		}
	}
	return false
}

// Sees reports whether a file is in a package, or imports it.
func (s *Source) Sees(unit *Unit, pkg string) bool { return slices.Contains(s.Visible(unit), pkg) }

// Visible returns a file's own package and those in the repository that it imports.
func (s *Source) Visible(unit *Unit) []string {
	if unit.visible != nil {
		return unit.visible
	}
	unit.visible = []string{unit.Package}
	see := func(pkg string, ok bool) {
		if ok && !slices.Contains(unit.visible, pkg) {
			unit.visible = append(unit.visible, pkg)
		}
	}
	for _, i := range unit.Outline.Imports {
		if unit.Modules == nil {
			see(unit.Project.Import(unit.Path, i.Path))
		} else if v := s.follow(unit, i); v.class == declared { // a module may only pass a name on
			see(v.site.Unit.Package, true)
		} else {
			see(v.pkg, v.class == ofPackage)
		}
	}
	for _, sub := range unit.Outline.Submodules {
		if unit.Modules != nil {
			see(unit.Modules.Child(unit.Package, sub.Name))
		}
	}
	return unit.visible
}

// Members returns the members that are written inside a declaration.
func Members(owner Site) []Site {
	var members []Site
	name := owner.FullName()
	for site := range owner.Nested() {
		if site.Owner == name {
			members = append(members, site)
		}
	}
	return members
}

// OwnerOf returns the declaration that owns a member, or a zero Site.
func (s *Source) OwnerOf(member Site) Site {
	if member.Owner == "" {
		return Site{}
	}
	outer, name := splitName(member.Owner)
	owner := s.beside(member.Unit, outer, name)
	if owner.Decl == nil && member.Unit.OpenTypes {
		return s.global(member.Unit, name, nil).site
	}
	return owner
}
