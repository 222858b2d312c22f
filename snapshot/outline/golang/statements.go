package golang

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

func (w *walker) statements(list []ast.Stmt) {
	for _, statement := range list {
		w.statement(statement)
	}
}

func (w *walker) statement(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.ExprStmt:
		w.discard(s.X)
	case *ast.GoStmt:
		w.discard(s.Call)
	case *ast.DeferStmt:
		w.discard(s.Call)
	case *ast.AssignStmt:
		w.assign(s.Lhs, s.Tok, s.Rhs, nil)
	case *ast.IncDecStmt:
		w.expr(s.X, w.NewStatement(), outline.Read|outline.Write|outline.Revises)
	case *ast.SendStmt:
		group, _ := w.evaluate(s.Value)
		w.expr(s.Chan, group, outline.Write)
	case *ast.DeclStmt:
		w.localDecl(s.Decl)
	case *ast.ReturnStmt:
		w.returnStatement(s)
	case *ast.LabeledStmt:
		w.Unordered = true // a goto may come back to it
		w.statement(s.Stmt)
	case *ast.BlockStmt:
		w.guarded(w.Guard, s.List)
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		w.InBlock(w.Guard, func() { w.control(s) })
	}
}

// evaluate reads an expression, which may be missing, in a statement of its own.
func (w *walker) evaluate(e ast.Expr) (int32, *outline.Expr) {
	group := w.NewStatement()
	return group, w.expr(e, group, outline.Read)
}

// discard reads an expression whose value goes nowhere.
func (w *walker) discard(e ast.Expr) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		w.call(call, outline.NoGroup)
	} else {
		w.evaluate(e)
	}
}

func (w *walker) guarded(guard int32, list []ast.Stmt) {
	w.InBlock(guard, func() { w.statements(list) })
}

func (w *walker) control(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.IfStmt:
		w.statement(s.Init)
		condition, _ := w.evaluate(s.Cond)
		w.guarded(condition, s.Body.List)
		if block, ok := s.Else.(*ast.BlockStmt); ok {
			w.guarded(condition, block.List)
		} else {
			w.statement(s.Else) // the next test of a chain is about something else
		}
	case *ast.ForStmt:
		w.statement(s.Init)
		w.OutOfOrder(func() {
			condition, _ := w.evaluate(s.Cond)
			w.guarded(w.Guard, []ast.Stmt{s.Post})
			w.guarded(condition, s.Body.List)
		})
	case *ast.RangeStmt:
		group, collection := w.evaluate(s.X)
		w.store(s.Key, s.Tok, draft.Wrap(outline.KeyOf, collection), group, outline.Write)
		w.store(s.Value, s.Tok, elementOf(collection), group, outline.Write)
		w.OutOfOrder(func() { w.guarded(group, s.Body.List) })
	case *ast.SwitchStmt:
		w.statement(s.Init)
		tag, _ := w.evaluate(s.Tag)
		w.cases(s.Body, tag, "")
	case *ast.TypeSwitchStmt:
		w.typeSwitch(s)
	case *ast.SelectStmt:
		for _, clause := range s.Body.List {
			if comm, ok := clause.(*ast.CommClause); ok {
				w.guarded(w.Guard, append([]ast.Stmt{comm.Comm}, comm.Body...))
			}
		}
	}
}

func (w *walker) typeSwitch(s *ast.TypeSwitchStmt) {
	w.statement(s.Init)
	var tested ast.Expr
	name := "_"
	switch assign := s.Assign.(type) {
	case *ast.ExprStmt:
		tested = assign.X
	case *ast.AssignStmt:
		name, _ = baseName(assign.Lhs[0])
		tested = assign.Rhs[0]
	}
	tag, _ := w.evaluate(tested)
	w.cases(s.Body, tag, name)
}

// cases reads the clauses of a switch. In a switch on types, each binds a name.
func (w *walker) cases(body *ast.BlockStmt, tag int32, name string) {
	for _, statement := range body.List {
		clause, ok := statement.(*ast.CaseClause)
		if !ok {
			continue
		}
		w.InBlock(tag, func() {
			group := w.NewStatement()
			var typ *outline.Expr
			for _, e := range clause.List {
				typ = w.expr(e, group, outline.Read|outline.Compared)
			}
			if len(clause.List) != 1 {
				typ = nil
			}
			if name != "" {
				w.store(&ast.Ident{NamePos: clause.Pos(), Name: name}, token.DEFINE, typ, tag, outline.Write)
			}
			w.guarded(group, clause.Body)
		})
	}
}

