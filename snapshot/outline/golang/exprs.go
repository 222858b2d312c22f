package golang

import (
	"go/ast"
	"go/token"
	"strconv"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// expr records the uses in an expression, which may be missing, and returns its type.
func (w *walker) expr(expression ast.Expr, group int32, mode outline.Mode) *outline.Expr {
	if !w.reader.enter() {
		return nil
	}
	defer w.reader.leave()
	switch e := expression.(type) {
	case nil:
	case *ast.Ident:
		return w.ident(e, group, mode)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); e.Kind == token.STRING && err == nil && len(text) <= draft.MaxLiteral {
			w.use(outline.Use{Form: outline.Literal, Name: text, Mode: mode, Group: group}, e.Pos())
		}
	case *ast.SelectorExpr:
		return w.selector(e, group, mode)
	case *ast.CallExpr:
		return w.call(e, group)
	case *ast.CompositeLit:
		return w.composite(e, group, nil)
	case *ast.FuncLit:
		w.closureLiteral(e, group)
	case *ast.ParenExpr:
		return w.expr(e.X, group, mode)
	case *ast.StarExpr:
		return w.expr(e.X, group, mode)
	case *ast.UnaryExpr:
		return w.unary(e, group)
	case *ast.BinaryExpr:
		return w.binary(e, group)
	case *ast.IndexExpr:
		key := outline.Read | outline.Key
		if _, literal := e.Index.(*ast.BasicLit); literal && mode == outline.Write {
			key |= outline.Write
		}
		w.expr(e.Index, group, key)
		if mode&outline.Write != 0 {
			mode |= outline.Revises
		}
		if mode&outline.Call != 0 {
			return draft.Wrap(outline.Instance, w.expr(e.X, group, mode))
		}
		return elementOf(w.expr(e.X, group, mode))
	case *ast.IndexListExpr:
		for _, argument := range e.Indices {
			w.typeExpr(argument, group)
		}
		return draft.Wrap(outline.Instance, w.expr(e.X, group, mode))
	case *ast.SliceExpr:
		for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
			w.expr(bound, group, outline.Read)
		}
		return w.expr(e.X, group, mode)
	case *ast.TypeAssertExpr:
		w.expr(e.X, group, outline.Read)
		return w.typeExpr(e.Type, group)
	case *ast.ArrayType, *ast.MapType, *ast.ChanType, *ast.StructType, *ast.InterfaceType, *ast.FuncType:
		return w.typeExpr(e, group)
	}
	return nil
}

func (w *walker) ident(name *ast.Ident, group int32, mode outline.Mode) *outline.Expr {
	b := w.Bindings[name.Name]
	switch {
	case b != nil:
		// One err is shared by statements that have nothing else in common.
		if b.Local == draft.OnlyType || name.Name == "_" || name.Name == "err" {
			w.Share(b, mode)
		} else {
			w.Touch(b, group, mode, w.reader.line(name.Pos()))
		}
		return b.Type
	case name.Name == "iota":
		w.sawIota = true
		return nil
	case name.Name == "_" || name.Name == "nil" || name.Name == "true" || name.Name == "false" || name.Name == "any":
		return nil
	case isBasic(name):
		return &outline.Expr{Op: outline.Other}
	}
	w.use(outline.Use{Form: outline.Global, Name: name.Name, Mode: mode, Group: group}, name.Pos())
	return &outline.Expr{Op: outline.Named, Name: name.Name}
}

func (w *walker) selector(e *ast.SelectorExpr, group int32, mode outline.Mode) *outline.Expr {
	base := mode&^draft.OperandModes | outline.Base
	if mode&outline.Call != 0 {
		base = outline.Read
		switch e.Sel.Name {
		case "Store", "Swap", "CompareAndSwap", "Set", "Add", "Put", "Push", "Insert":
			// A local is left out: what is registered on one says nothing of the rest of it.
			if _, member := e.X.(*ast.SelectorExpr); member || w.isGlobal(e.X) {
				base = outline.Write | outline.Revises
			}
		}
	}
	of := w.expr(e.X, group, base)
	if typ, ok := w.records[of][e.Sel.Name]; ok {
		return typ
	}
	w.use(outline.Use{Form: outline.Member, Name: e.Sel.Name, Of: of, Mode: mode, Group: group}, e.Sel.Pos())
	return &outline.Expr{Op: outline.Selected, Name: e.Sel.Name, Of: of}
}

// binding returns what an expression stands for, if it is a local name.
func (w *walker) binding(e ast.Expr) *draft.Binding {
	if name, ok := e.(*ast.Ident); ok {
		return w.Bindings[name.Name]
	}
	return nil
}

