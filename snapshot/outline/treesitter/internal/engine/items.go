//go:build cgo

package engine

import "slices"

// An item is a declaration, with its modifiers and attributes.
type item struct {
	*node
	// whole also has any "export" or "const" before it.
	whole      *node
	attributes []*node
}

// unwrap returns what a wrapper declares, and gathers its attributes.
func (it item) unwrap() []item {
	attributes := slices.Clip(it.attributes)
	var inner []*node
	for _, child := range it.operands() {
		switch {
		case child.is(aTag):
			attributes = append(attributes, child)
		case child.is(aModifier):
			attributes = append(attributes, slices.DeleteFunc(child.operands(), func(n *node) bool { return !n.is(aTag) })...)
		case it.is(aWrapper, aStatement) && child.field != "type":
			inner = append(inner, child)
		}
	}
	if len(inner) == 0 {
		return []item{{it.node, it.whole, attributes}}
	}
	var items []item
	typ := it.part("type")
	for _, child := range inner {
		if typ != nil {
			child = child.with(typ)
		}
		if len(inner) > 1 && it.is(aWrapper) {
			it.whole = child
		}
		items = append(items, item{child, it.whole, attributes}.unwrap()...)
	}
	return items
}

// heading returns a declaration without its body.
func (it item) heading() []*node {
	body := it.part("body")
	return slices.DeleteFunc(slices.Clone(it.children), func(n *node) bool { return n == body })
}

// opening returns the node that an item's text starts with.
func (it item) opening() *node {
	if len(it.attributes) > 0 && it.attributes[0].start < it.whole.start {
		return it.attributes[0]
	}
	return it.whole
}

// keyword returns the offset of a node's first token after its attributes.
func keyword(n *node) int {
	for _, child := range n.children {
		if start := keyword(child); !child.is(aTag) && start >= 0 {
			return start
		}
	}
	if len(n.children) > 0 {
		return -1
	}
	return n.start
}

// typed returns the type that is written for an item, perhaps once for several.
func (it item) typed() *node {
	if it.is(aMember) { // a field that an assignment declares
		return it.whole.part("type")
	}
	return it.part("type")
}
