package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Replaced returns a node in code that may monkey-patch a function or a type: an assignment to it, or a string
// that names it, its type or its module and is passed to a function outside the repository.
func (g *Graph) Replaced(def Node, code ...Node) Node {
	if !Replaceable(def) {
		return Node{}
	}
	names := []string{def.Text()}
	if owner := g.Owner(def); owner.Text() != "" {
		names = append(names, owner.Text())
	}
	for _, root := range code {
		for n := range root.Walk() {
			call := n.Parent()
			switch {
			case n.Op() != outline.String:
				if n.Text() == def.Text() && n.IsTarget() && !def.Has(outline.Getter|outline.Setter) && n.Op() != outline.Bind {
					if certainty, _ := g.Refers(n, def); certainty > No {
						return n
					}
				}
			case call.Op() != outline.Call || n.IsFirst() || !n.Unit.Untyped:
			case g.namesIn(n, call, def, names) && !hasBody(g.Callee(call)):
				return n
			}
		}
	}
	return Node{}
}

// Replaceable reports whether a definition is a function or a type that its language lets code assign to.
func Replaceable(def Node) bool {
	if op := def.Op(); op == outline.Func || op == outline.Class {
		return def.Unit.Untyped
	}
	return def.Op() == outline.Let && def.Kid(outline.LetValue).Op() == outline.Func
}

// Replacements returns the nodes, anywhere in the repository, that may monkey-patch a function or a type.
func (g *Graph) Replacements(def Node) (nodes []Node) {
	owner, defs := g.Owner(def), []Node{def}
	if def.Has(outline.Getter | outline.Setter) {
		defs = g.Member(owner, def.Text())
	}
	for _, half := range defs {
		for _, e := range g.Writers(half) {
			object := e.Name.Kid(0)
			switch {
			case !e.Name.Exists() || e.Name.Op() == outline.Pair: // any object may have a key of that name
			case half.Has(outline.Getter|outline.Setter) && g.Target(object) != owner: // it sets the property
			case g.Target(object.Kid(0)).Op() == outline.Class && g.Target(object.Kid(0)) != owner: // another type's values inherit it
			case !owner.Exists() && !e.Certain() && object.Binding().Exists(): // a local variable is seldom a module
			default:
				nodes = append(nodes, e.Name)
			}
		}
	}
	// To assign a function to a member is to declare it again.
	for _, other := range g.Namesakes(def) {
		object := other.Site().Owner
		switch {
		case other == def || object == "" || other.Above(outline.Class, outline.Func).Exists():
		case owner.Exists() && strings.HasSuffix("."+object, "."+owner.Text()),
			!owner.Exists() && slices.ContainsFunc(other.Unit.Outline.Imports, func(i outline.Import) bool { return i.Name == object }):
			nodes = append(nodes, other)
		}
	}
	for unit := range g.Search(facts.Query{Words: []string{def.Text()}, Keep: func(u *parsed.Unit) bool { return u.Family == def.Unit.Family && !u.Test }}) {
		for n := range unit.Root().Walk() {
			call := n.Parent().Parent()
			switch target := call.Kid(1); {
			case n.Op() == outline.String && strings.HasSuffix(n.Text(), owner.Text()+"."+def.Text()) && g.Replaced(def, n).Exists():
				nodes = append(nodes, n)
			case n.Text() != def.Text() || n.Parent().Op() != outline.Record || call.Op() != outline.Call || !owner.Exists() || hasBody(g.Callee(call)):
			case target.Op() == outline.Select && g.Target(target.Kid(0)) == owner: // it is merged into the type's prototype
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// namesIn reports whether a string that a call is given names a definition: by a dotted path, as a member of the argument before it, or by its module.
func (g *Graph) namesIn(text, call, def Node, names []string) bool {
	if call.Kid(2) == text {
		object := g.typeOf(call.Kid(1))
		return slices.Contains(names, text.Text()) && (object == nil || object.is(module) || len(g.member(object, text.Text(), Node{}).defs) > 0)
	}
	if call.Kid(1) != text || call.Kid(0).Op() != outline.Select && !text.Unit.ClassScope {
		return false
	}
	if dot := strings.LastIndexByte(text.Text(), '.'); dot > 0 && slices.Contains(names, text.Text()[dot+1:]) && !strings.Contains(text.Text(), " ") {
		return true
	}
	if !text.Unit.Structural || strings.Contains(strings.ToLower(call.Kid(0).Text()), "actual") {
		return false
	}
	pkg, ok := text.Unit.Project.Import(text.Unit.Path, text.Text())
	return ok && (pkg == def.Unit.Package || slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(g.inModule(&typ{kind: module, path: pkg, like: text.Unit}, name, text.Unit), func(e entry) bool { return e.def.Contains(def) })
	}))
}

// Mocked reports whether a member's receiver has one of the repository's types but was made by a
// dependency: by a call that is passed the type, or for a field annotated as a mock.
func (g *Graph) Mocked(member Node) bool {
	if member.Op() != outline.Select {
		return false
	}
	isMock := func(value Node) bool {
		for value.Op() == outline.Cast {
			value = value.Kid(0)
		}
		path, _ := g.Library(value.Kid(0))
		return value.Op() == outline.Call && (path != "" || !g.Target(value.Kid(0)).Exists() && value.Kid(0).Op() == outline.Name) || value.Op() == outline.Record && !value.Kid(0).Exists() && value.Parent().Op() == outline.Cast
	}
	object := member.Kid(0)
	def := g.Target(object)
	switch {
	case def.Op() == outline.Bind && !object.Unit.OpenTypes:
		return slices.ContainsFunc(g.Reaching(object), func(write Node) bool { return isMock(valueOf(write)) || markedAsMock(write.Parent()) })
	case def.Op() == outline.Let && def.Within().InTests() && !object.Unit.OpenTypes:
		return markedAsMock(def) || isMock(def.Kid(outline.LetValue)) ||
			slices.ContainsFunc(g.UsesIn(def, func(u *parsed.Unit) bool { return u == def.Unit }), func(e Edge) bool { return isMock(valueOf(e.Name)) })
	}
	return object.Op() == outline.Cast && isMock(object)
}

// valueOf returns what is stored in a name where it is written, or the zero Node.
func valueOf(write Node) Node {
	switch parent := write.Parent(); {
	case parent.Op() == outline.Let:
		return parent.Kid(outline.LetValue)
	case parent.Op() == outline.Assign && write.IsFirst():
		return parent.Kid(1)
	}
	return Node{}
}

func markedAsMock(let Node) bool {
	for n := range let.Kid(outline.Attributes).Walk() {
		if let.Op() == outline.Let && n.Op() == outline.Name && strings.HasPrefix(n.Text(), "Mock") {
			return true
		}
	}
	return false
}
