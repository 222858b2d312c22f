package graph

import (
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// Parameters returns the Lets of a function's parameters, without its receiver.
func Parameters(function Node) (params []Node) {
	if function.Op() == outline.Func {
		for param := range function.Kid(outline.FuncParams).Items() {
			if !param.Has(outline.Receiver) {
				params = append(params, param)
			}
		}
	}
	return params
}

// Receiver returns the Let of a method's receiver, if that is written.
func Receiver(function Node) Node {
	if first := function.Kid(outline.FuncParams).Kid(0); function.Op() == outline.Func && first.Has(outline.Receiver) {
		return first
	}
	return Node{}
}

// Returns lists the expressions that give a function's result.
func Returns(function Node) (values []Node) {
	body := function.Kid(outline.FuncBody)
	if body.Exists() && (body.Op() != outline.Block || body.Has(outline.Valued)) {
		values = append(values, body)
	}
	for n := range body.Walk() {
		if n.Op() == outline.Return && n.Kid(0).Exists() && n.Above(outline.Func) == function {
			values = append(values, n.Kid(0))
		}
	}
	return values
}

// callable returns the one function that calling a value runs, or nil.
func (g *Graph) callable(t *typ) *typ {
	if functions := g.callables(t); len(functions) == 1 {
		return functions[0]
	}
	return nil
}

// callables returns the functions of which calling a value runs one. Those that are not known are nil.
func (g *Graph) callables(t *typ) (functions []*typ) {
	switch t = g.concrete(t); {
	case t == nil || t.kind == function:
		return []*typ{t}
	case t.kind == union || t.kind == intersection:
		for _, part := range t.args {
			for _, f := range g.callables(part) {
				if !slices.ContainsFunc(functions, func(o *typ) bool { return o == f || o != nil && f != nil && o.node == f.node && o.env == f.env }) {
					functions = append(functions, f)
				}
			}
		}
		if t.kind == intersection {
			return prefer(functions, func(f *typ) bool { return f != nil })
		}
	case t.kind == instance && t.node.Op() == outline.Class && g.enter():
		defer g.leave()
		if t.node.Kid(outline.ClassType).Exists() {
			return g.callables(g.underlying(t))
		}
		name := t.node.Unit.Call
		if t.node.Unit.Overloads {
			name = g.onlyAbstract(t, 0)
		}
		found := g.member(t, name, Node{})
		for i, def := range found.defs {
			if name != "" && def.Op() == outline.Func && (i == 0 || !def.Unit.Overloads) {
				functions = append(functions, &typ{kind: function, node: def, env: found.envs[i], bound: true})
			}
		}
	}
	return functions
}

// onlyAbstract returns the name of a functional interface's single abstract method, or "".
func (g *Graph) onlyAbstract(t *typ, depth int) string {
	abstract := slices.DeleteFunc(bodyDefs(t.node), func(def Node) bool { return def.Op() != outline.Func || !def.Has(outline.Abstract) })
	switch bases := g.bases(t); {
	case len(abstract) == 1:
		return abstract[0].Text()
	case len(abstract) == 0 && len(bases) == 1 && bases[0].is(instance) && depth < maxNesting:
		return g.onlyAbstract(bases[0], depth+1)
	}
	return ""
}

// signatures returns the overloads of a call's callee that may accept its arguments, up to the
// first that certainly does.
func (g *Graph) signatures(call Node) (fitting []*typ) {
	all := []*typ{g.callee(call).typ}
	if all[0] == nil {
		if t := g.concrete(g.typeOf(call.Kid(0))); t.is(instance) {
			all = g.callables(t)
		}
	} else if overloads := overloadsOf(all[0]); overloads != nil {
		all = overloads
	}
	if len(all) < 2 || slices.Contains(all, nil) {
		return slices.DeleteFunc(all, func(f *typ) bool { return f == nil })
	}
	for _, f := range all {
		fit := g.fit(call, f.node, f.env, f.bound, false)
		if fit > No {
			fitting = append(fitting, f)
		}
		if fit == Certain {
			break
		}
	}
	return fitting
}

// overloadsOf returns a function's overload signatures, as TypeScript and Python's @overload
// declare them.
func overloadsOf(f *typ) (overloads []*typ) {
	for attribute := range f.node.Kid(outline.Attributes).Items() {
		if attribute.Op() == outline.Func {
			overloads = append(overloads, &typ{kind: function, node: attribute, env: f.env, bound: f.bound})
		}
	}
	if overloads != nil && (!f.node.Kid(outline.FuncBody).Exists() || f.node.Has(outline.Abstract)) {
		overloads = append(overloads, f)
	}
	return overloads
}

// decorated returns the type of the object that decorators replace a function with, or nil if it
// stays a function.
func (g *Graph) decorated(def Node) *typ {
	outermost := def.Kid(outline.Attributes).Kid(0)
	if def.Op() != outline.Func || !def.Unit.Untyped || !outermost.Exists() || outermost.Op() == outline.Cast {
		return nil
	}
	t := g.typeOf(outermost)
	if t.is(class) {
		return t.value()
	}
	var results []*typ
	for _, f := range g.callables(t) {
		if f == nil {
			return nil
		}
		results = append(results, g.resultWith(def, f, f.env))
	}
	if t = g.concrete(unite(results...)); t.is(instance) {
		return t
	}
	return nil
}

// Callee returns the one function or constructor that a Call certainly names, or the zero Node. The result
// may be a closure stored in a variable, or a function type, and an override may run in its place.
func (g *Graph) Callee(call Node) Node {
	if m := g.callee(call); m.sure() {
		return m.targets[0]
	}
	return Node{}
}

// callee resolves the target of a Call. The result's typ is the callee's function type.
func (g *Graph) callee(call Node) *resolution {
	if m := g.resolutions[call]; m != nil {
		return m
	}
	m := &resolution{open: true}
	g.resolutions[call] = m
	named := call.Kid(0)
	t := g.typeOf(named)
	if named.Op() == outline.Super || named.Op() == outline.Self && named.Unit.Overloads {
		if t.is(intersection) {
			t = t.args[0]
		}
		t = classOf(t)
	}
	switch f := g.callable(t); {
	case t.is(class):
		found := g.constructors(g.concrete(t.args[0]), 0)
		if len(found.defs) > 1 || call.Unit.Overloads {
			g.chooseOverload(&found, call)
		}
		if call.Unit.Includes {
			g.link(&found, call)
			found.unsure = found.unsure || len(call.From(1)) == 1 // it may be the implicit copy constructor
		}
		m = &resolution{targets: found.defs, unsure: found.unsure}
		if len(found.defs) == 1 {
			m.typ = &typ{kind: function, node: found.defs[0], env: found.envs[0], bound: true}
		}
	case f != nil:
		m = &resolution{targets: []Node{f.node}, typ: f}
	case t != nil:
		m = &resolution{unsure: true}
		for _, alternative := range alternatives(t) {
			if alternative.is(function) {
				m.targets = append(m.targets, alternative.node)
			}
		}
	}
	g.resolutions[call] = m
	return m
}

func (g *Graph) constructors(t *typ, depth int) (found members) {
	if !t.is(instance) || depth > maxNesting {
		return found
	}
	parts := []Node{t.node}
	if t.node.Unit.Reopened {
		parts = g.parts(t.node)
	}
	for _, def := range slices.Concat(mapped(parts, bodyDefs)...) {
		if def.Has(outline.Constructor) {
			found.add(def, arguments(t, true))
		}
	}
	if len(found.defs) > 0 || t.node.Unit.Overloads || t.node.Unit.PackageTypes {
		return found // it has its own, or constructors are not inherited
	}
	// An attribute such as @dataclass may generate one in place of the base's.
	unsure := len(g.Fields(t.node)) > 0 && len(t.node.Kid(outline.Attributes).From(0)) > 0
	for _, base := range g.bases(t) {
		if base = g.concrete(base); !base.is(instance) {
			unsure = true
		} else if found = g.constructors(base, depth+1); len(found.defs) > 0 {
			break
		}
	}
	found.unsure = found.unsure || unsure
	return found
}

// Parameter returns the Let of the parameter that an argument of a Call is passed to, given that the
// call runs function.
func (g *Graph) Parameter(argument, function Node) Node {
	f := g.callee(argument.Parent()).typ
	return parameterFor(argument, function, f == nil || f.bound)
}

// filledParameters returns the parameters that a call's arguments fill.
func filledParameters(function Node, bound bool) []Node {
	if receiver := Receiver(function); receiver.Exists() && !bound && !receiver.Has(outline.Static) {
		return append([]Node{receiver}, Parameters(function)...)
	}
	return Parameters(function)
}

func parameterFor(argument, function Node, bound bool) Node {
	params := filledParameters(function, bound)
	find := func(is func(Node) bool) Node {
		if i := slices.IndexFunc(params, is); i >= 0 {
			return params[i]
		}
		return Node{}
	}
	keywords := func(p Node) bool { return p.Has(outline.Variadic) && p.Has(outline.Keyed) }
	if argument.Op() == outline.Pair {
		if named := find(func(p Node) bool {
			return p.Kid(outline.LetPattern).Text() == argument.Text() && !p.Has(outline.Variadic)
		}); named.Exists() {
			return named
		}
		return find(keywords)
	}
	if argument.Has(outline.Keyed) {
		return find(keywords)
	}
	position := 0
	for _, earlier := range argument.Parent().From(1) {
		if position < len(params) && params[position].Has(outline.Variadic) {
			return params[position]
		}
		if earlier.Op() == outline.Spread {
			break
		}
		if earlier == argument && position < len(params) {
			return params[position]
		}
		position++
	}
	return Node{}
}

// expectedType returns the type that a parameter expects of one argument.
func (g *Graph) expectedType(param, argument Node) *typ {
	if param.Has(outline.Receiver) {
		return g.typeOf(param)
	}
	t := g.declared(param.Kid(outline.LetType))
	if param.Has(outline.Variadic) && argument.Op() != outline.Spread {
		return g.element(param, t, -1)
	}
	return t
}

// needsContext reports whether an argument is a closure, whose types are inferred from the
// parameter's.
func needsContext(argument Node) bool {
	if argument.Op() == outline.Pair {
		argument = argument.Kid(1)
	}
	return argument.Op() == outline.Func
}

// inferTypeArgs binds a function's type parameters from the arguments of a call. Closures from the argument before on are
// ignored.
func (g *Graph) inferTypeArgs(call Node, f *typ, before Node) *env {
	e, args := f.env, call.From(1)
	container := g.container(f.node)
	if len(typeParams(f.node)) == 0 && len(typeParams(container)) == 0 {
		return e
	}
	for _, closures := range []bool{false, true} {
		for _, argument := range args {
			if closures && argument == before {
				break
			}
			if needsContext(argument) != closures || argument == before {
				continue
			}
			wanted := g.expectedType(parameterFor(argument, f.node, f.bound), argument)
			if !wanted.mayBeInRepo() && !wanted.generic() {
				continue
			}
			if argument.Op() == outline.Spread {
				argument = argument.Kid(0)
			}
			e = g.unify(wanted, g.typeOf(argument), e)
		}
	}
	return e
}

func (t *typ) generic() (is bool) {
	t.visit(0, func(t *typ) { is = is || t.is(parameter) })
	return is
}

// bindFree binds the free type parameters of a function and its owner to unknown, except those in scope at a node.
func (g *Graph) bindFree(at, function Node, e *env) *env {
	for _, def := range []Node{function, g.container(function)} {
		for _, param := range typeParams(def) {
			if _, bound := e.lookup(param); !bound && (def == function || !def.Contains(at)) {
				e = e.with(param, nil)
			}
		}
	}
	return e
}

// resultWith returns a function's result type, with the type parameters that e does not bind left
// unknown.
func (g *Graph) resultWith(at Node, f *typ, e *env) *typ {
	return g.resultOf(&typ{kind: function, node: f.node, env: g.bindFree(at, f.node, e)})
}

// resultOf returns a function's declared result type, or else infers it from the body.
func (g *Graph) resultOf(f *typ) *typ {
	if !f.is(function) {
		return nil
	}
	t, known := g.results[f.node]
	if !known {
		g.results[f.node] = nil
		if written := f.node.Kid(outline.FuncResult); written.Exists() {
			t = g.declared(written)
		} else if slices.ContainsFunc(f.node.Kid(outline.Attributes).From(0), func(a Node) bool { return a.Op() == outline.Cast }) {
			t = g.expectedResult(f.node)
		} else if t = g.either(f.node, Returns(f.node)); t.is(null) {
			t = nil
		}
		g.results[f.node] = t
	}
	return g.substitute(t, f.env)
}

func (g *Graph) callResult(call Node) *typ {
	callee := g.typeOf(call.Kid(0))
	f := g.callee(call).typ
	switch {
	case call.Has(outline.Optional) && f == nil && !callee.is(union): // an optional method: without it, the result is the receiver
		return g.typeOf(call.Kid(0).Kid(0))
	case callee.is(class):
		return g.constructed(call, callee.args[0], f)
	case f != nil && g.table(f.node)[""] != nil: // a constructor that assigns its own fields
		return &typ{kind: instance, node: f.node}
	case f != nil && f.node.Unit.Builtin && call.Unit.PackageTypes: // like make and new, it takes a type and returns a value of it
		return g.resultWith(call, f, g.inferTypeArgs(call, f, Node{})).value()
	case f != nil || g.concrete(callee).is(instance):
		results := mapped(g.signatures(call), func(f *typ) *typ { return g.resultWith(call, f, g.inferTypeArgs(call, f, Node{})) })
		if len(results) == 1 {
			return results[0]
		}
		if t := unite(results...); !t.is(null) {
			return t
		}
		return nil
	case callee.is(union):
		return unite(mapped(callee.args, func(f *typ) *typ {
			if f.is(function) {
				return g.resultWith(call, f, g.inferTypeArgs(call, f, Node{}))
			}
			if f.is(class) {
				return f.args[0]
			}
			return nil
		})...)
	case !g.concrete(callee).is(foreign):
		return nil
	}
	// A dependency can return one of the repository's types only if it is passed a value or a type
	// argument that involves one.
	made := *g.concrete(callee)
	if generic := !made.bound || !call.Unit.PackageTypes; generic && !made.mayBeInRepo() {
		made.mayPassThrough = slices.ContainsFunc(call.From(1), func(argument Node) bool { return g.typeOf(argument).mayBeInRepo() })
	}
	made.bound, made.mayPassThrough, made.exact = true, made.mayBeInRepo(), made.exact && call.Unit.Overloads
	return &made
}

// constructed returns the type of what a call of a type makes.
func (g *Graph) constructed(call Node, t, constructor *typ) *typ {
	if !t.is(instance) || t.node.Has(outline.Alias) {
		return t
	}
	whole := t.node
	if whole.Has(outline.Variant) {
		whole = g.container(whole)
	}
	params := typeParams(whole)
	if len(t.args) > 0 || len(params) == 0 {
		return &typ{kind: instance, node: whole, args: t.args, env: t.env}
	}
	var e *env
	if constructor != nil {
		e = g.inferTypeArgs(call, constructor, Node{})
	} else {
		for _, argument := range call.From(1) {
			e = g.unify(g.typeOf(g.fieldAt(t, argument)), g.typeOf(argument), e)
		}
	}
	return &typ{kind: instance, node: whole, args: mapped(params, func(param Node) *typ { t, _ := e.lookup(param); return t })}
}

// argumentContext returns the type that is expected of an argument, or that a part of a pattern is matched with.
func (g *Graph) argumentContext(call, argument Node) *typ {
	if argument.IsFirst() {
		return nil
	}
	f := g.callee(call).typ
	switch {
	case InPattern(call) || f == nil && g.typeOf(call.Kid(0)).is(class):
		if argument.Op() == outline.Pair {
			return g.resolution(argument).typ
		}
		t := g.concrete(g.recordType(call))
		if field := g.fieldAt(t, argument); field.Exists() {
			return g.substitute(g.typeOf(field), arguments(t, false))
		}
		return nil
	case f == nil && g.concrete(g.typeOf(call.Kid(0))).is(foreign) && argument.Op() == outline.Record:
		return &typ{kind: foreign}
	}
	wanted := mapped(g.signatures(call), func(f *typ) *typ {
		t := g.expectedType(parameterFor(argument, f.node, f.bound), argument)
		if t.is(parameter) && f.node.Contains(t.node) {
			if t = g.concrete(t); argument.Op() == outline.Record {
				return nil // the literal has its own type, which need only satisfy the bound
			}
		}
		return g.substitute(t, g.bindFree(call, f.node, g.inferTypeArgs(call, f, argument)))
	})
	if len(wanted) == 0 {
		return nil
	}
	return unite(wanted...)
}
