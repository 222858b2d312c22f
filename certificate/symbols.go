package certificate

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A match says how much of a declaration's name was given. A better one wins.
type match int

const (
	noMatch match = iota
	// innerMatch: it is inside a function, or in a module below the one that is named.
	innerMatch
	endMatch
	qualifiedMatch
	wholeMatch
)

func matchName(site outline.Site, name string) match {
	if len(site.Titles) > 0 {
		return matchTitles(site, name)
	}
	if site.Kind == outline.Module || !strings.Contains(name, site.Name) {
		return noMatch
	}
	name = claim.SymbolName(name)
	own := site.FullName()
	if strings.Contains(name, "#") {
		own = site.Symbol()
	}
	switch {
	case name == own:
		return wholeMatch
	case name == site.Unit.Outline.Package+"."+own:
		return qualifiedMatch
	case strings.HasSuffix(own, "."+name) && !site.Embedded && (!site.Constructs || name != site.Called()):
		if site.Inner {
			return innerMatch
		}
		return endMatch
	case site.Unit.Modules != nil && strings.HasSuffix(name, "."+own):
		return matchModule(site.Unit, strings.TrimSuffix(name, "."+own))
	default:
		return noMatch
	}
}

// matchModule judges what stands before a declaration's name. A module above the file's may export it again.
func matchModule(unit *outline.Unit, qualifier string) match {
	module := "." + unit.Modules.Name(unit.Path) + "."
	if rest, ok := strings.CutPrefix(qualifier+".", "crate."); ok {
		crate, _, _ := strings.Cut(module[1:], ".")
		qualifier = strings.TrimSuffix(crate+"."+rest, ".")
	}
	switch {
	case strings.HasSuffix(module, "."+qualifier+"."):
		return qualifiedMatch
	case strings.Contains(module, "."+qualifier+"."):
		return innerMatch
	default:
		return noMatch
	}
}

// matchTitles takes a test's own title, with any of its suites' before it, as any runner prints them.
func matchTitles(test outline.Site, name string) match {
	if name == test.Symbol() {
		return wholeMatch
	}
	for i := range test.Titles {
		for _, separator := range []string{outline.TitleSeparator, " ", " › "} {
			if name == strings.Join(test.Titles[i:], separator) {
				return map[bool]match{true: qualifiedMatch, false: endMatch}[i == 0]
			}
		}
	}
	return noMatch
}

// bestMatches gathers the declarations that match a name best.
type bestMatches struct {
	match match
	sites []outline.Site
}

func (b *bestMatches) add(unit *outline.Unit, name string, keep func(outline.Site) bool) {
	for site := range unit.Sites() {
		m := matchName(site, name)
		if m == noMatch || m < b.match || keep != nil && !keep(site) {
			continue
		}
		if m > b.match {
			b.match, b.sites = m, nil
		}
		b.sites = append(b.sites, site)
	}
}

