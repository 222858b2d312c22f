// Package graph resolves names to declarations, and finds the uses of a declaration. No other
// package resolves names.
//
// An edge is a use of one definition in some code. It is certain when scopes, imports and declared
// or inferred types lead to exactly one target. It is possible when the name matches and nothing
// rules the target out. What cannot be worked out is unknown, never guessed, so reaching a limit
// makes an answer less certain but not wrong.
//
// The graph is lazy: it reads only the files that a question leads to. It knows no language,
// only the nodes and the traits of package outline.
package graph

import (
	"embed"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Code is the package's source, for the keys of caches.
//
//go:embed *.go
var Code embed.FS

// Node is a definition or a use. A definition is a Func, a Class, a Let of a field or a
// module's variable, the Bind of a local, or whatever else declares a member.
type Node = parsed.Node

// Limits on one resolution, since types may be defined recursively.
const (
	maxDepth = 256
	maxSteps = 1 << 16
)

// A Graph resolves the references of one [facts.Source]. It is not safe for concurrent use.
type Graph struct {
	*facts.Source

	types        map[Node]*typ
	resolutions  map[Node]*resolution
	results      map[Node]*typ
	tables       map[Node]map[string][]Node
	writes       map[Node][]Node
	lookups      map[lookup][]entry
	searches     map[lookup][]Node
	uses         map[Node][]Edge
	writers      map[Node][]Edge
	inherits     map[[2]Node]bool
	includes     map[*parsed.Unit]view
	kept         map[macroParam]bool
	dependencies map[*parsed.Unit]*dependencies
	importing    []lookup

	depth, steps int
}

type lookup struct{ place, owner, name string }

// New returns the graph of a source.
func New(source *facts.Source) *Graph {
	return &Graph{Source: source, types: map[Node]*typ{}, resolutions: map[Node]*resolution{}, results: map[Node]*typ{},
		tables: map[Node]map[string][]Node{}, writes: map[Node][]Node{}, lookups: map[lookup][]entry{},
		searches: map[lookup][]Node{}, uses: map[Node][]Edge{}, writers: map[Node][]Edge{}, dependencies: map[*parsed.Unit]*dependencies{},
		inherits: map[[2]Node]bool{}, includes: map[*parsed.Unit]view{}, kept: map[macroParam]bool{}}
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
	// Possible is enough to record a dependency on a use, but not to cite it as proved.
	Possible
	Certain
)

// A resolution is the result of resolving a name.
type resolution struct {
	targets []Node
	// unsure is set if the name may refer to something outside the repository instead of the targets.
	unsure bool
	// open is set if it may refer to any member with that name, and free if to any module-level
	// declaration with it.
	open, free bool
	// outside is set if it appears to refer to a dependency.
	outside *typ
	typ     *typ
}

func (m *resolution) sure() bool { return len(m.targets) == 1 && !m.unsure && !m.open }

// Target returns the one definition that a name certainly refers to, or the zero Node. The name is a
// Name, a Bind, a Select, or a Pair with a member's or a parameter's name. A target may be built in.
func (g *Graph) Target(name Node) Node {
	if m := g.resolution(name); m.sure() {
		return m.targets[0]
	}
	return Node{}
}

// Targets returns the definitions that a name may refer to. If open is set, it may also refer to any other with that
// name.
func (g *Graph) Targets(name Node) (targets []Node, open bool) {
	m := g.resolution(name)
	return m.targets, m.open || m.free
}

// Refers says whether a name refers to a definition and, if it only may, why that is not certain.
// A call of a type also refers to the constructor that it runs.
func (g *Graph) Refers(name, def Node) (Certainty, string) {
	m := g.resolution(name)
	if call := CallOf(name); def.Has(outline.Constructor) && call.Exists() && !slices.Contains(m.targets, def) {
		m = g.callee(call)
	}
	switch {
	case slices.Contains(m.targets, def) && m.sure():
		return Certain, ""
	case slices.Contains(m.targets, def):
		return Possible, "the name may also refer to another declaration"
	case name.Text() != def.Text() || name.Unit.Family != def.Unit.Family || !fits(def, name):
		return No, ""
	}
	owner := g.container(def)
	isMember := owner.Exists() && !owner.Has(outline.Scope)
	switch {
	case g.mayExtend(name, m, def):
		return Possible, "the name may refer to this function or to another declaration"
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

// Writes reports whether a name is assigned, has an element stored in it, or is borrowed mutably.
func Writes(name Node) bool {
	if name.Op() == outline.Pair {
		return !InPattern(name)
	}
	for name.IsFirst() && (name.Parent().Op() == outline.Index || name.Parent().Op() == outline.Unary && name.Parent().Text() == "*") {
		name = name.Parent()
	}
	return name.Op() == outline.Bind || name.IsTarget() || name.Parent().Has(outline.Mutable)
}

// InPattern reports whether a node is part of a pattern or of the left side of an assignment.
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
		t = g.resolution(n).outside
	}
	if t = g.concrete(t.value()); t.is(foreign) {
		return t.path, t.name
	}
	return "", ""
}

// Class returns the type that an expression names or evaluates to, or the type of a field or a
// variable. It returns the zero Node unless exactly one type is certain.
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
