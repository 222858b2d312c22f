package graph

import (
	"slices"
	"strconv"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline"
)

// Mentions returns every Name and Bind of a local variable, given its first Bind, in the order of the source.
func (g *Graph) Mentions(variable Node) []Node {
	mentions, known := g.writes[variable]
	if !known {
		scope := variable.Above(outline.Func, outline.Class, outline.Impl)
		if !scope.Exists() {
			scope = variable.Unit.Root()
		}
		for n := range scope.WithText(variable.Text()) {
			if n.Binding() == variable {
				mentions = append(mentions, n)
			}
		}
		g.writes[variable] = mentions
	}
	return mentions
}

// Reaching returns the reaching definitions of a use of a local variable: the Binds and assigned
// Names whose value it may see.
func (g *Graph) Reaching(use Node) (writes []Node) {
	variable := use.Binding()
	if !variable.Has(outline.Reassigned) {
		return []Node{variable}
	}
	var latest Node // the last write that dominates the use
	function := use.Above(outline.Func)
	for _, write := range g.Mentions(variable) {
		if write.Op() != outline.Bind && !write.IsTarget() {
			continue
		}
		statement := write.Above(outline.Assign, outline.Let, outline.Each, outline.Case)
		earlier := write.Before(use) && (!statement.Contains(use) || statement.Op() == outline.Case || statement.Op() == outline.Each && !statement.Kid(1).Contains(use))
		switch {
		case write.Above(outline.Func) != function:
			writes = append(writes, write) // one of the two is in a closure, so their order is unknown
		case earlier && dominates(statement, use):
			writes = slices.DeleteFunc(writes, func(w Node) bool { return w.Above(outline.Func).Contains(function) })
			writes, latest = append(writes, write), write
		case earlier && !bypasses(statement, use) || repeats(write, use, latest):
			writes = append(writes, write)
		}
	}
	return writes
}

// dominates reports whether a statement runs on every path to a later node.
func dominates(statement, later Node) bool {
	if op := statement.Op(); op == outline.Each || op == outline.Case {
		return statement.Contains(later)
	}
	if statement.Op() == outline.Assign && statement.Text() != "" && statement.Site().Decl == nil {
		return false // a compound assignment keeps the old value alive
	}
	for n := statement; ; n = n.Parent() {
		parent := n.Parent()
		always := parent.Op() == outline.Block || parent.Op() == outline.Func || parent.Op() == outline.If && n.IsFirst()
		if !always || parent.Contains(later) {
			return always
		}
		if parent.Op() == outline.Block && !parent.Has(outline.Flat) {
			return false // an exception may leave it early
		}
	}
}

// bypasses reports whether a later node is unreachable from a statement, except by another iteration
// of a loop.
func bypasses(statement, later Node) bool {
	returns := false
	for n := statement; n.Exists() && !n.Contains(later); n = n.Parent() {
		parent := n.Parent()
		if parent.Op() == outline.If && !n.IsFirst() && parent.Contains(later) {
			return true
		}
		if isTryBody(n) {
			return false // an exception may skip its return
		}
		returns = returns || alwaysReturns(n, statement)
	}
	return returns
}

// alwaysReturns reports whether a block has a return that no break or continue after a statement can skip.
func alwaysReturns(block, statement Node) bool {
	if block.Op() != outline.Block || !slices.ContainsFunc(block.From(0), func(s Node) bool { return s.Op() == outline.Return }) {
		return false
	}
	for n := range block.Walk() {
		if n.Op() == outline.Jump && n.Text() != "throw" && statement.Before(n) {
			return false
		}
	}
	return true
}

// repeats reports whether a loop leads from a write back to a use, without passing another write.
func repeats(write, use, latest Node) bool {
	for above := range use.Ancestors() {
		if op := above.Op(); (op == outline.Loop || op == outline.Each) && above.Contains(write) {
			return !above.Contains(latest)
		}
	}
	return false
}

