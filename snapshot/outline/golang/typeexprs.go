package golang

import (
	"go/ast"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// typeExpr records the uses in a type, which may be missing, and returns it.
func (w *walker) typeExpr(expression ast.Expr, group int32) *outline.Expr {
	if !w.reader.enter() {
		return nil
	}
	defer w.reader.leave()
	switch e := expression.(type) {
	case *ast.StarExpr:
		return w.typeExpr(e.X, group)
	case *ast.ParenExpr:
		return w.typeExpr(e.X, group)
	case *ast.ArrayType:
		w.expr(e.Len, group, outline.Read)
		return w.collection(e.Elt, group)
	case *ast.Ellipsis:
		return w.collection(e.Elt, group)
	case *ast.ChanType:
		return w.collection(e.Value, group)
	case *ast.MapType:
		typ := w.collection(e.Value, group)
		w.owns = false
		typ.By = w.typeExpr(e.Key, group)
		return typ
	case *ast.StructType:
		return w.members(e.Fields, false, group)
	case *ast.InterfaceType:
		if owned := w.owns; w.members(e.Methods, true, group) != nil && owned {
			return &outline.Expr{Op: outline.Inline}
		}
		return nil // any type may be behind it
	}
	w.owns = false
	switch e := expression.(type) {
	case *ast.FuncType:
		w.fieldTypes(e.Params)
		w.fieldTypes(e.Results)
		return nil
	case *ast.IndexExpr:
		w.typeExpr(e.Index, group)
		return draft.Wrap(outline.Instance, w.typeExpr(e.X, group))
	default:
		return w.expr(e, group, outline.Read)
	}
}

func (w *walker) collection(element ast.Expr, group int32) *outline.Expr {
	return &outline.Expr{Op: outline.Collection, Of: w.typeExpr(element, group)}
}

func elementOf(collection *outline.Expr) *outline.Expr {
	if collection != nil && collection.Op == outline.Collection {
		return collection.Of
	}
	return draft.Wrap(outline.Element, collection)
}

// nthResult returns the type of one of several values that an expression gives.
func nthResult(first *outline.Expr, n int) *outline.Expr {
	switch {
	case n == 0:
		return first
	case first == nil || first.Op != outline.Result:
		return nil
	default:
		return &outline.Expr{Op: outline.Result, Index: int16(n), Of: first.Of}
	}
}

// typeName returns the name of a type, or of what it collects.
func (w *walker) typeName(typ *outline.Expr) string {
	for ; typ != nil && w.reader.spend(1); typ = typ.Of {
		if typ.Name != "" {
			return typ.Name
		}
	}
	return ""
}

func isIdent(e ast.Expr, name string) bool {
	ident, ok := e.(*ast.Ident)
	return ok && ident.Name == name
}

func isBasic(e ast.Expr) bool {
	ident, ok := e.(*ast.Ident)
	if !ok {
		return false
	}
	switch ident.Name {
	case "bool", "byte", "rune", "string", "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16",
		"uint32", "uint64", "uintptr", "float32", "float64", "complex64", "complex128":
		return true
	}
	return false
}
