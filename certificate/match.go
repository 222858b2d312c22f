package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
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
			switch {
			case name != strings.Join(test.Titles[i:], separator):
			case i == 0:
				return qualifiedMatch
			default:
				return endMatch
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

// withoutSetters makes one declaration of a property: the half that gives its value.
func withoutSetters(sites []outline.Site) []outline.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(setter outline.Site) bool {
		return setter.Selector == outline.Setter && slices.ContainsFunc(sites, func(getter outline.Site) bool {
			return getter.Selector != outline.Setter && getter.Unit.Path == setter.Unit.Path && getter.FullName() == setter.FullName()
		})
	})
}
