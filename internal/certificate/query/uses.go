package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Uses are the places that use a subject, sorted by path and line.
type Uses struct {
	// Certain uses are proved. Possible ones have the name, and nothing rules the subject out.
	Certain, Possible []claim.Lead
	// Total counts the certain uses, of which Certain has no more than [MaxUses]. TotalPossible does so for Possible.
	Total, TotalPossible int
	// Complete is set if no other code can be a use.
	Complete bool
}

// MaxUses is the most uses of each grade that are listed.
const MaxUses = 20_000

// ofSubject works out something about what a subject means, unless that is remembered.
func ofSubject[T any](ctx context.Context, x *Index, snap *snapshot.Snapshot, name string, subject claim.Subject, world claim.World, work func(*graph.Graph, *Meaning) T) (T, error) {
	return Remember(ctx, x, snap, world, ids.World(ids.Subject(digest.New(name), subject), world).ID(x.Revision()).Sum(), func(source *facts.Source) T {
		g := graph.New(source)
		return work(g, Identify(g, subject))
	})
}

// edges returns the uses of what a subject means, by path and line. Those of a file or a package are from outside it.
func (m *Meaning) edges(g *graph.Graph) (edges []graph.Edge) {
	for _, h := range m.Primaries {
		switch {
		case h.Container:
		case IsSetting(m.Subject.Kind):
			for _, d := range h.definitions {
				edges = append(edges, d.Uses(g)...)
			}
		case h.Node().Exists():
			edges = append(edges, g.Uses(h.Node())...)
			for _, half := range h.Unit.Named(h.Name) {
				if half != h.Site && half.Owner == h.Owner && half.Node().Has(outline.Setter) && half.Node().Has(outline.Static) == h.Node().Has(outline.Static) {
					edges = append(edges, g.Uses(half.Node())...)
				}
			}
		default:
			for site := range h.Unit.Sites() {
				if (site.Owner == "" || site.Kind == outline.Function) && !site.Inner && site.Kind != outline.Statements && site.Node().Exists() {
					edges = append(edges, slices.DeleteFunc(slices.Clone(g.Uses(site.Node())), func(e graph.Edge) bool {
						return e.From.Unit == h.Unit && !e.From.InTests() || m.Subject.Kind == claim.Module && e.From.Unit.Package == h.Unit.Package && !e.From.InTests()
					})...)
				}
			}
		}
	}
	slices.SortStableFunc(edges, func(a, b graph.Edge) int {
		return cmp.Or(strings.Compare(a.From.Unit.Path, b.From.Unit.Path), a.Line-b.Line)
	})
	return edges
}

// Uses finds the uses of a normalised subject.
func (x *Index) Uses(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*Uses, error) {
	return ofSubject(ctx, x, snap, "uses", subject, world, func(g *graph.Graph, m *Meaning) *Uses {
		uses, show := &Uses{}, newLeadMaker(g.Source)
		// A line has one use of each role and grade.
		edges := slices.CompactFunc(m.edges(g), func(a, b graph.Edge) bool {
			return a.From == b.From && a.Line == b.Line && a.Role == b.Role && a.Certain() == b.Certain()
		})
		for _, e := range edges {
			list, total := &uses.Possible, &uses.TotalPossible
			if e.Certain() {
				list, total = &uses.Certain, &uses.Total
			}
			if *total++; *total <= MaxUses {
				lead := show.line(e.From, e.Line, e.Doubt)
				lead.Role = e.Role
				*list = append(*list, lead)
			}
		}
		uses.Complete = m.Known() && uses.TotalPossible == 0 && uses.Total <= MaxUses && unreadFile(g.Source, claim.Subject{Kind: m.Subject.Kind, Name: m.Subject.Name}) == ""
		return uses
	})
}

// Callees finds the declarations that a normalised subject certainly calls, in the order of its code.
func (x *Index) Callees(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) ([]claim.Lead, error) {
	return ofSubject(ctx, x, snap, "callees", subject, world, func(g *graph.Graph, m *Meaning) (leads []claim.Lead) {
		if m.Subject.Kind != claim.Symbol && m.Subject.Kind != claim.Test {
			return nil
		}
		code, show := m.Primaries[0].Node(), newLeadMaker(g.Source)
		var seen []parsed.Site
		for n := range code.Walk() {
			if n.Op() != outline.Call || n.Has(outline.Implicit) {
				continue
			}
			callee := cmp.Or(g.Callee(n), g.Target(n.Kid(0)))
			if site := callee.Site(); site.Decl != nil && !callee.Unit.Builtin && !code.Contains(callee) && !slices.Contains(seen, site) {
				seen, leads = append(seen, site), append(leads, show.declaration(site, "is called by "+m.Subject.Name))
			}
		}
		return leads
	})
}
