package golang

import (
	"go/ast"
	"go/token"
	"path"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// as makes a node the declaration at an index.
func (r *reader) as(index int, n *node, name token.Pos) *node {
	if n == nil {
		return nil
	}
	if n.Decl, n.Line = index+1, r.line(name); !token.IsExported(r.file.Decls[index].Name) {
		n.Flags |= outline.Private
	}
	return n
}

func (r *reader) function(decl *ast.FuncDecl) *node {
	var receiver ast.Expr
	if decl.Recv.NumFields() > 0 {
		receiver = decl.Recv.List[0].Type
	}
	owner, generics := baseName(receiver)
	index := r.add(outline.Function, owner, decl.Name.Name, decl.Pos(), decl.End())
	r.file.Decls[index].Test = receiver == nil && r.isTest(decl)
	function := r.as(index, r.signature(decl.Recv, decl.Type, decl.Body), decl.Name.Pos())
	if receiver == nil {
		return function
	}
	var params []*node
	for _, generic := range generics {
		name, _ := baseName(generic)
		params = append(params, r.at(outline.Let, generic, "", nil, r.at(outline.Bind, generic, name)))
	}
	self := r.implicitly(func() *node { return r.expr(receiver) })
	return r.at(outline.Impl, decl, "", nil, flat(params...), nil, self, flat(function))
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
			index := r.add(outline.Type, "", spec.Name.Name, start, spec.End())
			r.declare(r.as(index, r.typeSpec(spec, spec.Name.Name), spec.Name.Pos()))
		case *ast.ValueSpec:
			if decl.Tok == token.VAR || len(spec.Values) > 0 || repeated == nil {
				repeated = spec
			}
			r.values(decl.Tok, start, spec, repeated, position)
		}
	}
}

func (r *reader) importSpec(spec *ast.ImportSpec) {
	imported := outline.Import{Guessed: spec.Name == nil, Local: true}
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
		index := r.add(kind, "", name.Name, start, spec.End())
		r.sawIota = false
		typ := r.once(from == spec && i == 0, func() *node { return r.owned(name.Name, from.Type) })
		var value *node
		if len(from.Values) == len(from.Names) && i < len(from.Values) {
			value = r.once(from == spec, func() *node { return r.owned(name.Name, from.Values[i]) })
		} else if len(from.Values) > 0 {
			results := r.once(from == spec && i == 0, func() *node { return r.several(from.Values[0]) })
			value = flagged(r.at(outline.Select, name, strconv.Itoa(i), results), outline.Implicit)
		}
		if d := &r.file.Decls[index]; from != spec || r.sawIota {
			// Its value depends on its place, and on an expression that may be another's.
			d.Digest = digest.New("constant").ID(d.Digest).ID(r.digest(from.Pos(), from.End())).Int(position).Sum()
		}
		r.declare(r.as(index, r.at(outline.Let, name, "", nil, nil, typ, value), name.Pos()))
	}
}

// owned reads a type or a literal. The members of a struct or an interface in it are declarations of an owner's.
func (r *reader) owned(owner string, e ast.Expr) *node {
	defer func() { r.owner = "" }()
	switch e.(type) {
	case *ast.CompositeLit, *ast.StructType, *ast.InterfaceType, *ast.ArrayType, *ast.MapType, *ast.ChanType, *ast.StarExpr, *ast.ParenExpr:
		r.owner = owner
	}
	return r.expr(e)
}

func (r *reader) typeSpec(spec *ast.TypeSpec, owner string) *node {
	params, class := r.fields(spec.TypeParams), r.owned(owner, spec.Type)
	if class == nil || class.Op != outline.Class {
		class = r.at(outline.Class, spec, "", nil, nil, nil, class, nil)
		if spec.Assign.IsValid() {
			class.Flags |= outline.Alias
		}
	}
	class.Text, class.Kids[outline.TypeParams] = spec.Name.Name, params
	return class
}

// members reads the body of a struct or an interface.
func (r *reader) members(at ast.Node, fields *ast.FieldList, flags outline.Flags) *node {
	owner := r.owner
	r.owner = ""
	var members []*node
	for _, field := range fields.List {
		names := field.Names
		if name, _ := baseName(field.Type); len(names) == 0 && name != "" {
			names = []*ast.Ident{{NamePos: field.Type.Pos(), Name: name}}
		} else if len(names) == 0 {
			members = append(members, r.expr(field.Type)) // a constraint's set of types
		}
		for i, name := range names {
			members = append(members, r.once(i == 0, func() *node { return r.member(owner, field, name, flags) }))
		}
	}
	return flagged(r.at(outline.Class, at, "", nil, nil, nil, nil, flat(members...)), flags)
}

func (r *reader) member(owner string, field *ast.Field, name *ast.Ident, flags outline.Flags) *node {
	kind, index, inner := outline.Variable, -1, ""
	if flags == outline.Abstract && len(field.Names) > 0 {
		kind = outline.Function
	}
	if owner != "" && r.spend(1) {
		index, inner = r.add(kind, owner, name.Name, field.Pos(), field.End()), owner+"."+name.Name
	}
	n := r.owned(inner, field.Type)
	switch {
	case kind == outline.Function && n != nil:
		n.Text, n.Flags = name.Name, n.Flags|outline.Abstract
	case len(field.Names) == 0:
		n = flagged(r.at(outline.Let, name, name.Name, r.tags(field.Tag), nil, n), outline.Embedded)
	default:
		n = r.at(outline.Let, name, name.Name, r.tags(field.Tag), nil, n)
	}
	if index < 0 {
		return n
	}
	return r.as(index, n, name.Pos())
}

// tags reads each key:"value" of a struct tag as a call of the key.
func (r *reader) tags(tag *ast.BasicLit) *node {
	if tag == nil {
		return nil
	}
	var calls []*node
	rest, _ := strconv.Unquote(tag.Value)
	for {
		key, after, _ := strings.Cut(rest, ":")
		quoted, err := strconv.QuotedPrefix(after)
		if err != nil {
			return flat(calls...)
		}
		rest = after[len(quoted):]
		value, _ := strconv.Unquote(quoted)
		calls = append(calls, r.at(outline.Call, tag, "", r.builtin(tag, strings.TrimSpace(key)), r.at(outline.String, tag, value)))
	}
}
