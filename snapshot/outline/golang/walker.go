package golang

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// A walker collects the uses of one declaration, and keeps track of its local names.
type walker struct {
	reader *reader
	index  int
	decl   outline.Decl

	names map[string]*binding
	bound []*binding // in order, so that leaving a block can undo its own
	block int        // how deeply nested the current block is
	// closure is the block of the innermost function literal. Names bound outside it are captured.
	closure int
	guard   int32
	// unordered is set where statements may run again, or later than they are written.
	unordered bool
	// forks has the outer variables that the open blocks have given values of their own.
	forks []fork
	// returns is the shape of a return statement here, and bare the results that an empty one gives.
	returns outline.Shape
	bare    []*ast.Ident
	// records has the fields of each type that is declared inside the declaration.
	records map[*outline.Expr]map[string]*outline.Expr
	// owns is set while a struct or an interface would be the declaration's own type.
	owns    bool
	sawIota bool
}

// A binding is what a local name stands for.
type binding struct {
	name  string
	typ   *outline.Expr
	local int32 // or notVariable
	block int
	// numbered is the block in which it got its present local.
	numbered int
	aliased  bool // its address was taken, or a closure captured it
	// params has the locals of the parameters, if its value is a function literal.
	params []int32
	hides  *binding
}

const notVariable = -1

// A fork remembers the local that a variable goes back to when a block ends.
type fork struct {
	*binding
	outer    int32
	numbered int
	at       token.Pos
}

// walk starts on a declaration. A member sees the type parameters of its owner.
func (r *reader) walk(index int, owner *walker) *walker {
	w := &walker{reader: r, index: index, decl: r.file.Decls[index], guard: outline.NoGroup}
	w.decl.Uses, w.decl.Groups, r.spare = r.spare.Uses, r.spare.Groups, outline.Decl{}
	if owner != nil {
		for _, b := range owner.bound {
			w.bindType(b.name, b.typ)
		}
	}
	return w
}

func (w *walker) finish() {
	w.reader.spare.Uses, w.reader.spare.Groups = w.decl.Uses[:0], w.decl.Groups[:0]
	w.decl.Uses, w.decl.Groups = append([]outline.Use(nil), w.decl.Uses...), append([]outline.Group(nil), w.decl.Groups...)
	w.reader.file.Decls[w.index] = w.decl
}

func (w *walker) group(shape outline.Shape, parent int32, label string) int32 {
	w.decl.Groups = append(w.decl.Groups, outline.Group{Shape: shape, Parent: parent, Guard: w.guard, Label: label})
	return int32(len(w.decl.Groups) - 1)
}

// dropIfEmpty removes the last group if nothing was put in it, which keeps tables of numbers small.
func (w *walker) dropIfEmpty(group int32) {
	uses := w.decl.Uses
	if int(group) == len(w.decl.Groups)-1 && (len(uses) == 0 || uses[len(uses)-1].Group != group) {
		w.decl.Groups = w.decl.Groups[:group]
	}
}

func (w *walker) use(use outline.Use, at token.Pos) {
	if w.unordered && use.Form == outline.Local {
		use.Mode |= outline.Unordered
	}
	use.Line = int32(w.reader.line(at))
	w.decl.Uses = append(w.decl.Uses, use)
}

func (w *walker) bindType(name string, typ *outline.Expr) *binding {
	if w.names == nil {
		w.names = map[string]*binding{}
	}
	b := &binding{name: name, typ: typ, local: notVariable, block: w.block, hides: w.names[name]}
	w.names[name] = b
	w.bound = append(w.bound, b)
	return b
}

func (w *walker) bind(name string, typ *outline.Expr) { w.renumber(w.bindType(name, typ)) }

func (w *walker) renumber(b *binding) {
	b.local, b.numbered = int32(w.decl.Locals), w.block
	w.decl.Locals++
}

// overwrite gives a variable a new local, so that the rest of the block sees
// this value and none that came before, or that a sibling block stores.
func (w *walker) overwrite(b *binding, at token.Pos) {
	if b.numbered < w.block {
		w.forks = append(w.forks, fork{binding: b, outer: b.local, numbered: b.numbered, at: at})
	}
	w.renumber(b)
}

// join lets what follows a block see the values that it stored in outer variables.
func (w *walker) join(forks []fork) {
	for _, f := range forks {
		group := w.newStatement()
		w.use(outline.Use{Form: outline.Local, Local: f.local, Mode: outline.Read, Group: group}, f.at)
		w.use(outline.Use{Form: outline.Local, Local: f.outer, Mode: outline.Write, Group: group}, f.at)
		f.local, f.binding.numbered = f.outer, f.numbered
	}
}

// outOfOrder runs f on the body of a loop or a closure.
func (w *walker) outOfOrder(f func()) {
	outer := w.unordered
	w.unordered = true
	f()
	w.unordered = outer
}

// inBlock runs f in a nested scope, whose statements depend on a guard.
func (w *walker) inBlock(guard int32, f func()) {
	outer, count, forks := w.guard, len(w.bound), len(w.forks)
	w.guard = guard
	w.block++
	f()
	w.block--
	w.guard = outer
	w.join(w.forks[forks:])
	w.forks = w.forks[:forks]
	for _, b := range slices.Backward(w.bound[count:]) {
		w.names[b.name] = b.hides
	}
	w.bound = w.bound[:count]
}

func (w *walker) typeParameters(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	for _, field := range fields.List {
		for _, name := range field.Names {
			w.bindType(name.Name, nil)
		}
	}
	group := w.group(outline.Statement, outline.NoGroup, "")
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
	group := w.group(outline.Statement, outline.NoGroup, "")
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
			w.bind(names[i].Name, typ)
		} else {
			w.bind("_", typ)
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
