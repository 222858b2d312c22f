package graph

import (
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// A guard is a condition known to be true or false at some point, or a Case known to have been chosen.
type guard struct {
	condition Node
	isTrue    bool
}

// guardsBefore lists, outermost first, the guards on every path to a node. It stops at the first ancestor
// that outside accepts.
func guardsBefore(use Node, outside func(Node) bool) (guards []guard) {
	for n := use; n.Exists() && !outside(n); n = n.Parent() {
		switch parent := n.Parent(); parent.Op() {
		case outline.If, outline.Loop:
			if !n.IsFirst() {
				guards = append(guards, guard{parent.Kid(0), n == parent.Kid(1) || parent.Op() == outline.Loop})
			}
		case outline.Case:
			if !n.IsFirst() {
				guards = append(guards, guard{parent, true})
			}
		case outline.Binary, outline.Block:
			for _, earlier := range slices.Backward(parent.From(0)[:n.Position()]) {
				switch {
				case parent.Op() == outline.Binary && (parent.Text() == "&&" || parent.Text() == "||"):
					guards = append(guards, guard{earlier, parent.Text() == "&&"})
				case earlier.Op() == outline.Assert:
					guards = append(guards, guard{earlier.Kid(0), true})
				case earlier.Op() == outline.If && Exits(earlier.Kid(1)) != Exits(earlier.Kid(2)):
					guards = append(guards, guard{earlier.Kid(0), Exits(earlier.Kid(2))})
				}
			}
		}
	}
	slices.Reverse(guards)
	return guards
}

// narrowed narrows a variable's type by the guards that lie between its writes and a use.
func (g *Graph) narrowed(use Node, t *typ, writes []Node) *typ {
	return g.narrowedBy(guardsBefore(use, func(n Node) bool { return n.Contains(use.Binding()) }), use, t, writes)
}

// narrowedMember does the same for a member of a variable or a receiver, inside one function.
func (g *Graph) narrowedMember(use Node, t *typ) *typ {
	function := use.Above(outline.Func)
	if !function.Exists() || !sameReference(use, use) {
		return t
	}
	var writes []Node
	tested := false
	for part := use; part.Op() == outline.Select || part.Op() == outline.Name; part = part.Kid(0) {
		for n := range function.WithText(part.Text()) {
			if sameReference(n, part) && n.IsTarget() || n.Op() == outline.Bind && n.Binding() == part.Binding() {
				writes = append(writes, n)
			}
			tested = tested || n.Before(use) && sameReference(n, use)
		}
	}
	if !tested {
		return t
	}
	return g.narrowedBy(guardsBefore(use, func(n Node) bool { return n == function }), use, t, writes)
}

func (g *Graph) narrowedBy(guards []guard, use Node, t *typ, writes []Node) *typ {
	for _, guard := range guards {
		inTest := func(w Node) bool { return guard.condition.Contains(w) && guard.condition.Op() != outline.Case }
		// A write undoes the guard if it can run between the guard and the use, which in a loop a later one can.
		undoes := func(w Node) bool {
			return !inTest(w) && (guard.condition.Before(w) && w.Before(use) || repeats(w, use, guard.condition))
		}
		if !slices.ContainsFunc(writes, undoes) {
			t = g.narrow(t, use, guard.condition, guard.isTrue)
		}
	}
	return t
}

// sameReference reports whether two expressions are one variable or receiver, or the same members of one.
func sameReference(a, b Node) bool {
	switch {
	case a.Op() != b.Op() || a.Text() != b.Text():
		return false
	case a.Op() == outline.Select:
		return sameReference(a.Kid(0), b.Kid(0))
	}
	return a.Op() == outline.Self || a.Op() == outline.Name && a.Binding() == b.Binding()
}

// narrow returns the type that a reference has where a condition is true, or where it is false.
func (g *Graph) narrow(t *typ, reference, condition Node, isTrue bool) *typ {
	left, right := condition.Kid(0), condition.Kid(1)
	switch op, operator := condition.Op(), condition.Text(); {
	case op == outline.Unary && operator == "!":
		return g.narrow(t, reference, left, !isTrue)
	case op == outline.Binary && (operator == "&&" || operator == "||"):
		if isTrue != (operator == "&&") {
			return unite(mapped(condition.From(0), func(c Node) *typ { return g.narrow(t, reference, c, isTrue) })...)
		}
		for _, operand := range condition.Kids() {
			t = g.narrow(t, reference, operand, isTrue)
		}
	case op == outline.Binary && (operator == "==" || operator == "!=") && right.IsLast():
		return g.discriminated(t, reference, left, []Node{right}, isTrue == (operator == "=="))
	case op == outline.Binary && operator == "in" && left.Op() == outline.String && sameReference(right, reference) && reference.Unit.Structural:
		return g.filterUnion(t, func(a *typ) bool {
			found := g.member(a, left.Text(), Node{})
			return len(found.defs) > 0 == isTrue || found.outside != nil || !isTrue && found.defs[0].Has(outline.Optional)
		})
	case op == outline.Is && sameReference(left, reference):
		return g.ofType(t, g.declared(right), isTrue)
	case op == outline.Call:
		return g.narrowByPredicate(t, reference, condition, isTrue)
	case op == outline.Case:
		return g.inCase(t, reference, condition)
	}
	return t
}

// narrowByPredicate narrows by a call of a type predicate, which tests a parameter or its receiver.
func (g *Graph) narrowByPredicate(t *typ, reference, call Node, isTrue bool) *typ {
	receives := call.Kid(0).Op() == outline.Select && sameReference(call.Kid(0).Kid(0), reference)
	at := slices.IndexFunc(call.From(1), func(argument Node) bool { return sameReference(argument, reference) })
	if at < 0 && !receives {
		return t
	}
	f := g.callee(call).typ
	if f == nil || f.node.Kid(outline.FuncResult).Op() != outline.Is {
		return t
	}
	result := f.node.Kid(outline.FuncResult)
	switch tested := result.Kid(0); {
	case tested.Op() == outline.Self && receives, !tested.Exists() && at == 0 && isTrue:
	case at < 0 || !tested.Exists() || tested.Binding() != parameterFor(call.Kid(at+1), f.node, f.bound).Kid(outline.LetPattern):
		return t
	}
	return g.ofType(t, g.substitute(g.declared(result.Kid(1)), g.bindFree(call, f.node, f.env)), isTrue)
}

func (g *Graph) ofType(t, named *typ, isTrue bool) *typ {
	if named = g.concrete(named); named.is(tuple) {
		named = unite(named.args...)
	}
	passes := func(a *typ) bool {
		return slices.ContainsFunc(g.variants(named), func(b *typ) bool { return b.is(instance) && g.asSupertype(a, b.node) != nil })
	}
	kept := slices.DeleteFunc(g.variants(t), func(a *typ) bool { return passes(a) != isTrue })
	switch {
	case len(kept) > 0 && isTrue: // the type may also be narrower than another alternative
		narrower := slices.DeleteFunc(g.variants(named), func(b *typ) bool {
			return !slices.ContainsFunc(g.variants(t), func(a *typ) bool { return a.is(instance) && !passes(a) && g.asSupertype(b, a.node) != nil })
		})
		return unite(append(kept, narrower...)...)
	case len(kept) > 0:
		return unite(kept...)
	case !isTrue:
		return t
	case g.concrete(t).is(instance) && named.is(instance) && g.asSupertype(named, g.concrete(t).node) == nil:
		return &typ{kind: intersection, args: []*typ{t, named}}
	}
	return named
}

// variants lists the alternatives of a type, through any aliases among them.
func (g *Graph) variants(t *typ) (all []*typ) {
	if t = g.concrete(t); !t.is(union) {
		return []*typ{t}
	}
	if !g.enter() {
		return []*typ{nil}
	}
	defer g.leave()
	for _, alternative := range t.args {
		all = append(all, g.variants(alternative)...)
	}
	return all
}

// filterUnion filters the alternatives of a union. If none would remain, it keeps all.
func (g *Graph) filterUnion(t *typ, wanted func(*typ) bool) *typ {
	if !g.concrete(t).is(union) {
		return t
	}
	if kept := slices.DeleteFunc(g.variants(t), func(a *typ) bool { return a != nil && !wanted(a) }); len(kept) > 0 {
		return unite(kept...)
	}
	return t
}

// inCase narrows by the patterns of a Case, and of those that fall through into it.
func (g *Graph) inCase(t *typ, reference, chosen Node) *typ {
	subject, cases := chosen.Parent().Kid(0), chosen.Parent().From(1)
	var patterns, others []Node
	isDefault, last := false, slices.Index(cases, chosen)
	first := last
	for reference.Unit.Structural && first > 0 && !Exits(cases[first-1].Kid(2)) {
		first--
	}
	for i, c := range cases {
		if first <= i && i <= last {
			patterns, isDefault = append(patterns, c.Kid(0).From(0)...), isDefault || !c.Kid(0).Exists()
		} else if !c.Kid(1).Exists() {
			others = append(others, c.Kid(0).From(0)...)
		}
	}
	switch {
	case isDefault:
		return g.discriminated(t, reference, subject, others, false)
	case !sameReference(subject, reference):
		return g.discriminated(t, reference, subject, patterns, true)
	case patterns[0].Op() == outline.Call && !reference.Unit.Structural:
		return g.ofType(t, g.declared(patterns[0].Kid(0)), true)
	}
	return t
}

// discriminated narrows a discriminated union, given that its tag member is (equal) or is not one of some
// values.
func (g *Graph) discriminated(t *typ, reference, member Node, values []Node, equal bool) *typ {
	if member.Op() != outline.Select || !sameReference(member.Kid(0), reference) {
		return t
	}
	var given []constantValue
	for _, value := range values {
		constants := g.constants(value, 0)
		if len(constants) != 1 {
			return t
		}
		given = append(given, constants...)
	}
	return g.filterUnion(t, func(a *typ) bool {
		found := g.member(a, member.Text(), Node{})
		if len(found.defs) != 1 || found.defs[0].Op() != outline.Let {
			return true
		}
		possible := g.constants(found.defs[0].Kid(outline.LetType), 0)
		return possible == nil || !equal && found.defs[0].Has(outline.Optional) ||
			slices.ContainsFunc(possible, func(c constantValue) bool { return slices.Contains(given, c) == equal || equal && c.op != given[0].op })
	})
}

// A constantValue is a string, another literal or a variant.
type constantValue struct {
	op      outline.Op
	text    string
	variant Node
}

// constants lists the values that a type or an expression can have, or returns nil if those are not all constants.
func (g *Graph) constants(n Node, depth int) (all []constantValue) {
	switch op := n.Op(); {
	case depth > maxNesting*maxNesting:
	case op == outline.String && !n.Kid(0).Exists(), op == outline.Literal && !n.Has(outline.Null):
		return []constantValue{{op: op, text: n.Text()}}
	case op == outline.Union && !n.Has(outline.Every):
		for _, alternative := range n.Kids() {
			more := g.constants(alternative, depth+1)
			if more == nil {
				return nil
			}
			all = append(all, more...)
		}
	case op == outline.Name || op == outline.Select:
		if def := g.Target(n); def.Has(outline.Variant) {
			return []constantValue{{op: outline.Class, variant: def}}
		} else if def.Has(outline.Alias) && g.enter() {
			defer g.leave()
			return g.constants(def.Kid(outline.ClassType), depth+1)
		}
	}
	return all
}
