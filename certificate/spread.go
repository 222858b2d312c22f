package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// A reach says how much of the subject a value has.
type reach uint8

const (
	unreached reach = iota
	// inside: the subject is in one member of the value, and its other members have nothing of it.
	inside
	// itself: the value is the subject, or is worked out from it.
	itself
)

// maxPasses bounds a spread. Each pass follows the subject at least one assignment further.
const maxPasses = 32

// A carrier is a field, a variable or a function's result that the subject has reached.
type carrier struct {
	outline.Site
	reach reach
	// counted marks one that is only stepped on because of the subject, like
	// the index of an argument. It carries nothing unless a flow says so.
	counted bool
}

// A trail is all that the subject has reached so far.
type trail struct {
	source   *outline.Source
	subject  claim.Subject
	chosen   []holder
	carriers map[string][]*carrier // by name
}

func newTrail(source *outline.Source, subject claim.Subject, chosen []holder) *trail {
	t := &trail{source: source, subject: subject, chosen: chosen, carriers: map[string][]*carrier{}}
	for _, h := range chosen {
		if h.Decl == nil || h.Kind == outline.Module {
			continue
		}
		if !t.isSetting() {
			t.reached(h.Site, itself, false)
			continue
		}
		for site := range h.Unit.Sites() {
			if !h.Holds(site) {
				continue
			}
			t.spread(site, entrance{})
			if site.Tagged() && site.Kind == outline.Variable && (site.Same(h.Site) || site.Start <= h.focus && h.focus <= site.End) {
				t.reached(site, itself, false)
			}
		}
	}
	return t
}

func (t *trail) isSetting() bool {
	return t.subject.Kind == claim.CLIOption || t.subject.Kind == claim.ConfigurationKey
}

// isSubject reports whether a declaration is the subject or, for a type, a file or a module, a part of it.
func (t *trail) isSubject(site outline.Site) bool {
	return site.Decl != nil && slices.ContainsFunc(t.chosen, func(h holder) bool {
		switch t.subject.Kind {
		case claim.File:
			return site.Unit.Path == h.Unit.Path
		case claim.Module:
			return site.Unit.Package == h.Unit.Package && site.Unit.Test == h.Unit.Test
		case claim.CLIOption, claim.ConfigurationKey:
			return h.Holds(site) && site.Kind != outline.Function && t.carrier(site) != nil
		default:
			return h.Holds(site) || h.Decl != nil && h.Kind == outline.Type && t.source.OwnerOf(site).Same(h.Site)
		}
	})
}

// hasParts reports whether the subject is used under names other than its own.
func (t *trail) hasParts() bool {
	return t.subject.Kind == claim.File || t.subject.Kind == claim.Module ||
		!t.isSetting() && slices.ContainsFunc(t.chosen, func(h holder) bool { return h.Decl != nil && h.Kind == outline.Type })
}

func (t *trail) carrier(site outline.Site) *carrier {
	for _, c := range t.carriers[site.Name] {
		if c.Same(site) {
			return c
		}
	}
	return nil
}

// reached records a carrier, and reports whether that is news.
func (t *trail) reached(site outline.Site, r reach, counted bool) bool {
	c := t.carrier(site)
	if c == nil {
		c = &carrier{Site: site, counted: true}
		t.carriers[site.Name] = append(t.carriers[site.Name], c)
	}
	before := *c
	c.reach, c.counted = max(c.reach, r), c.counted && counted
	return *c != before
}

// carrierOf returns the carrier that a use refers to, or nil.
func (t *trail) carrierOf(in outline.Site, use *outline.Use) *carrier {
	if use.Form != outline.Global && use.Form != outline.Member {
		return nil
	}
	for _, c := range t.carriers[use.Name] {
		if t.source.Refers(in.Unit, use, c.Site) == outline.Yes {
			return c
		}
	}
	if t.hasParts() {
		if target := t.source.Target(in.Unit, use); t.isSubject(target) {
			t.reached(target, itself, false)
			return t.carrier(target)
		}
	}
	return nil
}

// An entrance is what of the subject a declaration is given from outside.
type entrance struct {
	// locals has the reach of its parameters and receiver.
	locals map[int]reach
	// whole is set when all of it runs because of the subject.
	whole bool
}

// A spread is where the subject goes inside one declaration.
type spread struct {
	outline.Site
	groups []reach
	// guarded marks the groups that run because of the subject's value.
	guarded []bool
	locals  []reach
	// read has the carriers that the declaration takes the subject from, and written those it gives it to.
	read, written []*carrier
	// focus is the first line that the subject reaches.
	focus int
}

