package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// An entry is what a scope binds to a name: a definition, a module or something foreign. The zero entry is
// a binding that could not be resolved.
type entry struct {
	def Node
	typ *typ
}

// resolution resolves a name.
func (g *Graph) resolution(n Node) *resolution {
	if m := g.resolutions[n]; m != nil {
		return m
	}
	unknown := &resolution{open: true}
	if !n.Exists() || !g.enter() {
		return unknown
	}
	defer g.leave()
	g.resolutions[n] = unknown // ends the recursion if it depends on itself
	m := &resolution{}
	switch bound := n.Binding(); {
	case bound.Op() == outline.Bind && n.Op() == outline.Name:
		m.targets, m.typ = []Node{bound}, g.localType(n)
		if bound.Has(outline.Implicit) && bound.IsTypeParam() && n.Unit.Untyped { // a module-level TypeVar declares it
			m.targets = g.unqualified(n).targets
		} else if shadowing := g.shadowingMember(n, bound); len(shadowing.defs) > 0 {
			m = g.resolveAmong(shadowing, n)
		}
	case bound.Exists():
		m.targets, m.typ = []Node{bound}, g.typeOf(bound)
		m.unsure = bound.Op() != outline.Bind && (bound.Has(outline.Reassigned) || bound.Site().Decl != nil && bound.Site().Repeat > 0)
	case n.Op() == outline.Name && n.Unit.Global && !n.Unit.Builtin && !n.Has(outline.Builtin):
		m = g.global(n)
	case n.Op() == outline.Name:
		m = g.unqualified(n)
	case n.Op() == outline.Select:
		m = g.selected(g.typeOf(n.Kid(0)), n)
	case n.Op() == outline.Pair && n.Text() != "":
		m = g.keyword(n)
	}
	if n.Unit.Global && !n.Unit.Builtin && !n.Has(outline.Implicit) {
		m = g.withDoubts(n, m)
	}
	g.resolutions[n] = m
	return m
}

// shadowingMember returns the member of a local class that shadows a variable of the enclosing function.
func (g *Graph) shadowingMember(n, variable Node) (found members) {
	if n.Unit.ImplicitSelf && !variable.IsTypeParam() {
		for class := n.Above(outline.Class); class.Exists() && !class.Contains(variable) && len(found.defs) == 0; class = class.Above(outline.Class) {
			found = g.member(selfType(class), n.Text(), n)
			found.keep(func(def Node) bool { return !def.Has(outline.Private) || class.Contains(def) })
		}
	}
	return found
}

// unqualified resolves an unqualified name that is not a local.
func (g *Graph) unqualified(n Node) *resolution {
	unit, name := n.Unit, n.Text()
	if n.Has(outline.Builtin) {
		return g.builtinNamed(n)
	}
	local := func(i outline.Import) bool { return i.Start <= n.Line() && n.Line() <= i.End }
	if entries := g.imported(unit, name, local); len(entries) > 0 {
		return g.resolveEntries(entries, n)
	}
	if entries := fitting(g.wildcards(unit, name, local), n); len(entries) > 0 {
		return g.resolveEntries(entries, n)
	}
	if label := n.Parent().Parent(); unit.ImplicitSelf && label.Op() == outline.Case && n.Parent().IsFirst() {
		if found := g.member(g.context(n), name, n); len(found.defs) > 0 && found.defs[0].Has(outline.Variant) || found.open && g.context(n) == nil {
			return g.resolveAmong(found, n) // a case names a variant without its type
		} else if g.context(n).is(foreign) {
			m := *g.inScopes(n)
			m.unsure = true // it may be a variant of a dependency's
			return &m
		}
	}
	return g.inScopes(n)
}

