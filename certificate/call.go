package certificate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// byCall links a function to an earlier step that calls it, or hands it on, with the subject.
func (f *flow) byCall(site outline.Site, _ claim.Role, via string) (link, error) {
	if site.Name != via && site.Called() != via || site.Kind == outline.Type {
		return link{}, errOtherKind
	}
	refusal := fmt.Errorf("no earlier step calls %s", site.FullName())
	l := link{after: -1, via: site, entrance: entrance{locals: map[int]reach{}, near: &entrance{locals: map[int]reach{}}}}
	near := false
	carries := f.isWhole(site) || spells(via, f.subject) || slices.ContainsFunc(f.chosen, func(h holder) bool { return h.Same(site) })
	for i, s := range f.steps {
		for use := range usesIn(s.Site) {
			if !use.Is(outline.Call) && site.Kind != outline.Function || !surelyUses(f.source, s.Unit, use, site) {
				continue
			}
			refusal = fmt.Errorf("%s calls %s, but not with %s or because of it", s.FullName(), via, f.subject.Name)
			if s.enters(use, site, &l.entrance) || carries {
				l.after = i
			}
			near = s.near().enters(use, site, l.entrance.near) || near
		}
	}
	if l.after < 0 {
		return link{}, refusal
	}
	if carries {
		l.entrance.near = nil
	} else if !near {
		caller := f.steps[l.after].FullName()
		return link{}, fmt.Errorf("%s calls %s only with, or under a condition on, something that %s is one ingredient of; end the flow at %s",
			caller, via, f.subject.Name, caller)
	}
	if !carries && onlyReports(site, l.entrance) {
		return link{}, fmt.Errorf("%s only reports; end the flow at the step that calls it", site.FullName())
	}
	if !carries && f.isSetting() {
		l.caveat = f.caveat(site)
	}
	return l, nil
}

// enters adds to an entrance what one use of a function gives it, and reports whether that is anything.
func (s *spread) enters(use *outline.Use, callee outline.Site, in *entrance) bool {
	// A function that is handed on, or is kept in a variable, is called in a way that cannot be seen.
	unseen := !use.Is(outline.Call) || callee.Kind != outline.Function
	if s.guarded[use.Group] || unseen && s.given(use) == itself {
		in.whole = true
	}
	if unseen {
		return in.whole
	}
	before := maps.Clone(in.locals)
	receiver := s.groups[use.Group]
	for i, left := int(use.Group)+1, s.Groups[use.Group].Count; left > 0 && i < len(s.Groups); i++ {
		group := s.Groups[i]
		if group.Parent != use.Group || group.Shape != outline.Argument {
			continue
		}
		if left--; s.groups[i] > unreached && callee.Params > 0 {
			param := parameterOf(group, callee)
			if param < 0 { // it goes among the other keywords
				in.locals[callee.Params-1] = max(in.locals[callee.Params-1], inside)
				continue
			}
			in.locals[param] = max(in.locals[param], s.groups[i])
		}
	}
	if receiver > unreached && maps.Equal(before, in.locals) && callee.Owner != "" && !callee.Constructs {
		in.locals[callee.Params] = max(in.locals[callee.Params], receiver)
	}
	return in.whole || s.groups[use.Group] > unreached
}

// byResult links a caller to an earlier step whose result has the subject.
func (f *flow) byResult(site outline.Site, _ claim.Role, via string) (link, error) {
	refusal := errOtherKind
	var own *spread
	for i, s := range f.steps {
		for use := range usesIn(site) {
			if s.Name != via || s.Kind != outline.Function || f.source.Refers(site.Unit, use, s.Site) != outline.Yes {
				continue
			}
			if own == nil {
				own = f.trial().spread(site, f.resumed(site, link{}).entrance)
			}
			group := site.Groups[use.Group]
			discarded := use.Is(outline.Call) && group.Parent == outline.NoGroup
			if !discarded && s.returns() > unreached && own.groups[use.Group] > unreached {
				return link{after: i, via: s.Site, line: int(use.Line)}, nil
			}
			refusal = fmt.Errorf("%s calls %s, but gets no result from it that has %s", site.FullName(), via, f.subject.Name)
		}
	}
	return link{}, refusal
}

// byLocal links by a local variable of an earlier step, or by the parameter that one passes the subject in.
func (f *flow) byLocal(site outline.Site, role claim.Role, via string) (link, error) {
	if !slices.ContainsFunc(site.Uses, func(u outline.Use) bool { return u.Form == outline.Local && u.Name == via }) {
		return link{}, errOtherKind
	}
	l, err := f.byCall(site, role, site.Name)
	if after := f.stepAt(site); after >= 0 {
		l, err = f.resumed(site, link{after: after}), nil
	}
	if err == nil {
		own := f.trial().spread(site, entrance{locals: l.entrance.nearest().locals})
		for use := range usesIn(site) {
			if use.Form == outline.Local && use.Name == via && own.locals[use.Local] > unreached && reads(site, use) {
				l.line = int(use.Line)
				return l, nil
			}
		}
	}
	return link{}, fmt.Errorf("%s is local to %s, and no earlier step puts %s in it", via, site.FullName(), f.subject.Name)
}

// byArgument links a function by the field or variable that an earlier step passes to it.
func (f *flow) byArgument(site outline.Site, role claim.Role, via string) (link, error) {
	l, err := f.byCall(site, role, site.Name)
	if err != nil {
		return link{}, errOtherKind
	}
	for _, s := range f.steps {
		calls := map[int32]bool{}
		for use := range usesIn(s.Site) {
			if use.Is(outline.Call) && f.source.Refers(s.Unit, use, site) == outline.Yes {
				calls[use.Group] = true
			}
			if use.Name != via || !f.has(s, use) {
				continue
			}
			for g := s.Groups[use.Group]; g.Parent != outline.NoGroup; g = s.Groups[g.Parent] {
				if g.Shape == outline.Argument && calls[g.Parent] {
					return l, nil
				}
			}
		}
	}
	return link{}, errOtherKind
}

// has reports whether a use in a step is of a variable that holds the subject itself.
func (f *flow) has(s step, use *outline.Use) bool {
	if use.Form == outline.Local {
		return s.locals[use.Local] == itself && s.groups[use.Group] == itself
	}
	c := f.carrierOf(s.Site, use)
	return c != nil && c.reach == itself && isValue(c.Site)
}

// onlyReports tells whether a function is a logger or an error's constructor
// that gets the subject, if at all, among the things that it prints.
func onlyReports(function outline.Site, in entrance) bool {
	formats := strings.HasSuffix(function.Name, "f") && words.AnyIn(function.Name, messageWords)
	if !formats && !words.In(strings.ToLower(function.Name), messageWords) {
		return false
	}
	for local, r := range in.locals {
		// A level, a format or the receiver itself changes how it reports.
		if r > unreached && (local != function.Params-1 || function.Params == 1) {
			return false
		}
	}
	return true
}