// spread follows the subject through a declaration, and records what it reaches.
func (t *trail) spread(site outline.Site, in entrance) *spread {
	s := &spread{Site: site, groups: make([]reach, len(site.Groups)), guarded: make([]bool, len(site.Groups)),
		locals: make([]reach, site.Locals)}
	for local, r := range in.locals {
		if local < len(s.locals) {
			s.locals[local] = r
		}
	}
	for pass, news := 0, true; news && pass < maxPasses; pass++ {
		t.takeIn(s)
		s.passOn(in.whole)
		news = t.giveOut(s)
	}
	if returns := s.returns(); returns > unreached && len(in.locals) == 0 && !in.whole {
		// What a function makes of one caller's arguments says nothing of what it gives to others.
		t.reached(site, returns, false)
	}
	return s
}

// takeIn marks each group that reads the subject or a carrier.
func (t *trail) takeIn(s *spread) {
	for i := range s.Uses {
		use := &s.Uses[i]
		r, names := unreached, false
		switch {
		case use.Form == outline.Literal:
			if names = literalStanding(s.Site, use, t.subject) > none && s.Groups[use.Group].Shape != outline.Tag; names {
				r = itself
			}
		case !use.Is(outline.Read | outline.Call | outline.Address):
		case use.Form == outline.Local:
			r = s.locals[use.Local]
		default:
			if c := t.carrierOf(s.Site, use); c != nil && !c.counted {
				r, names = c.reach, c.Kind == outline.Constant && t.isSubject(c.Site)
				s.read = appendNew(s.read, c)
			}
		}
		if r == unreached || r == inside && use.Is(outline.Base) {
			continue
		}
		if s.focus == 0 || int(use.Line) < s.focus {
			s.focus = int(use.Line)
		}
		group := s.Groups[use.Group]
		s.groups[use.Group] = max(s.groups[use.Group], r)
		if names && group.Shape == outline.Entry {
			s.groups[group.Parent] = itself // a struct that names the setting describes it
		}
	}
}

// passOn carries reach up to the groups that take a value, and down to those that a condition decides.
func (s *spread) passOn(whole bool) {
	for i, group := range slices.Backward(s.Groups) {
		r := s.groups[i]
		if group.Shape == outline.Entry && group.Label != "" {
			r = min(r, inside)
		}
		if group.Parent != outline.NoGroup {
			s.groups[group.Parent] = max(s.groups[group.Parent], r)
		}
	}
	for i, group := range s.Groups {
		s.guarded[i] = whole || group.Guard != outline.NoGroup && (s.groups[group.Guard] == itself || s.guarded[group.Guard])
	}
}

// giveOut marks what is written with the subject, and reports whether any of that is news.
func (t *trail) giveOut(s *spread) (news bool) {
	for i := range s.Uses {
		use := &s.Uses[i]
		if !use.Is(outline.Write) || use.Form == outline.Literal {
			continue
		}
		r, counted := s.given(use), false
		if r == unreached && s.guarded[use.Group] {
			r, counted = itself, use.Is(outline.Revises)
		}
		if use.Is(outline.Base) {
			r = min(r, inside)
		}
		switch {
		case r == unreached:
		case use.Form != outline.Local:
			if target := t.source.Target(s.Unit, use); isValue(target) {
				news = t.reached(target, r, counted) || news
				s.written = appendNew(s.written, t.carrier(target))
			}
		case !counted && r > s.locals[use.Local]:
			s.locals[use.Local], news = r, true
		}
	}
	return news
}

// given returns the reach of the value that a use is written with, or is handed over with.
func (s *spread) given(use *outline.Use) reach {
	group := s.Groups[use.Group]
	handedOver := use.Is(outline.Address) || !use.Is(outline.Write)
	if handedOver && (group.Shape == outline.Argument || group.Shape == outline.Entry) && s.groups[group.Parent] == itself {
		return itself
	}
	if use.Is(outline.Address) {
		return unreached // its own value is all that its group has
	}
	return s.groups[use.Group]
}

// returns gives the reach of the declaration's result.
func (s *spread) returns() reach {
	r := unreached
	for i, group := range s.Groups {
		if group.Shape == outline.Return {
			r = max(r, s.groups[i])
			if s.guarded[i] {
				r = max(r, inside)
			}
		}
	}
	return r
}

// touched reports whether the declaration works with the subject itself.
func (s *spread) touched() bool {
	return slices.Contains(s.groups, itself) || slices.Contains(s.guarded, true)
}

func isValue(site outline.Site) bool {
	return site.Decl != nil && (site.Kind == outline.Variable || site.Kind == outline.Constant)
}

func isPositional(use *outline.Use) bool {
	return use.Form == outline.Member && strings.HasPrefix(use.Name, "#")
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
