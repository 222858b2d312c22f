//go:build cgo

package treesitter

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// trusts judges one item of a file that has errors. Recovery may lift a member
// out of its class, or leave a function in one, and indentation gives that away.
func (r *reader) trusts(written item, in *scope) bool {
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
	it := written.unwrap()[0]
	body := it.part("body")
	return it.is(aClass, anInterface, anImpl, aNamespace) && body != nil && body.broken &&
		!slices.ContainsFunc(slices.Concat(it.children, it.attributes), func(n *node) bool { return n.broken && n != body })
}

// conflictFollows reports whether a merge's marker comes next, which ends an indented block before its time.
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
	span := outline.Span{Start: it.opening().start, End: it.whole.end()}
	if last := len(r.file.Unparsed) - 1; last >= 0 && r.file.Decls[len(r.file.Decls)-1].End < r.line(r.file.Unparsed[last].Start) {
		r.file.Unparsed[last].End = max(span.End, r.file.Unparsed[last].End)
		return
	}
	r.file.Unparsed = append(r.file.Unparsed, span)
}

func (r *reader) column(n *node) int { return n.start - max(r.lines[r.line(n.start)-1], r.origin) }
