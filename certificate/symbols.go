package certificate

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

func identifySymbol(source *outline.Source, subject claim.Subject) *finding {
	isKind := func(site outline.Site) bool {
		if subject.Kind == claim.Test {
			return site.Test && site.InTests()
		}
		return len(site.Titles) == 0 && (site.Kind != outline.Statements || site.InTests() || isMadeName(site.Name))
	}
	var here, inTests bestMatches
	var unbuilt *outline.Unit // the first that declares it for another world
	var unparsed []Fact
	for _, aside := range []bool{false, true} {
		for unit := range mayDeclare(source, subject, aside) {
			for i := range unit.Outline.Decls {
				site := outline.Site{Unit: unit, Decl: &unit.Outline.Decls[i]}
				if (!unit.Builds() || !site.Builds()) && isKind(site) && matchName(site, subject.Name) != noMatch {
					unbuilt = cmp.Or(unbuilt, unit)
				}
			}
			if unit.Builds() {
				here.add(unit, subject.Name, func(site outline.Site) bool { return isKind(site) && !site.InTests() && !aside })
				inTests.add(unit, subject.Name, func(site outline.Site) bool { return isKind(site) && (site.InTests() || aside) })
				unparsed = append(unparsed, unparsedWhere(source, unit, subject.Word(), unit.MayDeclare)...)
			}
		}
		if len(here.sites) > 0 {
			break
		}
	}
	if len(here.sites) == 0 {
		here = inTests
	}
	here.sites = withoutSetters(here.sites)
	var f *finding
	switch len(here.sites) {
	case 0:
		f = noSymbol(source, subject, unbuilt, unparsed)
	case 1:
		site := here.sites[0]
		canonical := claim.Subject{Kind: subject.Kind, Name: site.Symbol(), Within: site.Unit.Path}
		f = known(source, canonical, []holder{{place: place{Site: site}, standing: declares, focus: site.Start}})
	default:
		var names []string
		for _, site := range here.sites {
			names = append(names, site.Ref().String())
		}
		f = ambiguous(subject, "declarations", names)
	}
	f.Unparsed = unparsed
	return f
}

// isMadeName reports whether a name, such as <listen ready>, was made for code that has none. No file spells it.
func isMadeName(name string) bool {
	return strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">")
}

// mayDeclare yields, once each, the files that could declare a symbol or a test.
func mayDeclare(source *outline.Source, subject claim.Subject, aside bool) iter.Seq[*outline.Unit] {
	name, _, _ := strings.Cut(claim.SymbolName(subject.Name), "#")
	parts := strings.Split(name, ".")
	last := parts[len(parts)-1]
	var queries []outline.Query
	ask := func(query outline.Query, wants func(*outline.Unit) bool) {
		query.Within, query.AnyWorld = subject.Within, true
		query.Keep = func(u *outline.Unit) bool {
			return u.Aside() == aside && (u.MayTest() || subject.Kind != claim.Test) && wants(u)
		}
		queries = append(queries, query)
	}
	if isMadeName(last) {
		ask(outline.Query{}, func(u *outline.Unit) bool { return u.Modules != nil })
	} else {
		ask(outline.Query{Words: slices.DeleteFunc(slices.Clone(parts), isMadeName), Declares: last}, (*outline.Unit).Parsed)
	}
	if len(parts) > 1 { // a file need not spell the name of its module
		ask(outline.Query{Words: []string{last}, Declares: last}, func(u *outline.Unit) bool {
			return u.Modules != nil && (parts[0] == "crate" || matchModule(u, parts[0]) != noMatch)
		})
	}
	if subject.Kind == claim.Test {
		title := strings.TrimRight(subject.Name, "#0123456789")
		ask(outline.Query{Words: []string{title}, Folded: true}, func(u *outline.Unit) bool { return u.Family == "script" })
	}
	return searchAll(source, queries...)
}

// noSymbol gives the likeliest cause of a symbol's not being found.
func noSymbol(source *outline.Source, subject claim.Subject, unbuilt *outline.Unit, unparsed []Fact) *finding {
	if unbuilt != nil {
		return otherWorld(subject, unbuilt)
	}
	if len(unparsed) > 0 {
		return nothing("nothing that parses declares %s, but %s holds the word in code that does not parse",
			subject.Name, unparsed[0].Ref.Path)
	}
	cause := unreadHolder(source, subject)
	if cause == "" {
		cause = inheritance(source, subject)
	}
	if cause == "" && strings.ContainsAny(subject.Name, "-_") && subject.Kind == claim.Symbol {
		cause = "if it is an option or a key, ask with the kind cli_option or configuration_key"
	}
	return nothing("nothing%s declares the %s %s%s", inScope(subject), subject.Kind, subject.Name, because(cause))
}

// inheritance names the declaration of a member that a type has from another, or returns "".
func inheritance(source *outline.Source, subject claim.Subject) string {
	name, member := subject.Name, subject.Word()
	if subject.Name = strings.TrimSuffix(name, "."+member); subject.Kind != claim.Symbol || subject.Name == name || subject.Name == "" {
		return ""
	}
	owner := identifySymbol(source, subject)
	if !owner.Known() || owner.holders[0].Kind != outline.Type {
		return ""
	}
	typ := owner.holders[0]
	found := memberOf(source, typ.Unit, typ.Name, member)
	if found.Decl == nil {
		return ""
	}
	return "it is inherited, so ask for " + found.Ref().String()
}
