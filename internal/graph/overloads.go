package graph

import (
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// accepts reports whether a definition could be what a name is used as, by the number of any arguments.
func accepts(def, use Node) bool {
	call := CallOf(use)
	if def.Op() != outline.Func || def.Has(outline.Getter|outline.Setter) {
		return !call.Exists() || !use.Has(outline.Called)
	}
	if !call.Exists() {
		return use.Op() != outline.Pair || use.Unit.Untyped
	}
	if def.Unit.Untyped && (def.Unit.Structural || len(def.Kid(outline.Attributes).From(0)) > 0) {
		return true // any number of arguments will do, or a decorator may change what it takes
	}
	return takes(def, call, true) || takes(def, call, false)
}

// takes reports whether a function can be called with as many arguments as a call has.
func takes(function, call Node, bound bool) bool {
	least, most, args := 0, 0, call.From(1)
	for _, param := range taking(function, bound) {
		switch most++; {
		case param.Has(outline.Variadic):
			most += len(args)
		case !param.Has(outline.Optional) && !param.Kid(outline.LetValue).Exists():
			least++
		}
	}
	// One argument may stand for several: a spread, or a call with several results.
	several := slices.ContainsFunc(args, func(a Node) bool { return a.Op() == outline.Spread }) ||
		len(args) == 1 && args[0].Op() == outline.Call && call.Unit.PackageTypes
	return several || call.Has(outline.Macro) || least <= len(args) && len(args) <= most
}

// chooseOverload drops the functions that a call cannot mean, or that a better one is sure to be chosen over.
func (g *Graph) chooseOverload(found *members, call Node) {
	bound := !found.unbound
	found.keep(func(def Node) bool { return def.Op() != outline.Func || takes(def, call, bound) })
	if len(found.defs) == 0 {
		found.outside = &typ{kind: foreign, vague: true}
	}
	if len(found.defs) < 2 {
		return
	}
	fit := map[Node]Certainty{}
	for i, def := range found.defs {
		fit[def] = Certain
		for _, argument := range call.From(1) {
			fit[def] = min(fit[def], g.passes(argument, g.substitute(g.wanted(parameterFor(argument, def, bound), argument), found.envs[i])))
		}
	}
	found.prefer(func(def Node) bool { return fit[def] > No })
	candidates := found.defs
	found.keep(func(def Node) bool {
		return !slices.ContainsFunc(candidates, func(better Node) bool {
			return fit[better] == Certain && g.narrower(better, def, call, bound) && !g.narrower(def, better, call, bound)
		})
	})
}

func isVariadic(function Node) bool {
	return slices.ContainsFunc(Parameters(function), func(p Node) bool { return p.Has(outline.Variadic) })
}

// narrower reports whether one function, if it can take a call's arguments, is at least as specific as another.
func (g *Graph) narrower(a, b, call Node, bound bool) bool {
	if isVariadic(a) != isVariadic(b) {
		return isVariadic(b)
	}
	return !slices.ContainsFunc(call.From(1), func(argument Node) bool {
		mine, theirs := g.wanted(parameterFor(argument, a, bound), argument), g.wanted(parameterFor(argument, b, bound), argument)
		// No parameter is more specific than the argument's own type.
		exact := g.typeOf(argument) != nil && sameClass(g.concrete(g.typeOf(argument)), mine)
		return !exact && g.assignable(mine, theirs) != Certain
	})
}

func sameClass(a, b *typ) bool {
	return a != nil && b != nil && a.kind == b.kind && (a.kind == instance && a.node == b.node && (len(a.args) == 0 || a.node.Text() != a.node.Unit.List || same(a, b, 0)) ||
		a.kind == foreign && !a.bound && a.name != "" && a.name == b.name && a.path == b.path)
}

func (g *Graph) passes(argument Node, wanted *typ) Certainty {
	if !needsContext(argument) {
		return g.assignable(g.typeOf(argument), wanted)
	}
	f := g.callable(wanted)
	switch wanted = g.concrete(wanted); {
	case f != nil && argument.Unit.Overloads && len(Parameters(f.node)) != len(Parameters(argument)):
		return No
	case f == nil && wanted.is(instance) && !wanted.node.Has(outline.Abstract):
		return No
	}
	return Possible
}

// assignable says whether a value of one type can be passed for another.
func (g *Graph) assignable(actual, wanted *typ) Certainty {
	if wanted.is(parameter) && !wanted.node.Parent().Kid(outline.LetType).Exists() && wanted.node.Op() == outline.Bind {
		return Certain
	}
	actual, wanted = g.concrete(actual), g.concrete(wanted)
	switch {
	case wanted.is(instance) && wanted.node.Unit.Builtin && wanted.node.Text() == wanted.node.Unit.RootType:
		return Certain
	case actual == nil || wanted == nil:
		return Possible
	case sameClass(actual, wanted):
		return Certain
	case actual.kind == foreign && wanted.kind == instance && !actual.mayBeOurs() && !wanted.node.Unit.Builtin && actual.name != "":
		return No // a dependency's type extends none of ours
	case actual.kind != instance:
		return Possible
	case wanted.kind == instance && actual.node == wanted.node:
		if len(actual.args) == 1 && len(wanted.args) == 1 {
			return g.assignable(actual.args[0], wanted.args[0])
		}
		return Possible
	case wanted.kind == instance && g.seenAs(actual, wanted.node) != nil:
		return Certain
	case wanted.kind == instance && !wanted.node.Unit.Builtin && !wanted.node.Unit.Structural && !g.hasUnread(actual, true, 0):
		return No
	case wanted.kind == instance && !wanted.node.Has(outline.Abstract) && !g.hasUnread(actual, false, 0) && (!actual.node.Unit.Builtin || !g.converts(actual, wanted)):
		return No
	case wanted.kind == foreign && !actual.node.Unit.Builtin && !g.hasUnread(actual, false, 0) && actual.node.Unit.Overloads && !wanted.standard() && wanted.path != "":
		return No
	}
	return Possible
}

// converts reports whether one built-in type may be passed for another that it does not extend. Those of
// the same name in another letter case, such as a number and its box, may.
func (g *Graph) converts(actual, wanted *typ) bool {
	text, list := actual.node.Unit.String, actual.node.Unit.List
	return !slices.ContainsFunc([]*typ{actual, wanted}, func(t *typ) bool {
		return t.node.Text() == text || t.node.Text() == list || len(typeParams(t.node)) > 0
	})
}

// hasUnread reports whether a type has a base that is not known or, unless only those count, is a dependency's.
func (g *Graph) hasUnread(t *typ, onlyUnknown bool, depth int) bool {
	return depth > maxNesting || slices.ContainsFunc(g.bases(t), func(base *typ) bool {
		base = g.concrete(base)
		return base == nil || base.kind != instance && !onlyUnknown || base.kind == instance && g.hasUnread(base, onlyUnknown, depth+1)
	})
}

// sameParameters reports whether a method may override another, whose type parameters are bound.
func (g *Graph) sameParameters(method, inherited Node, e *env) bool {
	return slices.EqualFunc(Parameters(method), Parameters(inherited), func(a, b Node) bool {
		mine, theirs := g.typeOf(a), g.substitute(g.typeOf(b), e)
		return mine == nil || theirs == nil || mine.is(parameter) || theirs.is(parameter) || mine.kind == theirs.kind && mine.node == theirs.node && mine.name == theirs.name
	})
}
