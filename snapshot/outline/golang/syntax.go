package golang

import (
	"encoding/binary"
	"go/ast"
	"go/parser"
	"go/token"

	"github.com/needle/needle/snapshot/outline"
)

// Syntax implements [outline.Tokenizer].
func (Language) Syntax(source []byte) *outline.Syntax {
	tree, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution|parser.AllErrors)
	if isSyntaxError(err) {
		return nil
	}
	t := scan(source)
	syntax := &outline.Syntax{Tokens: t.list()}
	roles := map[ast.Node]outline.Role{}
	add := func(role outline.Role, n ast.Node) {
		first, end := t.index(int(n.Pos()-tree.FileStart)), t.index(int(n.End()-tree.FileStart))
		syntax.Phrases = append(syntax.Phrases, outline.Phrase{Role: role, First: first, End: end})
	}
	ast.Inspect(tree, func(n ast.Node) bool {
		if role, ok := roles[n]; ok {
			delete(roles, n)
			add(role, n)
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			add(outline.Closure, n)
			markParameters(roles, n.Type)
		case *ast.FuncLit:
			add(outline.Closure, n)
			markParameters(roles, n.Type)
		case *ast.ForStmt, *ast.RangeStmt:
			add(outline.Loop, n)
		case *ast.CompositeLit:
			add(outline.List, n)
		case *ast.KeyValueExpr:
			add(outline.Step, n)
		case *ast.BlockStmt:
			markSteps(roles, n.List)
		case *ast.CaseClause:
			markSteps(roles, n.Body)
		case *ast.CommClause:
			markSteps(roles, n.Body)
		}
		return true
	})
	return syntax
}

func markParameters(roles map[ast.Node]outline.Role, function *ast.FuncType) {
	for _, field := range function.Params.List {
		roles[field] = outline.Formal
	}
}

func markSteps(roles map[ast.Node]outline.Role, statements []ast.Stmt) {
	for _, statement := range statements {
		switch statement.(type) {
		case *ast.CaseClause, *ast.CommClause:
			// Its condition belongs to the switch, since it decides whether the later ones run.
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.BlockStmt, *ast.LabeledStmt:
			roles[statement] = outline.Control
		default:
			roles[statement] = outline.Step
		}
	}
}

func (t *tokens) list() []outline.Token {
	list, text := make([]outline.Token, len(t.marks)), string(t.text)
	for i, m := range t.marks {
		kind, end := token.Token(m.kind), len(text)
		if i+1 < len(t.marks) {
			end = int(t.marks[i+1].at)
		}
		list[i] = outline.Token{
			Text: kind.String(), Line: int32(t.line(int(m.offset))), Name: kind == token.IDENT,
			Exit: kind == token.RETURN || kind == token.BREAK || kind == token.CONTINUE || kind == token.FALLTHROUGH,
		}
		if length, width := binary.Uvarint(t.text[m.at+1 : end]); width > 0 {
			list[i].Text = text[end-int(length) : end]
		}
	}
	return list
}
