// Package graph leads from names to declarations, and back. Nothing else resolves a name.
//
// An edge is a use of one definition in some code. It is certain when scopes, imports and the
// types that the source states or implies lead to exactly one target. It is possible when the
// name fits and nothing rules the target out. Whatever cannot be worked out is unknown, and
// is never guessed, so a limit that is reached costs certainty and not truth.
//
// The graph is lazy: it reads only the files that a question leads to. It knows no language,
// only the nodes and the traits of package outline.
package graph

import (
	"embed"
	"slices"

	"github.com/needle/needle/internal/parsed"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/snapshot/outline"
)

// Code is the package's source, for the keys of caches.
//
//go:embed *.go
var Code embed.FS

// Node is a definition or a use. A definition is a Func, a Class, a Let of a field or a
// module's variable, the Bind of a local, or whatever else declares a member.
type Node = parsed.Node

// Bounds on one question, since types may be defined in circles.
const (
	maxDepth = 256
	maxSteps = 1 << 16
)

// A Graph is the references of one [facts.Source]. Like that, it is for one goroutine.
type Graph struct {
	*facts.Source

	types     map[Node]*typ
	meanings  map[Node]*meaning
	results   map[Node]*typ
	tables    map[Node]map[string][]Node
	writes    map[Node][]Node
	lookups   map[lookup][]entry
	searches  map[lookup][]Node
	uses      map[Node][]Edge
	writers   map[Node][]Edge
	inherits  map[[2]Node]bool
	includes  map[*parsed.Unit]view
	importing []lookup

	depth, steps int
}

type lookup struct{ place, owner, name string }

// New returns the graph of a source.
func New(source *facts.Source) *Graph {
	return &Graph{Source: source, types: map[Node]*typ{}, meanings: map[Node]*meaning{}, results: map[Node]*typ{},
		tables: map[Node]map[string][]Node{}, writes: map[Node][]Node{}, lookups: map[lookup][]entry{},
		searches: map[lookup][]Node{}, uses: map[Node][]Edge{}, writers: map[Node][]Edge{},
		inherits: map[[2]Node]bool{}, includes: map[*parsed.Unit]view{}}
}

// enter reports whether the work may go a level deeper. If so, leave must follow.
func (g *Graph) enter() bool {
	if g.depth == 0 {
		g.steps = 0
	}
	if g.steps++; g.depth >= maxDepth || g.steps > maxSteps {
		return false
	}
	g.depth++
	return true
}

func (g *Graph) leave() { g.depth-- }

// Certainty says how surely a use refers to a definition.
type Certainty uint8

// The degrees of certainty.
const (
	No Certainty = iota
	// Possible is enough to depend on a use, and too little to cite it.
	Possible
	Certain
)

// A meaning is what a name stands for.
type meaning struct {
	targets []Node
	// unsure: it may be something other than the targets, though nothing else of the repository's.
	unsure bool
	// open: it may be any member of its name. free: it may be what any module declares by its name.
	open, free bool
	// outside is set if it is, as far as can be seen, a dependency's.
	outside *typ
	typ     *typ
}

func (m *meaning) sure() bool { return len(m.targets) == 1 && !m.unsure && !m.open }

// Target returns the one definition that a name certainly refers to, or the zero Node. The name is a
// Name, a Bind, a Select, or a Pair with a member's or a parameter's name. A target may be built in.
func (g *Graph) Target(name Node) Node {
	if m := g.meaning(name); m.sure() {
		return m.targets[0]
	}
	return Node{}
}

// Targets returns the definitions that a name is seen to lead to. If it is open, it may also be any other of that name.
func (g *Graph) Targets(name Node) (targets []Node, open bool) {
	m := g.meaning(name)
	return m.targets, m.open || m.free
}

