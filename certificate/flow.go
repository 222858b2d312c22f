package certificate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A flow is the steps that have been judged so far.
type flow struct {
	*trail
	steps []step
}

type step struct {
	*spread
	entrance entrance
	// decodes marks a first step that fills a tagged field without naming it.
	decodes bool
	// sets has the fields that it writes without naming them: through a setter, from a mapping, or in a method of its own.
	sets []outline.Site
}

func (d *deriver) flow() {
	f := &flow{trail: newTrail(d.source, d.Subject, d.chosen)}
	places := make([]place, len(d.Parts))
	broken := false
	for i := range d.Parts {
		var ok bool
		if places[i], ok = d.place(i); ok && places[i].Decl == nil {
			d.fail(i, errors.New("a step must be a declaration"))
		}
		broken = broken || d.Parts[i].Failure != ""
	}
	if broken {
		return
	}
	for i, at := range places {
		if err := d.step(f, i, at); err != nil {
			d.fail(i, err)
			return
		}
	}
	d.dependAll(calls(d.source, places))
}

func (d *deriver) step(f *flow, i int, at place) error {
	part, derived := d.artifact.Parts[i], &d.Parts[i]
	if at.InTests() && !slices.ContainsFunc(d.chosen, holder.InTests) && d.Subject.Kind != claim.Behavior {
		return fmt.Errorf(`%s is test code, which is no part of the program's flow; cite a test under "tests"`, part.Ref)
	}
	site, l, err := f.enter(at.Site, part)
	if err != nil {
		return err
	}
	if i > 0 {
		derived.After = []int{l.after}
	}
	if l.through.Decl != nil {
		f.spread(l.through, entrance{})
		d.depend(i, place{Site: l.through}.content())
	}
	for _, function := range []outline.Site{at.Site, site, l.through} {
		d.dependOnReplacements(i, function)
	}
	s := f.add(site, l)
	for _, c := range s.written {
		if !site.Same(at.Site) && c.Name == part.Via {
			d.dependOnVia(i, c.Site)
		}
	}
	if part.Role == claim.Consumer && !s.touched() {
		return fmt.Errorf("%s is handed something that holds %s, but does not read it, so it is no consumer", part.Ref, d.Subject.Name)
	}
	derived.Anchor = at.anchor(d.source, cmp.Or(l.line, s.focus), 1)
	derived.Anchor.Caveat = l.caveat
	derived.Facets = claim.ContractComplete | map[claim.Role]claim.Facets{
		claim.Carrier: claim.WithCarrier, claim.Transformation: claim.WithTransformation, claim.Precedence: claim.WithPrecedence,
	}[part.Role]

	// The step rests on its via, and on any other field that it takes the subject from.
	if l.via.Decl != nil {
		d.dependOnVia(i, l.via)
	}
	for _, use := range s.members {
		d.dependOnMember(i, at.Site, use.Name)
	}
	for _, c := range s.read {
		if isValue(c.Site) && !slices.Contains(s.written, c) && !f.hasParts() {
			d.dependOnVia(i, c.Site)
		}
	}
	return nil
}

// enter judges the next step, and returns the declaration that does its work.
func (f *flow) enter(site outline.Site, part claim.Part) (outline.Site, link, error) {
	if len(f.steps) == 0 {
		l, err := f.start(site)
		return site, l, err
	}
	l, err := f.link(site, part)
	if err != nil && site.Unit.Modules != nil {
		if method, l, ok := f.throughSetter(site, part); ok {
			return method, l, nil
		}
		if method, l, ok := f.throughConstructor(site, part); ok {
			return method, l, nil
		}
	}
	return site, l, err
}

// add follows the subject through a step that has been linked.
func (f *flow) add(site outline.Site, l link) step {
	if isValue(l.via) {
		if c := f.carrier(l.via); c == nil || c.counted {
			f.reached(l.via, itself, false)
		}
	}
	f.spread(site, entrance{}) // for what it returns to any caller
	l.entrance.whole = l.entrance.whole || f.isWhole(site)
	s := step{spread: f.spread(site, l.entrance), entrance: l.entrance, decodes: l.decodes}
	f.followSetters(&s)
	f.followMappings(&s)
	f.followMethods(&s)
	f.steps = append(f.steps, s)
	return s
}

// stepAt returns the first step that is a declaration, or -1.
func (f *flow) stepAt(site outline.Site) int {
	return slices.IndexFunc(f.steps, func(s step) bool { return s.Same(site) })
}

// isWhole reports whether everything in a declaration is the subject's doing.
func (f *flow) isWhole(site outline.Site) bool {
	return f.subject.Kind == claim.Behavior || !f.isSetting() && f.isSubject(site)
}

// start checks that the first step has the subject at first hand.
func (f *flow) start(site outline.Site) (link, error) {
	if f.isWhole(site) {
		return link{}, nil
	}
	for _, h := range f.chosen {
		if site.Holds(h.Site) || h.Holds(site) && f.isSubject(site) {
			return link{line: h.focus}, nil
		}
	}
	if line := f.naming(site, nil); line > 0 {
		return link{line: line}, nil
	}
	decoded := f.decoding(site)
	for use := range usesIn(site) {
		isUsed := func(h holder) bool { return h.Decl != nil && f.source.Refers(site.Unit, use, h.Site) == outline.Yes }
		if c := f.carrierOf(site, use); c != nil && f.isSubject(c.Site) || slices.ContainsFunc(f.chosen, isUsed) {
			return link{line: cmp.Or(decoded, int(use.Line)), decodes: decoded > 0}, nil
		}
	}
	if decoded > 0 {
		return link{line: decoded, decodes: true}, nil
	}
	return link{}, fmt.Errorf("%s neither holds nor uses %s, so it cannot produce it; a flow runs from %s to what reads it",
		site.Ref(), f.subject.Name, f.chosen[0].ref())
}

// decoding returns the line at which a declaration decodes into the type that
// has the subject as a tagged field, or 0.
func (f *flow) decoding(site outline.Site) int {
	line := 0
	for use := range usesIn(site) {
		if line == 0 && use.Is(outline.Call) && words.AnyIn(use.Name, "unmarshal decode deserialize parse load process bind read from") {
			line = int(use.Line)
		}
	}
	if line == 0 {
		return 0
	}
	for use := range usesIn(site) {
		if target := f.source.Target(site.Unit, use); target.Decl != nil && f.hasTaggedSubject(f.source.TypeOf(target), 4) {
			return line
		}
	}
	return 0
}

func (f *flow) hasTaggedSubject(typ outline.Site, depth int) bool {
	return typ.Decl != nil && depth > 0 && slices.ContainsFunc(outline.Members(typ), func(member outline.Site) bool {
		return member.Tagged() && f.isSubject(member) || isValue(member) && f.hasTaggedSubject(f.source.TypeOf(member), depth-1)
	})
}
