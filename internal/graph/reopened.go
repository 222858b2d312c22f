package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// The Pairs among the bases of a type that can be reopened.
const (
	mixedIn       = "include"
	mixedInFirst  = "prepend"
	mixedInStatic = "extend"
)

// parts returns the declarations of a reopened type. The main one is first: production code is
// preferred, and then the file named after the type.
func (g *Graph) parts(class Node) []Node {
	if class.Site().Decl == nil || class.Site().Inner || class.Unit.Builtin {
		return []Node{class}
	}
	key := lookup{class.Unit.Family, "parts", pathOf(class)}
	if class.Unit.Test {
		key.owner = "parts, with those in tests"
	}
	parts, known := g.searches[key]
	if !known {
		parts = slices.DeleteFunc(g.declaredAt(class.Unit, scopeOf(class), class.Text()), func(def Node) bool { return def.Op() != outline.Class })
		rank := func(part Node) (rank int) {
			if part.Unit.Aside() {
				rank = 2
			}
			if words.Fold(strings.TrimSuffix(path.Base(part.Unit.Path), path.Ext(part.Unit.Path))) != words.Fold(part.Text()) {
				rank++
			}
			return rank
		}
		slices.SortStableFunc(parts, func(a, b Node) int { return rank(a) - rank(b) })
		g.searches[key] = parts
	}
	if len(parts) == 0 { // it is not in the snapshot
		return []Node{class}
	}
	return parts
}

// mixins returns the modules mixed into a type in one way, latest first. If way is "", it returns the superclass.
func (g *Graph) mixins(class Node, way string) (bases []*typ) {
	for _, part := range g.parts(class) {
		for base := range part.Kid(outline.ClassBases).Items() {
			if base.Op() == outline.Pair && base.Text() == way || base.Op() != outline.Pair && way == "" && len(bases) == 0 {
				bases = append(bases, g.concrete(g.declared(base)))
			}
		}
	}
	slices.Reverse(bases)
	return bases
}

// reopened finds a member of a type that any file may add to. Class methods and instance methods are
// separate.
func (g *Graph) reopened(t, receiver *typ, name string, use Node, static bool) (found members) {
	from, constant := t.node.Unit, isCapital(name) && !use.Has(outline.Called)
	if use.Exists() {
		from = use.Unit
	}
	defs := g.table(t.node)[name]
	if site := t.node.Site(); site.Decl != nil && !site.Inner {
		defs = g.declaredAt(from, pathOf(t.node), name)
	}
	for _, def := range defs {
		if fits(def, use) && (constant || !use.Exists() || def.Has(outline.Static) == static) {
			found.add(g.Definition(def), (*env)(nil).with(g.container(def), receiver))
		}
	}
	own, mixed := found, g.mixins(t.node, mixedIn)
	if static && !constant {
		mixed = g.mixins(t.node, mixedInStatic)
	}
	if len(found.defs) == 0 || found.defs[0].Op() == outline.Assign {
		found = members{}
		for i, base := range append(mixed, g.mixins(t.node, "")...) {
			if !base.is(instance) {
				found.merge(g.member(base, name, use))
			} else if more := g.inherited(base, receiver, name, use, static && i >= len(mixed)); len(more.defs) > 0 {
				found.merge(more)
				found.unsure, found.open = found.unsure || found.open, false
				if i < len(mixed) {
					found.merge(g.alreadyMixedIn(t, receiver, more.defs[0], use, static))
				}
				break
			} else {
				found.merge(more)
			}
		}
		if len(own.defs) > 0 && len(found.defs) == 0 { // assigning an inherited field declares no new one
			found = own
		}
	}
	if len(found.defs) > 0 && !constant && !static {
		for _, first := range g.mixins(t.node, mixedInFirst) {
			if found.unsure = found.unsure || !first.is(instance); first.is(instance) {
				found.merge(g.inherited(first, receiver, name, use, false))
			}
		}
	}
	return found
}

// alreadyMixedIn returns the superclass's member with the name of def, if the superclass also includes def's
// module. Including a module again has no effect, so the superclass's member still wins.
func (g *Graph) alreadyMixedIn(t, receiver *typ, def, use Node, static bool) members {
	for _, base := range g.mixins(t.node, "") {
		if base.is(instance) && g.asSupertype(base, g.Owner(def)) != nil {
			return g.inherited(base, receiver, def.Text(), use, static)
		}
	}
	return members{}
}
