package graph

import (
	"slices"
	"strconv"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// members are the definitions that a type has under one name.
type members struct {
	defs []Node
	// envs binds, for each, the type parameters that it may mention.
	envs []*env
	// unsure is set if a member whose source is not available may be meant instead, and open if any
	// member with the name may.
	unsure, open bool
	// outside is set if the member is a dependency's, and typ if it has no definition but a known type.
	outside, typ *typ
	// unbound is set if they were selected from the type rather than a value, so that methods have no
	// receiver yet.
	unbound bool
}

func (m *members) add(def Node, e *env) {
	if !slices.Contains(m.defs, def) {
		m.defs, m.envs = append(m.defs, def), append(m.envs, e)
	}
}

func (m *members) merge(more members) {
	for i, def := range more.defs {
		m.add(def, more.envs[i])
	}
	m.unsure, m.open = m.unsure || more.unsure, m.open || more.open
	if more.outside != nil {
		m.outside = more.outside
	}
}

func (m *members) keep(wanted func(Node) bool) {
	all := *m
	m.defs, m.envs = nil, nil
	for i, def := range all.defs {
		if wanted(def) {
			m.add(def, all.envs[i])
		}
	}
}

func (m *members) prefer(better func(Node) bool) {
	if len(m.defs) > 1 && slices.ContainsFunc(m.defs, better) {
		m.keep(better)
	}
}

// resolveAmong resolves a use among its candidate members, choosing between overloads.
func (g *Graph) resolveAmong(found members, use Node) *resolution {
	call := CallOf(use)
	if len(found.defs) > 1 {
		found.prefer(func(def Node) bool { return def.Has(outline.Setter) == Writes(use) })
		if !use.Unit.Untyped {
			found.prefer(func(def Node) bool { return (def.Op() == outline.Func) == call.Exists() })
		}
	}
	if call.Exists() && len(found.defs) > 0 && found.defs[0].Op() == outline.Func && (use.Unit.Overloads || len(found.defs) > 1 && (found.defs[0].Unit.Builtin || use.Unit.OpenTypes)) {
		g.chooseOverload(&found, call)
	}
	if use.Exists() && use.Unit.Includes {
		g.link(&found, use)
	}
	m := &resolution{targets: found.defs, unsure: found.unsure || found.outside != nil, open: found.open, typ: found.typ}
	if len(found.defs) == 0 {
		if m.outside = found.outside; found.outside != nil && (!found.open || found.outside.mayPassThrough) {
			m.typ = found.outside
		}
		return m
	}
	if found.defs[0].Unit.Builtin {
		m.outside = &typ{kind: foreign}
	}
	types := make([]*typ, len(found.defs))
	for i, def := range found.defs {
		types[i] = g.memberType(def, found.envs[i], use, !found.unbound)
	}
	if !m.open && found.outside == nil {
		m.typ = unite(types...)
	}
	return m
}

func (g *Graph) memberType(def Node, e *env, use Node, bound bool) *typ {
	switch {
	case def.Has(outline.Setter):
		if params := Parameters(def); len(params) > 0 {
			return g.substitute(g.typeOf(params[0]), e)
		}
		return nil
	case def.Has(outline.Getter):
		return g.resultWith(use, g.typeOf(def), e)
	case def.Op() == outline.Func:
		return &typ{kind: function, node: def, env: e, bound: bound}
	case def.Has(outline.Variant) && !CallOf(use).Exists() && (!use.IsFirst() || use.Parent().Op() != outline.Record):
		return &typ{kind: instance, node: g.container(def)}
	}
	return g.substitute(g.typeOf(def), e)
}

// table returns the members that are written inside a Class, an Impl or a Record, or that its methods assign.
// Under the empty name it has the embedded fields, or the owner itself if that is a Func which assigns fields.
func (g *Graph) table(owner Node) map[string][]Node {
	table, known := g.tables[owner]
	if known {
		return table
	}
	add := func(def Node) {
		if site := def.Site(); def.Text() != "" && (site.Decl == nil || site.Builds()) && !slices.Contains(table[def.Text()], def) {
			if table == nil {
				table = map[string][]Node{}
			}
			table[def.Text()] = append(table[def.Text()], def)
		}
	}
	for _, def := range bodyDefs(owner) {
		if add(def); def.Has(outline.Embedded) && table != nil {
			table[""] = append(table[""], def)
		}
	}
	if site := owner.Site(); site.Decl != nil && owner.Unit.Untyped || owner.Op() == outline.Class && site.Decl != nil {
		name := site.FullName()
		for inner := range site.Nested() {
			if inner.Owner == name && (!inner.Inner || inner.Assigned) && inner.Kind != outline.Statements && len(inner.Titles) == 0 && (inner.Assigned || owner.Op() == outline.Class) && inner.Node() != owner {
				if add(inner.Node()); owner.Op() == outline.Func {
					table[""] = []Node{owner}
				}
			}
		}
	}
	g.tables[owner] = table
	return table
}

// bodyDefs returns the definitions in the body of a Class, an Impl or a Record.
func bodyDefs(owner Node) (defs []Node) {
	body := owner
	if op := owner.Op(); op == outline.Class || op == outline.Impl {
		body = owner.Kid(outline.ClassMembers)
	} else if op != outline.Record {
		return nil
	}
	for item := range body.Items() {
		if item.Op() == outline.Pair && item.Kid(1).Site().Decl != nil {
			item = item.Kid(1)
		}
		if op := item.Op(); (op == outline.Func || op == outline.Class || op == outline.Let || op == outline.Pair) && (owner.Op() != outline.Record || !item.IsFirst()) {
			defs = append(defs, item)
		}
	}
	return defs
}

// Fields returns the fields that are written in a type, in order.
func (g *Graph) Fields(class Node) []Node {
	return slices.DeleteFunc(bodyDefs(class), func(def Node) bool { return def.Op() != outline.Let || def.Has(outline.Static) })
}

// Member returns the definitions that a type has under a name, its own or those that it inherits.
func (g *Graph) Member(class Node, name string) []Node {
	return g.member(selfType(class), name, Node{}).defs
}

// container returns the Class, Impl or Record that a definition is a member of.
func (g *Graph) container(def Node) Node {
	assigned := def.Site().Decl != nil && def.Site().Assigned
	for above := range def.Ancestors() {
		switch above.Op() {
		case outline.Class, outline.Impl, outline.Record:
			return above
		case outline.Func:
			if !assigned {
				return Node{}
			}
			if g.table(above)[""] != nil {
				return above
			}
		}
	}
	return Node{}
}

// Owner returns the type that a definition is a member of, or the zero Node.
func (g *Graph) Owner(def Node) Node {
	owner := g.container(def)
	if owner.Op() != outline.Impl {
		return g.Definition(owner)
	}
	return g.implemented(owner)
}

// implemented returns the type that an Impl is for.
func (g *Graph) implemented(impl Node) Node {
	t := g.declared(impl.Kid(outline.ClassType))
	if t.is(function) {
		return t.node
	}
	if t.is(parameter) {
		return Node{}
	}
	if t = g.concrete(t); t.is(instance) {
		return t.node
	}
	return Node{}
}

// extends reports whether a method may be an extension: callable on types that do not declare it.
func (g *Graph) extends(def Node) bool {
	container := g.container(def)
	if def.Unit.Reopened { // it is added to a built-in class
		return scopeOf(container) == "" && len(g.Builtins(def.Unit).Named(container.Text())) > 0
	}
	if !def.Unit.OpenTypes || def.Unit.PackageTypes {
		return false
	}
	owner := g.Owner(def)
	return container.Has(outline.Abstract) || container.Op() == outline.Impl && (!owner.Exists() || owner.Unit.Builtin || len(container.Kid(outline.ClassBases).From(0)) > 0 && def.Has(outline.Static))
}

// member looks a name up among the members of a value or a type. The use, if any, restricts the kinds of member that
// match.
func (g *Graph) member(of *typ, name string, use Node) members {
	if of == nil || !g.enter() {
		return members{open: true}
	}
	defer g.leave()
	receiver, static := of, of.kind == class
	if static {
		receiver = of.args[0]
	}
	var found members
	switch t := g.concrete(receiver); {
	case t == nil || t.kind == null:
		found.open = true
	case t.kind == instance:
		found = g.inherited(t, receiver, name, use, static)
		if len(found.defs) == 0 {
			found = g.fallbackMember(found, t, receiver, name, use)
		}
	case t.kind == class:
		return g.member(t, name, use)
	case t.kind == union:
		found = g.inAny(t.args, name, use, static)
	case t.kind == intersection:
		for _, part := range t.args {
			if found.merge(g.member(part, name, use)); len(found.defs) > 0 && !found.defs[0].Unit.Structural {
				break
			}
		}
		if len(found.defs) > 0 && use.Exists() && !use.Unit.Untyped {
			found.open, found.outside = false, nil // it would be ambiguous if another part had it too
		}
	case t.kind == tuple:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(t.args) {
			found.typ = t.args[i]
		} else if use.Exists() && use.Unit.Untyped {
			return g.member(g.builtin(use, use.Unit.List, g.element(use, t, -1)), name, use)
		}
	case t.kind == foreign:
		found.outside, found.open = t.selected(name), t.mayPassThrough || t.mayBeInRepo() && use.Exists() && !use.Unit.PackageTypes && (!use.Unit.Overloads || use.Unit.Includes)
		found.open = found.open || t.bound && use.Exists() && use.Unit.Global && use.Unit.Untyped // a container or a factory may give anything
		found.outside.bound, found.outside.mayPassThrough = t.bound || t.name != "", t.mayBeInRepo()
	case t.kind == function:
		found = g.inherited(&typ{kind: instance, node: t.node}, receiver, name, use, true)
		if decorated := g.decorated(t.node); len(found.defs) == 0 && decorated != nil {
			return g.member(decorated, name, use)
		}
		found.open = len(found.defs) == 0
	case t.kind == module:
		for _, e := range g.within(entry{typ: t}, name, t.like) {
			if found.open = found.open || !e.def.Exists(); e.def.Exists() {
				found.add(e.def, nil)
			}
		}
	}
	found.unbound = static
	return found
}

// inAny finds a member of a union. It assumes that the code has already excluded the alternatives
// that lack the member.
func (g *Graph) inAny(types []*typ, name string, use Node, static bool) (found members) {
	var lacking members
	for _, t := range types {
		if static {
			t = classOf(t)
		}
		if one := g.member(t, name, use); len(one.defs) > 0 || one.outside != nil || !g.concrete(t).is(instance) {
			found.merge(one)
		} else {
			lacking.merge(one)
		}
	}
	if len(found.defs) == 0 {
		found.merge(lacking)
	}
	return found
}

// inherited finds a member of a class: in it, in what adds to it, and then in its bases.
func (g *Graph) inherited(t, receiver *typ, name string, use Node, static bool) (found members) {
	if !g.enter() {
		return members{open: true}
	}
	defer g.leave()
	if t.node.Unit.Reopened && !t.node.Unit.Builtin {
		return g.reopened(t, receiver, name, use, static)
	}
	e := arguments(t, static).with(t.node, receiver)
	for _, def := range g.table(t.node)[name] {
		if fits(def, use) && (!static || !def.Unit.OpenTypes || def.Op() != outline.Let || def.Has(outline.Static)) { // a path leads to no field
			found.add(def, g.receiving(def, receiver, e))
		}
	}
	if len(found.defs) == 0 {
		found = g.implMembers(t, name, use, static)
	}
	if t.node.Unit.Untyped && use.Exists() {
		found.prefer(func(def Node) bool { return def.Has(outline.Static) == static || !t.node.Unit.Structural })
	}
	overloaded := t.node.Unit.Overloads && len(found.defs) > 0 && found.defs[0].Op() == outline.Func && !found.defs[0].Has(outline.Constructor)
	assigned := len(found.defs) > 0 && found.defs[0].Op() == outline.Assign
	if len(found.defs) > 0 && !overloaded && !assigned {
		return found
	}
	above := g.inBases(t, receiver, name, use, static)
	switch {
	case len(found.defs) == 0:
		return above
	case assigned && len(above.defs) > 0 && !above.defs[0].Unit.Builtin:
		// Assigning an inherited field declares no new one. Which assignment is the declaration is uncertain, unless one
		// has a type.
		if base := above.defs[0]; base.Op() == outline.Assign && base.Kid(1).Op() != outline.Cast || use.Parent() == found.defs[0] && use.IsFirst() {
			above.merge(found)
			above.unsure = true
		}
		return above
	case overloaded:
		g.addOverloads(&found, above)
	}
	return found
}

// receiving binds the type parameters in the type that a method declares for its receiver.
func (g *Graph) receiving(method Node, receiver *typ, e *env) *env {
	param := Receiver(method)
	if param.Has(outline.Static) {
		receiver = classOf(receiver)
	}
	return g.unify(g.declared(param.Kid(outline.LetType)), receiver, e)
}

func (g *Graph) addOverloads(found *members, more members) {
	own := len(found.defs)
	for i, def := range more.defs {
		if def.Op() == outline.Func && !def.Has(outline.Private) && !slices.ContainsFunc(found.defs[:own], func(nearer Node) bool { return g.sameParameters(nearer, def, more.envs[i]) }) {
			found.add(def, more.envs[i])
		}
	}
}

func (g *Graph) inBases(t, receiver *typ, name string, use Node, static bool) (found members) {
	if t.node.Op() == outline.Class && t.node.Kid(outline.ClassType).Exists() {
		// A type defined from another has that type's fields, and its methods only if it is an interface.
		found = g.member(g.underlying(t), name, use)
		found.keep(func(def Node) bool {
			return def.Op() != outline.Func || def.Has(outline.Abstract) || def.Unit.Builtin || g.Owner(def) != g.concrete(g.underlying(t)).node
		})
		return found
	}
	for _, base := range g.bases(t) {
		var more members
		switch base = g.concrete(base); {
		case base.is(instance) && t.node.Unit.PackageTypes:
			more = g.inherited(base, base, name, use, static)
		case base.is(instance):
			more = g.inherited(base, receiver, name, use, static)
		default:
			more = g.member(base, name, use)
		}
		switch {
		case len(found.defs) == 0:
			// A member of an earlier, unknown base would win, except where the compiler would reject the name as
			// ambiguous.
			if found.merge(more); len(more.defs) > 0 && t.node.Unit.PackageTypes && g.Owner(more.defs[0]) == base.node {
				found.open, found.outside = false, nil
			}
		case len(more.defs) == 0:
		case t.node.Unit.PackageTypes:
			found = g.shallower(t, found, more)
		case t.node.Unit.Overloads && found.defs[0].Op() == outline.Func:
			g.addOverloads(&found, more)
		case g.Overrides(more.defs[0], found.defs[0]):
			found = more // both bases inherit it from a third, and the later overrides it
		}
	}
	return found
}

// shallower chooses between members promoted from two embedded types: the less deeply embedded
// wins.
func (g *Graph) shallower(t *typ, a, b members) members {
	direct := func(m members) bool {
		return slices.ContainsFunc(g.bases(t), func(base *typ) bool {
			base = g.concrete(base)
			return base.is(instance) && base.node == g.Owner(m.defs[0])
		})
	}
	switch {
	case direct(a) && !direct(b):
		return a
	case direct(b) && !direct(a):
		return b
	}
	a.merge(b)
	return a
}

// bases returns the types that a class says it extends, implements or embeds, or that a Record spreads.
func (g *Graph) bases(t *typ) (bases []*typ) {
	if t.node.Unit.Reopened && t.node.Op() == outline.Class && !t.node.Unit.Builtin {
		return slices.Concat(g.mixins(t.node, mixedInFirst), g.mixins(t.node, mixedIn), g.mixins(t.node, ""))
	}
	e := arguments(t, false)
	switch t.node.Op() {
	case outline.Record:
		for _, entry := range slices.Backward(t.node.From(1)) {
			if entry.Op() == outline.Spread {
				bases = append(bases, g.substitute(g.typeOf(entry.Kid(0)), e))
			}
		}
	case outline.Class:
		for base := range t.node.Kid(outline.ClassBases).Items() {
			if base.Op() != outline.Pair {
				bases = append(bases, g.substitute(g.declared(base), e))
			}
		}
		for _, field := range g.table(t.node)[""] {
			bases = append(bases, g.substitute(g.typeOf(field), e))
		}
	}
	return bases
}

// Bases returns the repository's types that a type directly extends, implements or embeds.
func (g *Graph) Bases(class Node) (classes []Node) {
	for _, base := range g.bases(selfType(class)) {
		if base = g.concrete(base); base.is(instance) && !base.node.Unit.Builtin {
			classes = append(classes, base.node)
		}
	}
	return classes
}

// implMembers finds the members that Impls give a type. Inherent members take precedence over those that implement an
// interface.
func (g *Graph) implMembers(t *typ, name string, use Node, static bool) (found members) {
	unit, class := t.node.Unit, t.node.Text()
	if unit.Includes && !unit.Builtin && use.Exists() && t.node.Site().Decl != nil { // a nested type may be defined outside the class that declares it
		for _, e := range g.scoped(use.Unit, pathOf(t.node), name) {
			if e.def.Op() == outline.Class {
				found.add(e.def, nil)
			}
		}
	}
	if class == "" || name == "" || unit.Global {
		return found
	}
	consider := func(def Node) {
		impl := g.container(def)
		if unit.Structural && impl.Op() == outline.Class && impl != t.node && impl.Text() == class && impl.Parent() == t.node.Parent() && fits(def, use) {
			found.add(def, nil) // an interface adds to a type of its name
		}
		if impl.Op() != outline.Impl || !fits(def, use) || g.implemented(impl) != t.node {
			return
		}
		if e, ok := g.applies(impl, t, static); ok {
			found.add(def, e)
		}
	}
	isOwn := func(def Node) bool { return len(g.container(def).Kid(outline.ClassBases).From(0)) == 0 }
	for _, site := range unit.Named(name) {
		consider(site.Node())
	}
	if unit.OpenTypes && !unit.Builtin && !slices.ContainsFunc(found.defs, isOwn) {
		q := facts.Query{Words: []string{name, class}, Declares: name, Owner: class}
		if unit.PackageTypes {
			q.Within, q.Keep = unit.Package, func(u *parsed.Unit) bool { return u.Package == unit.Package }
		}
		for _, def := range g.search(lookup{q.Within, class, name}, unit, q) {
			consider(def)
		}
	}
	found.prefer(isOwn)
	return found
}

// applies binds an Impl's type parameters for a type, and reports whether it may be for that type's arguments.
func (g *Graph) applies(impl Node, t *typ, static bool) (e *env, ok bool) {
	self := g.concrete(g.declared(impl.Kid(outline.ClassType)))
	if self.is(instance) {
		for i := range min(len(self.args), len(t.args)) {
			if a, b := self.args[i], t.args[i]; a.is(instance) && b.is(instance) && g.concrete(a).is(instance) && g.concrete(b).is(instance) && g.concrete(a).node != g.concrete(b).node {
				return nil, false
			}
		}
		e = g.unifyAll(self.args, t.args, nil)
	}
	for _, param := range typeParams(impl) {
		if _, bound := e.lookup(param); !bound && !static {
			e = e.with(param, nil)
		}
	}
	return e, true
}

// fallbackMember looks further for a member that a class neither has nor inherits.
func (g *Graph) fallbackMember(found members, t, receiver *typ, name string, use Node) members {
	unit := t.node.Unit
	if unit.OpenTypes && !unit.PackageTypes {
		if provided := g.defaultMethod(t, receiver, name, use); len(provided.defs) > 0 {
			return provided
		}
	}
	if root := g.builtin(t.node, unit.RootType); root.kind == instance && root.node != t.node {
		if common := g.inherited(root, receiver, name, use, false); len(common.defs) > 0 && (found.outside == nil || !unit.Untyped) {
			return common
		}
	}
	if name != unit.Deref {
		if inner := g.dereferenced(t.node, t); inner != nil || unit.Deref != "" && len(g.member(t, unit.Deref, Node{}).defs) > 0 {
			return g.member(inner, name, use)
		}
	}
	switch {
	case unit.Global && unit.Untyped || unit.Includes && !unit.Builtin: // any file, a macro or a subclass may add it
		found.open = true
	case found.outside != nil || found.open:
	case unit.Builtin || unit.OpenTypes && !unit.PackageTypes && len(unit.Outline.Unparsed) == 0:
		// Only a part of a built-in is declared, and a type may get methods from a macro or a dependency.
		found.outside = &typ{kind: foreign, bound: true, mayPassThrough: t.mayBeInRepo()}
	default:
		found.open = true
	}
	return found
}

// dereferenced returns the type that a smart pointer dereferences to, or nil.
func (g *Graph) dereferenced(at Node, wrapper *typ) *typ {
	if at.Unit.Deref == "" || !g.concrete(wrapper).is(instance) {
		return nil
	}
	return g.invoke(at, wrapper, at.Unit.Deref)
}

// defaultMethod finds a default method of an interface that an Impl implements for the type.
func (g *Graph) defaultMethod(t, receiver *typ, name string, use Node) (found members) {
	defs := mapped(g.Builtins(t.node.Unit).Named(name), parsed.Site.Node)
	if !t.node.Unit.Builtin && use.Exists() && !use.Has(outline.Implicit) {
		defs = append(defs, g.search(lookup{"", "interface", name}, t.node.Unit, facts.Query{Words: []string{name, t.node.Unit.Interface}, Declares: name})...)
	}
	for _, def := range defs {
		if iface := g.container(def); iface.Has(outline.Abstract) && iface.Op() == outline.Class && fits(def, use) {
			if seen := g.asSupertype(t, iface); seen != nil {
				found.add(def, arguments(seen, false).with(iface, receiver))
			}
		}
	}
	return found
}