// localType returns the type of a local variable where it is used.
func (g *Graph) localType(use Node) *typ {
	variable := use.Binding()
	t := g.typeOf(variable)
	if !use.Unit.Untyped || variable.IsTypeParam() {
		return t
	}
	writes := g.Reaching(use)
	if variable.Has(outline.Reassigned) {
		assigned := g.assigned(writes)
		if annotated := variable.Parent().Op() == outline.Let && variable.Parent().Kid(outline.LetType).Exists(); !annotated || use.Unit.Global {
			t = assigned
		} else if assigned.is(instance) && (g.concrete(t).is(union) || !use.Unit.Structural) {
			t = assigned
		}
	}
	if variable.Has(outline.Tested) || g.concrete(t).is(union) || use.IsFirst() && use.Parent().Op() == outline.Select && !use.Unit.Structural {
		t = g.narrowed(use, t, writes)
	}
	if t.is(null) {
		return nil
	}
	return t
}

// assigned returns the type of the values that some writes store in a variable. A write such as n =
// n.next is ignored if it keeps the type.
func (g *Graph) assigned(writes []Node) *typ {
	var steps []Node
	var types []*typ
	for _, write := range writes {
		if value := write.Parent().Kid(1); write.Parent().Op() == outline.Assign && value.Op() == outline.Select && value.Kid(0).Binding() == write.Binding() && len(writes) > 1 {
			steps = append(steps, value)
		} else {
			types = append(types, g.context(write))
		}
	}
	t := unite(types...)
	for _, step := range steps {
		if next := g.selected(t, step).typ; !same(g.concrete(next), g.concrete(t), 0) && !g.concrete(next).is(null) {
			return unite(mapped(writes, g.context)...)
		}
	}
	return t
}

func (g *Graph) bindingType(bind Node) *typ {
	if bind.IsTypeParam() {
		return classOf(&typ{kind: parameter, node: bind})
	}
	t := g.context(bind)
	if bind.Unit.OpenTypes && !bind.Unit.PackageTypes && !bind.Unit.Untyped && t.is(instance) && t.node.Unit.Builtin && slices.Contains(t.args, nil) {
		return g.inferElements(bind, t)
	}
	return t
}

// inferElements infers the element type of an empty collection from the first call that adds to it, as Rust does.
func (g *Graph) inferElements(variable Node, t *typ) *typ {
	for _, mention := range g.Mentions(variable) {
		method := mention.Parent()
		call := CallOf(method)
		if method.Op() != outline.Select || !call.Kid(1).Exists() || len(slices.Collect(call.WithText(variable.Text()))) > 1 {
			continue
		}
		found := g.member(classOf(&typ{kind: instance, node: t.node}), method.Text(), method)
		if len(found.defs) != 1 || g.container(found.defs[0]).Op() != outline.Impl {
			continue
		}
		def := found.defs[0]
		e := g.bindFree(call, def, g.inferTypeArgs(call, &typ{kind: function, node: def, bound: true}, Node{}))
		if whole := g.substitute(g.declared(g.container(def).Kid(outline.ClassType)), e); whole.is(instance) && whole.node == t.node && !slices.Contains(whole.args, nil) {
			return whole
		}
	}
	return t
}

func alternatives(t *typ) []*typ {
	if t.is(union) {
		return t.args
	}
	return []*typ{t}
}

