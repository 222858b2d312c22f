package certificate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/flow"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// maxSetters is how many of a field's writers have their callers in a closure.
const maxSetters = 64

// A flowDeriver remembers what several steps share.
type flowDeriver struct {
	*deriver
	carriers map[parsed.Site][]Dependency
	listed   map[listing]bool
}

type listing struct {
	in   *[]Anchor
	site parsed.Site
}

func (d *deriver) flow() {
	(&flowDeriver{d, map[parsed.Site][]Dependency{}, map[listing]bool{}}).prove()
}

func (d *flowDeriver) prove() {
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
	var route []graph.Node
	o := query.FlowSource(d.source, d.Subject, d.chosen[0])
	for i, link := range flow.Prove(d.source, o, steps) {
		switch {
		case link.Disproved:
			d.fail(i, errors.New(link.Failure))
		case link.Failure != "":
			d.doubt(i, errors.New(link.Failure))
		default:
			d.step(i, steps[i].Site, link)
			route = append(route, link.Route...)
		}
	}
	d.callers(steps)
	// A definition that is kept in a variable counts only where that is used.
	if query.IsValue(o.Site) && len(o.Storage) == 0 {
		for _, use := range d.source.Uses(o.Site.Node()) {
			if use.Certain() && d.inProgram(use.From) {
				route = append(route, use.Name)
			}
		}
	}
	d.route(route)
}

// step records a link, and all that it rests on.
func (d *flowDeriver) step(i int, site parsed.Site, link flow.Link) {
	derived := &d.Parts[i]
	if derived.Via = link.Via; i > 0 {
		derived.After = []int{link.After}
	}
	derived.Anchor = d.anchor(query.Place{Site: site}, link.Line, 1)
	derived.Anchor.Caveat = link.Caveat
	derived.Facets = claim.ContractComplete | map[claim.Role]claim.Facets{
		claim.Carrier: claim.WithCarrier, claim.Transformation: claim.WithTransformation, claim.Precedence: claim.WithPrecedence,
	}[d.artifact.Parts[i].Role]
	d.replacements(i, site)
	for _, between := range link.Between {
		derived.Between = append(derived.Between, between.Ref())
		d.depend(i, contentOf(query.Place{Site: between}))
		d.replacements(i, between)
	}
	for _, carrier := range link.Carriers {
		for _, dependency := range d.carrier(carrier.Site()) {
			d.depend(i, dependency)
		}
	}
	for _, method := range link.Dispatched {
		d.implementations(i, method)
	}
	for _, access := range link.Keys {
		d.key(i, access)
	}
}

// inProgram reports whether some code can have a part in the flow, which a test has only if the subject is a test's.
func (d *deriver) inProgram(site parsed.Site) bool {
	return !site.InTests() || d.chosen[0].InTests() && site.Unit.Package == d.chosen[0].Unit.Package
}

func (d *deriver) cites(site parsed.Site) bool {
	return site.Decl != nil && slices.ContainsFunc(d.artifact.Parts, func(p claim.Part) bool { return p.Ref == site.Ref() })
}

// factAt returns the fact of the declaration that has an edge, or of its file if none does.
func factAt(e graph.Edge) Fact {
	if e.From.Decl == nil {
		return Fact{Ref: claim.Ref{Path: e.From.Unit.Path}, Digest: [32]byte(e.From.Unit.Digest)}
	}
	return factOf(e.From)
}

// carrier returns what rests on a field or a variable: itself, all that writes it, and all that calls a function which does so for others.
func (d *flowDeriver) carrier(carrier parsed.Site) []Dependency {
	if known, ok := d.carriers[carrier]; ok {
		return known
	}
	list := func(others *[]Anchor, e graph.Edge) {
		if e.From.Decl != nil && e.From != carrier && !d.listed[listing{others, e.From}] && !d.cites(e.From) {
			d.listed[listing{others, e.From}], *others = true, append(*others, d.anchor(query.Place{Site: e.From}, e.Line, 0))
		}
	}
	for _, e := range d.source.Uses(carrier.Node()) {
		if e.Certain() && e.Role != claim.Write && d.inProgram(e.From) {
			list(&d.OtherReaders, e)
		}
	}
	writers, callers := Dependency{Question: Writers, About: carrier.Ref().String()}, Dependency{Question: Writers, About: "the setters of " + carrier.Ref().String()}
	for _, e := range d.source.Writers(carrier.Node()) {
		if !d.inProgram(e.From) || e.From == carrier {
			continue
		}
		writers.Answer = append(writers.Answer, factAt(e))
		if list(&d.OtherWriters, e); d.overwrites(e) && len(writers.Answer) <= maxSetters {
			for _, call := range d.source.Uses(e.From.Node()) {
				if d.inProgram(call.From) {
					callers.Answer = append(callers.Answer, factAt(call))
				}
			}
		}
	}
	d.carriers[carrier] = []Dependency{contentOf(query.Place{Site: carrier}), writers.sorted(), callers.sorted()}
	return d.carriers[carrier]
}

