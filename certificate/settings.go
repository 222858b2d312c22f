package certificate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// identifySetting finds the holders of a CLI option or a configuration key. The
// package that defines it has it, and there a proposer may choose any holder
// but one that only looks it up or passes it on.
func identifySetting(source *outline.Source, subject claim.Subject) *finding {
	var holders []holder
	var unparsed []Fact
	for _, aside := range []bool{false, true} {
		var spans []Fact
		holders, spans = parsedHolders(source, subject, aside)
		unparsed = append(unparsed, spans...)
		if len(holders) == 0 {
			holders = textHolders(source, subject, aside)
		}
		if len(holders) > 0 {
			break
		}
	}
	f := chooseHolders(source, subject, holders)
	f.Unparsed = unparsed
	return f
}

func chooseHolders(source *outline.Source, subject claim.Subject, holders []holder) *finding {
	if len(holders) == 0 {
		return noHolder(source, subject)
	}
	holders = prefer(holders, func(h holder) bool { return !h.InTests() })
	holders = prefer(holders, func(h holder) bool { return h.standing > looksUp })
	sortByStanding(holders)
	best := holders[0]
	var names []string
	several := false
	for _, h := range holders {
		name := claim.Subject{Name: subject.Name, Within: h.Unit.Path}.String()
		if h.standing >= min(best.standing, compares) && !slices.Contains(names, name) {
			names = append(names, name)
			several = several || h.Unit.Package != best.Unit.Package
		}
	}
	if several {
		f := ambiguous(subject, "holders in several packages", names)
		f.Reason += because(missingParser(best.Unit))
		return f
	}
	holders = slices.DeleteFunc(holders, func(h holder) bool {
		return h.Unit.Package != best.Unit.Package || h.standing == borrows && best.standing >= compares && !h.Tagged()
	})
	subject.Within = best.Unit.Path
	if slices.ContainsFunc(holders, func(h holder) bool { return h.Unit.Path != best.Unit.Path }) {
		subject.Within = best.Unit.Package
	}
	return known(source, subject, withContainers(source, holders))
}

func sortByStanding(holders []holder) {
	slices.SortStableFunc(holders, func(a, b holder) int { return cmp.Compare(b.standing, a.standing) })
}

// noHolder gives the likeliest cause of a setting's not being found.
func noHolder(source *outline.Source, subject claim.Subject) *finding {
	for unit := range source.Search(outline.Query{Within: subject.Within, Words: []string{subject.Word()}, AnyWorld: true}) {
		if len(holdersIn(unit, subject)) > 0 {
			return otherWorld(subject, unit)
		}
	}
	return nothing("nothing%s holds %s as a whole string or a tag; messages, comments and documents do not count%s",
		inScope(subject), subject.Name, because(unreadHolder(source, subject)))
}

// withContainers adds the types that holders are written in, which may be cited in their place.
func withContainers(source *outline.Source, holders []holder) []holder {
	seen := map[claim.Ref]bool{}
	for _, h := range holders {
		seen[h.ref()] = true
	}
	for i := 0; i < len(holders) && holders[i].Decl != nil; i++ {
		h := holders[i]
		if owner := source.OwnerOf(h.Site); owner.Decl != nil && owner.Kind != outline.Namespace && owner.Holds(h.Site) && !seen[owner.Ref()] {
			seen[owner.Ref()] = true
			holders = append(holders, holder{place: place{Site: owner}, focus: h.focus, owner: h.owner})
		}
	}
	return holders
}

func parsedHolders(source *outline.Source, subject claim.Subject, aside bool) (holders []holder, unparsed []Fact) {
	word := subject.Word()
	var queries []outline.Query
	for _, spelling := range slices.Compact([]string{word, words.Fold(word)}) {
		keep := func(u *outline.Unit) bool { return u.Aside() == aside }
		queries = append(queries, outline.Query{Within: subject.Within, Words: []string{spelling}, Folded: true, Keep: keep})
	}
	for unit := range searchAll(source, queries...) {
		holders = append(holders, holdersIn(unit, subject)...)
		unparsed = append(unparsed, unparsedHolding(source, unit, word)...)
	}
	for i, h := range holders {
		if subject.Kind == claim.CLIOption && isValue(h.Site) && h.Owner == "" {
			holders[i].standing = constantStanding(source, h, subject)
		}
	}
	holders = slices.DeleteFunc(holders, func(h holder) bool { return h.standing == none })
	if dot := strings.LastIndexByte(word, '.'); dot > 0 && dot < len(word)-1 && subject.Kind == claim.ConfigurationKey {
		holders = append(holders, nestedHolders(source, subject, dot, aside)...)
	}
	slices.SortStableFunc(holders, func(a, b holder) int { return strings.Compare(a.Unit.Path, b.Unit.Path) })
	return holders, unparsed
}

