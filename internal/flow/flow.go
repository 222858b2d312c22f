// Package flow follows a value through a program, along certain edges of the reference graph.
//
// The search goes forward from where the value is first had: through locals, arguments, results,
// fields, and the conditions that it decides. A field is taken to carry the value from any write
// to any read, unless the object that is read is seen never to be the one that was written.
// A flow says that a way exists. It does not say that the code is reached.
package flow

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/parsed"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// Code is the package's source, for the keys of caches.
//
//go:embed *.go
var Code embed.FS

type node = graph.Node

// An Origin is where a subject's value is first had.
type Origin struct {
	Name string
	// Site is the declaration that defines the subject, at a node of it.
	Site parsed.Site
	At   node
	// Storage has the fields, variables and parameters that contain the value, and Values the other expressions that give it.
	Storage, Values []node
	// Handlers has any code that runs only when the subject is given.
	Handlers []node
	// Results has the expressions that give an object of which the value is the Member.
	Results []node
	Member  string
	// Blanks has the calls that make an object of the same type without parsing anything.
	Blanks []node
	// Decodes returns the call in some code that fills the Storage from a document, or the zero Node. It may be nil.
	Decodes func(code node) node
	// Whole marks a function or a type, all of whose code is the subject's doing, and Plain a field or a variable.
	Whole, Plain bool
}

// A Step is a declaration that is said to have a part in a flow.
type Step struct {
	Site parsed.Site
	// Via is the name that is said to tie it to an earlier step. It may be empty, or mistaken.
	Via string
	// Consumer marks a step that must read the value itself.
	Consumer bool
}

// A Link is what was found of one step.
type Link struct {
	// Failure says why the step is not proved. It is Disproved if the code contradicts it.
	Failure   string
	Disproved bool
	// After is the earlier step that the value comes from, and Via the name that it comes by.
	After int
	Via   string
	Line  int
	// Caveat says, of a step that is never handed the value itself, what ties it to the flow.
	Caveat string
	// Between has the declarations that pass the value on from that step to this.
	Between []parsed.Site
	Trace
}

// A Trace is what the search relied on, beside the declarations that the value itself is in.
type Trace struct {
	// Carriers has the fields and variables that the value is kept in, and Keys the reads of members that nothing declares.
	Carriers, Keys []node
	// Dispatched has the methods, of an interface or a base, that are called in the place of one on the way.
	Dispatched []node
	// Ways has the code that takes the objects and functions which the value travels with from one step to another.
	Ways []node
}

// Prove judges each step of a flow.
func Prove(g *graph.Graph, origin Origin, steps []Step) []Link {
	s := newSearch(g, origin, steps)
	links := make([]Link, len(steps))
	for i := range steps {
		s.admit(i)
		links[i] = s.link(i)
	}
	for i := range links {
		if links[i].Failure != "" {
			s.reconsider(i, links)
		}
	}
	for i, step := range steps {
		ways, dead := s.leadUp(step.Site.Node(), maxLevels)
		if links[i].Ways = append(links[i].Ways, ways...); dead && links[i].Failure == "" {
			links[i] = Link{Failure: step.Site.FullName() + " is named, but no call of it can run"}
		}
	}
	// A first step that only reads what a later one defines has it backwards.
	defining := slices.IndexFunc(steps, func(step Step) bool { return step.Site.Node().Contains(origin.At) })
	if defining > 0 && (defining == len(steps)-1 || origin.Site.Node().Op() == outline.Func) && !s.produces(steps[0].Site).Exists() && s.reached(0) != nil {
		links[0] = Link{Disproved: true, Failure: fmt.Sprintf("%s reads %s, which %s defines, so the steps are in the wrong order",
			steps[0].Site.FullName(), origin.Name, steps[defining].Site.FullName())}
	}
	return links
}