func (w *walker) isGlobal(e ast.Expr) bool {
	name, ok := e.(*ast.Ident)
	return ok && w.Bindings[name.Name] == nil
}

func (w *walker) unary(e *ast.UnaryExpr, group int32) *outline.Expr {
	switch e.Op {
	case token.AND:
		return w.expr(e.X, group, outline.Write|outline.Address)
	case token.ARROW:
		return elementOf(w.expr(e.X, group, outline.Read))
	default:
		return w.expr(e.X, group, outline.Read)
	}
}

func (w *walker) binary(e *ast.BinaryExpr, group int32) *outline.Expr {
	mode := outline.Read | outline.Fragment
	if e.Op == token.EQL || e.Op == token.NEQ {
		mode = outline.Read | outline.Compared
	}
	left := w.expr(e.X, group, mode)
	w.expr(e.Y, group, mode)
	return left
}

func (w *walker) call(e *ast.CallExpr, parent int32) *outline.Expr {
	name, _ := baseName(e.Fun)
	group := w.CountedGroup(outline.Invocation, parent, name, len(e.Args))
	callee := w.expr(e.Fun, group, outline.Call)
	builtin := w.isGlobal(e.Fun)
	var first *outline.Expr
	for i, argument := range e.Args {
		child := w.CountedGroup(outline.Argument, group, "", i)
		mode := outline.Read
		if i == 0 && builtin && (name == "copy" || name == "delete" || name == "clear") {
			mode = outline.Write | outline.Address
		}
		if typ := w.expr(argument, child, mode); i == 0 {
			first = typ
		}
		if b := w.binding(e.Fun); b != nil && len(b.Params) > 0 {
			w.Imply(b.Params[min(i, len(b.Params)-1)], child, outline.Write, w.reader.line(argument.Pos()))
		}
		w.dropIfEmpty(child)
	}
	switch {
	case builtin && (name == "new" || name == "make" || name == "append"):
		return first
	case callee != nil && callee.Op != outline.Named && callee.Op != outline.Selected && callee.Op != outline.Instance:
		return callee // a conversion to a type that has no name
	default:
		return draft.Wrap(outline.Result, callee)
	}
}

// composite reads a literal. One inside a collection may leave its type to the outer one.
func (w *walker) composite(e *ast.CompositeLit, parent int32, typ *outline.Expr) *outline.Expr {
	label, _ := baseName(e.Type)
	if e.Type == nil {
		label = w.typeName(typ)
	}
	group := w.Group(outline.Composite, parent, label)
	if e.Type != nil {
		typ = w.typeExpr(e.Type, group)
	}
	w.owns = false
	collection := typ != nil && typ.Op == outline.Collection
	element := elementOf(typ)
	for i, item := range e.Elts {
		key, value := ast.Expr(nil), item
		if pair, ok := item.(*ast.KeyValueExpr); ok {
			key, value = pair.Key, pair.Value
		}
		field, keyed := key.(*ast.Ident)
		switch {
		case w.records[typ] != nil && keyed:
			w.item(value, w.Group(outline.Entry, group, field.Name), nil)
		case !collection && keyed:
			w.entry(value, group, outline.Use{Name: field.Name, Of: typ}, element)
		case !collection && key == nil && w.records[typ] == nil:
			w.entry(value, group, outline.Use{Name: outline.Positional(i), Of: typ}, element)
		default:
			child := w.Group(outline.Entry, group, "")
			w.expr(key, child, outline.Read|outline.Compared)
			w.item(value, child, element)
			w.dropIfEmpty(child)
		}
	}
	return typ
}

// entry reads the value of one field of a struct literal.
func (w *walker) entry(value ast.Expr, parent int32, field outline.Use, element *outline.Expr) {
	field.Form, field.Mode, field.Group = outline.Member, outline.Write, w.Group(outline.Entry, parent, field.Name)
	w.item(value, field.Group, element)
	w.use(field, value.Pos())
}

func (w *walker) item(value ast.Expr, group int32, element *outline.Expr) {
	if literal, ok := value.(*ast.CompositeLit); ok {
		w.composite(literal, group, element)
	} else {
		w.expr(value, group, outline.Read)
	}
}

// closureLiteral reads a function literal. One that is handed to a call or a
// struct runs on behalf of whatever else that is given.
func (w *walker) closureLiteral(e *ast.FuncLit, group int32) {
	guard := w.Guard
	if g := w.Decl.Groups[group]; g.Shape == outline.Argument || g.Shape == outline.Entry {
		guard = g.Parent
	}
	outer := w.Closure
	w.InBlock(guard, func() {
		w.Closure = w.Depth
		w.signature(e.Type)
		w.OutOfOrder(func() { w.body(e.Type, e.Body, false) })
	})
	w.Closure = outer
}
