//go:build cgo

package treesitter

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

func rustImports(r *reader, n *node, in *scope) bool {
	switch n.name {
	case "use_declaration":
		useTree(r, n.part("argument"), nil, in)
	case "extern_crate_declaration":
		r.bindImport(in, n.lastName(), n.part("name").String(), "")
	default:
		return false
	}
	return true
}

func useTree(r *reader, n *node, prefix []string, in *scope) {
	extend := func(path *node) []string {
		return slices.Concat(prefix, strings.FieldsFunc(path.String(), func(c rune) bool { return c == ':' || c <= ' ' }))
	}
	switch n.name {
	case "use_list":
		for _, child := range n.operands() {
			useTree(r, child, prefix, in)
		}
	case "scoped_use_list":
		useTree(r, n.part("list"), extend(n.part("path")), in)
	case "use_wildcard":
		usePath(r, "", extend(n.first("0")), in)
	case "use_as_clause":
		usePath(r, n.lastName(), extend(n.part("path")), in)
	default:
		usePath(r, "self", extend(n), in)
	}
}

// usePath binds a name, or the path's own last name for "self". A path in an inline module is made the file's.
func usePath(r *reader, name string, path []string, in *scope) {
	if len(path) > 1 && path[len(path)-1] == "self" {
		path = path[:len(path)-1]
	}
	if len(path) == 0 {
		return
	}
	if name == "self" {
		name = path[len(path)-1]
	}
	if in.owner != "" && (path[0] == "super" || path[0] == "self") {
		here := append([]string{"self"}, strings.Split(in.owner, ".")...)
		for ; len(path) > 0 && (path[0] == "self" || path[0] == "super" && len(here) > 1); path = path[1:] {
			if path[0] == "super" {
				here = here[:len(here)-1]
			}
		}
		path = append(here, path...)
	}
	r.bindImport(in, name, path[0], strings.Join(path[1:], "."))
}

// submodule records "mod name;".
func (r *reader) submodule(name string, it item, in *scope) {
	m := outline.Submodule{Name: qualify(in.owner, name), Build: r.condition(in, it.attributes)}
	for _, attribute := range it.attributes {
		if attribute.lastName() == "path" {
			m.Path = attribute.first("attribute/value").lastName()
		}
	}
	r.file.Submodules = append(r.file.Submodules, m)
}

// rustTest takes #[test], and attributes such as #[tokio::test] that make one test of the function's name.
func rustTest(_ *reader, it item, in *scope) (is bool, skipped string) {
	for _, attribute := range it.attributes {
		is = is || attribute.lastName() == "test"
		if attribute.lastName() == "ignore" || attribute.lastName() == "cfg_attr" && slices.ContainsFunc(argumentsOf(attribute),
			func(n *node) bool { return n.text == "ignore" || n.part("name").String() == "ignore" }) && !words.Occurs([]byte(attribute.text), "miri") {
			skipped = "#[ignore]"
		}
	}
	for ; in.outer != nil; in = in.outer {
		is = is && in.is(aNamespace)
	}
	return is, skipped
}