// overwrites reports whether a function writes a field for its callers: with what they pass, or in an object that it did not make.
func (d *deriver) overwrites(e graph.Edge) bool {
	if !e.Certain() || e.From.Decl == nil || e.From.Kind != outline.Function {
		return false
	}
	write, object := e.Name, e.Name.Kid(0)
	if write.IsTarget() {
		write = write.Parent()
	}
	for object.Op() == outline.Select {
		object = object.Kid(0)
	}
	isParameter := func(n graph.Node) bool { return graph.FunctionOf(n.Binding().Parent()) == e.From.Node() }
	return isParameter(write.Kid(1)) || e.Name.IsTarget() && !d.cites(e.From) && !e.From.Node().Has(outline.Constructor) && (isParameter(object) || !object.Binding().Exists())
}

// key makes a step rest on all that stores a member which nothing declares.
func (d *deriver) key(part int, access graph.Node) {
	name := flow.KeyOf(access)
	writers := Dependency{Question: Writers, About: "the member " + name}
	for unit := range d.source.Search(facts.Query{Words: []string{name}, Keep: func(u *parsed.Unit) bool { return u.Family == access.Unit.Family && !u.Foreign }}) {
		for n := range unit.Root().WithText(name) {
			if n.Op() == outline.String {
				n = n.Parent()
			}
			if flow.KeyOf(n) == name && n.IsTarget() && d.inProgram(n.Within()) && !d.source.Target(n).Exists() {
				writers.Answer = append(writers.Answer, factAt(graph.Edge{From: n.Within()}))
			}
		}
	}
	d.depend(part, writers.sorted())
}

// replacements makes a step rest on whatever assigns to a function or a type, where that can be done.
func (d *deriver) replacements(part int, site parsed.Site) {
	if !site.Unit.Untyped || query.IsValue(site) {
		return
	}
	replacements := Dependency{Question: Replacements, About: site.Ref().String()}
	for _, n := range d.source.Replacements(site.Node()) {
		if d.inProgram(n.Within()) {
			replacements.Answer = append(replacements.Answer, factAt(graph.Edge{From: n.Within()}))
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

// route makes a flow depend on the context of some nodes in declarations that it does not cite, and on the writers of the fields among them.
func (d *deriver) route(nodes []graph.Node) {
	var sites, holders []parsed.Site
	wanted := map[graph.Node]bool{}
	for _, n := range nodes {
		if site := n.Within(); site.Decl != nil && !d.cites(site) && !site.Unit.Builtin && site.Node() != n {
			sites, wanted[n] = lists.AppendNew(sites, site), true
		}
		if op := n.Op(); op == outline.Select || op == outline.Name {
			if holder := d.source.Target(n).Site(); query.IsValue(holder) && !holder.Unit.Builtin {
				holders = lists.AppendNew(holders, holder)
			}
		}
	}
	// Only a new writer matters, since the present ones that count are on the route.
	for _, holder := range holders {
		writers := Dependency{Question: Writers, About: "the object in " + holder.Ref().String()}
		for _, e := range d.source.Uses(holder.Node()) {
			if e.Name.IsTarget() && e.From.Decl != nil && d.inProgram(e.From) {
				writers.Answer = append(writers.Answer, Fact{Ref: e.From.Ref()})
			}
		}
		d.dependAll(writers.sorted())
	}
	for _, site := range sites {
		dependency := Dependency{Question: DataFlow, About: site.Ref().String()}
		for _, mark := range flow.Fingerprints(d.source, site.Node(), func(n graph.Node) bool { return wanted[n] }) {
			dependency.Answer = append(dependency.Answer, Fact{Ref: site.Ref(), Digest: mark})
		}
		d.dependAll(dependency)
	}
}

// remaining returns as much of a stored route as a declaration still has, in its order.
func (d Dependency) remaining(g *graph.Graph, site parsed.Site) Dependency {
	kept := 0
	for _, mark := range flow.Fingerprints(g, site.Node(), graph.Node.Exists) {
		if kept < len(d.Answer) && d.Answer[kept].Digest == mark {
			kept++
		}
	}
	d.Answer = d.Answer[:kept]
	return d
}

// callers makes a flow rest on the present callers of its steps.
func (d *deriver) callers(steps []flow.Step) {
	calls := Dependency{Question: Calls}
	for _, step := range steps {
		if step.Site.Kind != outline.Function {
			continue
		}
		for _, use := range d.source.Uses(step.Site.Node()) {
			if use.From.Decl != nil && d.inProgram(use.From) {
				calls.Answer = append(calls.Answer, Fact{Ref: use.From.Ref()})
			}
		}
	}
	d.dependAll(calls.sorted())
}