// Refers says whether a name refers to a definition and, if it only may, why that is not certain.
// A call of a type also refers to the constructor that it runs.
func (g *Graph) Refers(name, def Node) (Certainty, string) {
	m := g.meaning(name)
	if call := CallOf(name); def.Has(outline.Constructor) && call.Exists() && !slices.Contains(m.targets, def) {
		m = g.callee(call)
	}
	switch {
	case slices.Contains(m.targets, def) && m.sure():
		return Certain, ""
	case slices.Contains(m.targets, def):
		return Possible, "it may also be another of that name"
	case name.Text() != def.Text() || name.Unit.Family != def.Unit.Family || !fits(def, name):
		return No, ""
	}
	owner := g.container(def)
	isMember := owner.Exists() && !owner.Has(outline.Scope)
	switch {
	case g.mayExtend(name, m, def):
		return Possible, "it may be this function, though something else has the name too"
	case m.open && name.Op() != outline.Name && (isMember || name.Unit.Untyped && name.Op() == outline.Select) && accepts(def, name):
		return Possible, "the receiver's type is not known"
	case !isMember && (m.free || m.outside.mayName(def)):
		return Possible, "its import could not be followed"
	case !isMember && name.Op() == outline.Pair && name.Unit.PackageTypes && m.outside != nil && def.Op() == outline.Let && def.Unit.Package == name.Unit.Package:
		return Possible, "it may be the key of a map"
	case !isMember:
		return No, ""
	case m.outside != nil && name.Op() == outline.Select && g.extends(def) && accepts(def, name):
		return Possible, "it may be this extension of another type"
	}
	for _, target := range m.targets {
		if g.Overrides(def, target) {
			return Possible, "it is a use of " + target.Site().Describe() + ", which this overrides or implements"
		}
	}
	return No, ""
}

// CallOf returns the Call whose callee a node is, or the zero Node.
func CallOf(callee Node) Node {
	if op := callee.Parent().Op(); (op == outline.Generic || op == outline.Index && !callee.Unit.Untyped) && callee.IsFirst() {
		callee = callee.Parent()
	}
	if callee.IsFirst() && callee.Parent().Op() == outline.Call {
		return callee.Parent()
	}
	return Node{}
}

// RoleOf says what a name does with the definition that it refers to.
func RoleOf(name, def Node) claim.Role {
	property := def.Has(outline.Getter | outline.Setter)
	switch {
	case Writes(name):
		return claim.Write
	case CallOf(name).Exists() && !property && !InPattern(name.Parent()) &&
		(def.Op() == outline.Func || def.Op() == outline.Class || name.Parent().Op() == outline.Call):
		return claim.Call
	case def.Op() == outline.Class && !def.Has(outline.Variant) || def.Op() == outline.Func && !property:
		return claim.Reference
	}
	return claim.Read
}

// Writes reports whether a name is given a value, has an element stored in it, or is lent for writing.
func Writes(name Node) bool {
	if name.Op() == outline.Pair {
		return !InPattern(name)
	}
	for name.IsFirst() && (name.Parent().Op() == outline.Index || name.Parent().Op() == outline.Unary && name.Parent().Text() == "*") {
		name = name.Parent()
	}
	return name.Op() == outline.Bind || name.IsTarget() || name.Parent().Has(outline.Mutable)
}

// InPattern reports whether a node is, or is a part of, what a value is matched with or stored in.
func InPattern(n Node) bool {
	for ; ; n = n.Parent() {
		switch parent := n.Parent(); parent.Op() {
		case outline.Assign, outline.Each:
			return n.IsFirst()
		case outline.Let:
			return parent.Kid(outline.LetPattern) == n
		case outline.Block:
			return parent.IsFirst() && parent.Parent().Op() == outline.Case
		case outline.Tuple, outline.List, outline.Spread, outline.Pair, outline.Record, outline.Union, outline.Unary, outline.Cast, outline.Other:
		case outline.Binary: // a pattern with a default
			if !n.IsFirst() {
				return false
			}
		case outline.Call:
			if n.IsFirst() {
				return false
			}
		default:
			return false
		}
	}
}

// Library returns the import path of the dependency that an expression comes from, and the names that lead
// from there to it, such as "Command.Flags.StringVar". Both are empty if it is not certainly a dependency's.
func (g *Graph) Library(n Node) (path, names string) {
	t := g.typeOf(n)
	if op := n.Op(); t == nil && (op == outline.Name || op == outline.Select) {
		t = g.meaning(n).outside
	}
	if t = g.concrete(t.value()); t.is(foreign) {
		return t.path, t.name
	}
	return "", ""
}

// Class returns the one type that an expression is, or gives a value of. For the definition
// of a field or a variable it is that of its value. It is the zero Node if none is certain.
func (g *Graph) Class(n Node) Node {
	if t := g.concrete(g.typeOf(n).value()); t.is(instance) {
		return t.node
	}
	return Node{}
}

// Classes returns the repository's types that make up the type of an expression: itself, its alternatives and its elements.
func (g *Graph) Classes(n Node) (classes []Node) {
	g.concrete(g.typeOf(n).value()).visit(0, func(t *typ) {
		if t.is(instance) && !t.node.Unit.Builtin && !slices.Contains(classes, t.node) {
			classes = append(classes, t.node)
		}
	})
	return classes
}

// Known reports whether anything is known of an expression's type.
func (g *Graph) Known(n Node) bool { return g.typeOf(n) != nil }
