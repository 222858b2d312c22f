//go:build cgo

package engine

import (
	"cmp"
	_ "embed"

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

//go:embed builtins/script.txt
var scriptBuiltins string

func (*packages) Traits() outline.Traits {
	return outline.Traits{
		Family: "script", Untyped: true, Structural: true, Builtins: scriptBuiltins, Standard: func(string) bool { return false },
		String: "String", List: "Array", Index: "__index", Call: "__call",
	}
}

// loaded lowers import("path") and require("path") to a name that an import binds.
func (r *reader) loaded(path *outline.Syntax) *outline.Syntax {
	if opOf(path) != outline.String || len(path.Kids) > 0 {
		return &outline.Syntax{Op: outline.Other, Kids: []*outline.Syntax{path}}
	}
	name := "(" + path.Text + ")"
	r.file.Imports = append(r.file.Imports, outline.Import{Name: name, Path: path.Text, Local: true})
	return implied(outline.Name, path.Line, name)
}

// finishScript marks what a module does not export as private. In a script with no exports, nothing is.
func finishScript(r *reader) {
	exported, isModule := map[string]bool{"": true, outline.Default: true}, false
	for _, statement := range r.root.children {
		if statement.name != "export_statement" {
			continue
		}
		isModule = true
		for _, name := range statement.selected("export_clause/*/name|export_clause/*/alias|namespace_export/0|value|value/name") {
			exported[name.lastName()] = true
		}
		for _, it := range (item{statement, statement, nil}).unwrap() {
			for _, m := range r.marks[it.place()] {
				exported[r.file.Decls[m.decl].Name] = true
			}
			exported[it.part("name").lastName()] = true
		}
		if statement.says("declare") || statement.says("=") {
			return
		}
	}
	for i, d := range r.file.Decls {
		if isModule && r.lowered[i] != nil && d.Owner == "" && !exported[d.Name] && r.lowered[i].Op >= outline.Let {
			r.lowered[i].Flags |= outline.Private
		}
	}
	for i, imported := range r.file.Imports {
		r.file.Imports[i].Local = imported.Local || isModule && !exported[imported.Name]
	}
}
