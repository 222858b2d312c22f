package golang

import (
	"go/ast"
	"go/token"
	"path"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

func (r *reader) function(decl *ast.FuncDecl) {
	var receiver *ast.Field
	var owner string
	var generics []ast.Expr
	if decl.Recv.NumFields() > 0 {
		receiver = decl.Recv.List[0]
		owner, generics = baseName(receiver.Type)
	}
	w := r.walk(r.add(outline.Function, owner, decl.Name.Name, decl.Pos(), decl.End()), nil)
	for _, generic := range generics {
		name, _ := baseName(generic)
		w.BindAs(name, nil, draft.OnlyType)
	}
	w.Decl.Results = w.signature(decl.Type)
	w.Decl.Params = w.Decl.Locals
	if receiver != nil {
		w.parameters(decl.Recv)
	}
	w.body(decl.Type, decl.Body, true)
	w.Decl.Test = receiver == nil && r.isTest(decl)
	w.finish()
}

// baseName returns the name of a type, without pointer, package or type arguments, and those arguments.
func baseName(e ast.Expr) (string, []ast.Expr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name, nil
	case *ast.SelectorExpr:
		return e.Sel.Name, nil
	case *ast.StarExpr:
		return baseName(e.X)
	case *ast.IndexExpr:
		name, _ := baseName(e.X)
		return name, []ast.Expr{e.Index}
	case *ast.IndexListExpr:
		name, _ := baseName(e.X)
		return name, e.Indices
	default:
		return "", nil
	}
}

func (r *reader) general(decl *ast.GenDecl) {
	var repeated *ast.ValueSpec // the constant whose expression the next ones repeat
	for position, spec := range decl.Specs {
		start := spec.Pos()
		if !decl.Lparen.IsValid() {
			start = decl.Pos()
		}
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			r.importSpec(spec)
		case *ast.TypeSpec:
			w := r.walk(r.add(outline.Type, "", spec.Name.Name, start, spec.End()), nil)
			w.typeParameters(spec.TypeParams)
			_, w.Decl.Abstract = spec.Type.(*ast.InterfaceType)
			w.declaredType(spec.Type)
			w.finish()
		case *ast.ValueSpec:
			if decl.Tok == token.VAR || len(spec.Values) > 0 || repeated == nil {
				repeated = spec
			}
			r.values(decl.Tok, start, spec, repeated, position)
		}
	}
}

func (r *reader) importSpec(spec *ast.ImportSpec) {
	imported := outline.Import{Guessed: spec.Name == nil}
	imported.Path, _ = strconv.Unquote(spec.Path.Value)
	if imported.Guessed {
		imported.Name = likelyName(imported.Path)
	} else if spec.Name.Name != "." {
		imported.Name = spec.Name.Name
	}
	r.file.Imports = append(r.file.Imports, imported)
}

