package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// A typ is what is known of a value. A nil one is unknown. It is never changed once made.
type typ struct {
	kind kind
	// node is an instance's Class or Record, a function's Func, a namespace's Class, or a type
	// parameter's Bind. A parameter whose node is a Class is the type of that class's receiver.
	node Node
	// args has the type arguments, the elements of a tuple, the alternatives of a union, or the instance type
	// of a class.
	args []*typ
	// env gives the type parameters that a function, or a type without a name, may mention.
	env *env
	// path is a module's package, or the import path of something foreign. name is the chain of members selected from
	// it.
	path, name string
	// like is a file of the module's language, or the one that imports something foreign.
	like *parsed.Unit
	// bound marks a method bound to its receiver, or something foreign that is certainly not a module.
	bound bool
	// mayPassThrough marks the result of a dependency that was passed one of the repository's values, and may have
	// returned it.
	mayPassThrough bool
	// exact marks a foreign type that was written as a type, rather than inferred from a call.
	exact bool
	// constant marks the type of a literal. As a parameter's type, it takes that value alone.
	constant bool
}

type kind uint8

const (
	// foreign is a module, a type, a function or a value from outside the repository.
	foreign kind = iota + 1
	null
	instance
	// class is a type that is named as a value. Types are evaluated as expressions, and give these.
	class
	function
	module
	tuple
	union
	intersection
	parameter
)

func (t *typ) is(k kind) bool { return t != nil && t.kind == k }

func classOf(t *typ) *typ {
	if t == nil {
		return nil
	}
	return &typ{kind: class, args: []*typ{t}}
}

// value returns the type of the values of a type that was evaluated as an expression.
func (t *typ) value() *typ {
	switch {
	case t.is(class):
		return t.args[0]
	case t.is(union):
		return unite(mapped(t.args, (*typ).value)...)
	case t.is(tuple), t.is(intersection):
		return &typ{kind: t.kind, args: mapped(t.args, (*typ).value)}
	}
	return t
}

