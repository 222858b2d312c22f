//go:build cgo

package engine

import (
	"cmp"
	_ "embed"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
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

func newPython(files parsed.Files, world claim.World) outline.Project {
	return pythonProject{project{files, world}, testplan.NewPytest(files, world)}
}

func (pythonProject) Name(file string) string { return dotted(file, "__init__") }

// IsTest takes a tests.py only where pytest is set to collect it, since a program may have a module of that name.
func (p pythonProject) IsTest(file string) bool {
	name := stem(file)
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test") || name == "conftest" || inFolder(file, "tests test") ||
		name == "tests" && len(p.SuitePlans([]string{file})) > 0
}

// Import looks from each folder above the file that is no package, and from any src folder in one.
func (p pythonProject) Import(from, module string) (string, bool) {
	name := strings.TrimLeft(module, ".")
	relative := strings.ReplaceAll(name, ".", "/")
	if dots := len(module) - len(name); dots > 0 {
		return p.module(path.Join(path.Dir(from), strings.Repeat("../", dots-1), relative))
	}
	for folder := range folders.Above(from) {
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
	for _, file := range p.files.FilesIn(name) {
		if path.Ext(file.Path) == ".py" {
			return name, true
		}
	}
	return "", false
}

func (p pythonProject) Child(pkg, name string) (string, bool) {
	return p.module(path.Join(strings.TrimSuffix(pkg, "__init__.py"), name))
}

//go:embed builtins/python.txt
var pythonBuiltins string

func (pythonProject) Traits() outline.Traits {
	const standard = "builtins typing typing_extensions collections collections.abc itertools functools contextlib copy dataclasses asyncio abc enum queue weakref heapq random"
	return outline.Traits{
		Family: "python", Untyped: true, ClassScope: true, Builtins: pythonBuiltins, Standard: func(path string) bool { return words.In(path, standard) },
		String: "str", List: "list", Map: "dict", Index: "__getitem__", Call: "__call__",
	}
}

// quoted lowers a type that is written in a string.
func (r *reader) quoted(n *node) *outline.Syntax {
	content := n.first("string_content")
	if content == nil {
		return nil
	}
	return r.lower(r.reparse("(", content.text, ")", content.start).first("0/0"), "type")
}

// A pythonScope says how the names in one body are bound.
type pythonScope struct {
	// shared has the names that a function declares global or nonlocal. It is nil outside any function.
	shared  map[string]bool
	inClass bool
	// variables has the bound of each TypeVar that no definition around the body has taken as a parameter.
	variables map[string]*outline.Syntax
}

func finishPython(r *reader) {
	variables := map[string]*outline.Syntax{}
	walk(r.file.Syntax, func(s *outline.Syntax) bool {
		name, value := s.Text, kid(s, outline.LetValue)
		if s.Op == outline.Assign && opOf(kid(s, 0)) == outline.Bind {
			name, value = s.Kids[0].Text, kid(s, 1)
		}
		if opOf(value) == outline.Call && lastText(value) == "TypeVar" {
			variables[name] = nil
			for _, argument := range value.Kids {
				if opOf(argument) == outline.Pair && argument.Text == "bound" {
					variables[name] = kid(argument, 1)
				}
			}
		}
		return s.Op == outline.Block || s.Op == outline.If
	})
	r.pythonNames(r.file.Syntax, pythonScope{variables: variables})
}

// pythonNames applies Python's scoping: the names of a module or a class, and global or nonlocal ones, are not
// locals.
func (r *reader) pythonNames(code *outline.Syntax, in pythonScope) {
	walk(code, func(s *outline.Syntax) bool {
		switch {
		case s.Op == outline.Other && s.Text == "global" && in.shared != nil:
			for _, name := range s.Kids {
				in.shared[name.Text] = true
			}
		case s.Op == outline.Bind && s.Flags&outline.Hoisted != 0 && (in.inClass || in.shared[s.Text] || in.shared == nil && r.names(s.Text)):
			s.Op, s.Flags = outline.Name, 0
		case s.Op == outline.Func || s.Op == outline.Class:
			r.pythonDefinition(s, in)
			return false
		}
		return true
	})
}

// names reports whether a file declares or imports a name.
func (r *reader) names(name string) bool {
	_, declared := r.declared[name]
	r.visits -= len(r.file.Imports) / 16
	return declared || slices.ContainsFunc(r.file.Imports, func(i outline.Import) bool { return i.Name == name })
}

func (r *reader) pythonDefinition(s *outline.Syntax, in pythonScope) {
	if in.shared == nil {
		s.Flags &^= outline.Hoisted
	}
	if s.Op == outline.Class {
		typeEnumMembers(s)
	}
	if s.Op == outline.Func && in.inClass && s.Text != "" {
		pythonMethod(s)
	}
	if attribute(s, "fixture") != nil {
		unwrapResults(s)
	}
	in.variables = r.takeTypeVars(s, in.variables)
	for _, part := range s.Kids[:min(len(s.Kids), outline.FuncBody)] {
		r.pythonNames(part, in)
	}
	inner := pythonScope{inClass: s.Op == outline.Class, variables: in.variables}
	if s.Op == outline.Func {
		inner.shared = map[string]bool{}
	}
	r.pythonNames(kid(s, outline.FuncBody), inner)
}

// typeEnumMembers makes each member of an enum one of its values, whatever it is assigned.
func typeEnumMembers(class *outline.Syntax) {
	isEnum := func(base *outline.Syntax) bool { return words.In(lastText(base), "Enum IntEnum StrEnum Flag IntFlag") }
	if !slices.ContainsFunc(members(class, outline.ClassBases), isEnum) {
		return
	}
	for _, member := range members(class, outline.ClassMembers) {
		if member.Op == outline.Let && kid(member, outline.LetType) == nil && !strings.HasPrefix(member.Text, "_") {
			put(member, outline.LetType, &outline.Syntax{Op: outline.Self, Flags: outline.Implicit | outline.Static, Line: member.Line})
		}
	}
}

// pythonMethod marks the first parameter as the receiver, in the method and in its overloads.
func pythonMethod(s *outline.Syntax) {
	isClassMethod := attribute(s, "classmethod") != nil || words.In(s.Text, "__new__ __init_subclass__ __class_getitem__")
	for _, signature := range append(members(s, outline.Attributes), s) {
		if first := kid(kid(signature, outline.FuncParams), 0); signature.Op == outline.Func && first != nil && first.Flags&outline.Variadic == 0 {
			if isClassMethod {
				first.Flags |= outline.Receiver | outline.Static
			} else if s.Flags&outline.Static == 0 {
				first.Flags |= outline.Receiver
			}
		}
	}
}

// unwrapResults makes a fixture give what it yields or resolves to, as the test runner does.
func unwrapResults(s *outline.Syntax) {
	if result := kid(s, outline.FuncResult); words.In(lastText(result), "Awaitable Iterator Iterable Generator AsyncIterator AsyncGenerator") {
		s.Kids[outline.FuncResult] = kid(result, 1)
	}
	walk(s, func(inner *outline.Syntax) bool {
		if value := kid(inner, 0); inner.Op == outline.Return && value != nil && words.In(lastText(value), "promised generated") && value.Flags&outline.Implicit != 0 {
			inner.Kids[0] = kid(value, 1)
		}
		return inner == s || inner.Op != outline.Func
	})
}

// takeTypeVars gives a definition a type parameter for each TypeVar in its heading, and returns the others.
func (r *reader) takeTypeVars(s *outline.Syntax, variables map[string]*outline.Syntax) map[string]*outline.Syntax {
	heading := []*outline.Syntax{kid(s, outline.FuncParams), kid(s, outline.FuncResult)}
	for _, base := range members(s, outline.ClassBases) {
		if s.Op == outline.Class && words.In(lastText(base), "Generic Protocol") { // these give the order
			heading = slices.Insert(heading, 0, base)
		}
	}
	walk(flat(0, heading...), func(name *outline.Syntax) bool {
		if bound, free := variables[name.Text]; free && name.Op == outline.Name && r.visits >= 0 {
			if opOf(bound) == outline.String && len(bound.Text) < nearby {
				bound = r.lower(r.reparse("(", bound.Text, ")", 1).first("0/0"), "type")
			}
			attach(s, outline.TypeParams, typeParameter(name.Text, name.Line, r.echo(bound)))
			variables, r.visits = maps.Clone(variables), r.visits-len(variables)
			delete(variables, name.Text)
		}
		return len(variables) > 0 && (name.Op != outline.Func || s.Text != "")
	})
	return variables
}
