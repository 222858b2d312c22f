package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// This file resolves names in languages with the Global trait, where a declaration is identified by
// its fully qualified name, whichever file it is in.

func join(scope, name string) string { return strings.Trim(scope+"."+name, ".") }

func outer(scope string) string { return scope[:max(0, strings.LastIndexByte(scope, '.'))] }

// scopeOf returns the qualified name of the scope that contains a declaration.
func scopeOf(def Node) string {
	if site := def.Site(); site.Decl != nil {
		return join(def.Unit.Outline.Package, site.Owner)
	}
	return ""
}

func pathOf(def Node) string { return join(scopeOf(def), def.Text()) }

func namespace(path string, like *parsed.Unit) *typ {
	return &typ{kind: module, path: path, like: like}
}

// named returns the declarations of a name, in any file and scope, that a file can be linked with.
func (g *Graph) named(from *parsed.Unit, name string) []Node {
	all := g.search(lookup{"", "*", name}, from, facts.Query{Words: []string{name}, Declares: name})
	return slices.DeleteFunc(slices.Clone(all), func(def Node) bool {
		site := def.Site()
		return site.Decl == nil || site.Inner || site.Kind == outline.Statements || len(site.Titles) > 0 ||
			def.Unit != from && (def.Unit.Test && !from.Test || def.Has(outline.Private) && !g.isMember(def))
	})
}

func (g *Graph) isMember(def Node) bool {
	owner := g.container(def)
	return owner.Exists() && !owner.Has(outline.Scope)
}

// declaredAt returns the declarations that have a name in a scope, in any file.
func (g *Graph) declaredAt(from *parsed.Unit, scope, name string) []Node {
	return slices.DeleteFunc(g.named(from, name), func(def Node) bool { return scopeOf(def) != scope })
}

// scoped returns what a file sees under a name in a namespace or a package.
func (g *Graph) scoped(from *parsed.Unit, scope, name string) []entry {
	return g.lookUp(lookup{from.Path, "scope " + scope, name}, func() (entries []entry) {
		if from.Includes {
			return g.included(from, scope, name)
		}
		for _, def := range g.declaredAt(from, scope, name) {
			if e := (entry{def: g.Definition(def)}); !slices.Contains(entries, e) {
				entries = append(entries, e)
			}
		}
		return entries
	})
}

// qualified looks a name up in a namespace. If the repository does not declare it there, it belongs to a
// dependency.
func (g *Graph) qualified(from *parsed.Unit, scope, name string) []entry {
	if entries := g.scoped(from, scope, name); len(entries) > 0 {
		return entries
	}
	return g.within(entry{typ: &typ{kind: foreign, path: scope, like: from}}, name, from)
}

// resolvePath resolves a qualified name, any prefix of which may be a package.
func (g *Graph) resolvePath(from *parsed.Unit, path string) []entry {
	names := strings.Split(path, ".")
	for i := len(names) - 1; i >= 0; i-- {
		if entries := g.scoped(from, strings.Join(names[:i], "."), names[i]); len(entries) > 0 {
			return g.descend(from, entries, names[i+1:])
		}
	}
	return g.qualified(from, outer(path), names[len(names)-1])
}

func (g *Graph) descend(from *parsed.Unit, entries []entry, names []string) []entry {
	for _, name := range names {
		var inner []entry
		for _, e := range containers(entries) {
			inner = append(inner, g.within(e, name, from)...)
		}
		entries = inner
	}
	return entries
}

// A scopeSearch collects the candidates for a name while its enclosing scopes are searched, innermost
// first.
type scopeSearch struct {
	found members
	// others has the candidates that are not definitions: namespaces and foreign names.
	others []entry
	// scopes counts the scopes that had a candidate. shadowed is set if an inner scope with unknown
	// members may shadow them.
	scopes   int
	shadowed bool
}

