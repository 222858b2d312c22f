package golang

import (
	"go/ast"
	"go/token"
	"strconv"

	"github.com/needle/needle/snapshot/outline"
)

type node = outline.Syntax

// The methods by which builtins.txt says what an index, a range and a receive give.
const (
	indexMethod = "at__"
	rangeMethod = "each__"
)

func (r *reader) at(op outline.Op, source ast.Node, text string, kids ...*node) *node {
	return &node{Op: op, Flags: r.implicit, Line: r.line(source.Pos()), Text: text, Kids: kids}
}

func flagged(n *node, flags outline.Flags) *node {
	n.Flags |= flags
	return n
}

func flat(kids ...*node) *node {
	if len(kids) == 0 {
		return nil
	}
	return &node{Op: outline.Block, Flags: outline.Flat, Kids: kids}
}

func (r *reader) builtin(source ast.Node, name string) *node {
	return flagged(r.at(outline.Name, source, name), outline.Builtin|outline.Implicit)
}

// method returns a call that the source implies.
func (r *reader) method(receiver ast.Expr, name string) *node {
	callee := flagged(r.at(outline.Select, receiver, name, r.expr(receiver)), outline.Implicit)
	return flagged(r.at(outline.Call, receiver, "", callee), outline.Implicit)
}

// once reads code that several names share. It is a use of what it names only the first time.
func (r *reader) once(first bool, read func() *node) *node {
	outer := r.implicit
	if !first {
		r.implicit = outline.Implicit
	}
	n := read()
	r.implicit = outer
	return n
}

func (r *reader) implicitly(read func() *node) *node { return r.once(false, read) }

func (r *reader) exprs(list ...ast.Expr) []*node {
	nodes := make([]*node, len(list))
	for i, e := range list {
		nodes[i] = r.expr(e)
	}
	return nodes
}

// expr reads an expression or a type, which may be missing.
func (r *reader) expr(expression ast.Expr) *node {
	if expression == nil || !r.enter() {
		return nil
	}
	defer r.leave()
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return r.expr(e.X)
	case *ast.StarExpr:
		return r.at(outline.Unary, e, "*", r.expr(e.X))
	case *ast.CompositeLit:
		return r.composite(e, nil)
	case *ast.StructType:
		return r.members(e, e.Fields, 0)
	case *ast.InterfaceType:
		return r.members(e, e.Methods, outline.Abstract)
	case *ast.ArrayType:
		return r.at(outline.Generic, e, "", r.builtin(e, "slice"), r.expr(e.Elt), r.expr(e.Len))
	case *ast.Ellipsis:
		return r.at(outline.Generic, e, "", r.builtin(e, "slice"), r.expr(e.Elt))
	case *ast.ChanType:
		return r.at(outline.Generic, e, "", r.builtin(e, "channel"), r.expr(e.Value))
	case *ast.MapType:
		value := r.expr(e.Value)
		r.owner = ""
		return r.at(outline.Generic, e, "", r.builtin(e, "mapping"), r.expr(e.Key), value)
	}
	r.owner = ""
	return r.value(expression)
}

func (r *reader) value(expression ast.Expr) *node {
	switch e := expression.(type) {
	case *ast.Ident:
		return r.ident(e)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); e.Kind == token.STRING && err == nil && len(text) <= outline.MaxString {
			return r.at(outline.String, e, text)
		}
		return r.at(outline.Literal, e, e.Value[:min(len(e.Value), 64)])
	case *ast.SelectorExpr:
		return r.at(outline.Select, e.Sel, e.Sel.Name, r.expr(e.X))
	case *ast.CallExpr:
		kids := append([]*node{r.expr(e.Fun)}, r.exprs(e.Args...)...)
		if last := len(kids) - 1; e.Ellipsis.IsValid() {
			kids[last] = r.at(outline.Spread, e.Args[last-1], "", kids[last])
		}
		return r.at(outline.Call, e, "", kids...)
	case *ast.FuncLit:
		return r.signature(nil, e.Type, e.Body)
	case *ast.FuncType:
		return r.signature(nil, e, nil)
	case *ast.UnaryExpr:
		return r.unary(e)
	case *ast.BinaryExpr:
		return r.at(outline.Binary, e.Y, e.Op.String(), r.expr(e.X), r.expr(e.Y))
	case *ast.IndexExpr:
		return r.at(outline.Index, e.Index, "", r.expr(e.X), r.expr(e.Index))
	case *ast.IndexListExpr:
		return r.at(outline.Generic, e.Indices[0], "", append([]*node{r.expr(e.X)}, r.exprs(e.Indices...)...)...)
	case *ast.SliceExpr:
		return flagged(r.at(outline.Block, e, "", r.at(outline.Other, e, "", r.exprs(e.Low, e.High, e.Max)...), r.expr(e.X)), outline.Valued)
	case *ast.TypeAssertExpr:
		if e.Type == nil {
			return r.expr(e.X)
		}
		return r.at(outline.Cast, e.Type, "", r.expr(e.X), r.expr(e.Type))
	}
	return r.at(outline.Other, expression, "")
}

