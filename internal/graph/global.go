package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/parsed"

	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/snapshot/outline"
)

// This file resolves names in the languages that are Global. There a declaration is known by
// its dotted name from the root of the whole program, whichever file it is in.

func join(scope, name string) string { return strings.Trim(scope+"."+name, ".") }

func outer(scope string) string { return scope[:max(0, strings.LastIndexByte(scope, '.'))] }

// scopeOf returns the dotted name of what a declaration is in.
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

// qualified returns what a namespace has under a name. What the program does not declare there is a dependency's.
func (g *Graph) qualified(from *parsed.Unit, scope, name string) []entry {
	if entries := g.scoped(from, scope, name); len(entries) > 0 {
		return entries
	}
	return g.within(entry{typ: &typ{kind: foreign, path: scope, like: from}}, name, from)
}

// reach follows a dotted path, of which any first part may be the name of a package.
func (g *Graph) reach(from *parsed.Unit, path string) []entry {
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

// A sight is what has been seen of a name, on the way out from where it is used.
type sight struct {
	found members
	// others has what is no definition: namespaces, and what is foreign.
	others []entry
	// scopes counts those that had something. hidden: a nearer one that is not read may have the name.
	scopes int
	hidden bool
}

// see notes what one scope has, and reports whether that ends the search.
func (s *sight) see(use Node, found members, entries ...entry) bool {
	for _, e := range fitting(entries, use) {
		if e.def.Exists() {
			found.add(e.def, nil)
		} else {
			s.others = append(s.others, e)
		}
	}
	// Where a function that cannot take the arguments hides none, any scope may have the one that is meant.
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

// global resolves a name that no function binds: in the types round it, and then in the namespaces.
func (g *Graph) global(n Node) *meaning {
	unit, name := n.Unit, n.Text()
	if n.Has(outline.Scope) {
		return &meaning{typ: namespace(name, unit)}
	}
	var s sight
	if scope, done := g.inTypes(n, &s); !done && unit.Includes {
		g.inNamespaces(n, scope, &s)
	} else if !done {
		g.inPackages(n, scope, &s)
	}
	var m *meaning
	switch {
	case len(s.found.defs) > 0:
		s.found.unsure = s.found.unsure || s.hidden || s.scopes > 1 || len(s.others) > 0
		if !n.Has(outline.Typed) && unit.Includes { // a function or a variable hides a type of its name
			s.found.prefer(func(def Node) bool { return def.Op() != outline.Class })
		}
		// A function may have the name of a type whose values it makes.
		if s.scopes > 1 || slices.ContainsFunc(s.found.defs, func(def Node) bool { return (def.Op() == outline.Class) != (s.found.defs[0].Op() == outline.Class) }) {
			m = &meaning{targets: mapped(s.found.defs, g.Definition), unsure: true}
		} else if m = g.found(s.found, n); s.hidden {
			m.typ = nil
		}
	case len(s.others) > 0:
		m = g.chosen(s.others, n)
	default:
		m = g.undeclared(n)
	}
	if s.hidden || n.Has(outline.Unsure) && hasExtensions(n) { // it may be a member of whatever is not read
		m.unsure, m.typ = true, nil
		m.targets = slices.Concat(m.targets, slices.DeleteFunc(g.named(unit, name), func(def Node) bool {
			return unit.Includes || !g.isMember(def) || !fits(def, n) || !accepts(def, n) || slices.Contains(m.targets, def)
		}))
	}
	return m
}

// inTypes looks in each type that a name is used in, and returns the innermost namespace round those.
func (g *Graph) inTypes(n Node, s *sight) (scope string, done bool) {
	unit, name := n.Unit, n.Text()
	var innermost Node
	for at, below := n.Parent(), n; at.Exists(); at, below = at.Parent(), at {
		var self *typ
		// The type of what is defined outside its class is sought in that class only if it is written after the name.
		outside := at.Op() == outline.Impl && slices.ContainsFunc(written(at), func(def Node) bool {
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
			if !n.Has(outline.Called) && at.Site().Decl != nil && s.see(n, members{}, g.scoped(unit, pathOf(at), name)...) {
				return "", true
			}
			continue
		case !unit.ImplicitSelf:
			continue
		case op == outline.Class:
			self = own(at)
		default:
			if self = g.concrete(g.declared(at.Kid(outline.ClassType))); self.is(module) {
				return self.path, false
			} else if self.is(instance) && !self.node.Unit.Builtin && !self.node.Contains(at) {
				at = self.node // the code is as if it were written in the type
			}
		}
		found := g.member(self, name, n)
		if len(found.defs) > 0 && found.defs[0].Unit.Builtin {
			s.others = append(s.others, entry{typ: &typ{kind: foreign, vague: true, bound: true}})
			return "", true
		}
		if len(found.defs) > 0 && s.see(n, found) && !outside {
			return "", true
		}
		// A type or a constant has a capital, and is taken to be no member of what is not read.
		if self = g.concrete(self); s.scopes == 0 && !n.Has(outline.Typed) && (unit.Includes || !isCapital(name)) {
			s.hidden = s.hidden || !g.isRead(self)
		}
	}
	if innermost.Exists() && !n.Has(outline.Called) {
		if found := g.member(own(innermost), name, n); len(found.defs) > 0 {
			return "", s.see(n, members{defs: found.defs, envs: found.envs})
		}
	}
	return "", false
}

// isRead reports whether all the members of a type are known.
func (g *Graph) isRead(t *typ) bool {
	return t.is(instance) && !t.node.Unit.Builtin && !t.node.Has(outline.Unsure) && !g.hasUnread(t, false, 0)
}

// inPackages looks in what a file imports by name, in its package, and in the packages that it imports whole.
func (g *Graph) inPackages(n Node, scope string, s *sight) {
	unit, name := n.Unit, n.Text()
	var byName, whole []entry
	for _, i := range unit.Outline.Imports {
		switch path := join(i.Path, i.Member); i.Name {
		case name:
			byName = append(byName, g.reach(unit, path)...)
		case "":
			whole = append(whole, g.scoped(unit, path, name)...)
		}
	}
	if s.see(n, members{}, byName...) || s.see(n, members{}, g.scoped(unit, cmp.Or(scope, unit.Outline.Package), name)...) || s.see(n, members{}, whole...) {
		return
	}
	if unit.Untyped && !n.Has(outline.Typed) {
		s.see(n, members{}, g.scoped(unit, "", name)...)
	}
}

// undeclared resolves a name that no scope is seen to have.
func (g *Graph) undeclared(n Node) *meaning {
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
		} else if unit.Reopened { // a constant is named for its library
			m.typ.path, m.typ.name = n.Text(), ""
		} else {
			m.typ.vague = true // a macro may have declared it
		}
	case unit.Reopened && n.Has(outline.Called): // any module may have been mixed into the main object
		m.targets = slices.DeleteFunc(g.named(unit, n.Text()), func(def Node) bool { return !fits(def, n) || def.Has(outline.Static) })
		m.unsure = true
	case !n.Has(outline.Typed) && !CallOf(n).Exists() && !isCapital(n.Text()):
		m.typ, m.outside = nil, nil // a variable that is not seen to be set, or the start of a package's name
	}
	return m
}

// doubted takes from a meaning the certainty that its language does not give.
func (g *Graph) doubted(n Node, m *meaning) *meaning {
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

// callsValue reports whether a name is called, and is a variable's that is not seen to be a function. A function of that name may be meant.
func (g *Graph) callsValue(n Node, m *meaning) bool {
	return CallOf(n).Exists() && len(m.targets) > 0 && !g.concrete(m.typ).is(function) && !slices.ContainsFunc(m.targets, func(def Node) bool {
		return def.Op() == outline.Class || def.Op() == outline.Func && !def.Has(outline.Getter)
	})
}

// mayExtend reports whether a name whose meaning is not sure may be a function that its scopes did not lead to.
func (g *Graph) mayExtend(n Node, m *meaning, def Node) bool {
	if !hasExtensions(n) || def.Op() != outline.Func || n.Op() == outline.Pair || !accepts(def, n) {
		return false
	}
	if g.callsValue(n, m) {
		return true
	}
	// What is built in is only a part of the library, so it does not rule out an extension.
	if !Receiver(def).Exists() || m.sure() && !m.targets[0].Unit.Builtin {
		return false
	}
	var s sight
	g.inPackages(n, "", &s)
	return slices.Contains(s.found.defs, def)
}

// extended adds to a member the extensions that are in scope, and reports whether the choice is in doubt.
func (g *Graph) extended(n Node, m *meaning) (doubt bool) {
	if n.Op() != outline.Select {
		return g.misfits(n, m)
	}
	object := n.Kid(0)
	if object.Binding().Has(outline.Tested) { // a test of its type may have given it other members
		m.open, m.typ = true, nil
	}
	var s sight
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
			return false // with free, it may follow the name of its package
		}
	case len(m.targets) > 0:
		m.targets, m.typ = slices.Concat(m.targets, s.found.defs), nil
		return true
	default:
		open := m.open && !g.isRead(g.concrete(receiver))
		*m = *g.found(s.found, n)
		if m.open = open; !sure || s.scopes > 1 || len(s.others) > 0 || !g.isRead(g.concrete(receiver)) || object.Binding().Has(outline.Tested) {
			m.typ = nil
			return true
		}
	}
	return g.misfits(n, m)
}

// misfits reports whether the one function that was found cannot take an argument, so that a dependency's must be meant.
func (g *Graph) misfits(n Node, m *meaning) bool {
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
		return argument.Op() != outline.Pair && !needsContext(argument) &&
			g.assignable(g.typeOf(argument), g.wanted(parameterFor(argument, m.targets[0], true), argument)) == No
	})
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

// Definition returns the declaration that stands for all those of one thing: the definition that a
// prototype announces, or the main part of a type that is reopened. Anything else stands for itself.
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