// constantStanding judges a constant whose value is an option by what is done with
// it: it may name a flag of this program, or an argument for another.
func constantStanding(source *outline.Source, h holder, subject claim.Subject) standing {
	i := slices.IndexFunc(h.Uses, func(u outline.Use) bool {
		return h.Groups[u.Group].Shape == outline.Statement && literalStanding(h.Site, &u, subject) > none
	})
	if i < 0 {
		return h.standing
	}
	_, dashed := matchLiteral(h.Uses[i].Name, subject)
	best, used := none, false
	for site, use := range usersOf(source, h.Site) {
		if !site.Same(h.Site) {
			best, used = max(best, surroundings(site, use, true, dashed)), true
		}
	}
	if !used || best == mentions || best == looksUp {
		return h.standing
	}
	return best
}

func holderAt(site outline.Site, subject claim.Subject) holder {
	h := holder{place: place{Site: site}, standing: max(taggedStanding(site, subject), fieldStanding(site, subject)), focus: site.Start}
	if line := typerLine(site, subject); line > 0 {
		h.standing, h.focus = declares, line
	}
	for use := range usesIn(site) {
		if s := literalStanding(site, use, subject); s > h.standing {
			h.standing, h.focus = s, int(use.Line)
		}
	}
	return h
}

func holdersIn(unit *outline.Unit, subject claim.Subject) []holder {
	var holders []holder
	for site := range unit.Sites() {
		if h := holderAt(site, subject); h.standing > none {
			outermost, _, _ := strings.Cut(site.Symbol(), ".")
			h.owner = unit.Package + " " + outermost
			if site.Owner == "" && site.Kind == outline.Function && unit.Modules == nil {
				h.owner = site.Ref().String() // each file may have its own init
			}
			holders = append(holders, h)
		}
	}
	return holders
}

// nestedHolders finds a key such as server.port as a tagged field "port", in a section "server".
func nestedHolders(source *outline.Source, subject claim.Subject, dot int, aside bool) []holder {
	outer, inner := subject, subject
	outer.Name, outer.Within, inner.Name = subject.Name[:dot], "", subject.Name[dot+1:]
	parents, _ := parsedHolders(source, outer, aside)
	var holders []holder
	for _, parent := range parents {
		section := sectionOf(source, parent.Site, outer)
		if section.Decl == nil || !subject.Covers(section.Unit.Path) {
			continue
		}
		for _, h := range holdersIn(section.Unit, inner) {
			if h.Owner == section.FullName() && h.Kind == outline.Variable &&
				!slices.ContainsFunc(holders, func(o holder) bool { return o.Same(h.Site) }) {
				holders = append(holders, h)
			}
		}
	}
	return holders
}

// sectionOf returns the type that the holder of a key gives that name to: a
// tagged field's own, or the one in a call such as register("server", Server{}).
func sectionOf(source *outline.Source, site outline.Site, key claim.Subject) outline.Site {
	if site.Kind == outline.Variable && site.Tagged() {
		return source.TypeOf(site)
	}
	call := int32(outline.NoGroup)
	for use := range usesIn(site) {
		group := site.Groups[use.Group]
		if group.Shape == outline.Argument && literalStanding(site, use, key) > none {
			call = group.Parent
		}
		if group.Shape != outline.Composite || group.Parent == outline.NoGroup || call == outline.NoGroup || site.Groups[group.Parent].Parent != call {
			continue
		}
		if target := source.Target(site.Unit, use); target.Decl != nil && target.Kind == outline.Type {
			return target
		}
	}
	return outline.Site{}
}