// context returns the type of the value that a pattern is matched with, or the
// type that is expected of an expression by the place that it stands in.
func (g *Graph) context(n Node) *typ {
	if !g.enter() {
		return nil
	}
	defer g.leave()
	switch parent := n.Parent(); parent.Op() {
	case outline.Let:
		if n == parent.Kid(outline.LetPattern) {
			return g.letType(parent)
		}
		return g.declared(parent.Kid(outline.LetType))
	case outline.Assign:
		switch {
		case !n.IsFirst():
			return g.expectedBy(parent.Kid(0))
		case parent.Text() != "" && parent.Site().Decl == nil:
			return &typ{kind: null} // the type is the old value's
		case InPattern(parent):
			return g.context(parent)
		}
		return g.typeOf(parent.Kid(1))
	case outline.Each:
		if n.IsFirst() {
			return g.typeOf(parent.Kid(1))
		}
	case outline.Cast:
		return g.declared(parent.Kid(1))
	case outline.Tuple, outline.List:
		position := n.Position()
		if slices.ContainsFunc(parent.From(0)[:position+1], func(e Node) bool { return e.Op() == outline.Spread }) {
			position = -1
		}
		whole := g.context(parent)
		if n.Op() == outline.Spread {
			return g.builtin(n, n.Unit.List, g.element(n, whole, -1))
		}
		return g.element(n, whole, position)
	case outline.Pair:
		if parent.Text() != "" && (parent.Parent().Op() == outline.Record && !g.isMap(parent.Parent()) || InPattern(parent)) {
			return g.resolution(parent).typ
		}
		if n.IsFirst() {
			return g.key(parent)
		}
		return g.context(parent)
	case outline.Record:
		if n.Op() == outline.Spread {
			return g.recordType(parent)
		}
		if n.Op() == outline.Func && n.Text() != "" {
			return g.resolveAmong(g.member(g.recordType(parent), n.Text(), Node{}), n).typ
		}
		return g.entryType(parent, n)
	case outline.Call:
		return g.argumentContext(parent, n)
	case outline.Return:
		return g.expectedResult(n.Above(outline.Func))
	case outline.Func:
		if n.IsLast() {
			return g.expectedResult(parent)
		}
	case outline.Block:
		if parent.IsFirst() && parent.Parent().Op() == outline.Case {
			return g.typeOf(parent.Parent().Parent().Kid(0))
		}
		if parent.Has(outline.Valued) && n.IsLast() {
			return g.context(parent)
		}
	case outline.If, outline.Case, outline.Switch:
		if !n.IsFirst() {
			return g.context(parent)
		}
	case outline.Unary, outline.Union, outline.Spread:
		return g.context(parent)
	case outline.Binary:
		if parent.Text() == "||" {
			return g.context(parent)
		}
	}
	return nil
}

// expectedBy returns the type that the target of an assignment is declared with.
func (g *Graph) expectedBy(target Node) *typ {
	if variable := target.Binding(); variable.Exists() && target.Unit.Untyped {
		if variable.Parent().Op() != outline.Let {
			return nil
		}
		return g.declared(variable.Parent().Kid(outline.LetType))
	}
	return g.typeOf(target)
}

func (g *Graph) expectedResult(function Node) *typ {
	if written := function.Kid(outline.FuncResult); written.Exists() {
		return g.declared(written)
	}
	return g.expectedOf(function, func(expected Node) Node { return expected.Kid(outline.FuncResult) })
}

// expectedOf returns a parameter or result type, selected by part, of the function type that is expected of a
// closure.
func (g *Graph) expectedOf(function Node, part func(expected Node) Node) *typ {
	expected := g.context(function)
	for attribute := range function.Kid(outline.Attributes).Items() {
		if attribute.Op() == outline.Cast {
			expected = g.typeOf(attribute)
		}
	}
	var types []*typ
	for _, f := range g.callables(expected) {
		if f == nil || f.node == function {
			return nil
		}
		types = append(types, g.substitute(g.declared(part(f.node)), f.env))
	}
	if len(types) == 0 {
		return nil
	}
	return unite(types...)
}

// letType returns the type of what a Let binds.
func (g *Graph) letType(let Node) *typ {
	if written := let.Kid(outline.LetType); written.Exists() {
		t := g.declared(written)
		if t.is(instance) && slices.Contains(t.args, nil) { // some of its arguments are left to the value
			if value := g.typeOf(let.Kid(outline.LetValue)); value.is(instance) && value.node == t.node && len(value.args) > 0 {
				return value
			}
		}
		return t
	}
	function := FunctionOf(let)
	switch value := let.Kid(outline.LetValue); {
	case InPattern(let):
		return g.context(let)
	case !function.Exists() && !value.Exists() && let.Unit.Untyped && let.Parent().Op() != outline.If:
		return &typ{kind: null}
	case !function.Exists():
		return g.typeOf(value)
	case let.Has(outline.Receiver) && let.Has(outline.Static):
		return classOf(g.receiver(let))
	case let.Has(outline.Receiver):
		return g.receiver(let)
	}
	if injector, ok := let.Unit.Project.(facts.Injector); ok {
		if provider := injector.Provider(let); provider.Exists() {
			return g.resultOf(g.typeOf(provider))
		}
	}
	return g.expectedOf(function, func(expected Node) Node {
		params := Parameters(expected)
		if i := slices.Index(Parameters(function), let); i >= 0 && i < len(params) && !params[i].Has(outline.Variadic) && !let.Has(outline.Variadic) {
			return params[i].Kid(outline.LetType)
		}
		return Node{}
	})
}

