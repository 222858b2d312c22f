//go:build cgo

package treesitter

import (
	"slices"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// A member can be written without being spelt x.name = value.

// writesByName records the member that a call such as setattr(x, "name", v) or replace(x, name=v) sets.
func (w *walker) writesByName(called string, argument *node, group int32, of *outline.Expr) {
	switch {
	case w.has("member-setters", called) && argument.is(aText) && w.Decl.Groups[group].Count == 1:
		w.selected(of, argument, w.Decl.Groups[group].Parent, outline.Write)
	case w.has("copiers", called) && argument.is(aKeyword):
		w.selected(of, argument.part("name"), group, outline.Write)
	}
}

// entry records the use of a dictionary's key, as a member that no attribute can be taken for.
func (w *walker) entry(of *outline.Expr, key *node, group int32, mode outline.Mode) {
	if w.is("quoted-keys") && key.is(aText) && len(key.text) <= draft.MaxLiteral {
		dictionary := &outline.Expr{Op: outline.Other, Of: of}
		w.use(outline.Use{Form: outline.Member, Name: outline.Keyed(key.value()), Of: dictionary, Mode: mode, Group: group}, key)
	}
}

// removes reports whether a node is "del x.name" or its like.
func (w *walker) removes(n *node) bool {
	return len(n.children) > 1 && !n.children[0].named && w.has("removers", n.children[0].text)
}

// macroRules reads what a macro expands to, as far as tokens show it.
func (w *walker) macroRules(definition *node) {
	for _, rule := range definition.find("macro_rule/right") {
		for _, e := range expressions(rule) {
			w.statement(e, outline.NoGroup)
		}
	}
}

// fromEnvironment reads { NAME } = process.env as one assignment for each name, and reports whether it was that.
func (w *walker) fromEnvironment(pattern, value *node, group int32, defines bool) bool {
	if !pattern.is(aRecord) || !w.has("environments", value.String()) {
		return false
	}
	for _, part := range pattern.operands() {
		name, target := part, part
		if part.is(aPair, aDefault) {
			name = part.part("name")
		}
		if part.is(aPair) {
			target = part.part("value")
		}
		own := w.Group(outline.Statement, w.Decl.Groups[group].Parent, "")
		if name.is(aName, aText) {
			w.use(outline.Use{Form: outline.Literal, Name: name.lastName(), Mode: outline.Read | outline.Key, Group: own}, name)
		}
		w.pattern(target, nil, own, defines)
	}
	return true
}

// only returns a pattern without the parts that do not have a name.
func only(name string, pattern *node) *node {
	copied := *pattern
	copied.children = slices.DeleteFunc(pattern.operands(), func(part *node) bool {
		return part.visit(func(n *node) bool { return n.text != name })
	})
	return &copied
}

// isSetter reports whether a method is the half of a property that stores its value.
func (r *reader) isSetter(it item) bool {
	return r.marked(it, "setter-marks") != "" ||
		slices.ContainsFunc(it.children, func(n *node) bool { return !n.named && r.has("setter-marks", n.text) })
}
