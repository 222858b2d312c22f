package query

import (
	"context"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/flow"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// FlowSource returns where the value of what a primary defines is first had.
func FlowSource(g *graph.Graph, subject claim.Subject, h Primary) flow.Source {
	o := flow.Source{Name: subject.Name, Site: h.Site, At: h.Node()}
	switch {
	case len(h.definitions) > 0:
		o.At = h.definitions[0].At
	case IsValue(h.Site):
		o.Storage, o.IsVariable = []graph.Node{o.At}, true
	default:
		if o.IsCode = true; !o.At.Exists() {
			o.At = h.Unit.Root()
		}
	}
	for _, d := range h.definitions {
		o.Storage = append(o.Storage, d.Storage...)
		for n := range d.Site.Node().Walk() {
			if (n.Op() == outline.Call || n.Op() == outline.Index || n.Op() == outline.Select || n.Op() == outline.Pair) && n.Contains(d.At) && d.Value(g, n) == graph.Certain {
				o.Values = append(o.Values, n)
			}
		}
		for _, use := range d.Uses(g) {
			if !use.Certain() || use.Role == claim.Write || slices.Contains(d.Storage, g.Target(use.Name)) {
				continue
			}
			// A lookup is a use of its string, and it is the whole of it that has the value.
			for n, up := use.Name, 0; n.Exists() && up < 4; n, up = n.Parent(), up+1 {
				if d.Value(g, n) == graph.Certain {
					o.Values = append(o.Values, n)
					break
				}
			}
		}
		results, member := d.Results(g)
		o.Handlers, o.Member = append(o.Handlers, d.Handler), member
		for _, result := range results {
			if isBlank(result, member) {
				o.Blanks = append(o.Blanks, result)
			} else {
				o.Results = append(o.Results, result)
			}
		}
		o.Decodes = func(code graph.Node) graph.Node { return d.Decodes(g, code) }
	}
	return o
}

// isBlank reports whether a parser's result is made by calling its type, with no value for a member.
func isBlank(result graph.Node, member string) bool {
	initial, _ := utf8.DecodeRuneInString(result.Kid(0).Text())
	return result.Op() == outline.Call && unicode.IsUpper(initial) &&
		!slices.ContainsFunc(result.From(1), func(e graph.Node) bool { return e.Op() != outline.Pair || e.Text() == member })
}

// FindFlow returns the steps by which certain references take a normalised subject's value from its
// definition to the nearest code that acts on it, or none. It proposes only what the validator judges by.
func (x *Index) FindFlow(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (steps []claim.Citation, _ error) {
	g := graph.New(x.Source(ctx, snap, world))
	m := Identify(g, subject)
	if _, one := m.Only(); !one || !IsSetting(m.Subject.Kind) && !IsValue(m.Primaries[0].Site) {
		return nil, g.Err()
	}
	o := FlowSource(g, m.Subject, m.Primaries[0])
	found := flow.Find(g, o)
	// It ends at the last consumer before any step that is not proved.
	for found = found[:min(len(found), limits.MaxSteps)]; len(found) > 1; found = found[:len(found)-1] {
		if found[len(found)-1].Consumer && !slices.ContainsFunc(flow.Prove(g, o, found), func(link flow.Link) bool { return link.Failure != "" }) {
			break
		}
	}
	if len(found) < 2 {
		return nil, g.Err()
	}
	for i, step := range found {
		role := claim.Carrier
		if i == 0 {
			role = claim.Producer
		} else if step.Consumer {
			role = claim.Consumer
		}
		steps = append(steps, claim.Citation{Role: role, Path: step.Site.Unit.Path, Symbol: step.Site.Symbol()})
	}
	return steps, g.Err()
}
