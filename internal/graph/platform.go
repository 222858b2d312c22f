package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// inOtherFamilies adds the places where another language of the same platform may use the definition, as Java may Kotlin's.
func (s *useSearch) inOtherFamilies() {
	home, site := s.def.Unit, s.def.Site()
	if home.Platform == "" || site.Decl == nil || site.Inner || s.def.Has(outline.Private) {
		return
	}
	keep := func(u *parsed.Unit) bool {
		return u.Platform == home.Platform && u.Family != home.Family && (s.keep == nil || s.keep(u))
	}
	for _, name := range spellingsAcross(s.def) {
		for unit := range s.Search(facts.Query{Words: []string{name}, AnyWorld: true, Keep: keep}) {
			for n := range unit.Root().WithText(name) {
				if s.mayUseAcross(n) {
					s.edges = append(s.edges, Edge{From: n.Within(), Name: n, Line: n.Line(), Role: RoleOf(n, s.def), Doubt: "it is in another language"})
				}
			}
			s.unparsed(unit, name)
		}
	}
}

// mayUseAcross reports whether a node is a name that is not resolved within its own language.
func (s *useSearch) mayUseAcross(n Node) bool {
	if op := n.Op(); op != outline.Name && op != outline.Select || n.Has(outline.Implicit) || n.Binding().Exists() {
		return false
	}
	if n.Has(outline.Typed) && s.def.Op() != outline.Class && !s.def.Has(outline.Constructor) || s.def.Has(outline.Constructor) && !CallOf(n).Exists() {
		return false
	}
	if outside := s.resolution(n).outside; outside.is(foreign) && outside.standard() && !outside.mayBeInRepo() || s.def.Op() == outline.Func && !accepts(s.def, n) {
		return false
	}
	// The definition may override what the name is proved to mean.
	target := s.Target(n)
	return !target.Exists() || target.Unit.Builtin || s.def.Op() == outline.Func && target.Op() == outline.Func && s.isMember(target) && s.isMember(s.def) && !target.Has(outline.Private|outline.Static)
}

// spellingsAcross returns a definition's names in another JVM language, where a property x corresponds to getX and
// setX.
func spellingsAcross(def Node) []string {
	name := def.Text()
	names := []string{name}
	switch {
	case def.Op() == outline.Let || def.Has(outline.Getter):
		capital := strings.ToUpper(name[:1]) + name[1:]
		names = append(names, "get"+capital, "set"+strings.TrimPrefix(capital, "Is"))
	case def.Op() == outline.Func && len(name) > len("get") && isCapital(name[3:]) && slices.Contains([]string{"get", "set"}, name[:3]):
		names = append(names, strings.ToLower(name[3:4])+name[4:])
	}
	return names
}
