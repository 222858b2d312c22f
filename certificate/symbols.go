package certificate

import (
	"path"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A match says how much of a declaration's name was given. A better one wins.
type match int

const (
	noMatch match = iota
	endMatch
	qualifiedMatch
	wholeMatch
)

func matchName(site outline.Site, name string) match {
	if site.Kind == outline.Module || !strings.Contains(name, site.Name) {
		return noMatch
	}
	own := site.FullName()
	if strings.Contains(name, "#") {
		own = site.Symbol()
	}
	switch {
	case name == own:
		return wholeMatch
	case name == site.Unit.Outline.Package+"."+own:
		return qualifiedMatch
	case strings.HasSuffix(own, "."+name) && !site.Embedded:
		return endMatch
	default:
		return noMatch
	}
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
	name, _, _ := strings.Cut(subject.Name, "#")
	query := outline.Query{Within: subject.Within, Words: strings.Split(name, "."), Declares: subject.Word(), AnyWorld: true}
	isKind := func(site outline.Site) bool { return subject.Kind != claim.Test || site.Test && site.Unit.Test }
	var here, elsewhere bestMatches
	var unparsed []Fact
	for _, aside := range []bool{false, true} {
		query.Keep = func(u *outline.Unit) bool { return u.Aside() == aside && (u.Test || subject.Kind != claim.Test) }
		for unit := range source.Search(query) {
			if !unit.Builds() {
				elsewhere.add(unit, subject.Name, isKind)
				continue
			}
			here.add(unit, subject.Name, isKind)
			unparsed = append(unparsed, unparsedWhere(source, unit, subject.Word(), unit.MayDeclare)...)
		}
		if len(here.sites) > 0 {
			break
		}
	}
	var f *finding
	switch len(here.sites) {
	case 0:
		f = noSymbol(source, subject, elsewhere.sites, unparsed)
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
	for _, file := range source.Holding(subject.Within, subject.Word()) {
		if isCode(file.Path) && !source.Describe(file).Parsed() && words.Occurs(source.Text(file), subject.Word()) {
			return nothing("%s; %s holds the word, but this build has no parser for %s files",
				absent, file.Path, path.Ext(file.Path))
		}
	}
	if strings.ContainsAny(subject.Name, "-_") && subject.Kind == claim.Symbol {
		return nothing("%s; if it is an option or a key, ask with the kind cli_option or configuration_key", absent)
	}
	return nothing("%s", absent)
}
