// Package flow is a taint analysis over the certain edges of the reference graph.
//
// The search goes forward from a source, such as an option's definition, to the steps of a flow: along def-use
// chains, through calls and fields, and into the branches that the value controls. A write of a field reaches a
// read if a demand-driven, context-sensitive points-to analysis finds that their objects may be the same.
// It is not path-sensitive, so a flow does not prove that its code is reached.
package flow

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// Code is the package's source, for the keys of caches.
//
//go:embed *.go
var Code embed.FS

type node = graph.Node

// A Source is where a subject's value enters the program.
type Source struct {
	Name string
	// Site is the declaration that defines the subject, and At the definition in it.
	Site parsed.Site
	At   node
	// Storage has the fields, variables and parameters that contain the value, and Values the other expressions that evaluate to it.
	Storage, Values []node
	// Handlers has any code that runs only when the subject is given.
	Handlers []node
	// Results has the expressions that evaluate to the parser's result, of which the value is the Member.
	Results []node
	Member  string
	// Blanks has the calls that make an object of the same type without parsing anything.
	Blanks []node
	// Decodes returns the call in some code that fills the Storage from a document, or the zero Node. It may be nil.
	Decodes func(code node) node
	// IsCode marks a function or a type, which taints all that it computes, and IsVariable a field or a variable.
	IsCode, IsVariable bool
}

// A Step is a declaration that a proposal cites as part of a flow.
type Step struct {
	Site parsed.Site
	// Via is the name that is said to link it to an earlier step. It may be empty, or mistaken.
	Via string
	// Consumer marks a step that must read the value itself.
	Consumer bool
}

// A Link is the verdict on one step.
type Link struct {
	// Failure says why the step is not proved. It is Disproved if the code contradicts it.
	Failure   string
	Disproved bool
	// After is the earlier step that the value comes from, and Via the name that it comes by.
	After int
	Via   string
	Line  int
	// Caveat says how a step depends on the value, if it is not proved to get the value itself.
	Caveat string
	// Between has the declarations that pass the value on from that step to this.
	Between []parsed.Site
	Basis
}

// A Basis is what a link depends on, besides the declarations that the value passes through.
type Basis struct {
	// Carriers has the fields and variables that store the value, and Keys the reads of undeclared members.
	Carriers, Keys []node
	// Dispatched has the interface and base methods through which calls are dispatched.
	Dispatched []node
	// Route has the expressions that pass the value's object, or a function value, from one step to another.
	Route []node
}

// Prove judges each step of a flow.
func Prove(g *graph.Graph, source Source, steps []Step) []Link {
	s := newSearch(g, source, steps)
	links := make([]Link, len(steps))
	for i := range steps {
		s.admit(i)
		links[i] = s.link(i)
	}
	for i := range links {
		if links[i].Failure != "" {
			s.recheck(i, links)
		}
	}
	for i, step := range steps {
		route, dead := s.callChain(step.Site.Node(), maxLevels)
		if links[i].Route = append(links[i].Route, route...); dead && links[i].Failure == "" {
			links[i] = Link{Failure: step.Site.FullName() + " is never called: the code that names it is unreachable, does not call it, or calls another implementation"}
		}
	}
	// The order is wrong if the first step only reads what a later one defines.
	defining := slices.IndexFunc(steps, func(step Step) bool { return step.Site.Node().Contains(source.At) })
	if defining > 0 && (defining == len(steps)-1 || source.Site.Node().Op() == outline.Func) && !s.produces(steps[0].Site).Exists() && s.sink(0) != nil {
		links[0] = Link{Disproved: true, Failure: fmt.Sprintf("%s reads %s, which %s defines, so the steps are in the wrong order",
			steps[0].Site.FullName(), source.Name, steps[defining].Site.FullName())}
	}
	return links
}