// add adds one scope's candidates, and reports whether that ends the search.
func (s *scopeSearch) add(use Node, found members, entries ...entry) bool {
	for _, e := range fitting(entries, use) {
		if e.def.Exists() {
			found.add(e.def, nil)
		} else {
			s.others = append(s.others, e)
		}
	}
	// In some languages an inapplicable overload does not shadow outer ones, so a call searches every
	// scope.
	call := CallOf(use)
	goesOn := call.Exists() && use.Unit.Overloads && !use.Unit.Includes
	if goesOn {
		found.keep(func(def Node) bool { return def.Op() != outline.Func || takes(def, call, true) })
	}
	if slices.ContainsFunc(found.defs, func(def Node) bool { return !slices.Contains(s.found.defs, def) }) {
		s.found.merge(found)
		s.scopes++
	}
	return (s.scopes > 0 || len(s.others) > 0) && !goesOn
}

// global resolves a non-local name: in the enclosing types, and then in the namespaces.
func (g *Graph) global(n Node) *resolution {
	unit, name := n.Unit, n.Text()
	if n.Has(outline.Scope) {
		return &resolution{typ: namespace(name, unit)}
	}
	var s scopeSearch
	if scope, done := g.inTypes(n, &s); !done && unit.Includes {
		g.inNamespaces(n, scope, &s)
	} else if !done {
		g.inPackages(n, scope, &s)
	}
	var m *resolution
	switch {
	case len(s.found.defs) > 0:
		s.found.unsure = s.found.unsure || s.shadowed || s.scopes > 1 || len(s.others) > 0
		if !n.Has(outline.Typed) && unit.Includes { // a function or a variable hides a type of its name
			s.found.prefer(func(def Node) bool { return def.Op() != outline.Class })
		}
		// A function may have the name of a type whose values it makes.
		if s.scopes > 1 || slices.ContainsFunc(s.found.defs, func(def Node) bool { return (def.Op() == outline.Class) != (s.found.defs[0].Op() == outline.Class) }) {
			m = &resolution{targets: mapped(s.found.defs, g.Definition), unsure: true}
		} else if m = g.resolveAmong(s.found, n); s.shadowed {
			m.typ = nil
		}
	case len(s.others) > 0:
		m = g.resolveEntries(s.others, n)
	default:
		m = g.undeclared(n)
	}
	if s.shadowed || n.Has(outline.Unsure) && hasExtensions(n) { // it may be a member of a type whose source is not available
		m.unsure, m.typ = true, nil
		m.targets = slices.Concat(m.targets, slices.DeleteFunc(g.named(unit, name), func(def Node) bool {
			return unit.Includes || !g.isMember(def) || !fits(def, n) || !accepts(def, n) || slices.Contains(m.targets, def)
		}))
	}
	return m
}

