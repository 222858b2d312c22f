//go:build cgo

package engine

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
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
		r.file.Package = strings.Join(names, ".")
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

//go:embed builtins/java.txt
var javaBuiltins string

func (*maven) Traits() outline.Traits {
	return outline.Traits{
		Family: "java", Platform: "jvm", Renaming: "extends implements", ImplicitSelf: true, Overloads: true, Builtins: javaBuiltins,
		Standard: func(path string) bool { return strings.HasPrefix(path, "java.") },
		String:   "String", List: "Array", Index: "__index", RootType: "Object", Box: "$box", Unbox: "$unbox",
	}
}

// finishJava adds the accessors that the compiler makes for a record, and that Lombok makes for a class.
func finishJava(r *reader) {
	lombok := strings.Contains(r.source, "lombok.")
	for _, class := range r.lowered {
		if opOf(class) != outline.Class {
			continue
		}
		all, written := members(class, outline.ClassMembers), map[string]bool{}
		for _, member := range all {
			if member.Op == outline.Func {
				written[fmt.Sprint(member.Text, len(members(member, outline.FuncParams)))] = true
			}
		}
		r.canonicalConstructor(class, all)
		marked := func(s *outline.Syntax, names string) bool {
			return lombok && slices.ContainsFunc(members(s, outline.Attributes), func(a *outline.Syntax) bool { return words.In(lastText(a), names) })
		}
		getters, setters := marked(class, "Getter Data Value"), marked(class, "Setter Data")
		for _, field := range all {
			if field.Op != outline.Let || field.Text == "" {
				continue
			}
			add := func(name string, parameters int) {
				if !written[fmt.Sprint(name, parameters)] {
					attach(class, outline.ClassMembers, r.accessor(field, name, parameters > 0))
				}
			}
			property, verb, own := field.Text, "get", field.Flags&outline.Static == 0
			if lastText(kid(field, outline.LetType)) == "$boolean" {
				if verb = "is"; strings.HasPrefix(property, verb) && isCapital(property[len(verb):]) {
					property = property[len(verb):]
				}
			}
			property = strings.ToUpper(property[:1]) + property[1:]
			if field.Flags&outline.Getter != 0 { // a record's component
				field.Flags &^= outline.Getter
				add(field.Text, 0)
			}
			if getters && own || marked(field, "Getter") {
				add(verb+property, 0)
			}
			if setters && own || marked(field, "Setter") {
				add("set"+property, 1)
			}
		}
	}
}

// canonicalConstructor gives a record's compact constructor its parameters, or adds the implicit one so that overloads
// can be resolved.
func (r *reader) canonicalConstructor(record *outline.Syntax, all []*outline.Syntax) {
	var parameters []*outline.Syntax
	for _, field := range all {
		if field.Op == outline.Let && field.Flags&outline.Getter != 0 {
			parameters = append(parameters, implied(outline.Let, field.Line, "", nil, implied(outline.Bind, field.Line, field.Text), r.echo(kid(field, outline.LetType))))
		}
	}
	others := false
	for _, member := range all {
		switch {
		case member.Flags&outline.Constructor == 0:
		case member.Flags&outline.Field != 0:
			member.Flags &^= outline.Field
			attach(member, outline.FuncParams, parameters...)
			return
		case len(members(member, outline.FuncParams)) == len(parameters):
			return
		default:
			others = true
		}
	}
	if others && parameters != nil {
		canonical := implied(outline.Func, record.Line, record.Text, nil, nil, flat(record.Line, parameters...))
		canonical.Flags |= outline.Constructor
		attach(record, outline.ClassMembers, canonical)
	}
}

// accessor returns a method that reads a field, or writes it.
func (r *reader) accessor(field *outline.Syntax, name string, writes bool) *outline.Syntax {
	line, typ := field.Line, r.echo(kid(field, outline.LetType))
	selected := implied(outline.Select, line, field.Text, implied(outline.Self, line, ""))
	method := implied(outline.Func, line, name, nil, nil, nil, typ, selected)
	if writes {
		parameter := implied(outline.Let, line, "", nil, implied(outline.Bind, line, field.Text), typ)
		method.Kids = []*outline.Syntax{nil, nil, flat(line, parameter), nil, implied(outline.Assign, line, "", selected, implied(outline.Name, line, field.Text))}
	}
	method.Flags |= field.Flags & outline.Static
	return method
}
