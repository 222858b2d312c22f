//go:build cgo

package treesitter

import "strings"

// written returns all the nodes that say what an item is.
func (it item) written() []*node { return append([]*node{it.whole, it.part("type")}, it.attributes...) }

// core returns a declaration's [outline.Decl.Core].
func (r *reader) core(it item, in *scope) [32]byte {
	semicolons := r.is("optional-semicolons")
	if !semicolons && !it.is(aClass) {
		return [32]byte{}
	}
	separate := map[*node]bool{}
	if body := it.part("body"); it.is(aClass) && body != nil {
		for i, member := range body.children {
			if member.is(aFunction) && (i == 0 || !body.children[i-1].is(aTag)) && r.isSeparate(item{node: member}.unwrap()[0]) {
				separate[member] = true
			}
		}
	}
	return digestWithout(func(n *node) bool {
		return semicolons && n.text == ";" && !n.named || n.role == aFunction && separate[n]
	}, in.header, it.written()...)
}

// isSeparate is false for a method that may run without being called by name: a constructor,
// a property, a special method, or one with an attribute, which a framework may find.
func (r *reader) isSeparate(it item) bool {
	name := it.part("name")
	return it.is(aFunction) && name.is(aName) && it.part("body") != nil && len(it.attributes) == 0 && !r.root.broken &&
		!r.has("constructors", name.text) && !r.has("constructors", it.name) && !strings.HasPrefix(name.text, "__") &&
		!it.says("get") && !it.says("set")
}
