//go:build cgo

package treesitter

import (
	"cmp"
	"math"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

func (w *walker) call(n *node, parent int32) *outline.Expr {
	function, arguments := n.callee(), n.part("arguments").operands()
	if single := n.part("arguments"); single.is(aText, aGather) {
		arguments = []*node{single}
	}
	name := function.lastName()
	if w.has("own-base", name) && len(arguments) == 0 {
		return w.base(n, w.NewStatement(), outline.Read)
	}
	group := w.CountedGroup(outline.Invocation, parent, name, len(arguments))
	if object := function.part("object"); w.has("comparisons", name) && object.is(aText) {
		w.literal(object, group, outline.Read|outline.Compared)
		function = nil
	}
	callee := w.expr(function, group, outline.Call)
	if last := len(w.Decl.Uses) - 1; last >= 0 && w.Decl.Uses[last].Group == group && w.Decl.Uses[last].Is(outline.Call) {
		w.Decl.Uses[last].Arguments = uint8(min(len(arguments), math.MaxUint8))
	}
	if w.has("key-calls", name) && len(arguments) > 0 && callee != nil {
		w.entry(callee.Of, arguments[0], group, outline.Read)
	}
	var first *outline.Expr
	for i, argument := range arguments {
		own := int32(len(w.Decl.Groups))
		if typ := w.argument(argument, group, i, callee); i == 0 && !argument.is(aKeyword) {
			first = typ
		}
		w.writesByName(name, argument, own, first)
	}
	w.statement(n.first("class_body"), outline.NoGroup)
	switch {
	case w.has("wrapping-calls", name) && len(arguments) == 1:
		return first
	case w.has("same-type-calls", name) && callee != nil && callee.Op == outline.Selected:
		return callee.Of
	case n.first("type_arguments/0") != nil && !n.says("new"):
		return w.typeExpr(n.first("type_arguments/0"), group)
	}
	return draft.Wrap(outline.Result, callee)
}

// argument reads one argument. What a record's constructor is given goes into a field.
func (w *walker) argument(n *node, call int32, position int, callee *outline.Expr) *outline.Expr {
	group, field := w.CountedGroup(outline.Argument, call, "", position), outline.Positional(position)
	if n.is(aKeyword) {
		field = n.part("name").lastName()
		w.Decl.Groups[group].Label, n = field, n.part("value")
	} else if w.has("splats", n.name) {
		field = outline.EveryField
	}
	typ := w.expected(n, group, &outline.Expr{Op: outline.Accepted, Index: w.Decl.Groups[group].Count, Of: callee})
	if w.is("record-calls") && isCapital(w.Decl.Groups[call].Label) && callee != nil && n != nil {
		w.use(outline.Use{Form: outline.Member, Name: field, Of: draft.Wrap(outline.Built, callee), Mode: outline.Write, Group: group}, n)
	}
	return typ
}

func (w *walker) composite(n *node, parent int32, typ *outline.Expr, mode outline.Mode) *outline.Expr {
	group := w.Group(outline.Composite, parent, n.part("type").lastName())
	typ = cmp.Or(w.typeExpr(n.part("type"), group), typ)
	for _, entry := range cmp.Or(n.part("body"), n).operands() {
		if entry.is(aTag) {
			continue
		}
		key, value := entry.part("name"), entry.part("value")
		if n.is(aRecord) && !entry.is(aPair) && (entry.is(aName) || w.has("shorthands", entry.name)) {
			key, value = cmp.Or(entry.first("$"), entry), cmp.Or(entry.first("$"), entry)
		} else if !entry.is(aPair) {
			key, value = nil, entry
		}
		switch {
		case key.is(aName) && !w.is("quoted-keys"), key.is(aText) && w.is("function-values"):
			field := w.Group(outline.Entry, group, key.lastName())
			w.expected(value, field, &outline.Expr{Op: outline.Selected, Name: key.lastName(), Of: typ})
			w.selected(cmp.Or(typ, &outline.Expr{Op: outline.Other}), key, field, outline.Write)
		case key.is(aText):
			field := w.Group(outline.Entry, group, key.value())
			w.literal(key, field, outline.Read|outline.Key|outline.Write)
			w.expected(value, field, nil)
			w.entry(nil, key, field, outline.Write)
		case value.is(aText):
			w.literal(value, w.Group(outline.Entry, group, ""), outline.Read|mode&outline.Compared)
		case len(entry.children) > 0 || entry.is(aName):
			element := w.Group(outline.Entry, group, "")
			w.expr(key, element, outline.Read|outline.Compared)
			w.expected(value, element, draft.Wrap(outline.Element, typ))
		}
	}
	if typ != nil && typ.Op == outline.Accepted {
		return nil
	}
	return typ
}
