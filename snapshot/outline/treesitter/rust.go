//go:build cgo

package treesitter

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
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

// maxCondition is the length of the longest condition. A file with a longer one is plain text.
const maxCondition = 16 << 10

// condition joins a scope's condition and some cfg attributes into one predicate, without white space.
func (r *reader) condition(in *scope, attributes []*node) string {
	var own string
	for _, attribute := range attributes {
		if tree := attribute.first("attribute/arguments"); tree != nil && attribute.lastName() == "cfg" {
			own = bothConditions(own, "all"+strings.Join(strings.Fields(tree.text), ""))
		}
		if len(in.build)+len(own) > maxCondition {
			r.visits = -1
			return ""
		}
	}
	return bothConditions(in.build, own)
}

func bothConditions(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "all(" + a + "," + b + ")"
}

// A truth is what is known of a predicate.
type truth int

const (
	never truth = iota
	perhaps
	always
)

// evaluate reads one predicate from the start of a condition, and returns the rest.
func evaluate(condition string, atom func(string) truth) (truth, string) {
	end := strings.IndexAny(condition, "(),")
	if end < 0 {
		end = len(condition)
	}
	name, rest := condition[:end], condition[end:]
	if !strings.HasPrefix(rest, "(") {
		return atom(name), rest
	}
	least, most := always, never
	for rest = rest[1:]; rest != "" && rest[0] != ')'; rest = strings.TrimPrefix(rest, ",") {
		var t truth
		t, rest = evaluate(rest, atom)
		least, most = min(least, t), max(most, t)
	}
	rest = strings.TrimPrefix(rest, ")")
	switch name {
	case "any":
		return most, rest
	case "not":
		return always - least, rest
	}
	return least, rest
}

// onlyInTests reports whether a condition is false without "test", whatever else holds.
func onlyInTests(condition string) bool {
	t, _ := evaluate(condition, func(name string) truth {
		if name == "test" {
			return never
		}
		return perhaps
	})
	return t == never
}

// platformHas judges a predicate about the target, in Rust's names.
func platformHas(world claim.World, key, value string) bool {
	const names = "darwin=macos amd64=x86_64 arm64=aarch64 386=x86 wasm=wasm32 ppc64=powerpc64 ppc64le=powerpc64 loong64=loongarch64"
	is := func(own string) bool { return own == value || words.In(own+"="+value, names) }
	family := "unix"
	if world.OS == "windows" || world.Arch == "wasm" {
		family = map[bool]string{true: "wasm", false: "windows"}[world.Arch == "wasm"]
	}
	switch key {
	case "unix", "windows":
		return key == family
	case "target_family":
		return value == family
	case "target_os":
		return is(world.OS)
	case "target_arch":
		return is(world.Arch)
	case "target_env":
		return words.In(world.OS+"="+value, "linux=gnu windows=msvc")
	case "target_vendor":
		return words.In(world.OS+"="+value, "darwin=apple ios=apple windows=pc linux=unknown")
	case "target_pointer_width":
		return (value == "32") == words.In(world.Arch, "386 arm mips mipsle wasm") && value != "16"
	case "target_endian":
		return (value == "big") == words.In(world.Arch, "mips mips64 ppc64 s390x")
	}
	return key == "debug_assertions" || key == "target_has_atomic" || key == "true" || key == "panic" && value == "unwind"
}
