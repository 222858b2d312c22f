//go:build cgo

package engine

import (
	"bytes"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// parsedCorrectly reports whether an item of a file with syntax errors was parsed correctly. Error recovery
// may move a member out of its class, or a function into one, which the indentation reveals.
func (r *reader) parsedCorrectly(written item, in *scope) bool {
	switch {
	case !written.named, r.is("indented") && r.conflictFollows(written.node):
		return false
	case in.outer == nil && r.column(written.node) > 0:
		return false
	case in.node != nil && r.line(written.start) > r.line(in.start) && r.column(written.node) <= r.column(in.whole):
		return false
	case !written.broken:
		return true
	}
	items := written.unwrap()
	it, body := items[0], r.bodyOf(items[0])
	if len(items) > 1 || body == nil || !written.brokenOnlyIn(body) || slices.ContainsFunc(it.attributes, func(n *node) bool { return n.broken }) {
		return false
	}
	// The members of a type or a suite are judged one by one.
	verb, _ := r.runnerCall(it.node)
	if !it.is(aClass, anInterface, anImpl, aNamespace) && !it.part("value").is(aClass) && !r.has("suites", verb) {
		r.unparsed(item{body, body, nil})
	}
	return true
}

// bodyOf returns the part of a declaration that can be left unparsed, or nil if the item is not a
// declaration.
func (r *reader) bodyOf(it item) *node {
	n := it.node
	if verb, _ := r.runnerCall(n); verb != "" {
		n = firstOf(n.part("arguments").operands(), func(argument *node) bool { return argument.is(aClosure) })
	} else if n.is(aLet, aField, anAssign) && n.part("name").is(aName) {
		if n = n.part("value"); !n.is(aClosure, aClass) {
			return n
		}
	}
	if !n.is(aFunction, aClosure, aClass, anInterface, anImpl, aNamespace) {
		return nil
	}
	return n.part("body")
}

func (n *node) brokenOnlyIn(part *node) bool {
	isBroken := func(child *node) bool { return child.broken }
	return n == part || n.name != "ERROR" && slices.ContainsFunc(n.children, isBroken) &&
		!slices.ContainsFunc(n.children, func(child *node) bool { return child.broken && !child.brokenOnlyIn(part) })
}

func (r *reader) isUnparsed(n *node) bool {
	return n != nil && n.broken && r.latest(n).mode == asUnparsed
}

// repaired rewrites valid syntax that a grammar is known to reject: on the lines with errors or, if
// widely is set, in the whole of each item with one.
func (t *table) repaired(source []byte, root *node, widely bool) []byte {
	if root == nil {
		return source
	}
	repaired, done := slices.Clone(source), 0
	for n := range root.below() {
		if !n.broken || n.name != "ERROR" && len(n.children) > 0 && (!widely || n == root) || n.end() <= done {
			continue
		}
		start := max(done, n.start)
		start = done + bytes.LastIndexByte(source[done:start], '\n') + 1
		rest, _, _ := bytes.Cut(source[n.end():], []byte("\n"))
		done = n.end() + len(rest)
		t.respell(repaired[start:done], "errors")
	}
	return repaired
}

// conflictFollows reports whether a merge conflict marker comes next, which would end an indented block
// early.
func (r *reader) conflictFollows(n *node) bool {
	const space = " \t\r\n"
	rest := strings.TrimLeft(r.root.text[n.end()-r.root.start:], space)
	for strings.HasPrefix(rest, "#") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeft(rest, space)
	}
	return words.In(rest[:min(len(rest), 7)], "<<<<<<< ||||||| ======= >>>>>>>")
}

func (r *reader) unparsed(it item) {
	r.marks[it.place()] = []mark{{mode: asUnparsed}}
	span := outline.Span{Start: it.opening().start, End: it.whole.end()}
	if last := len(r.file.Unparsed) - 1; last >= 0 && r.file.Decls[len(r.file.Decls)-1].End < r.line(r.file.Unparsed[last].Start) {
		r.file.Unparsed[last].End = max(span.End, r.file.Unparsed[last].End)
		return
	}
	r.file.Unparsed = append(r.file.Unparsed, span)
}

func (r *reader) column(n *node) int { return n.start - max(r.lines[r.line(n.start)-1], r.origin) }
