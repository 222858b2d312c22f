package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// A step may take the subject from a member that nothing declares, as in args.retries.

// selectsByName reports whether a use takes the setting, by name, from a value that is called what a parser's result is.
func (t *trail) selectsByName(site outline.Site, use *outline.Use) bool {
	if strings.HasPrefix(use.Name, "[") && !t.namesSettings(use.Receiver()) {
		return false
	}
	return selects(site, use) && t.isNamed(use.Name) && use.From(parsedWords(t.subject)) && t.source.Undeclared(site.Unit, use) &&
		(t.subject.Kind != claim.CLIOption || !t.nearerRival(site.Unit)) && !t.namesakes[use]
}

// selects reports whether a use reads a member that may have no declaration.
func selects(site outline.Site, use *outline.Use) bool {
	return site.Unit.Untyped && use.Form == outline.Member && use.Is(outline.Read)
}

// takesMember reports whether a use takes the subject from a value that has it inside, under a name that nothing declares.
func (t *trail) takesMember(s *spread, use *outline.Use, base reach) bool {
	if t.selectsByName(s.Site, use) || slices.Contains(t.shared, use.Name) && selects(s.Site, use) &&
		use.From(parsedSettings) && t.source.Undeclared(s.Unit, use) && !t.namesakes[use] {
		return true
	}
	if base != inside || !selects(s.Site, use) || !t.isNamed(use.Name) && !slices.Contains(t.undeclared, use.Name) {
		return false
	}
	target := t.source.Target(s.Unit, use)
	return target.Decl == nil || target.Abstract && len(t.shapes) == 0
}

// byMember links a step by a member that nothing declares. It must get that from
// a parser's result, from a carrier, or from what an earlier step passes to it.
func (f *flow) byMember(site outline.Site, role claim.Role, via string) (link, error) {
	if !site.Unit.Untyped {
		return link{}, errOtherKind
	}
	l, err := f.byCall(site, role, site.Name)
	if err != nil {
		l = link{after: len(f.steps) - 1}
	}
	l = f.resumed(site, l)
	if use := f.memberIn(site, l.entrance, via); use != nil {
		l.line = int(use.Line)
		return l, nil
	}
	return f.byCaller(site, via)
}

// memberIn returns the use by which a declaration takes the subject from a member that nothing declares, or nil.
func (f *flow) memberIn(site outline.Site, in entrance, via string) *outline.Use {
	for _, use := range f.trial().spread(site, entrance{locals: in.locals}).members {
		if use.Name == via || use.Name == outline.Keyed(via) || f.isNamed(use.Name) && spells(via, f.subject) {
			return use
		}
	}
	return nil
}
