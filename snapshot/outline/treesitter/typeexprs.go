//go:build cgo

package treesitter

import (
	"cmp"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// typeExpr records the uses in a type, and returns it.
func (w *walker) typeExpr(n *node, group int32) *outline.Expr {
	return w.typeUse(n, group, outline.Read)
}

func (w *walker) typeUse(n *node, group int32, mode outline.Mode) (typ *outline.Expr) {
	switch {
	case n == nil || n.is(ignored, aTag) || w.has("unknown-types", n.text):
		return nil
	case n.is(aBasic) || w.has("basic-types", n.text) || w.has("shapes", n.name):
		return &outline.Expr{Op: outline.Other}
	case n.is(aName, aMember, aCall):
		return w.expr(n, group, mode)
	case n.is(aText) && w.is("quoted-keys"):
		return &outline.Expr{Op: outline.Named, Name: n.value()}
	case n.is(anArray):
		return &outline.Expr{Op: outline.Collection, Of: w.typeExpr(n.part("element"), group)}
	case n.is(aGeneric, anIndex):
		return w.generic(n, group, mode)
	case n.is(aText):
		return nil
	}
	// A reference or an annotation stands for what it wraps, and a union for its one declared type.
	count := 0
	for _, operand := range n.operands() {
		if inner := w.typeExpr(operand, group); inner != nil && (inner.Op != outline.Other || len(n.operands()) == 1) {
			typ, count = inner, count+1
		}
	}
	if count != 1 || w.has("opaque-types", n.name) {
		return nil
	}
	return typ
}

func (w *walker) generic(n *node, group int32, mode outline.Mode) *outline.Expr {
	var first, last *outline.Expr
	for _, argument := range n.all("index") {
		last = w.typeExpr(argument, group)
		first = cmp.Or(first, last)
	}
	name := cmp.Or(n.part("object"), n.part("name"))
	base := w.expr(name, group, mode)
	switch {
	case mode&outline.Call != 0:
		return base
	case w.has("wrapping-types", name.lastName()):
		return first
	case w.has("collections", name.lastName()):
		return &outline.Expr{Op: outline.Collection, Of: last}
	}
	return draft.Wrap(outline.Instance, base)
}
