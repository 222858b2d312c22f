//go:build cgo

package treesitter

import (
	"cmp"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// declaration reads a function, a type or a block of them, and reports whether the item is one.
func (r *reader) declaration(it item, in *scope) bool {
	name := it.part("name").lastName()
	if name == "" && it.whole.says("default") {
		name = outline.Default
	}
	value := it.part("value")
	switch {
	case r.visits < 0:
	case it.is(anImpl):
		r.impl(it, in)
	case name == "" || it.is(aLet) && !it.part("name").is(aName):
		return false
	case it.is(aNamespace):
		r.namespace(name, it, in)
	case it.is(aFunction) || it.is(aClosure) && name == outline.Default:
		r.function(name, it, in)
	case it.is(aClass, anInterface, aVariant):
		r.class(name, it, in)
	case it.is(aLet, aField, aPair) && value.is(aClosure) && r.is("function-values"):
		r.function(name, item{value, it.whole, it.attributes}, in)
	case it.is(aLet) && value.is(aClass):
		r.class(name, item{value, it.whole, it.attributes}, in)
	default:
		return false
	}
	return true
}

// enter returns the scope inside the declaration that a walker has read.
func (w *walker) enter(it item) *scope {
	in := *w.in
	in.outer, in.owner, in.item, in.captured = w.in, w.Decl.FullName(), it, w.captures()
	in.build, in.testing = w.Decl.Build, w.Decl.Testing
	return &in
}

func own(name string) *outline.Expr { return &outline.Expr{Op: outline.Own, Name: name} }

func (r *reader) namespace(name string, it item, in *scope) {
	if it.part("body") == nil {
		r.submodule(name, it, in)
		return
	}
	w := r.add(outline.Namespace, name, it, in)
	w.finish()
	inner := w.enter(it)
	inner.names = own(inner.owner)
	r.items(it.part("body").children, inner)
}

// impl reads methods that are written apart from their type.
func (r *reader) impl(it item, in *scope) {
	w := newWalker(r, 0, in)
	w.typeParameters(it.node)
	inner := *in
	inner.outer, inner.item, inner.captured = in, it, w.captures()
	inner.build = r.condition(in, it.attributes)
	inner.header = digestOf(in.header, append(it.heading(), it.attributes...)...)
	if typ := it.part("type"); typ != nil {
		inner.owner = qualify(in.owner, cmp.Or(typ.lastName(), typ.first("0").lastName(), "impl"))
		inner.self = w.typeExpr(typ, w.NewStatement())
	}
	if i, ok := r.declared[inner.owner]; ok && it.part("bases") != nil {
		r.file.Decls[i].Bases = append(r.file.Decls[i].Bases, w.typeExpr(it.part("bases"), w.NewStatement()))
	}
	r.items(it.part("body").operands(), &inner)
}

func (r *reader) class(name string, it item, in *scope) {
	kind := outline.Type
	if it.is(aVariant) {
		kind = outline.Constant
	}
	w := r.add(kind, name, it, in)
	w.typeParameters(it.node)
	w.attributes(it.attributes)
	w.Decl.Abstract, w.Decl.Type = it.is(anInterface), &outline.Expr{Op: outline.Inline}
	for _, base := range it.all("bases") {
		if typ := w.typeExpr(base, w.NewStatement()); typ != nil && !base.is(aKeyword) {
			w.Decl.Bases = append(w.Decl.Bases, typ)
		}
	}
	for _, value := range it.all("value") {
		w.expr(value, w.NewStatement(), outline.Read)
	}
	if typ := it.part("type"); typ != nil && it.part("body") == nil {
		w.Decl.Type = w.typeExpr(typ, w.NewStatement())
	}
	w.finish()
	inner := w.enter(it)
	inner.self = own(inner.owner)
	if r.is("implicit-self") {
		inner.names = inner.self
	}
	for _, component := range it.part("parameters").operands() {
		r.field(component.part("name").lastName(), item{component, component, nil}.unwrap()[0], inner)
	}
	for _, body := range it.all("body") {
		r.members(body, inner)
	}
	r.assignedFields(it, inner)
}

func (r *reader) members(body *node, in *scope) {
	var members []*node
	for _, child := range body.children {
		switch {
		case r.has("sections", child.name):
			members = append(members, child.children...)
		case child.is(aName):
			members = append(members, compose(aVariant, as("name", child)))
		default:
			members = append(members, child)
		}
	}
	r.items(members, in)
}

func (r *reader) function(name string, it item, in *scope) {
	w := r.add(outline.Function, name, it, in)
	method := in.is(aClass, anInterface, anImpl)
	w.Decl.Constructs = method && (r.has("constructors", name) || r.has("constructors", it.name))
	w.Decl.Abstract = in.is(anInterface) || method && it.part("body") == nil
	if it.part("body").declares() {
		w.names = own(w.Decl.FullName())
	}
	if r.test != nil {
		w.Decl.Test, w.Decl.Skipped = r.test(r, it, in)
		w.Decl.Testing = w.Decl.Testing || w.Decl.Test && r.is("inline-tests")
	}
	if definesTests(it.node) {
		w.Decl.Selector = makesTests
	} else if method && r.isSetter(it) {
		w.Decl.Selector = outline.Setter
	}
	if in.is(anImpl) && in.part("bases") != nil {
		w.Decl.Bases = []*outline.Expr{w.typeExpr(in.part("bases"), w.NewStatement())}
	}
	// A function with a capital that is not a method may be a constructor, with methods on its prototype.
	constructs := r.is("function-values") && !method && isCapital(name)
	if constructs {
		self := *in
		self.self = own(w.Decl.FullName())
		w.in = &self
	}
	w.function(it, method)
	w.finish()
	r.mergeSignature(w.index, it.part("body") == nil && r.is("signatures") || r.marked(it, "signature-marks") != "")
	inner := w.enter(it)
	inner.names, inner.testing = w.names, w.Decl.Testing
	r.nested(it.part("body"), inner)
	if constructs {
		r.assignedFields(it, inner)
	}
}

// declares reports whether anything in a body could be a declaration of its own.
func (n *node) declares() bool {
	for inner := range n.below() {
		if inner.is(aFunction, aClass, anInterface) || inner.is(aLet) && inner.part("value").is(aClosure) {
			return true
		}
	}
	return false
}

// marked returns the first of an item's attributes that is in a list.
func (r *reader) marked(it item, list string) string {
	for _, attribute := range it.attributes {
		if name := attribute.lastName(); r.has(list, name) {
			return name
		}
	}
	return ""
}

// mergeSignature makes one declaration of an overload's signatures and its implementation.
func (r *reader) mergeSignature(index int, isSignature bool) {
	earlier, later := r.file.Decls[index-1], r.file.Decls[index]
	if r.signature == index-1 && earlier.Name == later.Name && earlier.Owner == later.Owner {
		later.Digest = digest.New("overload").ID(earlier.Digest).ID(later.Digest).Sum()
		if later.Lead = later.Start - earlier.Start + earlier.Lead; isSignature {
			later.Start, later.Lead = earlier.Start, earlier.Lead
		}
		r.file.Decls = append(r.file.Decls[:index-1], later)
	}
	if r.signature = 0; isSignature {
		r.signature = len(r.file.Decls) - 1
	}
}

// nested declares the functions and types that are written inside code.
func (r *reader) nested(n *node, in *scope) {
	var attributes []*node
	for _, child := range n.operands() {
		r.visits--
		switch {
		case child.is(aTag):
			attributes = append(attributes, child)
			continue
		case child.is(aWrapper, aFunction, aClass, anInterface, anImpl, aNamespace, aPair):
			for _, it := range (item{child, child, attributes}).unwrap() {
				if !r.declaration(it, in) {
					r.nested(it.node, in)
				}
			}
		default:
			r.nested(child, in)
		}
		attributes = nil
	}
}
