//go:build cgo

package treesitter

import (
	"cmp"
	"path"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/testplan"
)

func pythonImports(r *reader, n *node, in *scope) bool {
	if n.name != "import_statement" && n.name != "import_from_statement" {
		return false
	}
	from := n.part("module_name").String()
	for _, name := range n.all("name") {
		imported, alias := cmp.Or(name.part("name"), name).text, name.part("alias").String()
		switch top, _, _ := strings.Cut(imported, "."); {
		case from != "":
			r.bindImport(in, cmp.Or(alias, imported), from, imported)
		case alias != "":
			r.bindImport(in, alias, imported, "")
		default:
			r.bindImport(in, top, top, "")
		}
	}
	if n.first("wildcard_import") != nil {
		r.bindImport(in, "", from, "")
	}
	return true
}

type pythonProject struct {
	project
	*testplan.Pytest
}

func newPython(files outline.Files, world claim.World) outline.Project {
	return pythonProject{project{files, world}, testplan.NewPytest(files, world)}
}

func (pythonProject) Traits() outline.Traits { return outline.Traits{Family: "python", Untyped: true} }

func (pythonProject) Name(file string) string { return dotted(file, "__init__") }

func (pythonProject) IsTest(file string) bool {
	name := stem(file)
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test") || name == "conftest" || inFolder(file, "tests test")
}

// Import looks from each folder above the file that is no package, and from any src folder in one.
func (p pythonProject) Import(from, module string) (string, bool) {
	name := strings.TrimLeft(module, ".")
	relative := strings.ReplaceAll(name, ".", "/")
	if dots := len(module) - len(name); dots > 0 {
		return p.module(path.Join(path.Dir(from), strings.Repeat("../", dots-1), relative))
	}
	for folder := range foldersAbove(from) {
		if _, isPackage := p.existing(folder + "/__init__.py"); isPackage && folder != "." {
			continue
		}
		for _, root := range []string{folder, folder + "/src", folder + "/lib"} {
			if found, ok := p.module(path.Join(root, relative)); ok {
				return found, true
			}
		}
	}
	return "", false
}

// module finds a module's file. A package without __init__.py is its folder.
func (p pythonProject) module(name string) (string, bool) {
	if file, ok := p.existing(name+"/__init__.py", name+".py"); ok {
		return file, true
	}
	for _, file := range p.files.Holding(name) {
		if path.Ext(file.Path) == ".py" {
			return name, true
		}
	}
	return "", false
}

func (p pythonProject) Child(pkg, name string) (string, bool) {
	return p.module(path.Join(strings.TrimSuffix(pkg, "__init__.py"), name))
}
