package graph

import (
	"container/heap"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// A Path is a chain of uses from some code to a definition.
type Path struct {
	// Edge is the first use, and Next the rest of the chain.
	Edge
	Next *Path
	// Cost grows with the path's length, and with its uncertain and conditional edges.
	Cost int
	// Unseen is set if the code is run by something other than a use: at start-up, or by a framework.
	Unseen bool
}

// Names returns the declarations on the path, in the order in which they call each other.
func (p *Path) Names() (names []string) {
	for ; p != nil; p = p.Next {
		if p.From.Decl != nil {
			names = append(names, p.From.FullName())
		}
	}
	return names
}

// Conditions returns the names in the conditions that the last edge of a path is under.
func (p *Path) Conditions() (names []string) {
	for p.Next != nil {
		p = p.Next
	}
	for above := range p.Name.Ancestors() {
		var condition Node
		switch above.Op() {
		case outline.If, outline.Case:
			condition = above.Kid(0)
		case outline.Each:
			condition = above.Kid(1)
		}
		for n := range condition.Walk() {
			if n.Op() == outline.Select && !n.Has(outline.Implicit) {
				names = append(names, n.Text())
			}
		}
	}
	return names
}

// The costs of an edge.
const (
	edgeCost      = 2
	conditionCost = 2
	doubtCost     = 4
)

// Reach walks from some edges to their transitive callers, and yields the cheapest path from each,
// cheapest first. It stops at tests, and at paths for which further returns false.
func (g *Graph) Reach(edges []Edge, further func(*Path) bool) iter.Seq[*Path] {
	return func(yield func(*Path) bool) {
		var queue paths
		push := func(e Edge, next *Path, cost int) {
			if !e.Certain() {
				cost += doubtCost
				if !e.Name.Exists() { // the code does not even name it
					cost += doubtCost
				}
			}
			for above := range e.Name.Ancestors() {
				if op := above.Op(); (op == outline.If || op == outline.Case) && !above.Kid(0).Contains(e.Name) {
					cost += conditionCost
				}
			}
			heap.Push(&queue, &Path{Edge: e, Next: next, Cost: cost + edgeCost})
		}
		for _, e := range edges {
			push(e, nil, 0)
		}
		seen := map[parsed.Site]bool{}
		for len(queue) > 0 && g.Err() == nil {
			p, _ := heap.Pop(&queue).(*Path)
			if p.From = outermostTest(p.From); seen[p.From] || p.From.Unit.Foreign {
				continue
			}
			seen[p.From] = true
			var users []Edge
			if (p.From.Decl == nil || !p.From.Test) && further(p) {
				users, p.Unseen = g.incoming(p.From)
			}
			if !yield(p) {
				return
			}
			for _, e := range users {
				push(e, p, p.Cost)
			}
		}
	}
}

// outermostTest returns the test that a declaration is written in, or else the declaration.
func outermostTest(site parsed.Site) parsed.Site {
	for above := range site.Node().Ancestors() {
		if outer := above.Site(); outer.Decl != nil && outer.Test {
			site = outer
		}
	}
	return site
}

// Implied returns the possible edges to a declaration that do not name it, such as from a type to a method that a
// dependency calls.
func (g *Graph) Implied(site parsed.Site) []Edge {
	edges, _ := g.incoming(site)
	return edges[min(len(edges), len(g.Uses(site.Node()))):]
}

// Members returns the definitions that are written in a type, or in an Impl for it in its file.
func (g *Graph) Members(class Node) (members []Node) {
	for site := range class.Unit.Sites() {
		if site.Owner == class.Site().FullName() && site.Kind != outline.Statements {
			members = append(members, site.Node())
		}
	}
	return members
}

// incoming returns the edges through which a declaration runs. unseen is set if it may also run without any.
func (g *Graph) incoming(site parsed.Site) (edges []Edge, unseen bool) {
	def := site.Node()
	outer := def.Parent().Within()
	implied := func(from parsed.Site, doubt string) Edge {
		return Edge{From: from, Line: site.Start, Role: claim.Reference, Doubt: doubt}
	}
	if site.Decl == nil || site.Kind == outline.Statements || site.Kind == outline.Namespace {
		if site.Decl != nil && outer.Decl != nil && outer.Kind == outline.Type {
			return []Edge{implied(outer, "it is in the body of this type")}, false
		}
		return nil, true
	}
	edges = slices.Clone(g.Uses(def))
	used := slices.ContainsFunc(edges, func(e Edge) bool { return e.From != site && e.Certain() })
	switch owner := g.Owner(def); {
	case site.Inner && outer.Decl != nil && !used:
		edges = append(edges, implied(outer, "it is declared inside this code"))
	case owner.Site().Decl != nil && !owner.Has(outline.Scope) && !owner.Unit.Builtin && (def.Op() != outline.Func || !used && !def.Has(outline.Private) || g.calledFromOutside(def, owner)):
		edges = append(edges, implied(owner.Site(), "the language or a dependency may use it on any value of this type"))
	case owner.Op() == outline.Record && outer.Decl != nil:
		edges = append(edges, implied(outer, "it is a member of an object in this code"))
	}
	if def.Has(outline.Constructor) && site.Unit.Untyped {
		for _, e := range g.Uses(g.Owner(def)) {
			if e.Role != claim.Call {
				e.Doubt = "the class may be called where it is passed as a value"
				edges = append(edges, e)
			}
		}
	}
	edges = append(edges, g.routeRequests(def)...)
	decorated := def.Op() == outline.Func && def.Kid(outline.Attributes).Kid(0).Exists() && !used && !site.Unit.OpenTypes
	return edges, decorated || site.Unit.PackageTypes && site.Name == "init" && site.Owner == ""
}

// calledFromOutside reports whether a method may be called by the language, or through a dependency's interface.
func (g *Graph) calledFromOutside(method, owner Node) bool {
	isForeign := func(base *typ) bool { base = g.concrete(base); return !base.is(instance) || base.node.Unit.Builtin }
	if impl := g.container(method); impl.Op() == outline.Impl && !method.Unit.PackageTypes {
		return slices.ContainsFunc(mapped(impl.Kid(outline.ClassBases).From(0), g.declared), isForeign)
	}
	return !method.Has(outline.Constructor|outline.Static) && (len(g.Builtins(method.Unit).Named(method.Text())) > 0 && !method.Unit.Untyped ||
		strings.HasPrefix(method.Text(), "__") || slices.ContainsFunc(g.bases(selfType(owner)), isForeign))
}

type paths []*Path

func (q paths) Len() int      { return len(q) }
func (q paths) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q paths) Less(i, j int) bool {
	a, b := q[i], q[j]
	if a.Cost != b.Cost {
		return a.Cost < b.Cost
	}
	return a.From.Unit.Path < b.From.Unit.Path || a.From.Unit == b.From.Unit && a.Line < b.Line
}
func (q *paths) Push(p any) { *q = append(*q, p.(*Path)) }
func (q *paths) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// Mentioning returns the places that may have used a deleted declaration: those that have its name and do not resolve
// to another.
func (g *Graph) Mentioning(gone parsed.Site) (edges []Edge) {
	for unit := range g.Search(facts.Query{Words: []string{gone.Name}, Keep: func(u *parsed.Unit) bool { return u.Family == gone.Unit.Family }}) {
		for n := range unit.Root().WithText(gone.Name) {
			target := g.Target(n)
			// A member that is gone may have overridden the one that is now found.
			if op := n.Op(); (op == outline.Name || op == outline.Select || op == outline.Pair) && (!target.Exists() || gone.Owner != "" && target.Op() == outline.Func) {
				edges = append(edges, Edge{From: n.Within(), Name: n, Line: n.Line(), Role: claim.Reference, Doubt: "it names " + gone.FullName() + ", which was deleted"})
			}
		}
	}
	return edges
}