// FunctionOf returns the function of which a Let is a parameter, or the zero Node.
func FunctionOf(let Node) Node {
	if function := let.Parent().Parent(); let.Op() == outline.Let && function.Op() == outline.Func && function.Kid(outline.FuncParams) == let.Parent() {
		return function
	}
	return Node{}
}

// recordType returns the type whose members the keys of a Record, or the parts of a Call in a pattern, are.
func (g *Graph) recordType(n Node) *typ {
	if !n.Kid(0).Exists() {
		return g.context(n)
	}
	t := g.concrete(g.declared(n.Kid(0)))
	if !t.is(instance) || !InPattern(n) {
		return t
	}
	// The matched value supplies the type arguments.
	whole := t.node
	if whole.Has(outline.Variant) {
		whole = g.container(whole)
	}
	matched := g.asSupertype(g.context(n), whole)
	if matched == nil {
		matched = &typ{kind: instance, node: whole}
	}
	if whole == t.node {
		return matched
	}
	return &typ{kind: instance, node: t.node, env: arguments(matched, false)}
}

// entryType returns the type of an entry that names no member: a field by its position, or an element.
func (g *Graph) entryType(record, entry Node) *typ {
	t := g.concrete(g.recordType(record))
	if field := g.fieldAt(t, entry); field.Exists() {
		return g.substitute(g.typeOf(field), arguments(t, false))
	}
	return g.element(entry, t, -1)
}

func (g *Graph) fieldAt(t *typ, entry Node) Node {
	if !t.is(instance) || entry.Op() == outline.Pair || entry.Op() == outline.Spread {
		return Node{}
	}
	siblings := entry.Parent().From(1)
	position := slices.Index(siblings, entry)
	if slices.ContainsFunc(siblings[:position], func(s Node) bool { return s.Op() == outline.Spread }) {
		return Node{}
	}
	if named := g.table(t.node)[strconv.Itoa(position)]; len(named) > 0 {
		return named[0]
	}
	if fields := g.Fields(t.node); position < len(fields) {
		return fields[position]
	}
	return Node{}
}

// property returns the field that an argument initialises, if the constructor's parameter is also a property.
func (g *Graph) property(argument Node) Node {
	if call := argument.Parent(); call.Op() == outline.Call && !argument.IsFirst() && hasExtensions(call) {
		if constructor := g.Callee(call); constructor.Has(outline.Constructor) {
			param := g.Parameter(argument, constructor)
			fields := g.Fields(g.container(constructor))
			if i := slices.IndexFunc(fields, func(field Node) bool { return field.Text() == param.Kid(outline.LetPattern).Text() }); i >= 0 && param.Has(outline.Mutable) {
				return fields[i]
			}
		}
	}
	return Node{}
}

// Filled returns the field that is certainly initialised, by name or position, by an entry of a Record or by
// an argument of a Call of a type with no constructor. It returns the zero Node if there is none.
func (g *Graph) Filled(entry Node) Node {
	whole := entry.Parent()
	if property := g.property(entry); property.Exists() {
		return property
	}
	if entry.Op() == outline.Pair {
		if field := g.Target(entry); field.Op() != outline.Bind {
			return field
		}
		return Node{}
	}
	if entry.IsFirst() || whole.Op() != outline.Record && (whole.Op() != outline.Call || !g.typeOf(whole.Kid(0)).is(class) || len(g.callee(whole).targets) > 0 || whole.Unit.PackageTypes) {
		return Node{}
	}
	return g.fieldAt(g.concrete(g.recordType(whole)), entry)
}

// key returns the type of the keys of the map that a Pair is an entry of.
func (g *Graph) key(pair Node) *typ {
	if found := g.member(g.recordType(pair.Parent()), pair.Unit.Index, Node{}); len(found.defs) > 0 && len(Parameters(found.defs[0])) > 0 {
		return g.substitute(g.typeOf(Parameters(found.defs[0])[0]), found.envs[0])
	}
	return nil
}
