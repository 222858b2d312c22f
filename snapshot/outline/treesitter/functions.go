//go:build cgo

package treesitter

import (
	"cmp"
	"slices"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// function reads a declared function. Its parameters are the first locals, and the receiver is the next.
func (w *walker) function(it item, method bool) {
	w.typeParameters(it.node)
	parameters, receiver := parametersOf(it.node), cmp.Or(w.lists["receiver"], "self")
	if len(parameters) > 0 && (parameters[0].first("self") != nil || w.has("receivers", parameters[0].part("name").String()) ||
		method && w.is("receiver-first") && w.marked(it, "static-marks") == "") {
		receiver, parameters = cmp.Or(parameters[0].part("name").lastName(), parameters[0].lastName(), receiver), parameters[1:]
	}
	w.Decl.Params, w.Decl.Locals = len(parameters), len(parameters)+1
	w.attributes(it.attributes)
	if method || !w.is("receiver-first") {
		w.BindAs(receiver, w.in.self, int32(len(parameters)))
	}
	for i, parameter := range parameters {
		w.Decl.Parameters = append(w.Decl.Parameters, w.parameter(parameter, int32(i)))
	}
	if w.result = w.typeExpr(it.part("result"), w.NewStatement()); w.result != nil {
		w.Decl.Results = []*outline.Expr{w.result}
	}
	w.returns = outline.Return
	w.body(it.node)
	w.macroRules(it.node)
	w.generatedSetter(it)
	if w.Decl.Results == nil && w.result != nil {
		w.Decl.Results = []*outline.Expr{w.result}
	}
}

// generatedSetter takes an abstract method of a builder to set the member of that name in the type round it.
func (w *walker) generatedSetter(it item) {
	if w.Decl.Abstract && w.Decl.Params == 1 && w.in.outer != nil && w.has("builders", w.in.part("name").String()) {
		group := w.NewStatement()
		w.imply(0, group, outline.Read, it.node)
		w.use(outline.Use{Form: outline.Member, Name: w.Decl.Name, Of: own(w.in.outer.owner), Mode: outline.Write, Group: group}, it.node)
	}
}

func parametersOf(function *node) []*node {
	list := function.part("parameters")
	if list.is(aName) {
		return []*node{list}
	}
	return slices.DeleteFunc(list.operands(), func(n *node) bool { return n.is(ignored, aTag) })
}

// parameter binds the names of one parameter, whose value is a local.
func (w *walker) parameter(n *node, local int32) outline.Parameter {
	target, group := n, w.NewStatement()
	var typ *outline.Expr
	if n.is(aParameter, aDefault) {
		target, typ = n.part("name"), w.typeExpr(n.part("type"), group)
		w.attributes(item{node: n}.unwrap()[0].attributes)
	}
	if value := n.part("value"); value != nil {
		w.expr(value, group, outline.Read)
		w.imply(local, group, outline.Write, n)
	}
	if !target.is(aName) {
		group = w.NewStatement()
		w.imply(local, group, outline.Read, n)
		w.pattern(target, typ, group, true)
		return outline.Parameter{Type: typ}
	}
	if w.Decl.Test && w.is("fixtures") && w.Depth == 0 {
		typ = cmp.Or(typ, draft.Wrap(outline.Result, w.name(target, group, outline.Call)))
	}
	b := w.BindAs(target.lastName(), typ, local)
	if w.isProperty(n) {
		group = w.NewStatement()
		w.local(b, group, outline.Read, n)
		w.use(outline.Use{Form: outline.Member, Name: b.Name, Of: w.in.self, Mode: outline.Write, Group: group}, n)
		w.stored[qualify(w.in.owner, b.Name)] = typ
	}
	return outline.Parameter{Name: b.Name, Type: typ}
}

// body reads a function's statements, or the expression that stands for them.
func (w *walker) body(function *node) {
	switch body := function.part("body"); {
	case body == nil:
	case !body.is(aBlock):
		w.expected(body, w.Group(w.returns, outline.NoGroup, ""), w.result)
	case w.is("tail-values") && function.part("result") != nil:
		w.block(body, w.Group(w.returns, outline.NoGroup, ""))
	default:
		w.block(body, outline.NoGroup)
	}
}

// closureLiteral reads a function that is written in another. One that is
// handed to a call runs on behalf of whatever else that is given.
func (w *walker) closureLiteral(n *node, group int32) {
	guard, handed := w.Guard, w.Decl.Groups[group].Shape == outline.Argument
	if handed {
		guard = w.Decl.Groups[group].Parent
	}
	closure, returns, result := w.Closure, w.returns, w.result
	w.inBlock(guard, n, func() {
		w.Closure, w.returns, w.result = w.Depth, outline.Statement, nil
		for _, parameter := range parametersOf(n) {
			local := w.NewLocal()
			if handed { // it is called with something that the call has
				w.imply(local, guard, outline.Write, n)
			}
			w.parameter(parameter, local)
		}
		w.OutOfOrder(func() { w.body(n) })
	})
	w.Closure, w.returns, w.result = closure, returns, result
}