// inTypes looks a name up in each enclosing type, and returns the innermost namespace around them.
func (g *Graph) inTypes(n Node, s *scopeSearch) (scope string, done bool) {
	unit, name := n.Unit, n.Text()
	var innermost Node
	for at, below := n.Parent(), n; at.Exists(); at, below = at.Parent(), at {
		var self *typ
		// In an out-of-class definition, the type written before the name is not looked up in the class.
		outside := at.Op() == outline.Impl && slices.ContainsFunc(bodyDefs(at), func(def Node) bool {
			return def.Op() == outline.Func && def.Kid(outline.FuncResult).Contains(n) || def.Op() == outline.Let && def.Kid(outline.LetType).Contains(n)
		})
		switch op := at.Op(); {
		case op == outline.Func && unit.ImplicitSelf && below == at.Kid(outline.FuncBody) && Receiver(at).Exists():
			self = g.declared(Receiver(at).Kid(outline.LetType))
		case op != outline.Class && op != outline.Impl:
			continue
		case below != at.Kid(outline.ClassMembers) && (!unit.Reopened || !below.Contains(n.Above(outline.Pair))):
			continue
		case at.Has(outline.Scope):
			return pathOf(at), false
		case unit.Reopened:
			if !innermost.Exists() && below == at.Kid(outline.ClassMembers) {
				innermost = at
			}
			if !n.Has(outline.Called) && at.Site().Decl != nil && s.add(n, members{}, g.scoped(unit, pathOf(at), name)...) {
				return "", true
			}
			continue
		case !unit.ImplicitSelf:
			continue
		case op == outline.Class:
			self = selfType(at)
		default:
			if self = g.concrete(g.declared(at.Kid(outline.ClassType))); self.is(module) {
				return self.path, false
			} else if self.is(instance) && !self.node.Unit.Builtin && !self.node.Contains(at) {
				at = self.node // the code is as if it were written in the type
			}
		}
		found := g.member(self, name, n)
		if len(found.defs) > 0 && found.defs[0].Unit.Builtin {
			s.others = append(s.others, entry{typ: &typ{kind: foreign, mayPassThrough: true, bound: true}})
			return "", true
		}
		if len(found.defs) > 0 && s.add(n, found) && !outside {
			return "", true
		}
		// A capitalised name is a type or a constant, and is assumed not to be inherited from an unknown
		// base.
		if self = g.concrete(self); s.scopes == 0 && !n.Has(outline.Typed) && (unit.Includes || !isCapital(name)) {
			s.shadowed = s.shadowed || !g.allMembersKnown(self)
		}
	}
	if innermost.Exists() && !n.Has(outline.Called) {
		if found := g.member(selfType(innermost), name, n); len(found.defs) > 0 {
			return "", s.add(n, members{defs: found.defs, envs: found.envs})
		}
	}
	return "", false
}

// allMembersKnown reports whether all the members of a type are known.
func (g *Graph) allMembersKnown(t *typ) bool {
	return t.is(instance) && !t.node.Unit.Builtin && !t.node.Has(outline.Unsure) && !g.hasUnknownBase(t, false, 0)
}

// inPackages looks in a file's single-name imports, its package, and its wildcard imports.
func (g *Graph) inPackages(n Node, scope string, s *scopeSearch) {
	unit, name := n.Unit, n.Text()
	var byName, whole []entry
	for _, i := range unit.Outline.Imports {
		switch path := join(i.Path, i.Member); i.Name {
		case name:
			byName = append(byName, g.resolvePath(unit, path)...)
		case "":
			whole = append(whole, g.scoped(unit, path, name)...)
		}
	}
	if s.add(n, members{}, byName...) || s.add(n, members{}, g.scoped(unit, cmp.Or(scope, unit.Outline.Package), name)...) || s.add(n, members{}, whole...) {
		return
	}
	if unit.Untyped && !n.Has(outline.Typed) {
		s.add(n, members{}, g.scoped(unit, "", name)...)
	}
}

// undeclared resolves a name that was found in no scope.
func (g *Graph) undeclared(n Node) *resolution {
	m := g.builtinNamed(n)
	unit, qualifies := n.Unit, n.IsFirst() && n.Parent().Op() == outline.Select
	switch {
	case len(m.targets) > 0:
	case qualifies && unit.Standard != nil && unit.Standard(n.Text()):
		m.typ.path, m.typ.name = n.Text(), ""
	case unit.Includes || unit.Reopened && isCapital(n.Text()):
		// It may come from a header that was not found, or from a scope that is only known when the program runs.
		m.targets = slices.DeleteFunc(mapped(g.named(unit, n.Text()), g.Definition), func(def Node) bool {
			return !fits(def, n) || unit.Includes && g.isMember(def) || unit.Reopened && def.Unit != unit && !strings.HasPrefix(pathOf(n.Above(outline.Class))+".", strings.Split(scopeOf(def), ".")[0]+".")
		})
		if m.unsure = true; len(m.targets) > 0 || unit.Includes && !n.Has(outline.Typed) && !CallOf(n).Exists() {
			m.typ, m.outside = nil, nil
		} else if unit.Reopened { // the constant's name identifies its library
			m.typ.path, m.typ.name = n.Text(), ""
		} else {
			m.typ.mayPassThrough = true // a macro may have declared it
		}
	case unit.Reopened && n.Has(outline.Called): // any module may have been mixed into the main object
		m.targets = slices.DeleteFunc(g.named(unit, n.Text()), func(def Node) bool { return !fits(def, n) || def.Has(outline.Static) })
		m.unsure = true
	case !n.Has(outline.Typed) && !CallOf(n).Exists() && !isCapital(n.Text()):
		m.typ, m.outside = nil, nil // a variable that is not seen to be set, or the start of a package's name
	}
	return m
}