// inScopes resolves a name in the enclosing types and namespaces, and then in its file.
func (g *Graph) inScopes(n Node) *resolution {
	unit, name := n.Unit, n.Text()
	inFunction, below := false, n
	for above := range n.Ancestors() {
		inBody := below.IsLast()
		switch below = above; {
		case above.Op() == outline.Func:
			inFunction = inFunction || inBody
		case above.Op() != outline.Class && above.Op() != outline.Impl || !inBody:
		case above.Has(outline.Scope):
			if entries := fitting(g.inNamespace(above, name), n); len(entries) > 0 {
				return g.resolveEntries(entries, n)
			}
			if unit.SealedNamespaces && !CallOf(n).Has(outline.Macro) {
				return g.outsideModules(n)
			}
		case unit.ImplicitSelf:
			self := selfType(above)
			if above.Op() == outline.Impl {
				self = g.declared(above.Kid(outline.ClassType))
			}
			if found := g.member(self, name, n); len(found.defs) > 0 && (!found.defs[0].Unit.Builtin || unit.Builtin) {
				return g.resolveAmong(found, n)
			}
		case unit.ClassScope && !inFunction:
			for _, def := range slices.Backward(g.table(above)[name]) {
				if def.Before(n) && !def.Contains(n) && (def.Site().Decl == nil || !def.Site().Assigned) {
					return &resolution{targets: []Node{def}, typ: g.typeOf(def)}
				}
			}
			inFunction = true // an inner class does not see an outer one's names
		}
	}
	if entries := fitting(g.inFile(unit, name, true), n); len(entries) > 0 {
		return g.resolveEntries(entries, n)
	}
	return g.outsideModules(n)
}

// outsideModules resolves a name that no scope of the program has.
func (g *Graph) outsideModules(n Node) *resolution {
	unit := n.Unit
	if macros, ok := unit.Project.(facts.Macros); ok && CallOf(n).Has(outline.Macro) && !unit.Builtin {
		if file, ok := macros.Macro(unit.Path, n.Text()); ok {
			return g.resolveEntries(fitting(g.declaredIn(g.Unit(file), n.Text()), n), n)
		}
	}
	if !unit.Builtin {
		if pkg, ok := unit.Project.Prelude(unit.Path, n.Text()); ok && !CallOf(n).Exists() {
			return &resolution{typ: &typ{kind: module, path: pkg, like: unit}}
		}
	}
	m := g.builtinNamed(n)
	// A macro may be in scope without an import, and code that is not read may declare anything.
	m.free = len(m.targets) == 0 && (CallOf(n).Has(outline.Macro) || len(unit.Outline.Unparsed) > 0 ||
		slices.ContainsFunc(unit.Outline.Imports, func(i outline.Import) bool { return i.Name == "" && !unit.ImplicitSelf && !unit.PackageTypes }))
	return m
}

func (g *Graph) builtinNamed(n Node) *resolution {
	if entries := fitting(g.declaredIn(g.Builtins(n.Unit), n.Text()), n); len(entries) > 0 {
		return g.resolveEntries(entries, n)
	}
	for _, site := range g.Builtins(n.Unit).Named(n.Text()) {
		if site.Node().Has(outline.Variant) {
			return g.resolveEntries([]entry{{def: site.Node()}}, n)
		}
	}
	outside := &typ{kind: foreign, name: n.Text(), like: n.Unit}
	if n.Unit.Standard != nil && n.Parent().Op() == outline.Select && n.Unit.SealedNamespaces {
		outside.path, outside.name = n.Text(), "" // a dependency can be named without an import
	}
	return &resolution{outside: outside, typ: outside}
}

// declaredIn returns a file's own top-level declarations of a name.
func (g *Graph) declaredIn(unit *parsed.Unit, name string) (entries []entry) {
	for _, site := range unit.Named(name) {
		if def := site.Node(); site.Owner == "" && !site.Inner && !site.Assigned && len(site.Titles) == 0 && site.Kind != outline.Statements &&
			def.Exists() && !def.Above(outline.Record, outline.Func).Exists() {
			entries = append(entries, entry{def: def})
		}
	}
	return entries
}

