package golang

import (
	"go/ast"
	"go/token"

	"github.com/needle/needle/snapshot/outline"
)

func (r *reader) statements(list []ast.Stmt) []*node {
	nodes := make([]*node, len(list))
	for i, statement := range list {
		nodes[i] = r.statement(statement)
	}
	return nodes
}

// scope reads statements whose names are their own.
func (r *reader) scope(at ast.Node, read func() []*node) *node {
	outer := r.locals
	r.locals = nil
	block := r.at(outline.Block, at, "", read()...)
	r.locals = outer
	return block
}

func (r *reader) block(at ast.Node, list []ast.Stmt) *node {
	return r.scope(at, func() []*node { return r.statements(list) })
}

// after puts a statement, which may be missing, before a control statement that can name what it declares.
func (r *reader) after(first ast.Stmt, control func() *node) *node {
	if first == nil {
		return control()
	}
	return r.scope(first, func() []*node { return []*node{r.statement(first), control()} })
}

func (r *reader) bind(name *ast.Ident) *node {
	if name.Name == "_" {
		return r.ident(name)
	}
	if r.locals == nil {
		r.locals = map[string]bool{}
	}
	r.locals[name.Name] = true
	return r.at(outline.Bind, name, name.Name)
}

func (r *reader) statement(statement ast.Stmt) *node {
	if statement == nil || !r.enter() {
		return nil
	}
	defer r.leave()
	switch s := statement.(type) {
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok && isIdent(call.Fun, "panic") {
			return r.at(outline.Jump, s, "throw", r.expr(call))
		}
		return r.expr(s.X)
	case *ast.GoStmt:
		return r.expr(s.Call)
	case *ast.DeferStmt:
		return r.expr(s.Call)
	case *ast.AssignStmt:
		value, operator := r.given(len(s.Lhs), s.Rhs), ""
		if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
			operator = s.Tok.String()
		}
		return r.at(outline.Assign, s, operator, r.targets(s.Tok, s.Lhs...), value)
	case *ast.IncDecStmt:
		return r.at(outline.Assign, s, s.Tok.String(), r.expr(s.X), r.at(outline.Literal, s, "1"))
	case *ast.SendStmt:
		return r.at(outline.Assign, s, "<-", r.at(outline.Index, s, "", r.expr(s.Chan), r.at(outline.Literal, s, "")), r.expr(s.Value))
	case *ast.DeclStmt:
		return r.localDecl(s.Decl)
	case *ast.ReturnStmt:
		return r.returnStatement(s)
	case *ast.BranchStmt:
		if s.Tok == token.BREAK || s.Tok == token.CONTINUE {
			return r.at(outline.Jump, s, s.Tok.String())
		}
	case *ast.LabeledStmt:
		return r.statement(s.Stmt)
	case *ast.BlockStmt:
		return r.block(s, s.List)
	default:
		return r.control(s)
	}
	return nil
}

func (r *reader) control(statement ast.Stmt) *node {
	switch s := statement.(type) {
	case *ast.IfStmt:
		return r.after(s.Init, func() *node { return r.at(outline.If, s, "", r.expr(s.Cond), r.statement(s.Body), r.statement(s.Else)) })
	case *ast.ForStmt:
		return r.after(s.Init, func() *node {
			return r.at(outline.Loop, s, "", r.expr(s.Cond), r.statement(s.Body), r.statement(s.Post))
		})
	case *ast.RangeStmt:
		return r.scope(s, func() []*node {
			pattern := r.targets(s.Tok, s.Key, s.Value)
			return []*node{r.at(outline.Each, s, "", pattern, r.method(s.X, rangeMethod), r.statement(s.Body))}
		}).Kids[0]
	case *ast.SwitchStmt:
		return r.after(s.Init, func() *node {
			return r.cases(r.expr(s.Tag), s.Body, func(values []ast.Expr) (patterns, guard *node) { return r.compared(s.Tag != nil, values) })
		})
	case *ast.TypeSwitchStmt:
		return r.after(s.Init, func() *node { return r.typeSwitch(s) })
	case *ast.SelectStmt:
		choice := r.at(outline.Switch, s, "", nil)
		for _, clause := range s.Body.List {
			if comm, ok := clause.(*ast.CommClause); ok {
				choice.Kids = append(choice.Kids, r.at(outline.Case, comm, "", nil, nil, r.block(comm, append([]ast.Stmt{comm.Comm}, comm.Body...))))
			}
		}
		return choice
	}
	return nil
}

func (r *reader) cases(subject *node, body *ast.BlockStmt, head func([]ast.Expr) (patterns, guard *node)) *node {
	choice := r.at(outline.Switch, body, "", subject)
	for _, statement := range body.List {
		if clause, ok := statement.(*ast.CaseClause); ok {
			patterns, guard := head(clause.List)
			choice.Kids = append(choice.Kids, r.at(outline.Case, clause, "", patterns, guard, r.block(clause, clause.Body)))
		}
	}
	return choice
}