func identifySymbol(source *outline.Source, subject claim.Subject) *finding {
	isKind := func(site outline.Site) bool {
		if subject.Kind == claim.Test {
			return site.Test && site.InTests()
		}
		return len(site.Titles) == 0 && (site.Kind != outline.Statements || site.InTests() || isMadeName(site.Name))
	}
	var here, inTests bestMatches
	var elsewhere []outline.Site
	var unparsed []Fact
	for _, aside := range []bool{false, true} {
		for unit := range mayDeclare(source, subject, aside) {
			for i := range unit.Outline.Decls {
				if site := (outline.Site{Unit: unit, Decl: &unit.Outline.Decls[i]}); (!unit.Builds() || !site.Builds()) &&
					isKind(site) && matchName(site, subject.Name) != noMatch {
					elsewhere = append(elsewhere, site)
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
		f = noSymbol(source, subject, elsewhere, unparsed)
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

// withoutSetters makes one declaration of a property: the half that gives its value.
func withoutSetters(sites []outline.Site) []outline.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(setter outline.Site) bool {
		return setter.Selector == outline.Setter && slices.ContainsFunc(sites, func(getter outline.Site) bool {
			return getter.Selector != outline.Setter && getter.Unit.Path == setter.Unit.Path && getter.FullName() == setter.FullName()
		})
	})
}

// mayDeclare yields, once each, the files that could declare a symbol or a test.
func mayDeclare(source *outline.Source, subject claim.Subject, aside bool) iter.Seq[*outline.Unit] {
	name, _, _ := strings.Cut(claim.SymbolName(subject.Name), "#")
	parts := strings.Split(name, ".")
	last := parts[len(parts)-1]
	type search struct {
		outline.Query
		wants func(*outline.Unit) bool
	}
	searches := []search{{outline.Query{Words: slices.DeleteFunc(slices.Clone(parts), isMadeName), Declares: last}, func(*outline.Unit) bool { return true }}}
	if isMadeName(last) {
		searches = []search{{wants: func(u *outline.Unit) bool { return u.Modules != nil }}}
	} else if len(parts) > 1 { // a file need not spell the name of its module
		searches = append(searches, search{outline.Query{Words: []string{last}, Declares: last}, func(u *outline.Unit) bool {
			return u.Modules != nil && (parts[0] == "crate" || matchModule(u, parts[0]) != noMatch)
		}})
	}
	if subject.Kind == claim.Test {
		title := strings.TrimRight(subject.Name, "#0123456789")
		searches = append(searches, search{outline.Query{Words: []string{title}, Folded: true}, func(u *outline.Unit) bool { return u.Family == "script" }})
	}
	return func(yield func(*outline.Unit) bool) {
		seen := map[string]bool{}
		for _, s := range searches {
			s.Within, s.AnyWorld = subject.Within, true
			s.Keep = func(u *outline.Unit) bool {
				return u.Aside() == aside && !seen[u.Path] && (u.MayTest() || subject.Kind != claim.Test) && s.wants(u)
			}
			for unit := range source.Search(s.Query) {
				if seen[unit.Path] = true; !yield(unit) {
					return
				}
			}
		}
	}
}

// missingParser says that no language reads a file of code, and how to get one that does. It is "" for any other file.
func missingParser(unit *outline.Unit) string {
	ending := path.Ext(unit.Path)
	switch {
	case unit.Parsed() || !isCode(unit.Path):
		return ""
	case words.In(ending, optionalCode):
		return "this build has no parser for " + ending + " files: build needle with cgo (CGO_ENABLED=1 and a C compiler), " +
			"or pass treesitter.All() as Options.Languages"
	default:
		return "this build has no parser for " + ending + " files"
	}
}

// unreadHolder names a file of code that holds the subject's word and that no language reads, or gives "".
func unreadHolder(source *outline.Source, subject claim.Subject) string {
	for _, file := range source.Holding(subject.Within, subject.Word()) {
		if why := missingParser(source.Describe(file)); why != "" && words.Occurs(source.Text(file), subject.Word()) {
			return "; " + file.Path + " holds the word, but " + why
		}
	}
	return ""
}

func otherWorld(subject claim.Subject, unit *outline.Unit) *finding {
	return nothing("%s is declared in %s, which is not built for this platform and these tags; ask for one that builds it",
		subject.Name, unit.Path)
}

// noSymbol gives the likeliest cause of a symbol's not being found.
func noSymbol(source *outline.Source, subject claim.Subject, otherWorlds []outline.Site, unparsed []Fact) *finding {
	if len(otherWorlds) > 0 {
		return otherWorld(subject, otherWorlds[0].Unit)
	}
	if len(unparsed) > 0 {
		return nothing("nothing that parses declares %s, but %s holds the word in code that does not parse",
			subject.Name, unparsed[0].Ref.Path)
	}
	absent := "nothing" + inScope(subject) + " declares the " + string(subject.Kind) + " " + subject.Name
	if unread := unreadHolder(source, subject); unread != "" {
		return nothing("%s%s", absent, unread)
	}
	if strings.ContainsAny(subject.Name, "-_") && subject.Kind == claim.Symbol {
		return nothing("%s; if it is an option or a key, ask with the kind cli_option or configuration_key", absent)
	}
	return nothing("%s", absent)
}
