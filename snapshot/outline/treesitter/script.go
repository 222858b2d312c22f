//go:build cgo

package treesitter

import (
	"cmp"

	"github.com/needle/needle/snapshot/outline"
)

// scriptImports reads import, export and their CommonJS forms. A name that a
// file exports under another is an import from the file itself.
func scriptImports(r *reader, n *node, in *scope) bool {
	switch n.name {
	case "import_statement":
		importClause(r, n, in)
		return true
	case "export_statement":
		return exportClause(r, n, in)
	case "variable_declarator":
		return requireCall(r, n.part("name"), n.part("value"), in)
	case "assignment_expression":
		return n.part("name").String() == "module.exports" && moduleExports(r, n.part("value"), in)
	}
	return false
}

func importClause(r *reader, n *node, in *scope) {
	source := cmp.Or(n.part("source"), n.first("import_require_clause/source")).lastName()
	for _, name := range append(n.find("import_clause/identifier"), n.find("import_require_clause/identifier")...) {
		r.bindImport(in, name.text, source, outline.Default)
	}
	for _, name := range n.find("import_clause/namespace_import/identifier") {
		r.bindImport(in, name.text, source, "")
	}
	for _, specifier := range n.find("import_clause/named_imports/import_specifier") {
		r.bindImport(in, specifier.lastName(), source, specifier.part("name").lastName())
	}
}

func exportClause(r *reader, n *node, in *scope) bool {
	source := n.part("source").lastName()
	for _, specifier := range n.find("export_clause/export_specifier") {
		if name := specifier.part("name").lastName(); source != "" || name != specifier.lastName() {
			r.bindImport(in, specifier.lastName(), source, name)
		}
	}
	declared := cmp.Or(n.part("declaration"), n.part("value"))
	switch {
	case source != "" && n.first("export_clause") == nil:
		r.bindImport(in, n.first("namespace_export").lastName(), source, "")
	case n.says("default") && declared.is(aName):
		r.bindImport(in, outline.Default, "", declared.text)
		return true
	case n.says("default") && declared.is(aFunction, aClass, aClosure) && declared.part("name") != nil:
		r.bindImport(in, outline.Default, "", declared.part("name").lastName())
	}
	return source != ""
}

func requireCall(r *reader, target, value *node, in *scope) bool {
	member := outline.Default
	if value.is(aMember) {
		member, value = value.lastName(), value.part("object")
	}
	source := value.first("arguments/string")
	if source == nil || value.callee().String() != "require" {
		return false
	}
	if target.is(aName) {
		r.bindImport(in, target.text, source.value(), member)
	}
	for _, entry := range target.operands() {
		r.bindImport(in, cmp.Or(entry.part("value"), entry).lastName(), source.value(), cmp.Or(entry.part("name"), entry).lastName())
	}
	return true
}

func moduleExports(r *reader, value *node, in *scope) bool {
	if name := cmp.Or(value.part("name"), value); name.is(aName) && !value.is(aMember) {
		r.bindImport(in, outline.Default, "", name.text)
	}
	if source := value.first("arguments/string"); source != nil && value.callee().String() == "require" {
		r.bindImport(in, "", source.value(), "")
	}
	for _, entry := range value.find("pair") {
		if name := entry.part("value"); name.is(aName) && name.text != entry.part("name").lastName() {
			r.bindImport(in, entry.part("name").lastName(), "", name.text)
		}
	}
	return value.is(aName)
}