func (r *reader) ident(e *ast.Ident) *node {
	switch e.Name {
	case "_":
		return r.at(outline.Other, e, "")
	case "nil":
		return flagged(r.at(outline.Literal, e, e.Name), outline.Null)
	case "true", "false":
		return r.at(outline.Literal, e, e.Name)
	case "iota":
		r.sawIota = true
	}
	return r.at(outline.Name, e, e.Name)
}

func (r *reader) unary(e *ast.UnaryExpr) *node {
	switch _, literal := e.X.(*ast.CompositeLit); {
	case e.Op == token.ARROW:
		return r.method(e.X, indexMethod)
	case e.Op == token.AND && literal:
		return r.expr(e.X)
	case e.Op == token.AND:
		return flagged(r.at(outline.Unary, e, "&", r.expr(e.X)), outline.Mutable)
	}
	return r.at(outline.Unary, e, e.Op.String(), r.expr(e.X))
}

// several reads an expression that gives several values. Other than a call, it gives one and whether there was one.
func (r *reader) several(e ast.Expr) *node {
	if _, call := ast.Unparen(e).(*ast.CallExpr); call {
		return r.expr(e)
	}
	return r.at(outline.Tuple, e, "", r.expr(e), r.at(outline.Literal, e, "true"))
}

// composite reads a literal. One inside a collection may leave its type to the outer one.
func (r *reader) composite(e *ast.CompositeLit, typ ast.Expr) *node {
	if !r.enter() {
		return nil
	}
	defer r.leave()
	record := r.at(outline.Record, e, "", r.expr(e.Type))
	if r.owner = ""; e.Type != nil {
		typ = e.Type
	}
	var element ast.Expr
	switch collection := typ.(type) {
	case *ast.ArrayType:
		element = collection.Elt
	case *ast.MapType:
		element = collection.Value
	}
	item := func(value ast.Expr) *node {
		if literal, ok := value.(*ast.CompositeLit); ok {
			return r.composite(literal, element)
		}
		return r.expr(value)
	}
	for _, entry := range e.Elts {
		pair, keyed := entry.(*ast.KeyValueExpr)
		if !keyed {
			record.Kids = append(record.Kids, item(entry))
		} else if field, ok := pair.Key.(*ast.Ident); ok && element == nil {
			record.Kids = append(record.Kids, r.at(outline.Pair, field, field.Name, nil, item(pair.Value)))
		} else {
			record.Kids = append(record.Kids, r.at(outline.Pair, pair, "", r.expr(pair.Key), item(pair.Value)))
		}
	}
	return record
}

// fields reads parameters, with one Let for each name.
func (r *reader) fields(list *ast.FieldList) *node {
	var lets []*node
	for i := 0; list != nil && i < len(list.List); i++ {
		field := list.List[i]
		for j := range max(1, len(field.Names)) {
			let := r.at(outline.Let, field, "", nil, nil, r.once(j == 0, func() *node { return r.expr(field.Type) }))
			if _, variadic := field.Type.(*ast.Ellipsis); variadic {
				let.Flags |= outline.Variadic
			}
			if j < len(field.Names) {
				let.Kids[outline.LetPattern] = r.bind(field.Names[j])
			}
			lets = append(lets, let)
		}
	}
	return flat(lets...)
}

// signature reads a function, whose receiver and body may be missing.
func (r *reader) signature(receiver *ast.FieldList, typ *ast.FuncType, body *ast.BlockStmt) *node {
	locals, results := r.locals, r.results
	defer func() { r.locals, r.results = locals, results }()
	r.locals, r.results = nil, nil
	function := r.at(outline.Func, typ, "", nil, r.fields(typ.TypeParams), r.fields(typ.Params), nil, nil)
	if self := r.fields(receiver); self != nil {
		self.Kids[0].Flags |= outline.Receiver
		if params := function.Kids[outline.FuncParams]; params != nil {
			self.Kids = append(self.Kids, params.Kids...)
		}
		function.Kids[outline.FuncParams] = self
	}
	var variables []*node
	if declared := r.fields(typ.Results); declared != nil {
		result := r.at(outline.Tuple, typ.Results, "")
		for _, let := range declared.Kids {
			result.Kids = append(result.Kids, let.Kids[outline.LetType])
		}
		if function.Kids[outline.FuncResult] = result; len(result.Kids) == 1 {
			function.Kids[outline.FuncResult] = result.Kids[0]
		}
		for _, field := range typ.Results.List {
			r.results = append(r.results, field.Names...)
		}
		if r.results != nil {
			variables = r.implicitly(func() *node { return r.fields(typ.Results) }).Kids
		}
	}
	if body != nil {
		function.Kids[outline.FuncBody] = r.at(outline.Block, body, "", append(variables, r.statements(body.List)...)...)
	}
	return function
}
