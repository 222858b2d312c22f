package graph

import (
	"slices"
	"strconv"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// typeOf returns the type of an expression's value, or of what a definition stands for.
func (g *Graph) typeOf(n Node) *typ {
	if t, known := g.types[n]; known || !n.Exists() {
		return t
	}
	if !g.enter() {
		return nil
	}
	defer g.leave()
	g.types[n] = nil // ends the recursion if it depends on itself
	t := g.evaluate(n)
	g.types[n] = t
	return t
}

func (g *Graph) evaluate(n Node) *typ {
	switch n.Op() {
	case outline.Name, outline.Select:
		t := g.resolution(n).typ
		if t.is(foreign) && n.Has(outline.Typed) {
			exact := *t
			t, exact.exact = &exact, true
		}
		if n.Unit.Untyped && n.Op() == outline.Select && !n.Has(outline.Typed) && !n.IsTarget() && !CallOf(n).Exists() {
			return g.narrowedMember(n, t)
		}
		return t
	case outline.Bind:
		return g.bindingType(n)
	case outline.Self:
		if n.Has(outline.Static) || n.Above(outline.Func).Has(outline.Static) && n.Unit.Untyped {
			return classOf(g.receiver(n))
		}
		return g.receiver(n)
	case outline.Super:
		return g.super(n)
	case outline.String:
		return constant(g.builtin(n, n.Unit.String))
	case outline.Literal:
		if n.Has(outline.Null) {
			return &typ{kind: null}
		}
		if written := n.Kid(0); written.Exists() {
			return constant(g.declared(written))
		}
		return &typ{kind: foreign}
	case outline.Index, outline.Generic:
		return g.indexed(n)
	case outline.Call:
		return g.callResult(n)
	case outline.Record:
		return g.record(n)
	case outline.List:
		return g.builtin(n, n.Unit.List, g.elements(n.From(0)))
	case outline.Tuple:
		return &typ{kind: tuple, args: mapped(n.From(0), g.typeOf)}
	case outline.Unary:
		return g.unary(n)
	case outline.Binary:
		return g.binary(n)
	case outline.Union:
		if n.Has(outline.Every) {
			return &typ{kind: intersection, args: mapped(n.From(0), g.typeOf)}
		}
		return unite(mapped(n.From(0), g.typeOf)...)
	case outline.Cast:
		return g.declared(n.Kid(1))
	case outline.Is:
		return &typ{kind: foreign}
	case outline.Pair:
		return g.typeOf(n.Kid(1))
	case outline.Func:
		return &typ{kind: function, node: n}
	case outline.Class:
		if n.Has(outline.Scope) {
			return &typ{kind: module, node: n, like: n.Unit}
		}
		return classOf(&typ{kind: instance, node: n})
	case outline.Let, outline.Assign:
		return g.storedType(n)
	case outline.Each:
		return g.typeOf(n.Kid(2))
	case outline.Return, outline.Jump:
		return &typ{kind: null}
	case outline.Block, outline.If, outline.Switch:
		return g.either(n, Outcomes(n))
	}
	return nil
}

func constant(t *typ) *typ {
	if t == nil {
		return nil
	}
	made := *t
	made.constant = true
	return &made
}

// Outcomes returns the expressions that may supply the value of a Block, an If or a Switch.
func Outcomes(n Node) (outcomes []Node) {
	switch n.Op() {
	case outline.Block:
		if kids := n.From(0); len(kids) > 0 && (n.Has(outline.Valued) || Exits(kids[len(kids)-1])) {
			outcomes = kids[len(kids)-1:]
		}
	case outline.If:
		outcomes = n.From(1)
	case outline.Switch:
		outcomes = mapped(n.From(1), func(c Node) Node { return c.Kid(2) })
	}
	return slices.DeleteFunc(outcomes, func(o Node) bool { return !o.Exists() })
}

// either returns the type of a value that is one of some expressions. Where the compiler requires
// them to agree, one fully known type is enough.
func (g *Graph) either(at Node, expressions []Node) *typ {
	types := mapped(expressions, g.typeOf)
	if at.Unit.OpenTypes {
		if i := slices.IndexFunc(types, func(t *typ) bool {
			return t.is(instance) && !slices.Contains(t.args, nil) && len(t.args) == len(typeParams(t.node))
		}); i >= 0 {
			return types[i]
		}
	}
	if len(types) == 0 {
		return nil
	}
	return unite(types...)
}

// maxElements bounds the elements that are examined to infer a literal's type. With more, the element
// type is unknown.
const maxElements = 256

func (g *Graph) elements(items []Node) *typ {
	if len(items) > maxElements {
		return nil
	}
	if len(items) == 0 {
		return nil // it may be filled with anything
	}
	return unite(mapped(items, func(item Node) *typ {
		if item.Op() == outline.Spread {
			return g.element(item, g.typeOf(item.Kid(0)), -1)
		}
		return g.typeOf(item)
	})...)
}

func (g *Graph) record(n Node) *typ {
	written := n.Kid(0)
	if written.Exists() {
		t := g.declared(written)
		if t.is(instance) && t.node.Has(outline.Variant) {
			return &typ{kind: instance, node: g.container(t.node)}
		}
		return t
	}
	entries := n.From(1)
	if n.Unit.Map == "" || slices.ContainsFunc(entries, func(e Node) bool { return e.Text() != "" }) {
		return &typ{kind: instance, node: n}
	}
	if slices.ContainsFunc(entries, func(e Node) bool { return e.Op() == outline.Spread }) {
		return g.builtin(n, n.Unit.Map, nil, nil)
	}
	return g.builtin(n, n.Unit.Map, g.elements(mapped(entries, func(e Node) Node { return e.Kid(0) })), g.elements(entries))
}

func (g *Graph) unary(n Node) *typ {
	operand := g.typeOf(n.Kid(0))
	switch n.Text() {
	case "&":
		return operand
	case "*":
		if inner := g.dereferenced(n, operand); inner != nil {
			return inner
		}
		return operand
	case "type":
		if n.Unit.Structural { // the operand is a value, which may be a class
			return classOf(operand)
		}
		return classOf(classOf(operand.value()))
	case "!":
		return &typ{kind: foreign}
	}
	return g.operatorResult(n, operand)
}

func (g *Graph) binary(n Node) *typ {
	switch operands := n.From(0); n.Text() {
	case "==", "!=":
		return &typ{kind: foreign}
	case "&&":
		return g.typeOf(operands[len(operands)-1])
	case "||":
		return unite(mapped(operands, g.typeOf)...)
	case "|":
		if first := g.typeOf(operands[0]); first.is(class) || first.is(union) && first.args[0].is(class) {
			return unite(mapped(operands, g.typeOf)...)
		}
	}
	return g.operatorResult(n, mapped(n.From(0), g.typeOf)...)
}

// operatorResult returns the type that an operator gives. It is known only where no type of the repository can redefine it.
func (g *Graph) operatorResult(n Node, operands ...*typ) *typ {
	if n.Unit.PackageTypes { // no operator can be redefined, and a constant takes the other operand's type
		if i := slices.IndexFunc(operands, func(t *typ) bool { return !t.is(foreign) }); i >= 0 && (i == 0 || n.Text() != "<<" && n.Text() != ">>") {
			return operands[i]
		}
	}
	text := g.builtin(n, n.Unit.String)
	joins := n.Text() == "+" && text.kind == instance && slices.ContainsFunc(operands, func(t *typ) bool { return t.is(instance) && t.node == text.node })
	switch {
	case joins && (n.Unit.Box != "" || n.Unit.Structural):
		return text
	case len(operands) == 0 || slices.ContainsFunc(operands, (*typ).mayBeInRepo):
		return nil
	case joins:
		return text
	case words.In(n.Text(), "+ - * / %") && !slices.ContainsFunc(operands, func(t *typ) bool { return !isPrimitive(t) }):
		widest := operands[0]
		if last := operands[len(operands)-1]; g.asSupertype(widest, last.node) != nil {
			widest = last
		}
		if has(widest, n.Unit.Unbox) { // it is too narrow for arithmetic
			return g.invoke(n, widest, n.Unit.Unbox)
		}
		return widest
	}
	return &typ{kind: foreign}
}

// indexed gives a generic type or function its arguments, or takes an element.
func (g *Graph) indexed(n Node) *typ {
	base, given := g.typeOf(n.Kid(0)), n.From(1)
	switch {
	case base.is(class) && base.args[0].is(instance):
		made := *base.args[0]
		made.args = g.typeArguments(made.node, given)
		return classOf(&made)
	case base.is(function):
		made := *base
		for i, param := range typeParams(base.node) {
			if i < len(given) && g.declared(given[i]) != nil {
				made.env = made.env.with(param, g.declared(given[i]))
			}
		}
		return &made
	case base.is(foreign):
		made := *base
		made.args = slices.Concat(base.args, mapped(given, g.declared))
		if n.Op() == outline.Index && base.mayBeInRepo() {
			return nil
		}
		if n.Op() == outline.Index && !slices.ContainsFunc(given, func(index Node) bool { return g.typeOf(index).is(class) }) {
			return base
		}
		return &made
	case n.Op() == outline.Generic || len(given) != 1:
		return nil
	case n.Unit.Includes && g.concrete(base).is(instance) && (n.Unit.Index == "" || len(g.member(base, n.Unit.Index, Node{}).defs) == 0):
		return base
	}
	position, err := strconv.Atoi(given[0].Text())
	if err != nil || given[0].Op() != outline.Literal {
		position = -1
	}
	if given[0].Op() == outline.String && n.Unit.Structural && n.Unit.Untyped {
		if found := g.member(base, given[0].Text(), n); len(found.defs) > 0 {
			return g.resolveAmong(found, n).typ
		}
	}
	return g.element(n, base, position)
}

func (g *Graph) typeArguments(generic Node, given []Node) []*typ {
	params := typeParams(generic)
	args := make([]*typ, len(params))
	for i, argument := range given {
		if argument.Op() == outline.Pair {
			i = slices.IndexFunc(params, func(p Node) bool { return p.Text() == argument.Text() })
		}
		if i >= 0 && i < len(args) {
			args[i] = g.declared(argument)
		}
	}
	return args
}

// element returns the type of what a collection has at a position, or at any if that is negative.
func (g *Graph) element(at Node, collection *typ, position int) *typ {
	switch t := g.concrete(collection); {
	case t.is(tuple) && position < 0 && len(t.args) > 0:
		return unite(t.args...)
	case t.is(tuple):
		if position >= 0 && position < len(t.args) {
			return t.args[position]
		}
		return nil
	case t.is(union):
		return unite(mapped(t.args, func(a *typ) *typ { return g.element(at, a, position) })...)
	case t.is(foreign) && !t.mayBeInRepo():
		return t
	}
	return g.invoke(at, collection, at.Unit.Index)
}

// invoke returns the result type of a method, ignoring its arguments.
func (g *Graph) invoke(at Node, receiver *typ, name string) *typ {
	found := g.member(receiver, name, Node{})
	if name == "" || found.open || len(found.defs) == 0 || found.defs[0].Op() != outline.Func {
		return nil
	}
	return g.resultWith(at, &typ{kind: function, node: found.defs[0]}, found.envs[0])
}

// receiver returns the receiver type of the method that encloses a node.
func (g *Graph) receiver(n Node) *typ {
	inFunction := false
	for above := range n.Ancestors() {
		switch above.Op() {
		case outline.Func:
			inFunction = above.Text() != ""
			if g.table(above)[""] != nil { // a constructor that assigns its own fields
				return &typ{kind: instance, node: above}
			}
		case outline.Record:
			if inFunction {
				return g.typeOf(above)
			}
		case outline.Impl:
			t := g.declared(above.Kid(outline.ClassType))
			if t.is(function) { // a constructor
				return &typ{kind: instance, node: t.node}
			}
			return t
		case outline.Class:
			if above.Has(outline.Scope) {
				return nil
			}
			if !above.Has(outline.Variant) && (above.Text() != "" || above.Parent().Op() == outline.Call || inFunction) {
				return &typ{kind: parameter, node: above}
			}
		}
	}
	return nil
}

func (g *Graph) super(n Node) *typ {
	self := g.concrete(g.receiver(n))
	if !self.is(instance) {
		return nil
	}
	bases := g.bases(self)
	switch len(bases) {
	case 0:
		return &typ{kind: foreign}
	case 1:
		return bases[0]
	}
	return &typ{kind: intersection, args: bases}
}

// storedType returns the type of a field or a variable, given the node that declares it.
func (g *Graph) storedType(def Node) *typ {
	if def.Op() == outline.Let {
		if written := def.Kid(outline.LetType); written.Exists() {
			return g.declared(written)
		}
		if def.Text() == "" || def.Has(outline.Field) {
			return g.letType(def)
		}
	} else if def.Text() == "" || def.Site().Decl == nil {
		return g.typeOf(def.Kid(1))
	}
	// Without a declared type, it has the union of the types that its own class or file assigns to it.
	var types []*typ
	if value := def.Kid(outline.LetValue); def.Op() == outline.Let && value.Exists() {
		types = append(types, g.typeOf(value))
	}
	if def.Unit.Untyped {
		scope, form := g.container(def), outline.Select
		if !scope.Exists() {
			scope, form = def.Unit.Root(), outline.Name
		}
		for n := range scope.WithText(def.Text()) {
			if n.Op() == form && n.IsTarget() && !n.Binding().Exists() && (form == outline.Name || isReceiver(n.Kid(0))) {
				types = append(types, g.context(n))
			}
		}
	}
	if t := unite(types...); !t.is(null) {
		return t
	}
	return nil // it is given its value elsewhere
}

func isReceiver(n Node) bool {
	return n.Op() == outline.Self || n.Binding().Parent().Has(outline.Receiver)
}

// isTryBody reports whether a node may be the body of a try, which an outline writes as a block inside a block.
func isTryBody(n Node) bool {
	return n.Op() == outline.Block && !n.Has(outline.Flat) && n.Parent().Op() == outline.Block
}

// mayResume reports whether a node that follows the body of a try is a handler, written as an If, that does not exit.
func mayResume(n Node) bool { return n.Op() == outline.If && !Exits(n.Kid(1)) }

// Exits reports whether control never reaches the end of a statement.
func Exits(n Node) bool {
	switch n.Op() {
	case outline.Return, outline.Jump:
		return true
	case outline.Block:
		return slices.ContainsFunc(n.From(0), func(s Node) bool {
			return Exits(s) && (!isTryBody(s) || !slices.ContainsFunc(n.From(s.Position()+1), mayResume))
		})
	case outline.If:
		return Exits(n.Kid(1)) && Exits(n.Kid(2))
	}
	return false
}
