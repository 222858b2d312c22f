package graph

import (
	"slices"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// asSupertype returns t converted to the given class, which it is, extends or implements. Otherwise it
// returns nil.
func (g *Graph) asSupertype(t *typ, class Node) *typ {
	if t = g.concrete(t); t == nil || !g.enter() {
		return nil
	}
	defer g.leave()
	var bases []*typ
	switch {
	case t.kind == instance && t.node == class:
		return t
	case t.kind == instance:
		bases = g.bases(t)
		if class.Has(outline.Abstract) {
			bases = append(bases, g.interfaces(t, class)...)
		}
		if t.node.Unit.PackageTypes && class.Unit.Builtin {
			bases = []*typ{g.underlying(t)}
		}
	case t.kind == intersection:
		bases = t.args
	case t.kind == tuple && class.Unit.Untyped && len(t.args) > 0:
		bases = []*typ{g.builtin(class, class.Unit.List, unite(t.args...))}
	}
	for _, base := range bases {
		if seen := g.asSupertype(base, class); seen != nil {
			return seen
		}
	}
	return nil
}

// interfaces returns the interfaces that Impls declare for a type, searching only the files that may
// implement iface for it.
func (g *Graph) interfaces(t *typ, iface Node) (bases []*typ) {
	unit := t.node.Unit
	if !unit.OpenTypes || unit.PackageTypes || t.node.Text() == "" {
		return nil
	}
	key := lookup{unit.Path, t.node.Text(), " " + iface.Text()}
	impls, known := g.searches[key]
	if !known {
		units := []*parsed.Unit{unit}
		if !iface.Unit.Builtin { // an Impl of a built-in interface is nearly always beside its type
			units = slices.AppendSeq(units, g.Search(facts.Query{Words: []string{t.node.Text(), iface.Text()}, Keep: func(u *parsed.Unit) bool { return u.Family == unit.Family && u != unit }}))
		}
		for _, other := range units {
			for n := range other.Root().WithText(t.node.Text()) {
				if impl := n.Above(outline.Impl, outline.Func); impl.Op() == outline.Impl && impl.Kid(outline.ClassType).Contains(n) && g.implemented(impl) == t.node {
					impls = append(impls, impl)
				}
			}
		}
		g.searches[key] = impls
	}
	for _, impl := range impls {
		if e, ok := g.applies(impl, t, false); ok {
			for base := range impl.Kid(outline.ClassBases).Items() {
				bases = append(bases, g.substitute(g.declared(base), e))
			}
		}
	}
	return bases
}

// Implements reports whether class is a subtype of base, nominally or structurally.
func (g *Graph) Implements(class, base Node) bool {
	if !class.Exists() || !base.Exists() {
		return false
	}
	is, known := g.inherits[[2]Node{class, base}]
	if !known {
		is = !class.Unit.PackageTypes && g.asSupertype(selfType(class), base) != nil
		// Where interfaces may have fields, as in TypeScript, one interface does not implement another by
		// its shape alone.
		alike := class.Unit.Structural && (!class.Unit.Untyped || !class.Has(outline.Abstract) && slices.ContainsFunc(bodyDefs(base), isRequired)) ||
			class.Unit.Untyped && !class.Unit.Structural
		if class == base || !is && base.Has(outline.Abstract) && alike {
			is = g.hasMethods(class, base, 0)
		}
		g.inherits[[2]Node{class, base}] = is
	}
	return is
}

func isRequired(member Node) bool {
	return !member.Has(outline.Optional) && (member.Op() == outline.Func || member.Op() == outline.Let && member.Unit.Untyped)
}

// hasMethods reports whether a type has, or may have, a member for each method of an interface.
func (g *Graph) hasMethods(class, iface Node, depth int) bool {
	return !slices.ContainsFunc(bodyDefs(iface), func(method Node) bool {
		if !isRequired(method) {
			return false
		}
		found := g.member(selfType(class), method.Text(), Node{})
		return found.outside == nil && !slices.ContainsFunc(found.defs, func(def Node) bool {
			return class.Unit.Untyped || def.Op() == outline.Func && len(Parameters(def)) == len(Parameters(method))
		})
	}) && (depth > maxNesting || !slices.ContainsFunc(g.Bases(iface), func(base Node) bool { return !g.hasMethods(class, base, depth+1) }))
}

// Overrides reports whether a use of overridden may dispatch to def at run time.
func (g *Graph) Overrides(def, overridden Node) bool {
	switch {
	case def == overridden || def.Text() != overridden.Text() || overridden.Unit.Builtin || def.Has(outline.Constructor|outline.Static) && !def.Unit.Untyped || def.Has(outline.Constructor):
		return false
	case !def.Unit.Untyped && (def.Op() != outline.Func || overridden.Op() != outline.Func || len(Parameters(def)) != len(Parameters(overridden))):
		return false
	case def.Unit.Overloads && !g.sameParameters(def, overridden, nil):
		return false
	}
	owner, base := g.Owner(def), g.container(overridden)
	if def.Unit.Global {
		base = g.Owner(overridden)
	} else if impl := g.container(def); impl.Op() == outline.Impl && !def.Unit.PackageTypes {
		return slices.ContainsFunc(impl.Kid(outline.ClassBases).From(0), func(b Node) bool { return g.asSupertype(g.declared(b), base) != nil })
	}
	if owner.Op() == outline.Record {
		return g.asSupertype(g.recordType(owner), base) != nil
	}
	return owner != base && base.Op() == outline.Class && g.Implements(owner, base)
}
