//go:build cgo

package treesitter

import (
	"cmp"
	"slices"
	"strings"
)

// javaImports splits an import at its first class. A file also sees its package's other source folder.
func javaImports(r *reader, n *node, in *scope) bool {
	if n.name != "package_declaration" && n.name != "import_declaration" {
		return false
	}
	names := strings.Split(cmp.Or(n.first("scoped_identifier"), n.first("identifier")).String(), ".")
	class := slices.IndexFunc(names, isCapital)
	switch {
	case n.name == "package_declaration":
		r.file.Package = strings.Clone(strings.Join(names, "."))
		r.bindImport(in, "", r.file.Package, "")
	case class < 0:
		r.bindImport(in, "", strings.Join(names, "."), "")
	case n.first("asterisk") != nil:
		r.bindImport(in, "", strings.Join(names[:class+1], "."), strings.Join(names[class:], "."))
	default:
		r.bindImport(in, names[len(names)-1], strings.Join(names[:class+1], "."), strings.Join(names[class:], "."))
	}
	return true
}

// javaTest follows JUnit 4 and 5, and JUnit 3's TestCase.
func javaTest(r *reader, it item, in *scope) (is bool, skipped string) {
	old := in.part("bases").lastName() == "TestCase" && strings.HasPrefix(it.part("name").String(), "test")
	if r.marked(it, "test-marks") == "" && !old || it.says("private") || it.says("static") || !in.is(aClass) || in.says("abstract") {
		return false, ""
	}
	skipped = r.marked(it, "skip-marks")
	for ; in.outer != nil; in = in.outer {
		r.visits -= len(in.attributes)
		nested := slices.ContainsFunc(in.attributes, func(n *node) bool { return n.lastName() == "Nested" })
		if !in.is(aClass) || in.outer.outer != nil && !nested && !in.says("static") {
			return false, ""
		}
		skipped = cmp.Or(skipped, r.marked(in.item, "skip-marks"))
	}
	return true, skipped
}
