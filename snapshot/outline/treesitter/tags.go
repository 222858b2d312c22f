//go:build cgo

package treesitter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// attributes reads attributes, annotations and decorators. The arguments that
// the table lists become tags, and the others are ordinary code.
func (w *walker) attributes(attributes []*node) {
	for _, attribute := range attributes {
		if w.is("decorators") {
			w.statement(attribute.part("name"), outline.NoGroup)
			continue
		}
		name := attribute.lastName()
		for _, argument := range argumentsOf(attribute) {
			key, value := "value", argument
			if argument.is(aKeyword, anAssign) {
				key, value = argument.part("name").lastName(), argument.part("value")
			} else if argument.is(aName) && w.is("token-trees") {
				key, value = argument.lastName(), nil
			}
			if tag := cmp.Or(w.lookup("tags", name+"."+key), w.lookup("tags", w.lookup("same-attributes", name)+"."+key)); tag != "" {
				w.tag(tag, value, argument)
			} else if !value.is(aText) && !w.has("inert-attributes", name) {
				w.expr(value, w.NewStatement(), outline.Read)
			}
		}
	}
}

func argumentsOf(attribute *node) []*node {
	if arguments := attribute.part("arguments"); arguments != nil && arguments.name == "token_tree" {
		return expressions(arguments)
	}
	return attribute.part("arguments").operands()
}

// tag records the names that one argument gives. A label that starts with + adds a name, and replaces none.
func (w *walker) tag(label string, value, at *node) {
	label, adds := strings.CutPrefix(label, "+")
	group := w.Group(outline.Tag, outline.NoGroup, label)
	if adds {
		w.Decl.Groups[group].Count = 1
	}
	use := outline.Use{Form: outline.Literal, Mode: outline.Read, Group: group}
	if value == nil && label == "short" && w.Decl.Name != "" {
		use.Name = w.Decl.Name[:1]
		w.use(use, at)
	}
	for n := range value.below() {
		if !n.is(aText) {
			continue
		}
		use.Name = n.value()
		if placeholder, ok := strings.CutPrefix(use.Name, "${"); ok {
			use.Name, _, _ = strings.Cut(strings.TrimSuffix(placeholder, "}"), ":")
		}
		w.use(use, n)
	}
}

// impliedTags tags a field whose type is decoded by its fields' names, unless it has that tag already.
func (w *walker) impliedTags() {
	for in := w.in; in.is(aClass, aVariant); in = in.outer {
		for _, mark := range slices.Concat(in.attributes, in.all("bases")) {
			for n := range mark.below() {
				if w.visits--; !n.is(aName) {
					continue
				}
				label := w.lookup("implied-tags", n.text)
				if label != "" && !slices.ContainsFunc(w.Decl.Groups, func(g outline.Group) bool {
					return g.Shape == outline.Tag && g.Count == 0 && (g.Label == label || g.Label == "skipped")
				}) {
					w.Group(outline.Tag, outline.NoGroup, label)
				}
			}
		}
	}
}
