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
	if !call.Exists() || def.Unit.Includes { // only its prototype has the defaults
		return use.Op() != outline.Pair || use.Unit.Untyped
	}
	if def.Unit.Untyped && (def.Unit.Structural || def.Unit.Reopened || len(def.Kid(outline.Attributes).From(0)) > 0) {
		return true // any number of arguments will do, a block or keywords count as none or one, or a decorator may change what it takes
	}
	return takes(def, call, true) || takes(def, call, false)
}

// takes reports whether a function can be called with as many arguments as a call has.
func takes(function, call Node, bound bool) bool {
	least, most, args := 0, 0, call.From(1)
	for _, param := range filledParameters(function, bound) {
		switch most++; {
		case param.Has(outline.Variadic):
			most += len(args)
		case !param.Has(outline.Optional) && !param.Kid(outline.LetValue).Exists():
			least++
		}
	}
	if function.Has(outline.Optional) && hasExtensions(function) { // its defaults are in the declaration that it implements
		least = 0
	}
	// One argument may stand for several: a spread, or a call with several results.
	several := slices.ContainsFunc(args, func(a Node) bool { return a.Op() == outline.Spread }) ||
		len(args) == 1 && args[0].Op() == outline.Call && call.Unit.PackageTypes
	return several || call.Has(outline.Macro) || least <= len(args) && len(args) <= most
}