// withDoubts marks a resolution as uncertain where macros, extension functions or dynamic features may
// change it.
func (g *Graph) withDoubts(n Node, m *resolution) *resolution {
	changed := *m
	doubt := n.Has(outline.Unsure) || slices.ContainsFunc(m.targets, func(def Node) bool { return def.Has(outline.Unsure) && def.Op() != outline.Class })
	switch {
	case hasExtensions(n) && g.callsValue(n, m):
		changed.typ, doubt = nil, true
	case n.Binding().Exists():
	case n.Unit.Includes:
		doubt = g.preprocessed(n, &changed) || doubt
	case n.Unit.Overloads:
		doubt = g.extended(n, &changed) || doubt
	}
	if changed.unsure = changed.unsure || doubt; doubt && n.Has(outline.Unsure) {
		changed.typ = nil
	}
	return &changed
}

// hasExtensions reports whether a node is in a language where any package may add functions to a type.
func hasExtensions(n Node) bool { return n.Unit.Global && n.Unit.Overloads && !n.Unit.Includes }

// callsValue reports whether a called name resolved to a variable that is not known to be callable. The callee may then
// be a function of the same name.
func (g *Graph) callsValue(n Node, m *resolution) bool {
	return CallOf(n).Exists() && len(m.targets) > 0 && !g.concrete(m.typ).is(function) && !slices.ContainsFunc(m.targets, func(def Node) bool {
		return def.Op() == outline.Class || def.Op() == outline.Func && !def.Has(outline.Getter)
	})
}

// mayExtend reports whether a name may refer to def, a function or an extension function that is not among its
// targets.
func (g *Graph) mayExtend(n Node, m *resolution, def Node) bool {
	if !hasExtensions(n) || def.Op() != outline.Func || n.Op() == outline.Pair || !accepts(def, n) {
		return false
	}
	if g.callsValue(n, m) {
		return true
	}
	// The built-in declarations are incomplete, so a match there does not rule out an extension.
	if !Receiver(def).Exists() || m.sure() && !m.targets[0].Unit.Builtin {
		return false
	}
	var s scopeSearch
	g.inPackages(n, "", &s)
	return slices.Contains(s.found.defs, def)
}

// extended adds to a member the extensions that are in scope, and reports whether the choice is in doubt.
func (g *Graph) extended(n Node, m *resolution) (doubt bool) {
	if n.Op() != outline.Select {
		return g.rejectsCall(n, m)
	}
	object := n.Kid(0)
	if object.Binding().Has(outline.Tested) { // a smart cast may have given it other members
		m.open, m.typ = true, nil
	}
	var s scopeSearch
	if scope, done := g.inTypes(n, &s); !done {
		g.inPackages(n, scope, &s)
	}
	receiver, sure := g.typeOf(object), true
	s.found.keep(func(def Node) bool {
		if !Receiver(def).Exists() {
			return false
		}
		fit := g.assignable(receiver, g.declared(Receiver(def).Kid(outline.LetType)))
		sure = sure && fit != Possible
		return fit != No
	})
	switch {
	case len(s.found.defs) == 0:
		if m.free = m.free || len(m.targets) == 0 && receiver == nil && isCapital(n.Text()); len(m.targets) == 0 {
			return false // if free is set, the receiver may be a package name
		}
	case len(m.targets) > 0:
		m.targets, m.typ = slices.Concat(m.targets, s.found.defs), nil
		return true
	default:
		open := m.open && !g.allMembersKnown(g.concrete(receiver))
		*m = *g.resolveAmong(s.found, n)
		if m.open = open; !sure || s.scopes > 1 || len(s.others) > 0 || !g.allMembersKnown(g.concrete(receiver)) || object.Binding().Has(outline.Tested) {
			m.typ = nil
			return true
		}
	}
	return g.rejectsCall(n, m)
}