// inFile returns what a name stands for at the top of a file, as its own code sees it or as an importer does.
func (g *Graph) inFile(unit *parsed.Unit, name string, inside bool) []entry {
	key := lookup{unit.Path, "importer", name}
	if inside {
		key.owner = ""
	}
	if unit.Builtin {
		return g.declaredIn(unit, name)
	}
	return g.lookUp(key, func() []entry {
		visible := func(i outline.Import) bool { return i.Within == "" && i.End == 0 && (inside || !i.Local) }
		hidden := func(e entry) bool { return !inside && e.def.Has(outline.Private) }
		entries := append(slices.DeleteFunc(g.declaredIn(unit, name), hidden), g.imported(unit, name, visible)...)
		if slices.ContainsFunc(unit.Outline.Submodules, func(s outline.Submodule) bool { return s.Name == name }) {
			if pkg, ok := unit.Project.Child(unit.Package, name); ok {
				entries = append(entries, entry{typ: &typ{kind: module, path: pkg, like: unit}})
			}
		}
		if len(entries) == 0 && unit.Package != unit.Path {
			entries = g.inPackage(unit, unit.Package, name, true)
		}
		// Where a module and a function may share a name, neither hides the other.
		if !slices.ContainsFunc(entries, func(e entry) bool { return !e.typ.is(module) || !unit.SealedNamespaces }) {
			entries = append(entries, g.wildcards(unit, name, visible)...)
		}
		return entries
	})
}

// lookUp memoises a scope's entries. A lookup that is already in progress, through an import cycle, has none.
func (g *Graph) lookUp(key lookup, find func() []entry) []entry {
	if entries, known := g.lookups[key]; known {
		return entries
	}
	if slices.Contains(g.importing, key) {
		return nil
	}
	if !g.enter() {
		return []entry{{}}
	}
	defer g.leave()
	g.importing = append(g.importing, key)
	entries := find()
	// An empty result inside an import cycle may be incomplete, so it is not cached.
	if g.importing = g.importing[:len(g.importing)-1]; len(entries) > 0 || len(g.importing) == 0 {
		g.lookups[key] = entries
	}
	return entries
}

func (g *Graph) inNamespace(namespace Node, name string) []entry {
	unit, within := namespace.Unit, namespace.Site().Describe()
	return g.lookUp(lookup{unit.Path, "namespace " + namespace.Site().Ref().Symbol, name}, func() []entry {
		visible := func(i outline.Import) bool { return i.Within == within && i.End == 0 }
		entries := append(mapped(g.table(namespace)[name], func(def Node) entry { return entry{def: def} }), g.imported(unit, name, visible)...)
		if pkg, ok := unit.Project.Child(unit.Package, within+"."+name); ok && len(unit.Outline.Submodules) > 0 {
			entries = append(entries, entry{typ: &typ{kind: module, path: pkg, like: unit}})
		}
		if len(entries) == 0 {
			entries = g.wildcards(unit, name, visible)
		}
		return entries
	})
}

// inPackage returns what the files of a folder declare at their top. Tests are seen only from inside.
func (g *Graph) inPackage(from *parsed.Unit, pkg, name string, inside bool) (entries []entry) {
	for _, def := range g.search(lookup{pkg, "", name}, from, facts.Query{Within: pkg, Words: []string{name}, Declares: name,
		Keep: func(u *parsed.Unit) bool { return u.Package == pkg }}) {
		unit := def.Unit
		switch {
		case !slices.Contains(g.declaredIn(unit, name), entry{def: def}):
		case inside && unit.Outline.Package != from.Outline.Package:
		case unit.Test && !from.Test:
		case !inside && unit.Test && unit.PackageTypes && (unit.Package != from.Package || unit.Outline.Package == from.Outline.Package):
		default:
			entries = append(entries, entry{def: def})
		}
	}
	return entries
}

// search returns the definitions of a name in the files of one family that a query selects.
func (g *Graph) search(key lookup, like *parsed.Unit, q facts.Query) []Node {
	key.place = like.Family + " " + key.place
	defs, known := g.searches[key]
	if !known {
		keep := q.Keep
		q.Keep = func(u *parsed.Unit) bool { return u.Family == like.Family && (keep == nil || keep(u)) }
		for unit := range g.Search(q) {
			defs = append(defs, mapped(unit.Named(q.Declares), parsed.Site.Node)...)
		}
		g.searches[key] = defs
	}
	return defs
}

// imported returns what the imports that bind a name stand for.
func (g *Graph) imported(unit *parsed.Unit, name string, visible func(outline.Import) bool) (entries []entry) {
	for _, i := range unit.Outline.Imports {
		if visible(i) && (i.Name == name && !i.Guessed || i.Guessed && g.importedAs(unit, i, name)) {
			for _, e := range g.follow(unit, i) {
				if !slices.ContainsFunc(entries, func(o entry) bool { return o.def == e.def && same(o.typ, e.typ, 0) }) {
					entries = append(entries, e)
				}
			}
		}
	}
	return entries
}

