package graph

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Writers returns the certain and the possible writes of a field, a variable or a function. Besides
// assignments, these include literals and calls that set it by position, or name it in a string.
func (g *Graph) Writers(def Node) []Edge {
	edges, known := g.writers[def]
	if !known {
		edges = slices.Clip(g.findWriters(def))
		g.writers[def] = edges
	}
	return edges
}

func (g *Graph) findWriters(def Node) []Edge {
	edges := slices.DeleteFunc(slices.Clone(g.Uses(def)), func(e Edge) bool { return e.Role != claim.Write && e.Name.Exists() && !g.borrowsMutably(e.Name) })
	add := func(n Node, doubt string) {
		edges = append(edges, Edge{From: n.Within(), Name: n, Line: n.Line(), Role: claim.Write, Doubt: doubt})
	}
	owner := g.Owner(def)
	if def.Op() == outline.Let && owner.Site().Decl != nil {
		types, uses := []Node{owner}, g.Uses(owner)
		for i := 0; i < len(uses); i++ {
			use := uses[i]
			// A literal of a type that is defined from the owner need not name that.
			if class := use.Name.Above(outline.Class); class.Site().Decl != nil && class.Kid(outline.ClassType).Contains(use.Name) && !slices.Contains(types, class) {
				types, uses = append(types, class), slices.Concat(uses, g.Uses(class))
			}
			// To store through a pointer is to write every field.
			if use.From.Decl != nil && (i == 0 || uses[i-1].From != use.From) {
				for n := range use.From.Node().WithText("*") {
					if n.Op() == outline.Unary && n.IsTarget() && g.Class(n) == owner {
						add(n, "it replaces the whole value")
					}
				}
			}
			for entry := range instantiation(use.Name).Walk() {
				whole := entry.Parent()
				switch {
				case entry.Op() == outline.Pair || whole.Op() != outline.Record && whole.Op() != outline.Call || InPattern(entry):
				case g.Filled(entry) == def:
					add(entry, "")
				case entry.Has(outline.Keyed) && g.Target(whole.Kid(0)) == owner:
					add(entry, "it may be one of the spread arguments")
				}
			}
		}
	}
	for unit := range g.Search(facts.Query{Words: []string{def.Text()}, Keep: func(u *parsed.Unit) bool { return u.Family == def.Unit.Family }}) {
		for n := range unit.Root().WithText(def.Text()) {
			if !def.Unit.Untyped {
				// What nothing declares or imports may be generated, and give any type.
				if n.Op() == outline.Select && def.Unit.PackageTypes && owner.Exists() && Writes(n) && !g.Target(n).Exists() {
					if path, names := g.Library(n); path == "" && names != "" {
						add(n, "the receiver's type is not known")
					}
				}
				continue
			}
			call := n.Parent()
			byName := n.Op() == outline.String && call.Op() == outline.Call && call.Kid(2) == n || n.Op() == outline.Pair && call.Op() == outline.Call && !g.Target(n).Exists()
			if !byName {
				continue
			}
			unknown := call.Kid(1).Op() != outline.Pair && !g.Known(call.Kid(1))
			if object := g.Class(call.Kid(1)); !hasBody(g.Callee(call)) && owner.Exists() && (g.Implements(object, owner) || unknown && (n.Op() == outline.String && call.Kid(3).Exists() || n.Op() == outline.Pair && call.Kid(0).Op() == outline.Name)) {
				add(n, "its name is passed to a function that may set it")
			} else if !owner.Exists() && n.Op() == outline.String && call.Kid(3).Exists() && g.typeOf(call.Kid(1)).is(module) {
				add(n, "its name is passed to a function that may set it")
			}
		}
	}
	return edges
}

// borrowsMutably reports whether a pattern binds a field to a variable through which the field is then
// written.
func (g *Graph) borrowsMutably(name Node) bool {
	variable := name.Kid(1).Binding()
	return name.Op() == outline.Pair && variable.Op() == outline.Bind &&
		slices.ContainsFunc(g.Mentions(variable), func(n Node) bool { return n.Op() == outline.Name && !n.IsTarget() && Writes(n) })
}

func hasBody(function Node) bool {
	return function.Kid(outline.FuncBody).Exists() && !function.Unit.Builtin
}

// instantiation returns the literal or the call that instantiates the type written at name, or the zero Node.
func instantiation(name Node) Node {
	for name.Parent().Op() == outline.Generic || name.Parent().Op() == outline.Unary || name.Parent().Op() == outline.Index {
		name = name.Parent()
	}
	if op := name.Parent().Op(); name.IsFirst() && (op == outline.Record || op == outline.Call) {
		return name.Parent()
	}
	return Node{}
}

// Makes reports whether a use of a type makes a value of it.
func Makes(name Node) bool {
	return instantiation(name).Exists() && !InPattern(name.Parent()) || name.Unit != nil && name.Unit.PackageTypes && name.Parent().Op() == outline.Call
}