// rejectsCall reports whether the only target cannot accept the call, in which case the callee must be in a dependency.
func (g *Graph) rejectsCall(n Node, m *resolution) bool {
	call := CallOf(n)
	if len(m.targets) != 1 || m.targets[0].Op() != outline.Func || m.targets[0].Unit.Builtin {
		return false
	}
	if generic := n.Parent(); generic.Op() == outline.Generic && n.IsFirst() && len(generic.From(1)) != len(typeParams(m.targets[0])) {
		return true
	}
	if n.Op() == outline.Name && Receiver(m.targets[0]).Exists() && !g.receives(n, m.targets[0]) {
		return true
	}
	return slices.ContainsFunc(call.From(1), func(argument Node) bool {
		if argument.Op() == outline.Pair {
			return !parameterFor(argument, m.targets[0], true).Exists()
		}
		if g.passesNull(argument, m.targets[0]) {
			return true
		}
		return !needsContext(argument) &&
			g.assignable(g.typeOf(argument), g.expectedType(parameterFor(argument, m.targets[0], true), argument)) == No
	})
}

// passesNull reports whether a variable that may be null is given to a method that takes no null, and whose
// class has a dependency's base. The dependency may have an extension of that name which does.
func (g *Graph) passesNull(argument, method Node) bool {
	variable, owner := g.Target(argument), g.Owner(method)
	if variable.Op() == outline.Bind {
		variable = variable.Parent()
	}
	return variable.Op() == outline.Let && variable.Has(outline.Null) && !parameterFor(argument, method, true).Has(outline.Null) &&
		owner.Exists() && g.hasUnknownBase(selfType(owner), false, 0)
}

// receives reports whether an extension is certainly for the receiver that a name is used with.
func (g *Graph) receives(n, extension Node) bool {
	self := g.receiver(n)
	for above := range n.Ancestors() {
		if Receiver(above).Exists() {
			self = g.declared(Receiver(above).Kid(outline.LetType))
			break
		}
	}
	return g.assignable(self, g.declared(Receiver(extension).Kid(outline.LetType))) == Certain
}

// fitsGlobal is fits, for the Global languages.
func fitsGlobal(def, use Node) bool {
	op, unit := def.Op(), def.Unit
	switch {
	case def.Has(outline.Macro):
		return op != outline.Func || CallOf(use).Exists()
	case use.Has(outline.Typed):
		return op == outline.Class
	case def.Has(outline.Constructor) && unit.ImplicitSelf:
		return false
	case unit.Reopened && use.Has(outline.Called):
		return op == outline.Func && (def.Has(outline.Field) || def.Has(outline.Setter) == use.IsTarget())
	case unit.Untyped:
		return (op == outline.Func) == use.Has(outline.Called) && (op != outline.Class || unit.Reopened || def.Has(outline.Variant))
	}
	return op != outline.Func || unit.Includes || CallOf(use).Exists() || use.Has(outline.Called) || def.Has(outline.Getter)
}

// Definition returns the canonical declaration of an entity: the definition of a prototype, or the
// main part of a reopened class. Any other declaration is its own.
func (g *Graph) Definition(def Node) Node {
	switch {
	case def.Site().Decl == nil || def.Unit.Builtin:
	case def.Unit.Reopened && def.Op() == outline.Class:
		return g.parts(def)[0]
	case def.Unit.Includes:
		if defs, sure := g.definitions(def, def.Unit); sure && len(defs) == 1 {
			return defs[0]
		}
	}
	return def
}
