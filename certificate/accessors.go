package certificate

import (
	"slices"
	"strings"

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
	if site.Unit.Modules == nil || class.Decl == nil || class.Kind != outline.Type || part.Role == claim.Consumer {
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
			use.Arguments > 0 || use.Name != via && !spellsPart(use.Name, via) {
			continue
		}
		getter := f.source.Target(site.Unit, use)
		if getter.Decl == nil || getter.Kind != outline.Function || getter.Params > 0 || getter.Owner == "" {
			continue
		}
		inside := f.trial().spread(getter, entrance{})
		for _, field := range inside.read {
			after := slices.IndexFunc(f.steps, func(s step) bool { return f.writes(s, field.Site) })
			if after >= 0 && inside.returns() == itself && (via == field.Name || via == getter.Name) {
				return link{after: after, via: field.Site, getter: getter, line: int(use.Line)}, nil
			}
		}
	}
	return link{}, errOtherKind
}

// spellsPart reports whether a name ends in another, as getRetries does in _retries.
func spellsPart(name, end string) bool { return strings.HasSuffix(words.Fold(name), words.Fold(end)) }
