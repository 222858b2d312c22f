package certificate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/flow"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// maxCallers is how many callers of one step have their way to it in a closure.
const maxCallers = 8

// origin returns where the value of what a holder defines is first had.
func origin(g *graph.Graph, subject claim.Subject, h holder) flow.Origin {
	o := flow.Origin{Name: subject.Name, Site: h.Site, At: h.Node()}
	switch {
	case len(h.definitions) > 0:
		o.At = h.definitions[0].At
	case isValue(h.Site):
		o.Storage = []graph.Node{o.At}
	default:
		if o.Whole = true; !o.At.Exists() {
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
		o.Handlers = append(o.Handlers, d.Handler)
	}
	return o
}

func (d *deriver) flow() {
	steps := make([]flow.Step, len(d.Parts))
	for i, part := range d.artifact.Parts {
		at, ok := d.place(i)
		switch steps[i] = (flow.Step{Site: at.Site, Via: part.Via, Consumer: part.Role == claim.Consumer}); {
		case !ok:
		case at.Decl == nil:
			d.doubt(i, errors.New("a step must be a declaration"))
		case at.InTests() && !d.chosen[0].InTests():
			d.doubt(i, fmt.Errorf(`%s is test code, which is no part of the program's flow; cite a test under "tests"`, part.Ref))
		}
	}
	if slices.ContainsFunc(d.Parts, func(p derivedPart) bool { return p.Failure != "" }) {
		return
	}
	for i, link := range flow.Prove(d.source, origin(d.source, d.Subject, d.chosen[0]), steps) {
		switch {
		case link.Disproved:
			d.fail(i, errors.New(link.Failure))
		case link.Failure != "":
			d.doubt(i, errors.New(link.Failure))
		default:
			d.step(i, steps[i].Site, link)
		}
	}
	d.callers(steps)
}

// step records a link, and all that it rests on.
func (d *deriver) step(i int, site outline.Site, link flow.Link) {
	derived := &d.Parts[i]
	if derived.Via = link.Via; i > 0 {
		derived.After = []int{link.After}
	}
	derived.Anchor = place{Site: site}.anchor(d.source.Source, link.Line, 1)
	derived.Anchor.Caveat = link.Caveat
	derived.Facets = claim.ContractComplete | map[claim.Role]claim.Facets{
		claim.Carrier: claim.WithCarrier, claim.Transformation: claim.WithTransformation, claim.Precedence: claim.WithPrecedence,
	}[d.artifact.Parts[i].Role]
	d.replacements(i, site)
	for _, between := range link.Between {
		derived.Between = append(derived.Between, between.Ref())
		d.depend(i, place{Site: between}.content())
		d.replacements(i, between)
	}
	for _, carrier := range link.Carriers {
		d.carrier(i, carrier.Site())
	}
	for _, method := range link.Dispatched {
		d.implementations(i, method)
	}
	for _, dependency := range d.ways(link.Ways) {
		d.depend(i, dependency)
	}
}

// inProgram reports whether some code can have a part in the flow, which a test has only if the subject is a test's.
func (d *deriver) inProgram(site outline.Site) bool {
	return !site.InTests() || d.chosen[0].InTests() && site.Unit.Package == d.chosen[0].Unit.Package
}

func (d *deriver) cites(site outline.Site) bool {
	return site.Decl != nil && slices.ContainsFunc(d.artifact.Parts, func(p claim.Part) bool { return p.Ref == site.Ref() })
}

// factAt returns the fact of the declaration that has an edge, or of its file if none does.
func factAt(e graph.Edge) Fact {
	if e.From.Decl == nil {
		return Fact{Ref: claim.Ref{Path: e.From.Unit.Path}, Digest: [32]byte(e.From.Unit.Digest)}
	}
	return factOf(e.From)
}

// carrier makes a step rest on a field or a variable and on all that writes it, or on a setter and on all that calls it.
func (d *deriver) carrier(part int, carrier outline.Site) {
	writers := Dependency{Question: Writers, About: carrier.Ref().String()}
	d.depend(part, place{Site: carrier}.content())
	if slices.ContainsFunc(d.Closure, writers.sameQuestion) {
		d.depend(part, writers)
		return
	}
	list := func(others *[]Anchor, e graph.Edge) {
		if e.From.Decl != nil && carrier.Kind != outline.Function && !d.cites(e.From) && e.From != carrier &&
			!slices.ContainsFunc(*others, func(a Anchor) bool { return a.Path == e.From.Unit.Path && a.Symbol == e.From.FullName() }) {
			*others = append(*others, place{Site: e.From}.anchor(d.source.Source, e.Line, 0))
		}
	}
	edges := d.source.Uses(carrier.Node())
	for _, e := range edges {
		if e.Certain() && e.Role != claim.Write && d.inProgram(e.From) {
			list(&d.OtherReaders, e)
		}
	}
	if carrier.Kind != outline.Function {
		edges = d.source.Writers(carrier.Node())
	}
	for _, e := range edges {
		if d.inProgram(e.From) && e.From != carrier {
			writers.Answer = append(writers.Answer, factAt(e))
			list(&d.OtherWriters, e)
		}
	}
	d.depend(part, writers.sorted())
}

// replacements makes a step rest on whatever assigns to a function or a type, where that can be done.
func (d *deriver) replacements(part int, site outline.Site) {
	if !site.Unit.Untyped || isValue(site) {
		return
	}
	replacements := Dependency{Question: Replacements, About: site.Ref().String()}
	for _, e := range d.source.Writers(site.Node()) {
		// Any object may have a key of that name, and replaces nothing.
		if d.inProgram(e.From) && e.Name.Exists() && (e.Name.Op() != outline.Pair || e.Name.Parent().Parent().Op() == outline.Call && d.source.Class(e.Name.Parent().Parent().Kid(1).Kid(0)) == d.source.Owner(site.Node()) && site.Owner != "") {
			replacements.Answer = append(replacements.Answer, factAt(e))
		}
	}
	if len(replacements.Answer) > 0 {
		d.depend(part, replacements.sorted())
	}
}

// implementations makes a step rest on the code that makes any type whose method may run in the place of one.
func (d *deriver) implementations(part int, method graph.Node) {
	if method.Site().Decl == nil {
		return
	}
	makers := Dependency{Question: Implementations, About: method.Site().Ref().String()}
	for _, other := range d.source.Overriders(method) {
		owner := d.source.Owner(other)
		if owner.Site().Decl == nil || !d.inProgram(owner.Site()) {
			continue
		}
		for _, use := range d.source.Uses(owner) {
			if use.From.Decl == nil || !d.inProgram(use.From) || !graph.Makes(use.Name) && use.Role != claim.Read {
				continue
			}
			// Whoever calls a function that only makes one makes it too.
			users := []graph.Edge{use}
			if use.From.Kind == outline.Function && use.Name.Above(outline.Return, outline.Func).Op() == outline.Return {
				users = append(users, d.source.Uses(use.From.Node())...)
			}
			for _, user := range users {
				if user.From.Decl != nil && d.inProgram(user.From) {
					makers.Answer = append(makers.Answer, Fact{Ref: claim.Ref{Path: user.From.Unit.Path, Symbol: user.From.Symbol() + " (" + owner.Text() + ")"}})
				}
			}
		}
	}
	d.depend(part, makers.sorted())
}

// ways returns a dependency for each uncited declaration that some nodes are in.
func (d *deriver) ways(nodes []graph.Node) (dependencies []Dependency) {
	var sites []outline.Site
	within := map[outline.Site][]graph.Node{}
	for _, n := range nodes {
		if site := n.Within(); site.Decl != nil && !d.cites(site) && !site.Unit.Builtin {
			sites, within[site] = appendNew(sites, site), append(within[site], n)
		}
	}
	for _, site := range sites {
		dependencies = append(dependencies, way(site, flow.Names(within[site])))
	}
	return dependencies
}

func way(site outline.Site, names []string) Dependency {
	return Dependency{Question: Way, About: site.Ref().String() + wayNames + strings.Join(names, " "), Answer: []Fact{{Ref: site.Ref(), Digest: flow.Slice(site, names)}}}
}

// callers makes a flow rest on the present calls of its steps, and on what leads up to those.
func (d *deriver) callers(steps []flow.Step) {
	calls := Dependency{Question: Calls}
	var names []graph.Node
	for _, step := range steps {
		if step.Site.Kind != outline.Function {
			continue
		}
		uses := slices.DeleteFunc(slices.Clone(d.source.Uses(step.Site.Node())), func(e graph.Edge) bool { return e.From.Decl == nil || !d.inProgram(e.From) })
		for _, use := range uses {
			calls.Answer = append(calls.Answer, Fact{Ref: use.From.Ref()})
		}
		if uses = slices.DeleteFunc(uses, func(e graph.Edge) bool { return !e.Certain() }); len(uses) <= maxCallers {
			for _, use := range uses {
				names = append(append(names, use.Name), flow.CallsThrough(d.source, use.Name)...)
			}
		}
	}
	d.dependAll(calls.sorted())
	for _, dependency := range d.ways(names) {
		d.dependAll(dependency)
	}
}

// FindFlow returns the steps by which certain references take a normalised subject's value from its
// definition to the nearest code that acts on it, or none. It proposes only what [Structural.Validate] judges by.
func (v *Structural) FindFlow(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (steps []claim.Citation, _ error) {
	g := graph.New(v.Source(ctx, snap, world))
	m := identify(g, subject)
	if _, one := m.Only(); !one || !isSetting(m.Subject.Kind) && !isValue(m.holders[0].Site) {
		return nil, g.Err()
	}
	o := origin(g, m.Subject, m.holders[0])
	found := flow.Find(g, o)
	if found = found[:min(len(found), claim.MaxSteps)]; len(found) < 2 ||
		slices.ContainsFunc(flow.Prove(g, o, found), func(link flow.Link) bool { return link.Failure != "" }) {
		return nil, g.Err()
	}
	for i, step := range found {
		role := claim.Carrier
		if i == 0 {
			role = claim.Producer
		} else if step.Consumer || i == len(found)-1 {
			role = claim.Consumer
		}
		steps = append(steps, claim.Citation{Role: role, Path: step.Site.Unit.Path, Symbol: step.Site.Symbol()})
	}
	return steps, g.Err()
}
