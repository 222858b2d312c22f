//go:build cgo

package engine

import (
	_ "embed"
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

// usePath binds a name, or the path's last segment if the name is "self". A path in an inline module is made
// relative to the file.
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
		if m.Macros = m.Macros || attribute.lastName() == "macro_use"; attribute.lastName() == "path" {
			m.Path = attribute.first("attribute/value").lastName()
		}
	}
	r.file.Submodules = append(r.file.Submodules, m)
}

// hasCases is the Selector of a function that its attributes make a module of tests.
const hasCases = "::"

// makesCases reports whether rstest or test_case makes several tests of a function.
func makesCases(it item) bool {
	return slices.ContainsFunc(slices.Concat(it.attributes, it.find("parameters/attribute_item")), func(attribute *node) bool {
		return words.In(attribute.lastName(), "case values files test_case test_matrix") || attribute.first("attribute/0/path").String() == "case" ||
			attribute.lastName() == "rstest" && attribute.part("arguments") != nil
	})
}

// rustTest takes #[test], attributes such as #[tokio::test], and those of rstest and test_case.
func rustTest(_ *reader, it item, in *scope) (is bool, skipped string) {
	for _, attribute := range it.attributes {
		is = is || words.In(attribute.lastName(), "test rstest test_case test_matrix")
		if attribute.lastName() == "ignore" || attribute.lastName() == "cfg_attr" && slices.ContainsFunc(tokens(attribute.part("arguments")),
			func(n *node) bool { return n.text == "ignore" }) && !words.Occurs([]byte(attribute.text), "miri") {
			skipped = "#[ignore]"
		}
	}
	for ; in.outer != nil; in = in.outer {
		is = is && in.is(aNamespace)
	}
	return is, skipped
}

//go:embed builtins/rust.txt
var rustBuiltins string

func (*cargo) Traits() outline.Traits {
	return outline.Traits{
		Family: "rust", Renaming: "as type impl", Interface: "trait", InlineTests: true, OpenTypes: true, SealedNamespaces: true, Builtins: rustBuiltins,
		Standard: func(path string) bool { return words.In(path, "std core alloc") },
		String:   "str", List: "Vec", Index: "index", Deref: "deref", RootType: "Any",
	}
}

func finishRust(r *reader) { r.rustNames(r.file.Syntax, nil) }

// rustNames completes each definition in some code, which is inside some inline modules.
func (r *reader) rustNames(code *outline.Syntax, modules []string) {
	walk(code, func(s *outline.Syntax) bool {
		switch {
		case s.Op == outline.Class && s.Flags&outline.Scope != 0 && s != code:
			r.rustNames(s, append(slices.Clip(modules), s.Text))
			return false
		case s.Op == outline.Select && len(modules) > 0:
			return !rebase(s, modules)
		case s.Op == outline.Func:
			mergeBounds(s)
		case s.Op == outline.Impl || s.Op == outline.Class && s.Flags&outline.Scope == 0:
			mergeBounds(s)
			r.associate(s)
		}
		return true
	})
}

// rebase makes a path that starts with self or super, in an inline module, start from the file. It reports whether s is one.
func rebase(s *outline.Syntax, modules []string) bool {
	start, depth := kid(s, 0), len(modules)
	for ; opOf(start) == outline.Select && start.Text == "super"; start = kid(start, 0) {
		depth--
	}
	if opOf(start) != outline.Name || start.Flags&outline.Typed == 0 || !words.In(start.Text, "self super") {
		return false
	}
	if start.Text == "super" {
		depth--
	}
	start.Text = "self"
	for _, name := range append(modules[:max(0, depth):max(0, depth)], slices.Repeat([]string{"super"}, max(0, -depth))...) {
		start = implied(outline.Select, start.Line, name, start)
	}
	s.Kids[0] = start
	return true
}

// mergeBounds moves the bounds of a where clause to their type parameters. Those of other types are kept as attributes.
func mergeBounds(s *outline.Syntax) {
	list := kid(s, outline.TypeParams)
	if list == nil {
		return
	}
	parameters := map[string]*outline.Syntax{}
	list.Kids = slices.DeleteFunc(list.Kids, func(p *outline.Syntax) bool {
		if opOf(p) != outline.Is {
			if name := kid(p, outline.LetPattern); name != nil {
				parameters[name.Text] = p
			}
			return false
		}
		parameter := parameters[lastText(kid(p, 0))]
		switch {
		case parameter == nil || p.Kids[0].Op != outline.Name:
			attach(s, outline.Attributes, p)
		case kid(parameter, outline.LetType) == nil:
			put(parameter, outline.LetType, kid(p, 1))
		default:
			parameter.Kids[outline.LetType] = &outline.Syntax{Op: outline.Union, Flags: outline.Every, Line: p.Line, Kids: []*outline.Syntax{parameter.Kids[outline.LetType], kid(p, 1)}}
		}
		return true
	})
}

// associate makes a trait's associated types its parameters, and an impl's the arguments of its trait.
// It marks what needs no receiver, and gives a type the traits that it derives.
func (r *reader) associate(s *outline.Syntax) {
	if s.Op == outline.Class && s.Flags&outline.Abstract == 0 {
		for _, derive := range members(s, outline.Attributes) {
			for _, trait := range derive.Kids {
				if lastText(derive) == "derive" && r.has("derived", lastText(trait)) {
					attach(s, outline.ClassBases, builtin(lastText(trait), trait.Line))
				}
			}
		}
		return
	}
	base := kid(kid(s, outline.ClassBases), 0)
	for _, member := range members(s, outline.ClassMembers) {
		switch first := kid(kid(member, outline.FuncParams), 0); {
		case member.Op == outline.Let, member.Op == outline.Func && (first == nil || first.Flags&outline.Receiver == 0):
			member.Flags |= outline.Static
		case member.Op != outline.Class:
		case s.Op == outline.Class:
			attach(s, outline.TypeParams, typeParameter(member.Text, member.Line, r.echo(kid(kid(member, outline.ClassBases), 0))))
			put(member, outline.ClassType, implied(outline.Name, member.Line, member.Text))
		case base != nil:
			if base.Op != outline.Generic {
				*base = *implied(outline.Generic, base.Line, "", new(*base))
			}
			base.Kids = append(base.Kids, implied(outline.Pair, member.Line, member.Text, nil, r.echo(kid(member, outline.ClassType))))
		}
	}
}
