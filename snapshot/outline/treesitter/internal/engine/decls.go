//go:build cgo

package engine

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

func (r *reader) namespace(name string, it item, in *scope) {
	if it.part("body") == nil {
		r.submodule(name, it, in)
		return
	}
	r.items(it.part("body").children, r.enter(r.add(outline.Namespace, name, it, in, ""), it, in))
}

// impl reads methods that are declared outside their type.
func (r *reader) impl(it item, in *scope) {
	inner := *in
	inner.outer, inner.item, inner.build = in, it, r.condition(in, it.attributes)
	inner.header = digestOf(in.header, append(it.heading(), it.attributes...)...)
	if typ := it.part("type"); typ != nil {
		inner.owner = qualify(in.owner, cmp.Or(typ.lastName(), typ.first("0").lastName(), "impl"))
	}
	r.items(it.part("body").operands(), &inner)
}

func (r *reader) class(name string, it item, in *scope) {
	kind := outline.Type
	if it.is(aVariant) {
		kind = outline.Constant
	}
	inner := r.enter(r.add(kind, name, it, in, ""), it, in)
	for _, component := range it.part("parameters").operands() {
		r.field(component.part("name").lastName(), item{component, component, nil}.unwrap()[0], inner)
	}
	for _, heading := range it.all("heading") { // a base's constructor may be handed closures
		code, closure := *inner, compose(aClosure, heading)
		code.outer, code.item = inner, item{closure, closure, nil}
		r.nested(heading, &code)
	}
	bodies := r.shapesIn(it.part("type"))
	if bodies == nil {
		bodies = it.all("body")
	}
	for _, body := range bodies {
		r.members(body, inner)
	}
	r.assignedFields(it, inner)
}

// shapesIn returns the inline types of which a type is made up.
func (r *reader) shapesIn(typ *node) (shapes []*node) {
	switch {
	case typ == nil:
	case r.has("shapes", typ.name):
		return []*node{typ}
	case r.has("compound-types", typ.name):
		for _, part := range typ.operands() {
			shapes = append(shapes, r.shapesIn(part)...)
		}
	}
	return shapes
}

func (r *reader) members(body *node, in *scope) {
	var members []*node
	for _, child := range body.children {
		switch {
		case r.has("sections", child.name):
			members = append(members, child.children...)
		case child.is(aName):
			variant := compose(aVariant, as("name", child))
			defer func() { r.marks[child.place()] = []mark{{decl: r.latest(variant).decl, mode: "variant"}} }()
			members = append(members, variant)
		default:
			members = append(members, child)
		}
	}
	r.items(members, in)
}

func (r *reader) function(name string, it item, in *scope) {
	index := r.add(outline.Function, name, it, in, "")
	d, method := &r.file.Decls[index], in.is(aClass, anInterface, anImpl)
	if r.test != nil {
		d.Test, d.Skipped = r.test(r, it, in)
		d.Testing = d.Testing || d.Test && r.is("inline-tests")
	}
	if definesTests(it.node) {
		d.Selector = makesTests
	} else if d.Test && r.is("inline-tests") && makesCases(it) {
		d.Selector = hasCases
	}
	// A capitalised function that is not a method may be a constructor, with methods on its prototype.
	constructs := r.is("function-values") && !method && isCapital(name)
	r.latest(it.node).method = method || constructs || in.outer != nil && in.node == nil
	inner := r.enter(index, it, in)
	r.mergeSignature(it, it.part("body") == nil && r.is("signatures") || r.marked(it, "signature-marks") != "")
	r.nested(it.part("body"), inner)
	if constructs {
		r.assignedFields(it, inner)
	}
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
func (r *reader) mergeSignature(it item, isSignature bool) {
	index := len(r.file.Decls) - 1
	earlier, later := r.file.Decls[index-1], r.file.Decls[index]
	if r.signature == index-1 && earlier.Name == later.Name && earlier.Owner == later.Owner {
		later.Digest = digest.New("overload").ID(earlier.Digest).ID(later.Digest).Sum()
		if later.Lead = later.Start - earlier.Start + earlier.Lead; isSignature {
			later.Start, later.Lead = earlier.Start, earlier.Lead
		}
		r.file.Decls, r.latest(it.node).decl = append(r.file.Decls[:index-1], later), index-1
	}
	if r.signature = 0; isSignature {
		r.signature = len(r.file.Decls) - 1
	}
}

// nested declares the functions and types that are written inside code.
func (r *reader) nested(n *node, in *scope) {
	if r.isUnparsed(n) {
		return
	}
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