// link searches for the sink of a step that is admitted.
func (s *search) link(i int) Link {
	step := s.steps[i]
	if at := s.produces(step.Site); at.Exists() && !step.Consumer {
		return Link{Line: at.Line(), Via: step.Via, Basis: Basis{Carriers: s.stored()}}
	}
	end := s.sink(i)
	if end == nil {
		return Link{Failure: s.whyNot(i)}
	}
	l := Link{Line: end.at.Line()}
	var names []string
	linked, alias := false, traced
	for f := end; f != nil; f = f.from {
		l.Carriers, l.Keys = append(l.Carriers, f.Carriers...), append(l.Keys, f.Keys...)
		l.Dispatched, l.Route = append(l.Dispatched, f.Dispatched...), append(l.Route, f.Route...)
		if f.from != nil && f.from.from == nil && len(f.Keys) > 0 { // it is read from what a parser gave
			parsed := s.traceValue(cmp.Or(s.argument(f.at, node{}, node{}), f.at.Kid(0)))
			l.Route = append(l.Route, parsed.route(parsed.allocs)...)
		}
		if linked {
			continue
		}
		if f.from != nil && f.alias < f.from.alias {
			alias = min(alias, f.alias)
		}
		site, at := f.at.Within(), s.stepAt(f.at)
		names, l.Via = append(names, f.at.Text(), f.via), cmp.Or(l.Via, f.via)
		if linked = at >= 0 && at < i && s.steps[at].Site != step.Site; linked {
			l.After = at
		} else if at < 0 && site.Decl != nil && site.Kind == outline.Function && !slices.Contains(l.Between, site) && site != s.source.Site {
			l.Between = slices.Insert(l.Between, 0, site)
		}
	}
	if slices.Contains(names, step.Via) {
		l.Via = cmp.Or(step.Via, l.Via)
	}
	switch {
	case end.guarded:
		l.Caveat = "is not passed " + s.source.Name + ", but is called under a condition on it"
	case end.mixed:
		l.Caveat = "gets only a value that is computed from " + s.source.Name + " and others"
	case end.controlled:
		l.Caveat = "gets only a value that depends on a condition on " + s.source.Name
	case alias == unreached:
		l.Caveat = "gets " + s.source.Name + " only if code outside the program calls it"
	case alias == assumed:
		l.Caveat = "reads an object that is assumed, not proved, to be the one that contains " + s.source.Name
	}
	return l
}

// whyNot says why no fact shows that a step gets the value.
func (s *search) whyNot(i int) string {
	site, name := s.steps[i].Site, s.source.Name
	why := fmt.Sprintf("could not prove that the value of %s reaches %s", name, site.FullName())
	inStep := func(f *fact) bool { return site.Node().Contains(f.at) }
	if other := slices.IndexFunc(s.unaliased, site.Node().Contains); other >= 0 {
		read := s.unaliased[other]
		return fmt.Sprintf("%s: line %d reads %s from another object, or after it is overwritten", why, read.Line(), read.Text())
	}
	switch {
	case slices.ContainsFunc(s.facts, func(f *fact) bool { return inStep(f) && f.step < 0 }):
		return why + " from the first step: start the flow where " + name + " is defined"
	case slices.ContainsFunc(s.facts, func(f *fact) bool { return inStep(f) && f.path != "" }):
		return why + ": it gets an object that contains the value, but does not read that member"
	case s.truncated:
		return why + ": if it does, cite the functions in between"
	}
	return why
}

// stored returns the fields and variables among the source's Storage.
func (s *search) stored() []node {
	return slices.DeleteFunc(slices.Clone(s.source.Storage), func(def node) bool { return def.Site().Decl == nil })
}

// produces returns the node at which a declaration defines the subject or gives it a value, or the zero Node.
func (s *search) produces(site parsed.Site) node {
	code := site.Node()
	if code.Contains(s.source.At) {
		return s.source.At
	}
	if s.source.IsCode && s.source.At.Contains(code) {
		return code
	}
	for _, def := range s.source.Storage {
		if code.Contains(def) && def.Op() != outline.Bind {
			return def
		}
		for n := range code.WithText(def.Text()) {
			if s.source.IsVariable && graph.Writes(n) && s.resolve(n) == def {
				return n
			}
		}
	}
	if s.source.Decodes != nil {
		return s.source.Decodes(code)
	}
	return node{}
}

// recheck judges an unproved step again, once all are admitted: it may take part without reading the value, or be disproved.
func (s *search) recheck(i int, links []Link) {
	step := s.steps[i]
	if at := s.takesPart(step.Site, links); at.Exists() && !step.Consumer {
		links[i] = Link{Line: at.Line(), Via: step.Via, After: max(0, i-1)}
		return
	}
	end := s.sink(i)
	if end == nil {
		if other := s.namesake(i, links); other.Exists() {
			links[i] = Link{Disproved: true, Failure: fmt.Sprintf("the %s that %s uses is %s, another field of that name, which never gets %s",
				other.Text(), step.Site.FullName(), other.Site().Ref(), s.source.Name)}
		}
		return
	}
	links[i] = s.link(i)
	for f := end; f != nil && step.Site.Kind == outline.Function; f = f.from {
		// A helper that returns the value may be cited before its caller.
		later := s.stepAt(f.at)
		if later > i && !s.steps[later].Site.Contains(step.Site) && !slices.ContainsFunc(s.facts, func(back *fact) bool {
			return back.step == later && step.Site.Node().Contains(back.from.at)
		}) {
			links[i] = Link{Disproved: !s.truncated, Failure: fmt.Sprintf("%s gets %s from %s, which is a later step, so the steps are in the wrong order",
				step.Site.FullName(), s.source.Name, s.steps[later].Site.FullName())}
		}
	}
}

