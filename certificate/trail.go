package certificate

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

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
	carriers map[string][]*carrier      // by name
	rivalled map[string]bool            // by path
	helpers  map[string]map[string]bool // by package
	// names has, folded, those under which a parser hands the setting back, and shapes the fields that describe them.
	names  []string
	shapes []outline.Site
	// aliases has the names under which a symbol is exported or imported.
	aliases []string
	// scanned counts towards maxScanned.
	scanned int
	// ids has the strings, other than its name, by which the setting is fetched.
	ids []string
	// undeclared has the members that the subject was written to, and that nothing declares.
	// Those in shared were written to a value with a name such as config, which is taken to be the same everywhere.
	undeclared, shared []string
	// namesakes has the uses that are named like those, and that callers show to be of another class's field.
	namesakes map[*outline.Use]bool
}

func newTrail(source *outline.Source, subject claim.Subject, chosen []holder) *trail {
	t := &trail{source: source, subject: subject, chosen: chosen,
		carriers: map[string][]*carrier{}, rivalled: map[string]bool{}, helpers: map[string]map[string]bool{},
		namesakes: map[*outline.Use]bool{}}
	for _, h := range chosen {
		if h.Decl == nil || h.Kind == outline.Module {
			continue
		}
		if !t.isSetting() {
			t.reached(h.Site, itself, false)
			t.aliases = append(t.aliases, newReferent(source, h.Site).aliases...)
			continue
		}
		if t.learnNames(h); h.Unit.Untyped && h.standing == declares && subject.Kind == claim.CLIOption {
			t.learnShapes(h)
		}
		for site := range h.Nested() {
			t.spread(site, entrance{})
			if (site.Tagged() || fieldStanding(site, subject) > none) && site.Kind == outline.Variable && (site.Same(h.Site) || t.holdsByTag(site)) {
				t.reached(site, itself, false)
			}
		}
	}
	return t
}

// holdsByTag reports whether a field of a cited type is the one that has the setting, or the last part of a dotted key.
func (t *trail) holdsByTag(field outline.Site) bool {
	last := t.subject
	last.Name = lastPart(last.Name)
	return holderAt(field, t.subject).standing > none || holderAt(field, last).standing > none
}

func (t *trail) isSetting() bool { return isSetting(t.subject.Kind) }

// inPrimary reports whether a declaration is a chosen primary, or is written inside one.
func (t *trail) inPrimary(site outline.Site) bool {
	return slices.ContainsFunc(t.chosen, func(h holder) bool { return h.Holds(site) })
}

// hasPrimary reports whether a declaration is a chosen primary, or has one written inside it.
func (t *trail) hasPrimary(site outline.Site) bool {
	return slices.ContainsFunc(t.chosen, func(h holder) bool { return site.Holds(h.Site) })
}

// isSubject reports whether a declaration is the subject or, for a type, a file or a module, a part of it.
func (t *trail) isSubject(site outline.Site) bool {
	return site.Decl != nil && slices.ContainsFunc(t.chosen, func(h holder) bool {
		switch t.subject.Kind {
		case claim.File:
			return site.Unit.Path == h.Unit.Path
		case claim.Module:
			return site.Unit.Package == h.Unit.Package && site.InTests() == h.Unit.Test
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
	for _, c := range t.carriers[site.Called()] {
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
		t.carriers[site.Called()] = append(t.carriers[site.Called()], c)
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
	if t.hasParts() || slices.Contains(t.aliases, use.Name) {
		if target := t.source.Target(in.Unit, use); t.isSubject(target) {
			t.reached(target, itself, false)
			return t.carrier(target)
		}
	}
	return nil
}

// trial returns a copy of the trail, on which a step that may be refused leaves no mark.
func (t *trail) trial() *trail {
	copied := *t
	copied.undeclared, copied.shared = slices.Clip(t.undeclared), slices.Clip(t.shared)
	copied.carriers = make(map[string][]*carrier, len(t.carriers))
	for name, carriers := range t.carriers {
		for _, c := range carriers {
			copied.carriers[name] = append(copied.carriers[name], new(*c))
		}
	}
	return &copied
}

// standing judges a literal, which has none if it is a namesake: another
// command's option, or another type's key.
func (t *trail) standing(site outline.Site, use *outline.Use) standing {
	s := literalStanding(site, use, t.subject)
	if s == none && (t.selectsByName(site, use) || t.fetchesByID(site, use)) {
		return looksUp
	}
	if s == none || t.inPrimary(site) {
		return s
	}
	option := t.subject.Kind == claim.CLIOption
	if site.Groups[use.Group].Shape == outline.Tag || option && (s == declares || t.nearerRival(site.Unit)) ||
		s != declares && s != compares && t.looksElsewhere(site, use) {
		return none
	}
	return s
}

// nearerRival reports whether another definition of the option is closer to a
// file than the subject's: in the file itself, or else in its package.
func (t *trail) nearerRival(unit *outline.Unit) bool {
	if slices.ContainsFunc(t.chosen, func(h holder) bool { return h.Unit.Path == unit.Path }) {
		return false
	}
	rival, ok := t.rivalled[unit.Path]
	if !ok {
		nearby, home := t.subject, t.chosen[0]
		if nearby.Within = unit.Package; unit.Package == home.Unit.Package {
			nearby.Within = unit.Path
		}
		holders, _ := parsedHolders(t.source, nearby, false)
		rival = slices.ContainsFunc(holders, func(h holder) bool {
			return h.Unit.Package == unit.Package && !h.InTests() && h.standing >= max(compares, home.standing)
		})
		t.rivalled[unit.Path] = rival
	}
	return rival
}

// naming returns the first line at which a declaration has the setting's literal in a way that passes a test, or 0.
func (t *trail) naming(site outline.Site, passes func(*outline.Use, standing) bool) int {
	for use := range usesIn(site) {
		if s := t.standing(site, use); s > none && (passes == nil || passes(use, s)) {
			return int(use.Line)
		}
	}
	return 0
}