// link returns what the search finds of a step that is admitted.
func (s *search) link(i int) Link {
	step := s.steps[i]
	if at := s.produces(step.Site); at.Exists() && !step.Consumer {
		return Link{Line: at.Line(), Via: step.Via, Trace: Trace{Carriers: s.stored()}}
	}
	end := s.reached(i)
	if end == nil {
		return Link{Failure: fmt.Sprintf("no certain references are seen to take %s to %s", s.origin.Name, step.Site.FullName())}
	}
	l := Link{Line: end.at.Line()}
	var names []string
	linked, alias := false, traced
	for f := end; f != nil; f = f.from {
		l.Carriers, l.Keys = append(l.Carriers, f.Carriers...), append(l.Keys, f.Keys...)
		l.Dispatched, l.Ways = append(l.Dispatched, f.Dispatched...), append(l.Ways, f.Ways...)
		if f.from != nil && f.from.from == nil && len(f.Keys) > 0 { // it is read from what a parser gave
			parsed := s.traceValue(cmp.Or(s.argument(f.at, node{}, node{}), f.at.Kid(0)))
			l.Ways = append(l.Ways, parsed.route(parsed.allocs)...)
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
		} else if at < 0 && site.Decl != nil && site.Kind == outline.Function && !slices.Contains(l.Between, site) && site != s.origin.Site {
			l.Between = slices.Insert(l.Between, 0, site)
		}
	}
	if slices.Contains(names, step.Via) {
		l.Via = cmp.Or(step.Via, l.Via)
	}
	switch {
	case end.guarded:
		l.Caveat = "is tied to " + s.origin.Name + " only by a condition on its call"
	case end.mixed:
		l.Caveat = "is tied to " + s.origin.Name + " only by a value that this has a part in"
	case end.controlled:
		l.Caveat = "is tied to " + s.origin.Name + " only by a value that is chosen by a condition on it"
	case alias == unreached:
		l.Caveat = "gets " + s.origin.Name + " only from a caller outside the program, as no call of it was found"
	case alias == assumed:
		l.Caveat = "is assumed to get the object that " + s.origin.Name + " is stored in, which could not be traced all the way"
	}
	return l
}

// stored returns the fields and variables that the origin itself keeps the value in.
func (s *search) stored() []node {
	return slices.DeleteFunc(slices.Clone(s.origin.Storage), func(def node) bool { return def.Site().Decl == nil })
}

// produces returns the node at which a declaration defines the subject or gives it a value, or the zero Node.
func (s *search) produces(site parsed.Site) node {
	code := site.Node()
	if code.Contains(s.origin.At) {
		return s.origin.At
	}
	if s.origin.Whole && s.origin.At.Contains(code) {
		return code
	}
	for _, def := range s.origin.Storage {
		if code.Contains(def) && def.Op() != outline.Bind {
			return def
		}
		for n := range code.WithText(def.Text()) {
			if s.origin.Plain && graph.Writes(n) && s.resolve(n) == def {
				return n
			}
		}
	}
	if s.origin.Decodes != nil {
		return s.origin.Decodes(code)
	}
	return node{}
}

// reconsider looks for another part that a step has, or for what contradicts it, once all the steps are admitted.
func (s *search) reconsider(i int, links []Link) {
	step := s.steps[i]
	if at := s.assists(step.Site, links); at.Exists() && !step.Consumer {
		links[i] = Link{Line: at.Line(), Via: step.Via, After: max(0, i-1)}
		return
	}
	end := s.reached(i)
	if end == nil {
		if other := s.namesake(i, links); other.Exists() {
			links[i] = Link{Disproved: true, Failure: fmt.Sprintf("the %s that %s uses is %s, which is not given %s",
				other.Text(), step.Site.FullName(), other.Site().Ref(), s.origin.Name)}
		}
		return
	}
	links[i] = s.link(i)
	for f := end; f != nil && step.Site.Kind == outline.Function; f = f.from {
		// A helper that gives the value back may be cited before its caller.
		later := s.stepAt(f.at)
		if later > i && !s.steps[later].Site.Contains(step.Site) && !slices.ContainsFunc(s.facts, func(back *fact) bool {
			return back.step == later && step.Site.Node().Contains(back.from.at)
		}) {
			links[i] = Link{Disproved: !s.cut, Failure: fmt.Sprintf("%s gets %s from %s, which is a later step, so the steps are in the wrong order",
				step.Site.FullName(), s.origin.Name, s.steps[later].Site.FullName())}
		}
	}
}

