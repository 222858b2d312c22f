package certificate

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// throughSetter links a class, or its field, by a constructor or a setter that an
// earlier step calls with the subject. It returns that method, which stands for the step.
func (f *flow) throughSetter(site outline.Site, part claim.Part) (outline.Site, link, bool) {
	class := site
	if isValue(site) {
		class = f.source.OwnerOf(site)
	}
	if class.Decl == nil || class.Kind != outline.Type || part.Role == claim.Consumer {
		return site, link{}, false
	}
	for method := range class.Unit.Sites() {
		if method.Kind != outline.Function || method.Owner != class.FullName() {
			continue
		}
		l, err := f.byCall(method, part.Role, method.Name)
		if err != nil {
			continue
		}
		for _, c := range f.trial().spread(method, l.entrance).written {
			if c.Name == part.Via && c.reach == itself && site.Holds(c.Site) {
				l.line = c.Start
				return method, l, true
			}
		}
	}
	return site, link{}, false
}

// byGetter links by a field that the step reads through a method which takes nothing and returns it.
func (f *flow) byGetter(site outline.Site, _ claim.Role, via string) (link, error) {
	for use := range usesIn(site) {
		if site.Unit.Modules == nil || use.Form == outline.Local || use.Form == outline.Literal || !use.Is(outline.Call|outline.Read) ||
			use.Arguments > 0 || use.Name != via && !endsWith(use.Name, via) {
			continue
		}
		getter := f.source.Target(site.Unit, use)
		if getter.Decl == nil || getter.Kind != outline.Function || getter.Params > 0 || getter.Owner == "" {
			continue
		}
		body := f.trial().spread(getter, entrance{})
		for _, field := range body.read {
			after := f.writer(field.Site)
			if after >= 0 && body.returns() == itself && (via == field.Name || via == getter.Name) {
				return link{after: after, via: field.Site, through: getter, line: int(use.Line)}, nil
			}
		}
	}
	return link{}, errOtherKind
}

// isSetter reports whether a method that writes a field is named for it, so that its callers write the field too.
func isSetter(method, field outline.Site) bool {
	return method.Unit.Modules != nil && isValue(field) && method.Kind == outline.Function && method.Params == 1 &&
		method.Owner == field.Owner && method.Owner != "" && !method.Constructs &&
		(endsWith(method.Name, field.Name) || words.AnyIn(method.Name, "set with"))
}

// followSetters gives the subject to the fields whose setters a step calls with it.
func (f *flow) followSetters(s *step) {
	for use := range usesIn(s.Site) {
		if s.Unit.Modules == nil || !use.Is(outline.Call) || use.Arguments != 1 || s.groups[use.Group] != itself && !s.guarded[use.Group] {
			continue
		}
		method, in := f.source.Target(s.Unit, use), entrance{locals: map[int]reach{}}
		if method.Decl == nil || method.Kind != outline.Function || !s.enters(use, method, &in) {
			continue
		}
		for _, c := range f.trial().spread(method, in).written {
			if c.reach == itself && !c.counted && isSetter(method, c.Site) && keepsArgument(f.source, method, c.Site) {
				f.reached(c.Site, itself, false)
				s.sets = append(s.sets, c.Site)
			}
		}
	}
}

// followMethods takes a class that defines the setting to write what its methods write with it.
func (f *flow) followMethods(s *step) {
	if s.Unit.Modules == nil || s.Kind != outline.Type || len(f.steps) > 0 || !f.isSetting() {
		return
	}
	for _, member := range outline.Members(s.Site) {
		method := step{spread: f.spread(member, entrance{})}
		f.followSetters(&method)
		s.sets = append(s.sets, method.sets...)
		for _, c := range method.written {
			s.sets = append(s.sets, c.Site)
		}
	}
}

// keepsArgument reports whether what a method writes to a field comes from its argument.
func keepsArgument(source *outline.Source, method, field outline.Site) bool {
	s := newTrail(source, claim.Subject{}, nil).spread(method, entrance{locals: map[int]reach{0: itself}})
	return slices.ContainsFunc(s.written, func(c *carrier) bool { return c.Same(field) })
}

// throughConstructor links a class by what its constructor reads, and returns that, which stands for the step.
func (f *flow) throughConstructor(class outline.Site, part claim.Part) (outline.Site, link, bool) {
	for _, member := range outline.Members(class) {
		if class.Kind != outline.Type || !member.Constructs {
			continue
		}
		if l, err := f.tryVia(member, part.Role, part.Via); err == nil {
			return member, l, true
		}
	}
	return class, link{}, false
}
