package certificate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// A link is how a step gets the subject from an earlier one.
type link struct {
	after int
	// via is zero for the subject's literal and for a local variable.
	via      outline.Site
	line     int
	entrance entrance
	decodes  bool
}

// errOtherKind says that a via is not the kind of thing that a rule is about.
var errOtherKind = errors.New("the via is of another kind")

// link judges a step after the first.
func (f *flow) link(site outline.Site, part claim.Part) (link, error) {
	l, err := f.tryVia(site, part.Role, part.Via)
	switch {
	case err == nil:
		return l, nil
	case part.Via == "":
		err = errors.New(`it has no "via": the field, variable or function that it shares with an earlier step`)
	case errors.Is(err, errOtherKind):
		err = f.whyNoVia(site, part.Via)
	}
	var passing []string
	for _, name := range f.possibleVias(site) {
		if _, err := f.tryVia(site, part.Role, name); err == nil {
			passing = append(passing, name)
		}
	}
	if len(passing) > 0 {
		return l, fmt.Errorf("%w. These would pass as its via: %s", err, some(passing))
	}
	return l, fmt.Errorf("%w. Nothing links %s to the steps before it: one may be missing between them", err, site.FullName())
}

// tryVia takes the first rule by which a name links a step.
func (f *flow) tryVia(site outline.Site, role claim.Role, via string) (link, error) {
	if role == claim.Consumer && f.isSetting() && !f.steps[0].Same(site) &&
		slices.ContainsFunc(f.chosen, func(h holder) bool { return h.Same(site) && h.standing == declares }) &&
		!slices.ContainsFunc(f.steps, func(s step) bool { return s.Same(site) }) {
		return link{}, fmt.Errorf("%s defines %s, so the flow starts there and runs to what reads it", site.Ref(), f.subject.Name)
	}
	refusal := errOtherKind
	for _, rule := range []func(outline.Site, claim.Role, string) (link, error){f.byValue, f.byLiteral, f.byCall, f.byResult, f.byLocal} {
		l, err := rule(site, role, via)
		if err == nil {
			return f.resumed(site, l), nil
		}
		if errors.Is(refusal, errOtherKind) {
			refusal = err
		}
	}
	return link{}, refusal
}

// resumed gives a declaration that is a step twice what it had the first time.
func (f *flow) resumed(site outline.Site, l link) link {
	for _, earlier := range f.steps {
		if earlier.Same(site) && len(l.entrance.locals) == 0 {
			l.entrance = entrance{locals: earlier.entrance.locals, whole: l.entrance.whole || earlier.entrance.whole}
		}
	}
	return l
}

// byValue links by a field or a variable that an earlier step writes.
func (f *flow) byValue(site outline.Site, role claim.Role, via string) (link, error) {
	refusal := errOtherKind
	try := func(target outline.Site, line int, reads bool) (link, bool) {
		if !isValue(target) || target.Name != via {
			return link{}, false
		}
		after := slices.IndexFunc(f.steps, func(s step) bool { return f.writes(s, target) })
		switch {
		case after < 0:
			refusal = fmt.Errorf("no earlier step writes %s, which is the %s that %s has", target.Ref(), via, site.FullName())
		case !f.carries(target):
			refusal = fmt.Errorf("%s does not carry %s: no earlier step sets it from that, or because of it", target.FullName(), f.subject.Name)
		case role == claim.Consumer && !reads:
			refusal = fmt.Errorf("%s does not read %s, so it is no consumer of it", site.FullName(), target.FullName())
		default:
			return link{after: after, via: target, line: line}, true
		}
		return link{}, false
	}
	for inner := range site.Unit.Sites() {
		if site.Holds(inner) {
			if l, ok := try(inner, inner.Start, false); ok {
				return l, nil
			}
		}
	}
	for use := range (place{Site: site}).uses() {
		if use.Name == via || isPositional(use) {
			if l, ok := try(f.source.Target(site.Unit, use), int(use.Line), reads(site, use)); ok {
				return l, nil
			}
		}
	}
	return link{}, refusal
}

// reads reports whether a use takes a value. Calling a method on a field does, whatever else it does.
func reads(site outline.Site, use *outline.Use) bool {
	return use.Is(outline.Read|outline.Call) || site.Groups[use.Group].Shape == outline.Invocation
}

// writes reports whether a step writes a variable, or brings the subject about by declaring it.
func (f *flow) writes(s step, target outline.Site) bool {
	if (s.Holds(target) || s.decodes && target.Tagged()) && f.isSubject(target) {
		return true
	}
	for use := range (place{Site: s.Site}).uses() {
		if use.Is(outline.Write) && f.source.Refers(s.Unit, use, target) == outline.Yes {
			return true
		}
	}
	return false
}

func (f *flow) carries(target outline.Site) bool {
	return f.carrier(target) != nil || f.isSubject(target) || spells(target.Name, f.subject)
}