// assists returns the node at which a declaration takes part in a flow without reading the value: it passes
// on an object that has it, overwrites it, declares the member that it is read by, or takes its definition to a library.
func (s *search) assists(site parsed.Site, links []Link) node {
	code := site.Node()
	for _, l := range links {
		if i := slices.IndexFunc(l.Ways, code.Contains); i >= 0 {
			return l.Ways[i]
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
		if f.at.Op() == outline.Select && f.key == "" && site.Kind != outline.Function && s.stepAt(f.at) >= 0 && code.Contains(s.Target(f.at)) {
			return s.Target(f.at)
		}
	}
	for n := range code.WithText(s.origin.Site.Node().Text()) {
		if s.origin.Site.Decl != nil && s.origin.Site.Kind == outline.Variable && s.Target(n) == s.origin.Site.Node() {
			return n
		}
	}
	definition := s.origin.At.Above(outline.Call)
	for n := range definition.WithText(site.Name) {
		if s.Target(n) == code {
			return code
		}
	}
	// A value whose address a library is given sets itself, by a method that writes its receiver.
	if receiver := graph.Receiver(code).Kid(outline.LetPattern); receiver.Op() == outline.Bind && definition.Exists() &&
		slices.ContainsFunc(s.origin.Storage, func(def node) bool { return s.Class(def) == s.Owner(code) }) {
		for _, n := range s.Mentions(receiver)[1:] {
			if graph.Writes(n) || n.Parent().Op() == outline.Select && graph.Writes(n.Parent()) {
				return n
			}
		}
	}
	return node{}
}

// namesake returns another type's field that a step certainly reads in the place of the one of that name which has the value.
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
	for _, value := range s.origin.Values {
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
		// One that is filled from elsewhere may get the value in a way that is not seen.
		if other = def; slices.ContainsFunc(s.Writers(def), func(e graph.Edge) bool {
			value := storedAt(e.Name)
			return s.inProgram(e.From) && !isConstant(value) && (step.Via == "" || s.cut || s.stepAt(e.Name) >= 0 && e.From != step.Site ||
				slices.ContainsFunc(slices.Collect(value.Walk()), func(part node) bool { return strings.EqualFold(part.Text(), n.Text()) && s.Target(part) != def }))
		}) {
			return node{}
		}
	}
	return other
}

// maxProposed is how many consumers a flow is given when nobody has named its steps.
const maxProposed = 4

// Find returns the steps that take a value from its definition to the nearest code that acts on it.
func Find(g *graph.Graph, origin Origin) (steps []Step) {
	steps = []Step{{Site: origin.Site}}
	// If the value itself goes little further than a condition, what that chooses is followed too.
	for round, consumers := 0, 0; round < 2 && consumers < 2; round++ {
		s := newSearch(g, origin, slices.Clone(steps))
		s.admit(len(steps) - 1)
		s.run(func(*fact) bool { return s.hasDoneMuch() })
		for _, end := range s.facts {
			site := end.at.Within()
			if consumers == maxProposed || !end.acts || end.mixed || end.alias == unreached || end.controlled && round == 0 || end.step < 0 || site.Decl == nil || site.Unit.Foreign != origin.Site.Unit.Foreign {
				continue
			}
			switch known := slices.IndexFunc(steps, func(step Step) bool { return step.Site == site }); {
			case known < 0:
				steps, consumers = append(append(steps, passers(end, steps)...), Step{Site: site, Consumer: true}), consumers+1
			case known > 0 && !steps[known].Consumer:
				steps[known].Consumer, consumers = true, consumers+1
			}
		}
	}
	return steps
}

// passers returns the functions that pass the value on to a fact's, and are not yet steps.
func passers(end *fact, steps []Step) (chain []Step) {
	for f := end.from; f != nil; f = f.from {
		site := f.at.Within()
		if site.Decl != nil && site.Kind == outline.Function && site != end.at.Within() &&
			!slices.ContainsFunc(slices.Concat(steps, chain), func(step Step) bool { return step.Site == site }) {
			chain = slices.Insert(chain, 0, Step{Site: site})
		}
	}
	return chain
}