func mapped[A, B any](items []A, f func(A) B) []B {
	results := make([]B, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// maxAlternatives bounds a union. A larger one is unknown.
const maxAlternatives = 32

// unite returns the union of some types. Null is left out, since it has no members.
func unite(types ...*typ) *typ {
	var distinct []*typ
	for _, t := range types {
		if t == nil {
			return nil
		}
		alternatives := []*typ{t}
		if t.kind == union {
			alternatives = t.args
		}
		for _, a := range alternatives {
			if i := slices.IndexFunc(distinct, func(o *typ) bool { return same(a, o, 0) }); i >= 0 {
				distinct[i] = fuller(distinct[i], a)
			} else if i := slices.IndexFunc(distinct, func(o *typ) bool { return sameGeneric(a, o) }); i >= 0 {
				distinct[i] = uniteArguments(distinct[i], a)
			} else if a.kind != null {
				distinct = append(distinct, a)
			}
		}
		if len(distinct) > maxAlternatives {
			return nil
		}
	}
	switch len(distinct) {
	case 0:
		return &typ{kind: null}
	case 1:
		return distinct[0]
	}
	return &typ{kind: union, args: distinct}
}

func sameGeneric(a, b *typ) bool {
	return a.kind == instance && b.kind == instance && a.node == b.node && a.env == nil && b.env == nil
}

// uniteArguments merges two instances of a generic class, by uniting their type arguments.
func uniteArguments(a, b *typ) *typ {
	united := &typ{kind: instance, node: a.node, args: make([]*typ, max(len(a.args), len(b.args)))}
	for i := range min(len(a.args), len(b.args)) {
		united.args[i] = unite(a.args[i], b.args[i])
	}
	return united
}

// fuller chooses between two types that are the same but for the elements of an empty collection.
func fuller(a, b *typ) *typ {
	if slices.ContainsFunc(a.args, func(arg *typ) bool { return arg.is(null) }) {
		return b
	}
	return a
}

// maxNesting bounds how far into type arguments two types are compared, or one is searched.
const maxNesting = 6

func same(a, b *typ, depth int) bool {
	if a == b || a == nil || b == nil || depth > maxNesting {
		return a == b
	}
	return a.kind == b.kind && a.node == b.node && a.path == b.path && a.name == b.name &&
		slices.EqualFunc(a.args, b.args, func(a, b *typ) bool { return a.is(null) && b != nil || b.is(null) && a != nil || same(a, b, depth+1) })
}

// visit calls f with a type and each that is in it, the unknown ones too.
func (t *typ) visit(depth int, f func(*typ)) {
	if f(t); t != nil && depth < maxNesting {
		for _, arg := range t.args {
			arg.visit(depth+1, f)
		}
	}
}

// mayBeInRepo reports whether a type, or one in it, may be declared in the repository.
func (t *typ) mayBeInRepo() (may bool) {
	t.visit(0, func(t *typ) {
		may = may || t == nil || t.mayPassThrough || t.kind == function || t.node.Exists() && !t.node.Unit.Builtin
	})
	return may
}

// selected returns a member of something foreign.
func (t *typ) selected(name string) *typ {
	member := *t
	member.exact = false
	if len(member.name) < 256 {
		member.name = strings.TrimPrefix(t.name+"."+name, ".")
	}
	return &member
}

// mayName reports whether an unresolved import looks as if it refers to a definition's file.
func (t *typ) mayName(def Node) bool {
	if t == nil || t.path == "" || t.name != def.Text() || def.Unit.PackageTypes || t.standard() {
		return false
	}
	parts := strings.FieldsFunc(t.path, func(r rune) bool { return r == '/' || r == '.' || r == '@' })
	return len(parts) > 0 && slices.Contains(strings.FieldsFunc(def.Unit.Path, func(r rune) bool { return r == '/' || r == '.' }), parts[len(parts)-1])
}

func (t *typ) standard() bool {
	return t.path != "" && t.like != nil && t.like.Standard != nil && t.like.Standard(t.path)
}

// An env binds type parameters, the latest first.
type env struct {
	param Node
	typ   *typ
	outer *env
}

func (e *env) with(param Node, t *typ) *env { return &env{param, t, e} }

func (e *env) lookup(param Node) (*typ, bool) {
	for ; e != nil; e = e.outer {
		if e.param == param {
			return e.typ, true
		}
	}
	return nil, false
}

// typeParams returns the Binds of a definition's type parameters.
func typeParams(def Node) (params []Node) {
	if op := def.Op(); op == outline.Func || op == outline.Class || op == outline.Impl {
		for param := range def.Kid(outline.TypeParams).Items() {
			params = append(params, param.Kid(outline.LetPattern))
		}
	}
	return params
}

// substitute replaces the type parameters that an env binds.
func (g *Graph) substitute(t *typ, e *env) *typ {
	if t == nil || e == nil {
		return t
	}
	if t.kind == parameter {
		if bound, ok := e.lookup(t.node); ok {
			return bound
		}
		return t
	}
	captures := t.kind == function || t.kind == instance && t.node.Text() == ""
	if len(t.args) == 0 && !captures {
		return t
	}
	if !g.enter() {
		return nil
	}
	defer g.leave()
	args := mapped(t.args, func(arg *typ) *typ { return g.substitute(arg, e) })
	switch t.kind {
	case union:
		return unite(args...)
	case class:
		return classOf(args[0])
	}
	changed := *t
	if changed.args = args; captures {
		changed.env = g.compose(t.env, e)
	}
	return &changed
}

// compose returns the env that binds what inner does and then what outer does.
func (g *Graph) compose(inner, outer *env) *env {
	if inner == nil || !g.enter() {
		return outer
	}
	defer g.leave()
	return g.compose(inner.outer, outer).with(inner.param, g.substitute(inner.typ, outer))
}

// arguments binds an instance's type parameters. Those that it is not given are left free, or else are unknown.
func arguments(t *typ, free bool) *env {
	e := t.env
	for i, param := range typeParams(t.node) {
		if i < len(t.args) {
			e = e.with(param, t.args[i])
		} else if !free {
			e = e.with(param, nil)
		}
	}
	return e
}

// declared evaluates a type as it is written.
func (g *Graph) declared(n Node) *typ { return g.typeOf(n).value() }

// selfType returns the type of a class's instances as seen from inside it, with its type parameters
// free.
func selfType(class Node) *typ {
	return &typ{kind: instance, node: class, args: mapped(typeParams(class), func(p Node) *typ { return &typ{kind: parameter, node: p} })}
}

// concrete looks through aliases, and through type parameters to their bounds.
func (g *Graph) concrete(t *typ) *typ {
	for range maxNesting * 2 {
		switch {
		case t.is(parameter) && t.node.Op() == outline.Class:
			t = selfType(t.node)
		case t.is(parameter):
			t = g.declared(t.node.Parent().Kid(outline.LetType))
		case t.is(instance) && t.node.Has(outline.Alias):
			t = g.underlying(t)
		default:
			return t
		}
	}
	return nil
}

// underlying returns what an instance's class is defined as.
func (g *Graph) underlying(t *typ) *typ {
	return g.substitute(g.declared(t.node.Kid(outline.ClassType)), arguments(t, len(t.args) == 0 && t.node.Has(outline.Alias)))
}

// builtin returns an instance of one of the types that a language's traits name.
func (g *Graph) builtin(like Node, name string, args ...*typ) *typ {
	if name != "" {
		for _, site := range g.Builtins(like.Unit).Named(name) {
			if site.Owner == "" && site.Node().Op() == outline.Class {
				return &typ{kind: instance, node: site.Node(), args: args}
			}
		}
	}
	return &typ{kind: foreign, name: name, args: args}
}

// unify binds the free type parameters in a declared type, so that it describes an actual one.
func (g *Graph) unify(declared, actual *typ, e *env) *env {
	if declared == nil || actual == nil || actual.kind == null || !g.enter() {
		return e
	}
	defer g.leave()
	switch declared.kind {
	case parameter:
		if _, bound := e.lookup(declared.node); !bound && declared.node.Op() == outline.Bind {
			return g.unify(g.concrete(declared), actual, e.with(declared.node, actual))
		}
	case union, intersection:
		// Structured alternatives are tried before bare type parameters, which match anything.
		for _, plain := range []bool{false, true} {
			for _, alternative := range declared.args {
				if alternative.is(parameter) == plain {
					e = g.unify(alternative, actual, e)
				}
			}
		}
	case class, tuple:
		if actual = g.concrete(actual); actual.is(declared.kind) {
			return g.unifyAll(declared.args, actual.args, e)
		}
	case function:
		if actual.kind == class {
			return g.unify(g.resultOf(declared), actual.args[0], e)
		}
		if f := g.callable(actual); f != nil {
			return g.unify(g.resultOf(declared), g.resultOf(f), e)
		}
	case instance:
		if declared.node.Has(outline.Alias) {
			return g.unify(g.concrete(declared), actual, e)
		}
		if len(declared.args) == 0 {
			return e
		}
		if actual.kind == function || actual.kind == class {
			return g.unify(g.callable(declared), actual, e)
		}
		if seen := g.asSupertype(actual, declared.node); seen != nil {
			return g.unifyAll(declared.args, seen.args, e)
		}
	}
	return e
}

func (g *Graph) unifyAll(declared, actual []*typ, e *env) *env {
	for i := range min(len(declared), len(actual)) {
		e = g.unify(declared[i], actual[i], e)
	}
	return e
}