// likelyName returns the name that a package at an import path has by convention.
func likelyName(importPath string) string {
	name := path.Base(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && strings.Contains(importPath, "/") {
		name = path.Base(path.Dir(importPath))
	}
	name = strings.TrimPrefix(name, "go-")
	if end := strings.IndexAny(name, ".-"); end > 0 {
		name = name[:end]
	}
	return name
}

// values adds the names of a spec, which take their type and values from another or from itself.
func (r *reader) values(keyword token.Token, start token.Pos, spec, from *ast.ValueSpec, position int) {
	kind := outline.Variable
	if keyword == token.CONST {
		kind = outline.Constant
	}
	for i, name := range spec.Names {
		if !r.spend(1) {
			return
		}
		w := r.walk(r.add(kind, "", name.Name, start, spec.End()), nil)
		if from.Type != nil {
			w.declaredType(from.Type)
		}
		if len(from.Values) > 0 {
			w.initial(name, from.Values[min(i, len(from.Values)-1)], max(0, i+1-len(from.Values)))
		}
		if from != spec || w.sawIota {
			// Its value depends on its place, and on an expression that may be another's.
			source := r.digest(from.Pos(), from.End())
			w.Decl.Digest = digest.New("constant").ID(w.Decl.Digest).ID(source).Int(position).Sum()
		}
		w.finish()
	}
}

// initial records that a package's variable is written with its initial value.
func (w *walker) initial(name *ast.Ident, value ast.Expr, result int) {
	group := w.NewStatement()
	literal, _ := value.(*ast.CompositeLit)
	w.owns = literal != nil
	if t := nthResult(w.expr(value, group, outline.Read), result); w.Decl.Type == nil {
		w.Decl.Type = t
	}
	if function, ok := value.(*ast.FuncLit); ok {
		w.Decl.Results = w.results(function.Type)
	}
	w.use(outline.Use{Form: outline.Global, Name: name.Name, Mode: outline.Write, Group: group}, name.Pos())
}

// declaredType reads the type of the walker's own declaration, which owns any members written in it.
func (w *walker) declaredType(e ast.Expr) {
	w.owns = true
	w.Decl.Type = w.typeExpr(e, w.NewStatement())
	w.owns = false
	if function, ok := e.(*ast.FuncType); ok {
		w.Decl.Results = w.results(function)
	}
}

// members reads the body of a struct or an interface.
func (w *walker) members(fields *ast.FieldList, abstract bool, group int32) *outline.Expr {
	if !w.owns {
		return w.localMembers(fields, group)
	}
	w.owns = false
	for _, field := range fields.List {
		if name, _ := baseName(field.Type); len(field.Names) == 0 && name != "" {
			w.member(field, name, abstract)
		}
		for _, name := range field.Names {
			w.member(field, name.Name, abstract)
		}
	}
	return &outline.Expr{Op: outline.Inline}
}

func (w *walker) member(field *ast.Field, name string, abstract bool) {
	if !w.reader.spend(1 + len(w.Bound)) {
		return
	}
	kind := outline.Variable
	if abstract && len(field.Names) > 0 {
		kind = outline.Function
	}
	inner := w.reader.walk(w.reader.add(kind, w.Decl.FullName(), name, field.Pos(), field.End()), w)
	inner.Decl.Embedded, inner.Decl.Abstract = len(field.Names) == 0, abstract
	inner.declaredType(field.Type)
	inner.tags(field.Tag)
	inner.finish()
}

// localMembers reads a type whose members are not declarations of their own.
func (w *walker) localMembers(fields *ast.FieldList, group int32) *outline.Expr {
	// What is not one of its fields comes from a type that it embeds, and is left unknown.
	record, types := &outline.Expr{}, map[string]*outline.Expr{}
	for _, field := range fields.List {
		typ := w.typeExpr(field.Type, group)
		if name, _ := baseName(field.Type); len(field.Names) == 0 {
			types[name] = typ
		}
		for _, name := range field.Names {
			types[name.Name] = typ
		}
		w.tags(field.Tag)
	}
	if w.records == nil {
		w.records = map[*outline.Expr]map[string]*outline.Expr{}
	}
	w.records[record] = types
	return record
}

// tags records the names that a struct tag gives: the first word of each value, and any with a dash.
func (w *walker) tags(tag *ast.BasicLit) {
	if tag == nil {
		return
	}
	rest, _ := strconv.Unquote(tag.Value)
	for {
		key, after, _ := strings.Cut(rest, ":")
		quoted, err := strconv.QuotedPrefix(after)
		if err != nil {
			return
		}
		rest = after[len(quoted):]
		value, _ := strconv.Unquote(quoted)
		group := w.Group(outline.Tag, outline.NoGroup, strings.TrimSpace(key))
		for i, word := range strings.Split(value, ",") {
			if word != "" && (i == 0 || word[0] == '-') {
				w.use(outline.Use{Form: outline.Literal, Name: word, Mode: outline.Read, Group: group}, tag.Pos())
			}
		}
	}
}