// chooseOverload drops the overloads that cannot accept a call, or that certainly lose to a more specific
// one.
func (g *Graph) chooseOverload(found *members, call Node) {
	bound := !found.unbound
	found.keep(func(def Node) bool { return def.Op() != outline.Func || takes(def, call, bound) })
	if len(found.defs) == 0 {
		found.outside = &typ{kind: foreign, mayPassThrough: true}
	}
	if len(found.defs) < 2 || call.Unit.Includes { // there a constructor or an operator may convert any argument
		return
	}
	// An overload that needs neither a conversion nor variadic arguments beats any that does.
	fit := map[Node]Certainty{}
	for _, converting := range []bool{false, true} {
		best := No
		for i, def := range found.defs {
			if fit[def] = No; converting || !isVariadic(def) {
				fit[def] = g.fit(call, def, found.envs[i], bound, converting)
			}
			best = max(best, fit[def])
		}
		if best == Certain {
			break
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

// fit says whether a function can take the arguments of a call.
func (g *Graph) fit(call, function Node, e *env, bound, converting bool) Certainty {
	if function.Op() == outline.Func && !takes(function, call, bound) {
		return No
	}
	fit := Certain
	for _, argument := range call.From(1) {
		param := parameterFor(argument, function, bound)
		if argument.Op() == outline.Pair && !param.Exists() {
			return No
		}
		wanted := g.substitute(g.expectedType(param, argument), e)
		passes := g.passes(argument, wanted)
		if passes != Certain && converting && !needsContext(argument) {
			for _, conversion := range []string{call.Unit.Box, call.Unit.Unbox} {
				if t := g.concrete(g.typeOf(argument)); has(t, conversion) {
					passes = max(passes, g.assignable(g.invoke(argument, t, conversion), wanted))
				}
			}
		}
		if param.Has(outline.Variadic) && argument.IsLast() && call.Unit.Overloads { // it may be the whole list
			passes = max(passes, min(Possible, g.passes(argument, g.typeOf(param))))
		}
		if fit = min(fit, passes); fit == No {
			break
		}
	}
	return fit
}

// has reports whether a built-in type itself declares a method.
func has(t *typ, method string) bool {
	return method != "" && t.is(instance) && t.node.Unit.Builtin && slices.ContainsFunc(bodyDefs(t.node), func(def Node) bool { return def.Text() == method })
}

// isFinal reports whether a type is a built-in one that cannot be extended.
func isFinal(t *typ) bool {
	if !t.is(instance) || !t.node.Unit.Builtin {
		return false
	}
	traits := t.node.Unit.Traits
	return t.node.Text() == traits.String || t.node.Text() == traits.List && !traits.Untyped || has(t, traits.Box) || has(t, traits.Unbox)
}

func isPrimitive(t *typ) bool { return t.is(instance) && has(t, t.node.Unit.Box) }

func isVariadic(function Node) bool {
	return slices.ContainsFunc(Parameters(function), func(p Node) bool { return p.Has(outline.Variadic) })
}

// narrower reports whether one function, if it can take a call's arguments, is at least as specific as another.
func (g *Graph) narrower(a, b, call Node, bound bool) bool {
	if isVariadic(a) != isVariadic(b) {
		return isVariadic(b)
	}
	return !slices.ContainsFunc(call.From(1), func(argument Node) bool {
		mine, theirs := g.expectedType(parameterFor(argument, a, bound), argument), g.expectedType(parameterFor(argument, b, bound), argument)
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
	if wanted.is(parameter) && wanted.node.Op() == outline.Bind && g.concrete(wanted) == nil {
		return Possible
	}
	f := g.callable(wanted)
	switch wanted = g.concrete(wanted); {
	case argument.Unit.Global: // a closure need not name its parameter, and may pass over those with defaults
	case f != nil && argument.Unit.Overloads && len(Parameters(f.node)) != len(Parameters(argument)) && !isVariadic(argument):
		return No
	case f == nil && wanted.is(instance) && !wanted.node.Has(outline.Abstract), wanted.is(null):
		return No
	}
	return Possible
}

// assignable says whether a value of one type can be passed for another, as it is.
func (g *Graph) assignable(actual, wanted *typ) Certainty {
	anything := wanted.is(parameter) && wanted.node.Op() == outline.Bind && !wanted.node.Parent().Kid(outline.LetType).Exists()
	actual, wanted = g.concrete(actual), g.concrete(wanted)
	anything = anything || wanted.is(instance) && wanted.node.Unit.Builtin && wanted.node.Text() == wanted.node.Unit.RootType
	known := actual.is(instance) || actual.is(null) || actual != nil && actual.exact
	switch {
	case isPrimitive(actual) && (anything || wanted != nil && !isPrimitive(wanted)), isPrimitive(wanted) && known && !isPrimitive(actual):
		return No
	case anything && known:
		return Certain
	case actual == nil || wanted == nil:
		return Possible
	case wanted.kind == union:
		return slices.Max(mapped(wanted.args, func(alternative *typ) Certainty { return g.assignable(actual, alternative) }))
	case sameClass(actual, wanted) && wanted.constant:
		return Possible
	case sameClass(actual, wanted), actual.kind == null && wanted.node.Exists() && wanted.node.Unit.Overloads:
		return Certain
	case actual.kind == foreign && wanted.kind == instance && actual.exact && isFinal(wanted) && wanted.node.Unit.Overloads:
		return No
	case actual.kind == foreign && wanted.kind == instance && !actual.mayBeInRepo() && !wanted.node.Unit.Builtin && actual.name != "" && !wanted.node.Unit.Untyped:
		return No // a dependency's type extends none of ours
	case actual.kind == function && isFinal(wanted):
		return No
	case actual.kind != instance:
		return Possible
	case isFinal(actual) && (wanted.kind == function || wanted.kind == class || wanted.kind == null):
		return No
	case wanted.kind == instance && actual.node == wanted.node:
		if len(actual.args) == 1 && len(wanted.args) == 1 {
			return g.assignable(actual.args[0], wanted.args[0])
		}
		return Possible
	case wanted.kind == instance && g.asSupertype(actual, wanted.node) != nil:
		return Certain
	case wanted.kind == instance && isFinal(wanted) && (isFinal(actual) || !wanted.node.Unit.Untyped):
		return No
	case wanted.kind == instance && !wanted.node.Unit.Builtin && !wanted.node.Unit.Untyped && !wanted.node.Unit.Structural && !g.hasUnknownBase(actual, true, 0):
		return No
	case wanted.kind == instance && !wanted.node.Unit.Untyped && !g.hasUnknownBase(actual, false, 0) && (!actual.node.Unit.Builtin || isFinal(actual) || actual.node.Unit.Overloads):
		return No
	case wanted.kind == foreign && (!actual.node.Unit.Builtin || isFinal(actual)) && !g.hasUnknownBase(actual, false, 0) && actual.node.Unit.Overloads && wanted.exact:
		return No
	}
	return Possible
}

// hasUnknownBase reports whether a type has an unknown base or, unless onlyUnknown is set, one from a dependency.
func (g *Graph) hasUnknownBase(t *typ, onlyUnknown bool, depth int) bool {
	return depth > maxNesting || slices.ContainsFunc(g.bases(t), func(base *typ) bool {
		base = g.concrete(base)
		return base == nil || base.kind != instance && !onlyUnknown || base.kind == instance && g.hasUnknownBase(base, onlyUnknown, depth+1)
	})
}

// sameParameters reports whether a method may override another, whose type parameters are bound.
func (g *Graph) sameParameters(method, inherited Node, e *env) bool {
	return slices.EqualFunc(Parameters(method), Parameters(inherited), func(a, b Node) bool {
		mine, theirs := g.typeOf(a), g.substitute(g.typeOf(b), e)
		return mine == nil || theirs == nil || mine.is(parameter) || theirs.is(parameter) || mine.kind == theirs.kind && mine.node == theirs.node && mine.name == theirs.name
	})
}
