package certificate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A link is how a step gets the subject from an earlier one.
type link struct {
	after int
	// via is zero for the subject's literal and for a local variable.
	via outline.Site
	// through is the getter through which the step reads its via, or the caller that brings that to it, if any.
	through  outline.Site
	line     int
	entrance entrance
	decodes  bool
	caveat   string
}

// A rule judges a step by one kind of via.
type rule func(site outline.Site, role claim.Role, via string) (link, error)

// errOtherKind says that a via is not the kind of thing that a rule is about.
var errOtherKind = errors.New("the via is of another kind")

// link judges a step after the first.
func (f *flow) link(site outline.Site, part claim.Part) (link, error) {
	if site.Unit.Untyped {
		for _, use := range f.trial().spread(site, entrance{}).members {
			f.namesakes[use] = f.getsNamesake(site, use)
		}
	}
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
	if role == claim.Consumer && f.isSetting() && f.stepAt(site) < 0 &&
		slices.ContainsFunc(f.chosen, func(h holder) bool { return h.Same(site) && h.standing == declares }) {
		return link{}, fmt.Errorf("%s defines %s, so the flow starts there and runs to what reads it", site.Ref(), f.subject.Name)
	}
	refusal := errOtherKind
	if via == "" {
		return link{}, refusal
	}
	for _, try := range []rule{f.byValue, f.byLiteral, f.byCall, f.byResult, f.byLocal, f.byArgument, f.byDecoder, f.byGetter, f.byMember} {
		l, err := try(site, role, via)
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
	try := func(target outline.Site, line int, read bool) (link, bool) {
		if !isValue(target) || target.Name != via {
			return link{}, false
		}
		after := f.writer(target)
		switch {
		case after < 0:
			refusal = fmt.Errorf("no earlier step writes %s, which is the %s that %s has", target.Ref(), via, site.FullName())
		case !f.carries(target):
			refusal = fmt.Errorf("%s does not carry %s: no earlier step sets it from that, or because of it", target.FullName(), f.subject.Name)
		case f.onlyFed(target):
			refusal = fmt.Errorf("%s does not carry %s: it is set from, or under a condition on, something that this is one ingredient of",
				target.FullName(), f.subject.Name)
		case role == claim.Consumer && !read:
			refusal = fmt.Errorf("%s does not read %s, so it is no consumer of it", site.FullName(), target.FullName())
		default:
			return link{after: after, via: target, line: line}, true
		}
		return link{}, false
	}
	for inner := range site.Nested() {
		if l, ok := try(inner, inner.Start, false); ok {
			return l, nil
		}
	}
	for use := range usesIn(site) {
		if use.Name == via || use.Form == outline.Member && strings.HasPrefix(use.Name, "#") { // by its position
			if l, ok := try(f.source.Target(site.Unit, use), int(use.Line), reads(site, use)); ok {
				return l, nil
			}
		}
	}
	return link{}, refusal
}

// writer returns the first step that writes a variable, or brings the subject about by declaring it, or else -1.
func (f *flow) writer(target outline.Site) int {
	return slices.IndexFunc(f.steps, func(s step) bool {
		return slices.ContainsFunc(s.sets, target.Same) ||
			(s.Holds(target) || s.decodes && target.Tagged()) && f.isSubject(target) ||
			slices.ContainsFunc(f.shapes, target.Same) && f.hasPrimary(s.Site) ||
			writes(f.source, s.Site, target)
	})
}

func (f *flow) carries(target outline.Site) bool {
	return f.carrier(target) != nil || f.isSubject(target) || spells(target.Name, f.subject) && target.Unit.Modules == nil
}

// byLiteral links a step that looks a setting up by its name.
func (f *flow) byLiteral(site outline.Site, role claim.Role, via string) (link, error) {
	if !f.isSetting() || via != f.subject.Word() && !slices.Contains(f.ids, via) {
		return link{}, errOtherKind
	}
	after := slices.IndexFunc(f.steps, func(s step) bool { return f.naming(s.Site, nil) > 0 || f.hasPrimary(s.Site) })
	line := f.naming(site, func(use *outline.Use, s standing) bool { return role != claim.Consumer || fetches(site, use, s) })
	switch {
	case after >= 0 && line > 0:
		return link{after: after, line: line}, nil
	case after >= 0 && slices.ContainsFunc(site.Uses, func(u outline.Use) bool { return literalStanding(site, &u, f.subject) > none }):
		return link{}, fmt.Errorf("%s has the string %q, but does not look up this %s by it", site.FullName(), via, f.subject.Name)
	default:
		return link{}, errOtherKind
	}
}

// byDecoder links a method by which the type of a carrier fills itself in, as a flag's Set does.
func (f *flow) byDecoder(site outline.Site, role claim.Role, via string) (link, error) {
	fills := slices.ContainsFunc(site.Uses, func(u outline.Use) bool {
		return u.Form == outline.Local && int(u.Local) == site.Params && u.Is(outline.Write)
	})
	if role == claim.Consumer || site.Params == 0 || !fills || !words.AnyIn(site.Name, "set unmarshal decode parse") {
		return link{}, errOtherKind
	}
	for _, c := range f.carriers[via] {
		after := f.writer(c.Site)
		if after >= 0 && c.reach == itself && f.source.TypeOf(c.Site).Same(f.source.OwnerOf(site)) {
			return link{after: after, via: c.Site}, nil
		}
	}
	return link{}, errOtherKind
}

func (f *flow) whyNoVia(site outline.Site, via string) error {
	for use := range usesIn(site) {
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
	names := append(slices.Collect(maps.Keys(f.carriers)), site.Called(), f.subject.Word())
	for _, name := range f.undeclared {
		names = append(names, strings.Trim(name, "[]"))
	}
	for _, s := range f.steps {
		names = append(names, s.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