// Imports reports whether a file imports a package, or anything that it declares.
func (g *Graph) Imports(unit *parsed.Unit, pkg string) bool {
	known := g.dependencies[unit]
	if known == nil {
		known = &dependencies{packages: map[string]bool{}, unfollowed: unit.Outline.Imports}
		g.dependencies[unit] = known
	}
	for ; !known.packages[pkg] && len(known.unfollowed) > 0; known.unfollowed = known.unfollowed[1:] {
		i := known.unfollowed[0]
		if direct, ok := unit.Project.Import(unit.Path, i.Path); ok && i.Path != "" {
			known.packages[direct] = true
		}
		if i.Member == "" {
			continue
		}
		for _, e := range g.follow(unit, i) {
			if e.def.Exists() {
				known.packages[e.def.Unit.Package] = true
			} else if e.typ.is(module) {
				known.packages[e.typ.path] = true
			}
		}
	}
	return known.packages[pkg]
}

// dependencies are the packages that a file imports, as far as its imports have been followed.
type dependencies struct {
	packages   map[string]bool
	unfollowed []outline.Import
}

// Importers returns the files that load a file: those of its package, and those that import it, directly or not.
// It adds them to seen, and passes over those that an earlier call added.
func (g *Graph) Importers(loaded *parsed.Unit, seen map[*parsed.Unit]bool) []*parsed.Unit {
	seen[loaded] = true
	units, packages := []*parsed.Unit{loaded}, map[string]bool{}
	for i := 0; i < len(units); i++ {
		unit := units[i]
		if packages[unit.Package] || unit.Test && unit.PackageTypes && i > 0 {
			continue
		}
		packages[unit.Package] = true
		// An import mentions the last part of the module's name, except that a folder's index module may be imported as
		// ".".
		name := unit.Project.Name(unit.Path)
		queries := []facts.Query{{Words: []string{name[strings.LastIndexByte(name, '.')+1:]}, Folded: true}}
		if unit.Package != unit.Path || !strings.HasSuffix(name, strings.TrimSuffix(path.Base(unit.Path), path.Ext(unit.Path))) {
			queries = append(queries, facts.Query{Within: strings.TrimSuffix(path.Dir(unit.Path), ".")})
		}
		for _, q := range queries {
			q.Keep = func(u *parsed.Unit) bool { return u.Family == unit.Family && !u.Foreign && !seen[u] }
			for other := range g.Search(q) {
				if !seen[other] && (other.Package == unit.Package || g.Imports(other, unit.Package)) {
					units, seen[other] = append(units, other), true
				}
			}
		}
	}
	return units
}