func (w *walker) returnStatement(s *ast.ReturnStmt) {
	group := w.Group(w.returns, outline.NoGroup, "")
	for _, result := range s.Results {
		w.expr(result, group, outline.Read)
	}
	for i := 0; len(s.Results) == 0 && i < len(w.bare); i++ {
		w.expr(w.bare[i], group, outline.Read)
	}
}

func (w *walker) localDecl(decl ast.Decl) {
	general, ok := decl.(*ast.GenDecl)
	for i := 0; ok && i < len(general.Specs); i++ {
		switch spec := general.Specs[i].(type) {
		case *ast.TypeSpec:
			w.BindAs(spec.Name.Name, nil, draft.OnlyType).Type = w.typeExpr(spec.Type, w.NewStatement())
		case *ast.ValueSpec:
			names := make([]ast.Expr, len(spec.Names))
			for i, name := range spec.Names {
				names[i] = name
			}
			w.assign(names, token.DEFINE, spec.Values, spec.Type)
		}
	}
}

// assign reads every value, each in its own group, and then writes the targets.
func (w *walker) assign(targets []ast.Expr, operator token.Token, values []ast.Expr, declared ast.Expr) {
	first := len(w.Decl.Uses)
	groups, types := make([]int32, len(targets)), make([]*outline.Expr, len(targets))
	locals := int32(w.Decl.Locals)
	for i := range targets {
		switch {
		case i < len(values):
			groups[i], types[i] = w.evaluate(withoutAppended(targets[i], values[i]))
		case len(values) > 0:
			groups[i], types[i] = groups[0], nthResult(types[0], i)
		default:
			groups[i] = w.NewStatement()
		}
		if declared != nil {
			types[i] = w.typeExpr(declared, groups[i])
		}
	}
	read := w.Decl.Uses[first:]
	for i, target := range targets {
		mode := outline.Write
		name, _ := baseName(target)
		if operator != token.ASSIGN && operator != token.DEFINE {
			mode |= outline.Read | outline.Revises
		} else if w.reader.spend(len(read)/scannedPerStep) &&
			slices.ContainsFunc(read, func(u outline.Use) bool { return u.Name == name && u.Form != outline.Literal }) {
			mode |= outline.Revises
		}
		w.store(target, operator, types[i], groups[i], mode)
	}
	if len(values) == 1 {
		w.nameClosure(targets[0], values[0], locals)
	}
}

// nameClosure notes that calling a variable writes the parameters of the
// function literal stored in it, which are the locals from first.
func (w *walker) nameClosure(target, value ast.Expr, first int32) {
	function, ok := value.(*ast.FuncLit)
	if b := w.binding(target); ok && b != nil {
		b.Params = nil
		for i := range int32(function.Type.Params.NumFields()) {
			b.Params = append(b.Params, first+i)
		}
	}
}

// withoutAppended turns the value of x = append(x, more) into append(nil, more).
// Such a statement adds to x, and does nothing with what x held.
func withoutAppended(target, value ast.Expr) ast.Expr {
	call, ok := value.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 || !isIdent(call.Fun, "append") || !sameOperand(target, call.Args[0]) {
		return value
	}
	return &ast.CallExpr{Fun: call.Fun, Args: append([]ast.Expr{ast.NewIdent("nil")}, call.Args[1:]...)}
}

func sameOperand(a, b ast.Expr) bool {
	switch a := a.(type) {
	case *ast.Ident:
		return isIdent(b, a.Name)
	case *ast.SelectorExpr:
		b, ok := b.(*ast.SelectorExpr)
		return ok && a.Sel.Name == b.Sel.Name && sameOperand(a.X, b.X)
	default:
		return false
	}
}

// store writes to a target, which may be missing, and binds it if it is new.
func (w *walker) store(target ast.Expr, operator token.Token, typ *outline.Expr, group int32, mode outline.Mode) {
	if name, ok := target.(*ast.Ident); ok {
		switch b := w.Bindings[name.Name]; {
		case operator == token.DEFINE && (b == nil || b.Depth < w.Depth):
			w.Bind(name.Name, typ)
		case b != nil && mode == outline.Write && !w.appends(group):
			w.Overwrite(b, w.reader.line(name.Pos()))
		}
	}
	w.expr(target, group, mode)
}

// appends reports whether a statement's value is a call of append.
func (w *walker) appends(group int32) bool {
	return int(group)+1 < len(w.Decl.Groups) && w.Decl.Groups[group+1].Label == "append"
}