// importedAs reports whether an import without an explicit name binds this one, which its package
// must then declare.
func (g *Graph) importedAs(unit *parsed.Unit, i outline.Import, name string) bool {
	key := lookup{unit.Family, "package", i.Path}
	if _, known := g.lookups[key]; !known {
		g.lookups[key] = []entry{{typ: &typ{name: i.Name}}}
		if pkg, ok := unit.Project.Import(unit.Path, i.Path); ok {
			g.lookups[key][0].typ.name = g.packageName(unit, pkg, i.Name)
		}
	}
	return g.lookups[key][0].typ.name == name
}

// packageName returns the name that a package declares. Its smallest file is the quickest to ask.
func (g *Graph) packageName(like *parsed.Unit, pkg, likely string) string {
	var units []*parsed.Unit
	for _, file := range g.FilesIn(pkg) {
		if unit := g.Describe(file); unit.Family == like.Family && unit.Package == pkg && !unit.Test {
			units = append(units, unit)
		}
	}
	slices.SortStableFunc(units, func(a, b *parsed.Unit) int { return int(a.Size - b.Size) })
	for _, described := range units {
		if unit := g.Unit(described.Path); unit.Outline.Package != "" && unit.Builds() {
			return unit.Outline.Package
		}
	}
	return likely
}

// wildcards returns what a file's wildcard imports bind to a name.
func (g *Graph) wildcards(unit *parsed.Unit, name string, visible func(outline.Import) bool) (entries []entry) {
	for _, i := range unit.Outline.Imports {
		if i.Name != "" || !visible(i) || name == outline.Default {
			continue
		}
		before := len(entries)
		for _, from := range g.follow(unit, i) {
			if len(entries) > before && from.typ.is(module) {
				break // a nearer folder of the package has it
			}
			for _, e := range g.within(from, name, unit) {
				if e.typ.is(module) && unit.SealedNamespaces {
					if _, own := unit.Project.Child(unit.Package, name); own {
						continue // a relative name such as super, which differs from file to file
					}
				}
				if (e.def.Exists() || e.typ.is(module) || e.typ != nil && g.typeOfEntry(from).is(module)) && !slices.ContainsFunc(entries, func(o entry) bool { return o.def == e.def && same(o.typ, e.typ, 0) }) {
					entries = append(entries, e)
				}
			}
		}
	}
	return entries
}

// follow returns what an import stands for.
func (g *Graph) follow(unit *parsed.Unit, i outline.Import) []entry {
	if unit.Includes {
		return g.lookUpPath(unit, i.Within, i.Member)
	} else if unit.Global {
		return g.resolvePath(unit, join(i.Path, i.Member))
	}
	entries, members := []entry{{typ: &typ{kind: module, path: unit.Package, like: unit}}}, i.Member
	if i.Path == "" && members != "" {
		first, rest, _ := strings.Cut(members, ".")
		entries, members = g.inFile(unit, first, true), rest
	} else if i.Path != "" {
		entries = g.importRoot(unit, i)
	}
	for name := range strings.SplitSeq(members, ".") {
		if name == "" {
			break
		}
		var inner []entry
		for _, e := range containers(entries) {
			found := g.within(e, name, unit)
			if name == outline.Default && (len(found) == 0 || e.typ.is(foreign)) {
				found = []entry{e} // a module with no default gives itself
			}
			inner = append(inner, found...)
		}
		entries = inner
	}
	if len(entries) == 0 && len(g.importing) <= 1 {
		return []entry{{}}
	}
	return entries
}