// compared reads the values of a case. With no subject to compare them with, they are its condition.
func (r *reader) compared(hasSubject bool, values []ast.Expr) (patterns, guard *node) {
	nodes := r.exprs(values...)
	if !hasSubject && len(nodes) == 1 {
		return nil, nodes[0]
	}
	if !hasSubject && len(nodes) > 1 {
		return nil, r.at(outline.Binary, values[0], "||", nodes...)
	}
	for i, n := range nodes {
		if n != nil && (n.Op == outline.Call || n.Op == outline.Record) { // it is a value to compare with, not a pattern
			nodes[i] = r.at(outline.Binary, values[i], "==", nil, n)
		}
	}
	return flat(nodes...), nil
}

func (r *reader) typeSwitch(s *ast.TypeSwitchStmt) *node {
	var tested ast.Expr
	name := &ast.Ident{NamePos: s.Pos(), Name: "_"}
	switch assign := s.Assign.(type) {
	case *ast.ExprStmt:
		tested = assign.X
	case *ast.AssignStmt:
		name.Name, _ = baseName(assign.Lhs[0])
		tested = assign.Rhs[0]
	}
	return r.cases(r.expr(tested), s.Body, func(types []ast.Expr) (_, _ *node) {
		variable := r.scope(name, func() []*node { return []*node{r.bind(name)} }).Kids[0]
		if len(types) == 1 && !isIdent(types[0], "nil") {
			return flat(r.at(outline.Cast, types[0], "", variable, r.expr(types[0]))), nil
		}
		var patterns []*node
		for _, typ := range types {
			patterns = append(patterns, r.at(outline.Cast, typ, "", nil, r.expr(typ)))
		}
		return flat(append(patterns, variable)...), nil
	})
}

func (r *reader) returnStatement(s *ast.ReturnStmt) *node {
	if len(s.Results) > 0 || len(r.results) == 0 {
		return r.at(outline.Return, s, "", r.given(len(s.Results), s.Results))
	}
	named := make([]ast.Expr, len(r.results))
	for i, name := range r.results {
		named[i] = &ast.Ident{NamePos: s.Pos(), Name: name.Name}
	}
	return r.at(outline.Return, s, "", r.implicitly(func() *node { return r.given(len(named), named) }))
}

// given reads the values for a number of targets, as one.
func (r *reader) given(targets int, values []ast.Expr) *node {
	switch {
	case len(values) == 0:
		return nil
	case len(values) > 1:
		return r.at(outline.Tuple, values[0], "", r.exprs(values...)...)
	case targets > 1:
		return r.several(values[0])
	}
	return r.expr(values[0])
}

// targets reads what is assigned to, as one pattern. A short declaration declares the names that its block does not yet.
func (r *reader) targets(operator token.Token, list ...ast.Expr) *node {
	nodes := make([]*node, len(list))
	for i, target := range list {
		if name, ok := target.(*ast.Ident); ok && (operator == token.VAR || operator == token.DEFINE && !r.locals[name.Name]) {
			nodes[i] = r.bind(name)
		} else {
			nodes[i] = r.expr(target)
		}
	}
	if len(nodes) == 1 || list[0] == nil {
		return nodes[0]
	}
	return r.at(outline.Tuple, list[0], "", nodes...)
}

func (r *reader) localDecl(decl ast.Decl) *node {
	var nodes []*node
	general, ok := decl.(*ast.GenDecl)
	for i := 0; ok && i < len(general.Specs); i++ {
		switch spec := general.Specs[i].(type) {
		case *ast.TypeSpec:
			nodes = append(nodes, r.typeSpec(spec, ""))
		case *ast.ValueSpec:
			let := r.at(outline.Let, spec, "", nil, nil, r.expr(spec.Type), r.given(len(spec.Names), spec.Values))
			names, types := make([]ast.Expr, len(spec.Names)), []*node{let.Kids[outline.LetType]}
			for j, name := range spec.Names {
				if names[j] = name; j > 0 && spec.Type != nil {
					types = append(types, r.implicitly(func() *node { return r.expr(spec.Type) }))
				}
			}
			if let.Kids[outline.LetPattern] = r.targets(token.VAR, names...); len(types) > 1 {
				let.Kids[outline.LetType] = r.at(outline.Tuple, spec.Type, "", types...)
			}
			nodes = append(nodes, let)
		}
	}
	return flat(nodes...)
}

func isIdent(e ast.Expr, name string) bool {
	ident, ok := e.(*ast.Ident)
	return ok && ident.Name == name
}
