//go:build cgo

package engine

import (
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// noImports is for the languages that record their imports as they reshape a file.
func noImports(*reader, *node, *scope) bool { return false }

// retag changes a node's kind to one that need exist only in the table, not in the grammar.
func (r *reader) retag(n *node, name string) *node {
	n.kind = &kind{rule: r.rules[name], name: name, named: true, lowerings: r.lowerings[name]}
	return n
}

// made returns a new node at the position of another. Nil children are dropped.
func (r *reader) made(name string, at *node, children ...*node) *node {
	children = slices.DeleteFunc(slices.Clone(children), func(n *node) bool { return n == nil })
	return r.retag(&node{field: at.field, text: at.text, start: at.start, broken: at.broken, children: children}, name)
}

// leaf returns a new node with no children and a text of its own, in the place of another.
func (r *reader) leaf(name, text string, at *node) *node {
	return r.retag(&node{field: at.field, text: text, start: at.start}, name)
}

// asOptional is like as, but accepts nil.
func asOptional(field string, n *node) *node {
	if n == nil {
		return nil
	}
	return as(field, n)
}

// isKind reports whether a node is of one of some kinds.
func (n *node) isKind(names ...string) bool { return n != nil && slices.Contains(names, n.name) }

// doubt marks the names in some code as unsure.
func doubt(code *outline.Syntax) *outline.Syntax {
	walk(code, func(s *outline.Syntax) bool {
		if s.Op == outline.Name || s.Op == outline.Select {
			s.Flags |= outline.Unsure
		}
		return true
	})
	return code
}