// importRoot resolves the path of an import.
func (g *Graph) importRoot(unit *parsed.Unit, i outline.Import) []entry {
	if unit.SealedNamespaces { // the path may start at any name that is in scope
		var entries []entry
		if namespaces := unit.Named(i.Within[strings.LastIndexByte(i.Within, '.')+1:]); i.Within == "" {
			entries = g.inFile(unit, i.Path, true)
		} else if len(namespaces) > 0 && namespaces[0].Node().Has(outline.Scope) {
			entries = g.inNamespace(namespaces[0].Node(), i.Path)
		}
		if entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.def.Op() != outline.Class && !e.typ.is(module) }); len(entries) > 0 {
			return entries
		}
	}
	if splitter, ok := unit.Project.(facts.Splitter); ok && i.Name == "" && i.Member == "" {
		if folders := splitter.Folders(unit.Path, i.Path); len(folders) > 0 {
			return mapped(folders, func(pkg string) entry { return entry{typ: &typ{kind: module, path: pkg, like: unit}} })
		}
	}
	if pkg, ok := unit.Project.Import(unit.Path, i.Path); ok {
		return []entry{{typ: &typ{kind: module, path: pkg, like: unit}}}
	}
	return []entry{{typ: &typ{kind: foreign, path: i.Path, like: unit}}}
}

// containers keeps the entries that other names can be in, if there are any.
func containers(entries []entry) []entry {
	return prefer(entries, func(e entry) bool { return e.typ.is(module) || e.def.Op() == outline.Class })
}

// prefer keeps the items that pass a test, unless none does.
func prefer[T any](items []T, better func(T) bool) []T {
	if len(items) < 2 || !slices.ContainsFunc(items, better) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !better(item) })
}

func (g *Graph) typeOfEntry(e entry) *typ {
	if e.def.Exists() {
		return g.typeOf(e.def)
	}
	return e.typ
}

// within returns what a module, a type or a value has under a name.
func (g *Graph) within(e entry, name string, from *parsed.Unit) []entry {
	switch t := g.typeOfEntry(e); {
	case t == nil:
		return []entry{{}}
	case t.kind == module && t.node.Exists():
		return g.inNamespace(t.node, name)
	case t.kind == module && from.Global:
		return g.qualified(from, t.path, name)
	case t.kind == module:
		return g.inModule(t, name, from)
	case t.kind == foreign:
		if t.standard() {
			last := t.path[strings.LastIndexAny(t.path, "/.:")+1:]
			if t.name != "" {
				last = t.name[strings.LastIndexByte(t.name, '.')+1:]
			}
			for _, spelling := range []string{last + "_" + name, name} {
				if entries := g.declaredIn(g.Builtins(t.like), spelling); len(entries) > 0 && !t.bound {
					return entries
				}
			}
		}
		return []entry{{typ: t.selected(name)}}
	default:
		return mapped(g.member(t, name, Node{}).defs, func(def Node) entry { return entry{def: def} })
	}
}

func (g *Graph) inModule(t *typ, name string, from *parsed.Unit) (entries []entry) {
	if unit := g.Unit(t.path); unit != nil && unit.Parsed() {
		entries = g.inFile(unit, name, unit == from)
		// With module.exports = x, an importer gets the members of x.
		if len(entries) == 0 && name != outline.Default && unit.Untyped && unit.Structural {
			for _, whole := range g.inFile(unit, outline.Default, false) {
				entries = append(entries, g.within(whole, name, from)...)
			}
		}
	} else if unit == nil {
		entries = g.inPackage(from, t.path, name, false)
	}
	if len(entries) == 0 {
		if pkg, ok := t.like.Project.Child(t.path, name); ok {
			return []entry{{typ: &typ{kind: module, path: pkg, like: t.like}}}
		}
	}
	return entries
}

// fits reports whether a name, by the way that it is written, can stand for a definition.
func fits(def, use Node) bool {
	op := def.Op()
	switch {
	case !use.Exists():
		return true
	case def.Unit.Global:
		return fitsGlobal(def, use)
	case def.Has(outline.Macro) != (use.Has(outline.Macro) || use.IsFirst() && use.Parent().Has(outline.Macro)) && use.Op() != outline.Pair:
		return false
	case def.Unit.Untyped && use.Op() == outline.Select && def.Has(outline.Private) != use.Has(outline.Private):
		return false // #x and x are different names
	case use.Has(outline.Typed):
		return op == outline.Class || use.Unit.Untyped && op != outline.Func
	case def.Has(outline.Constructor) && use.Unit.ImplicitSelf:
		return false
	case use.Has(outline.Called):
		return op == outline.Func
	}
	return op != outline.Func || !use.Unit.Overloads || CallOf(use).Exists() || use.Op() == outline.Pair || def.Has(outline.Getter|outline.Setter)
}

