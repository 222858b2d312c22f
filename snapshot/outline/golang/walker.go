package golang

import (
	"go/ast"
	"go/token"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// A walker collects the uses of one declaration.
type walker struct {
	draft.Draft
	reader *reader
	index  int

	// returns is the shape of a return statement here, and bare the results that an empty one gives.
	returns outline.Shape
	bare    []*ast.Ident
	// records has the fields of each type that is declared inside the declaration.
	records map[*outline.Expr]map[string]*outline.Expr
	// owns is set while a struct or an interface would be the declaration's own type.
	owns    bool
	sawIota bool
}

// walk starts on a declaration. A member sees the type parameters of its owner.
func (r *reader) walk(index int, owner *walker) *walker {
	w := &walker{Draft: draft.New(r.file.Decls[index]), reader: r, index: index}
	w.Decl.Uses, w.Decl.Groups, r.spare = r.spare.Uses, r.spare.Groups, outline.Decl{}
	if owner != nil {
		for _, b := range owner.Bound {
			w.BindAs(b.Name, b.Type, draft.OnlyType)
		}
	}
	return w
}

func (w *walker) finish() {
	w.reader.spare.Uses, w.reader.spare.Groups = w.Decl.Uses[:0], w.Decl.Groups[:0]
	w.Decl.Uses, w.Decl.Groups = append([]outline.Use(nil), w.Decl.Uses...), append([]outline.Group(nil), w.Decl.Groups...)
	w.reader.file.Decls[w.index] = w.Decl
}

// dropIfEmpty removes the last group if nothing was put in it, which keeps tables of numbers small.
func (w *walker) dropIfEmpty(group int32) {
	uses := w.Decl.Uses
	if int(group) == len(w.Decl.Groups)-1 && (len(uses) == 0 || uses[len(uses)-1].Group != group) {
		w.Decl.Groups = w.Decl.Groups[:group]
	}
}

func (w *walker) use(use outline.Use, at token.Pos) { w.Record(use, w.reader.line(at)) }

func (w *walker) typeParameters(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	for _, field := range fields.List {
		for _, name := range field.Names {
			w.BindAs(name.Name, nil, draft.OnlyType)
		}
	}
	group := w.NewStatement()
	for _, field := range fields.List {
		w.typeExpr(field.Type, group)
	}
}

// signature binds a function's parameters, and returns the types of its results.
func (w *walker) signature(function *ast.FuncType) []*outline.Expr {
	w.typeParameters(function.TypeParams)
	results := w.results(function)
	w.parameters(function.Params)
	return results
}

func (w *walker) results(function *ast.FuncType) []*outline.Expr {
	return w.fieldTypes(function.Results)
}

// fieldTypes returns one type for each name in a list, or for each field that has none.
func (w *walker) fieldTypes(fields *ast.FieldList) []*outline.Expr {
	if fields == nil {
		return nil
	}
	var types []*outline.Expr
	group := w.NewStatement()
	for _, field := range fields.List {
		typ := w.typeExpr(field.Type, group)
		for range max(1, len(field.Names)) {
			types = append(types, typ)
		}
	}
	w.dropIfEmpty(group)
	return types
}

// parameters binds a list of names, after reading all their types: a name may hide a package.
func (w *walker) parameters(fields *ast.FieldList) []*ast.Ident {
	types := w.fieldTypes(fields)
	if len(types) == 0 {
		return nil
	}
	var names []*ast.Ident
	for _, field := range fields.List {
		names = append(names, field.Names...)
	}
	for i, typ := range types {
		if i < len(names) {
			w.Bind(names[i].Name, typ)
		} else {
			w.Bind("_", typ)
		}
	}
	return names
}

// body reads a function's statements. Only the declaration's own returns give its result.
func (w *walker) body(function *ast.FuncType, body *ast.BlockStmt, own bool) {
	returns, bare := w.returns, w.bare
	w.returns, w.bare = outline.Statement, nil
	if results := function.Results; results.NumFields() > 0 {
		if len(results.List[0].Names) > 0 {
			w.bare = w.parameters(results)
		}
		if name, _ := baseName(results.List[0].Type); own && name != "error" {
			w.returns = outline.Return
		}
	}
	if body != nil {
		w.statements(body.List)
	}
	w.returns, w.bare = returns, bare
}