// takesPart returns the node at which a declaration takes part in a flow without reading the value: it passes
// on an object that has it, overwrites it, declares the member that it is read by, or takes its definition to a library.
func (s *search) takesPart(site parsed.Site, links []Link) node {
	code := site.Node()
	for _, l := range links {
		if i := slices.IndexFunc(l.Route, code.Contains); i >= 0 {
			return l.Route[i]
		}
		for _, carrier := range l.Carriers {
			for n := range code.WithText(carrier.Text()) {
				if graph.Writes(n) && s.Target(n) == carrier {
					return n
				}
			}
		}
	}
	for _, f := range s.facts {
		if f.at.Op() == outline.Select && f.path == "" && site.Kind != outline.Function && s.stepAt(f.at) >= 0 && code.Contains(s.Target(f.at)) {
			return s.Target(f.at)
		}
	}
	for n := range code.WithText(s.source.Site.Node().Text()) {
		if s.source.Site.Decl != nil && s.source.Site.Kind == outline.Variable && s.Target(n) == s.source.Site.Node() {
			return n
		}
	}
	definition := s.source.At.Above(outline.Call)
	for n := range definition.WithText(site.Name) {
		if s.Target(n) == code {
			return code
		}
	}
	// A library that is passed a value's address sets it through a method that writes its receiver.
	if receiver := graph.Receiver(code).Kid(outline.LetPattern); receiver.Op() == outline.Bind && definition.Exists() &&
		slices.ContainsFunc(s.source.Storage, func(def node) bool { return s.Class(def) == s.Owner(code) }) {
		for _, n := range s.Mentions(receiver)[1:] {
			if graph.Writes(n) || n.Parent().Op() == outline.Select && graph.Writes(n.Parent()) {
				return n
			}
		}
	}
	return node{}
}

// namesake returns the field that a step certainly reads, if that belongs to another type than the tainted field of the same name.
func (s *search) namesake(i int, links []Link) (other node) {
	step := s.steps[i]
	// Past a step that is not proved, the value may be anywhere.
	if slices.ContainsFunc(links[min(1, i):i], func(l Link) bool { return l.Failure != "" }) {
		return node{}
	}
	names := map[string]bool{}
	for carrier := range s.carriers {
		names[carrier.Text()] = true
	}
	for _, value := range s.source.Values {
		names[KeyOf(value)] = true
	}
	for n := range step.Site.Node().Walk() {
		if op := n.Op(); !names[n.Text()] || op != outline.Select && op != outline.Name || n.Binding().Exists() || step.Via != "" && step.Via != n.Text() {
			continue
		}
		def := s.Target(n)
		if def.Site().Decl == nil || def.Op() == outline.Func || !s.Owner(def).Exists() || s.carriers[def] || s.stepAt(def) > 0 {
			return node{}
		}
		// A field with other writers may get the value by a path that was not found.
		if other = def; slices.ContainsFunc(s.Writers(def), func(e graph.Edge) bool {
			value := storedAt(e.Name)
			return s.inProgram(e.From) && !isConstant(value) && (step.Via == "" || s.truncated || s.stepAt(e.Name) >= 0 && e.From != step.Site ||
				slices.ContainsFunc(slices.Collect(value.Walk()), func(part node) bool { return strings.EqualFold(part.Text(), n.Text()) && s.Target(part) != def }))
		}) {
			return node{}
		}
	}
	return other
}

// maxProposed is how many consumers Find returns.
const maxProposed = 4

// Find returns the steps that take a value from its definition to the nearest code that acts on it.
func Find(g *graph.Graph, source Source) (steps []Step) {
	steps = []Step{{Site: source.Site}}
	// If the value has few sinks besides conditions, a second round follows control dependence too.
	for round, consumers := 0, 0; round < 2 && consumers < 2; round++ {
		s := newSearch(g, source, slices.Clone(steps))
		s.admit(len(steps) - 1)
		s.run(func(*fact) bool { return s.hasDoneMuch() })
		for _, end := range s.facts {
			site := end.at.Within()
			if consumers == maxProposed || !end.consumed || end.mixed || end.alias == unreached || end.controlled && round == 0 || end.step < 0 || site.Decl == nil || site.Unit.Foreign != source.Site.Unit.Foreign {
				continue
			}
			switch known := slices.IndexFunc(steps, func(step Step) bool { return step.Site == site }); {
			case known < 0:
				steps, consumers = append(append(steps, intermediates(end, steps)...), Step{Site: site, Consumer: true}), consumers+1
			case known > 0 && !steps[known].Consumer:
				steps[known].Consumer, consumers = true, consumers+1
			}
		}
	}
	return steps
}

// intermediates returns the functions on the path to a fact that are not yet steps.
func intermediates(end *fact, steps []Step) (chain []Step) {
	for f := end.from; f != nil; f = f.from {
		site := f.at.Within()
		if site.Decl != nil && site.Kind == outline.Function && site != end.at.Within() &&
			!slices.ContainsFunc(slices.Concat(steps, chain), func(step Step) bool { return step.Site == site }) {
			chain = slices.Insert(chain, 0, Step{Site: site})
		}
	}
	return chain
}