// byLiteral links a step that looks a setting up by its name.
func (f *flow) byLiteral(site outline.Site, _ claim.Role, via string) (link, error) {
	if !f.isSetting() || via != f.subject.Word() {
		return link{}, errOtherKind
	}
	line := func(in outline.Site) int {
		for use := range (place{Site: in}).uses() {
			if literalStanding(in, use, f.subject) > none {
				return int(use.Line)
			}
		}
		return 0
	}
	after := slices.IndexFunc(f.steps, func(s step) bool {
		return line(s.Site) > 0 || slices.ContainsFunc(f.chosen, func(h holder) bool { return s.Holds(h.Site) })
	})
	if after < 0 || line(site) == 0 {
		return link{}, errOtherKind
	}
	return link{after: after, line: line(site)}, nil
}

// byCall links a function to an earlier step that calls it, or hands it on, with the subject.
func (f *flow) byCall(site outline.Site, _ claim.Role, via string) (link, error) {
	if site.Name != via || site.Kind == outline.Type {
		return link{}, errOtherKind
	}
	refusal := fmt.Errorf("no earlier step calls %s", site.FullName())
	l := link{after: -1, via: site, entrance: entrance{locals: map[int]reach{}}}
	carries := f.isWhole(site) || spells(via, f.subject) || slices.ContainsFunc(f.chosen, func(h holder) bool { return h.Same(site) })
	for i, s := range f.steps {
		for use := range (place{Site: s.Site}).uses() {
			if !use.Is(outline.Call) && site.Kind != outline.Function || f.source.Refers(s.Unit, use, site) != outline.Yes {
				continue
			}
			refusal = fmt.Errorf("%s calls %s, but not with %s or because of it", s.FullName(), via, f.subject.Name)
			if s.enters(use, site, &l.entrance) || carries {
				l.after = i
			}
		}
	}
	if l.after < 0 {
		return link{}, refusal
	}
	return l, nil
}

// enters adds to an entrance what one use of a function gives it, and reports whether that is anything.
func (s step) enters(use *outline.Use, callee outline.Site, in *entrance) bool {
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
	for i, group := range s.Groups {
		if group.Parent == use.Group && group.Shape == outline.Argument && s.groups[i] > unreached && callee.Params > 0 {
			param := min(int(group.Count), callee.Params-1)
			in.locals[param] = max(in.locals[param], s.groups[i])
		}
	}
	if receiver > unreached && maps.Equal(before, in.locals) && callee.Owner != "" {
		in.locals[callee.Params] = max(in.locals[callee.Params], receiver)
	}
	return in.whole || s.groups[use.Group] > unreached
}

// byResult links a caller to an earlier step whose result has the subject.
func (f *flow) byResult(site outline.Site, _ claim.Role, via string) (link, error) {
	refusal := errOtherKind
	var own *spread
	for i, s := range f.steps {
		for use := range (place{Site: site}).uses() {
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
	if after := slices.IndexFunc(f.steps, func(s step) bool { return s.Same(site) }); after >= 0 {
		l, err = f.resumed(site, link{after: after}), nil
	}
	if err == nil {
		own := f.trial().spread(site, entrance{locals: l.entrance.locals})
		for use := range (place{Site: site}).uses() {
			if use.Form == outline.Local && use.Name == via && own.locals[use.Local] > unreached && reads(site, use) {
				l.line = int(use.Line)
				return l, nil
			}
		}
	}
	return link{}, fmt.Errorf("%s is local to %s, and no earlier step puts %s in it", via, site.FullName(), f.subject.Name)
}

// trial returns a copy of the trail, on which a step that may be refused leaves no mark.
func (t *trail) trial() *trail {
	copied := *t
	copied.carriers = make(map[string][]*carrier, len(t.carriers))
	for name, carriers := range t.carriers {
		for _, c := range carriers {
			copied.carriers[name] = append(copied.carriers[name], new(*c))
		}
	}
	return &copied
}

func (f *flow) whyNoVia(site outline.Site, via string) error {
	for use := range (place{Site: site}).uses() {
		if use.Name != via || use.Form == outline.Literal {
			continue
		}
		switch target := f.source.Target(site.Unit, use); {
		case target.Decl == nil:
			return fmt.Errorf("the %s in %s cannot be tied to one declaration in the repository", via, site.FullName())
		case target.Kind == outline.Function:
			return fmt.Errorf("a function links only itself to its caller, and %s is not an earlier step", target.FullName())
		default:
			return fmt.Errorf("%s is a type; a via is a field, a variable, a function or the subject's own literal", via)
		}
	}
	return fmt.Errorf("%s does not use %s", site.FullName(), via)
}

// possibleVias lists the names worth suggesting for a step.
func (f *flow) possibleVias(site outline.Site) []string {
	names := append(slices.Collect(maps.Keys(f.carriers)), site.Name, f.subject.Word())
	for _, s := range f.steps {
		names = append(names, s.Name)
	}
	slices.SortFunc(names, cmp.Compare)
	return slices.Compact(names)
}