func fitting(entries []entry, use Node) []entry {
	misfit := func(e entry) bool {
		return e.def.Exists() && !fits(e.def, use) || e.typ.is(module) && use.Unit.SealedNamespaces && use.Parent().Op() != outline.Select
	}
	if !slices.ContainsFunc(entries, misfit) {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), misfit)
}

// resolveEntries resolves a use among the entries that a scope has for its name.
func (g *Graph) resolveEntries(entries []entry, use Node) *resolution {
	switch {
	case use.Has(outline.Typed):
		entries = prefer(entries, func(e entry) bool { return e.def.Op() == outline.Class })
		if use.Unit.Structural { // an interface only adds to a class of its name
			entries = prefer(entries, func(e entry) bool { return !e.def.Has(outline.Abstract) || e.def.Unit != entries[0].def.Unit })
		}
	case use.Parent().Op() == outline.Select && use.Unit.SealedNamespaces:
		entries = containers(entries)
	case use.Unit.Structural || use.Unit.SealedNamespaces:
		entries = prefer(entries, func(e entry) bool { return !e.def.Has(outline.Abstract|outline.Alias) || e.def.Op() != outline.Class })
	}
	if use.Unit.Structural && len(entries) > 1 && (use.Parent().Op() != outline.Select || !use.IsFirst()) { // a namespace only adds to a class of its name
		entries = prefer(entries, func(e entry) bool { return !e.def.Has(outline.Scope) })
	}
	var found members
	var others []*typ
	for _, e := range entries {
		if e.def.Exists() {
			found.add(e.def, nil)
		} else {
			others = append(others, e.typ)
		}
	}
	if len(found.defs) == 0 {
		m := &resolution{typ: unite(others...), free: len(others) == 0 || slices.Contains(others, nil)}
		if m.typ.is(null) {
			m.typ = nil
		} else if m.typ.is(foreign) {
			m.outside = m.typ
		}
		return m
	}
	m := g.resolveAmong(found, use)
	if len(others) > 0 {
		m.unsure, m.typ = true, unite(append(others, m.typ)...)
	}
	return m
}

// selected resolves a member of a value, a type or a module.
func (g *Graph) selected(of *typ, use Node) *resolution {
	if of.is(module) || of.is(foreign) && of.standard() && !of.bound && len(of.args) == 0 {
		return g.resolveEntries(fitting(g.within(entry{typ: of}, use.Text(), use.Unit), use), use)
	}
	found := g.member(of, use.Text(), use)
	if use.Unit.Structural && !use.Has(outline.Implicit) && use.Kid(0).Op() == outline.Self && !CallOf(use).Exists() &&
		len(found.defs) > 0 && found.defs[0].Has(outline.Constructor) {
		return &resolution{} // this.constructor is the class, not the method
	}
	return g.resolveAmong(found, use)
}

// isMap reports whether a Record is a map literal, in a language such as Go that writes those like struct
// literals.
func (g *Graph) isMap(record Node) bool {
	return record.Unit.PackageTypes && len(g.member(g.recordType(record), record.Unit.Index, Node{}).defs) > 0 &&
		len(g.Fields(g.concrete(g.recordType(record)).node)) == 0
}

// keyword resolves the key of a Pair: a member of what is built, or a parameter of what is called.
func (g *Graph) keyword(pair Node) *resolution {
	switch whole := pair.Parent(); whole.Op() {
	case outline.Record:
		if g.isMap(whole) {
			return g.unqualified(pair)
		}
		return g.resolveAmong(g.member(g.recordType(whole), pair.Text(), pair), pair)
	case outline.Call:
		callee := g.callee(whole)
		if callee.sure() {
			if param := g.Parameter(pair, callee.targets[0]); param.Exists() && !param.Has(outline.Variadic) {
				if param.Site().Decl == nil {
					param = param.Kid(outline.LetPattern)
				}
				return &resolution{targets: []Node{param}}
			}
		}
		if len(callee.targets) == 0 && g.typeOf(whole.Kid(0)).is(class) && !hasExtensions(pair) { // there a companion may be what is called
			return g.resolveAmong(g.member(g.recordType(whole), pair.Text(), pair), pair)
		}
	}
	return &resolution{}
}
