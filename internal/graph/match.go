package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/claim/symbol"
	"github.com/needle/needle/internal/snapshot/parsed"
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

func matchName(site parsed.Site, name string) match {
	if len(site.Titles) > 0 {
		return matchTitles(site, name)
	}
	if site.Kind == outline.Module || !strings.Contains(name, site.Name) {
		return noMatch
	}
	name, _, _ = strings.Cut(symbol.Normalize(name), symbol.Qualifier)
	if site.Node().Has(outline.Macro) {
		name = strings.TrimSuffix(name, "!")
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
	case strings.HasSuffix(own, "."+name) && !site.Node().Has(outline.Embedded) && (!site.Node().Has(outline.Constructor) || !strings.HasSuffix("."+site.Owner, "."+name)):
		if site.Inner {
			return innerMatch
		}
		return endMatch
	case !site.Unit.PackageTypes && strings.HasSuffix(name, "."+own):
		return matchModule(site.Unit, strings.TrimSuffix(name, "."+own))
	default:
		return noMatch
	}
}

// matchModule matches the qualifier of a name against a file's module. An ancestor module may re-export the
// name.
func matchModule(unit *parsed.Unit, qualifier string) match {
	module := "." + unit.Project.Name(unit.Path) + "."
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

// matchTitles matches a test's title, optionally preceded by those of its suites, in the forms that
// test runners print.
func matchTitles(guard parsed.Site, name string) match {
	if name == guard.Symbol() {
		return wholeMatch
	}
	for i := range guard.Titles {
		for _, separator := range []string{outline.TitleSeparator, " ", " › "} {
			switch {
			case name != strings.Join(guard.Titles[i:], separator):
			case i == 0:
				return qualifiedMatch
			default:
				return endMatch
			}
		}
	}
	return noMatch
}

// bestMatches gathers the declarations that match a name best, and those that only end in it.
type bestMatches struct {
	match        match
	sites, worse []parsed.Site
}

func (b *bestMatches) offer(site parsed.Site, m match) {
	switch {
	case m > b.match:
		if b.match > innerMatch {
			b.worse = append(b.worse, b.sites...)
		}
		b.match, b.sites = m, []parsed.Site{site}
	case m == b.match:
		b.sites = append(b.sites, site)
	case m > innerMatch:
		b.worse = append(b.worse, site)
	}
}

// overloadsNamed keeps the overloads whose parameter types or interface the name specifies. If none matches, it keeps
// all.
func overloadsNamed(sites []parsed.Site, name string) []parsed.Site {
	_, qualifier, _ := strings.Cut(symbol.Normalize(name), symbol.Qualifier)
	given := strings.Split(qualifier, ",")
	names := func(typ Node, typed string) bool {
		for typ.Op() == outline.Unary {
			typ = typ.Kid(0)
		}
		parts := strings.Split(typed, "+")
		if typ.Op() == outline.Generic && typ.Kid(0).Has(outline.Builtin) {
			return namesType(parts, typ.Kid(1)) && (slices.Contains(parts, "array") || typ.Parent().Has(outline.Variadic))
		}
		if typ.Op() == outline.Generic {
			typ = typ.Kid(0)
		}
		return namesType(parts, typ) && !slices.Contains(parts, "array")
	}
	return prefer(sites, func(site parsed.Site) bool {
		impl := site.Node().Above(outline.Impl, outline.Class)
		return qualifier != "" && (impl.Op() == outline.Impl && names(impl.Kid(outline.ClassBases).Kid(0), qualifier) ||
			slices.EqualFunc(Parameters(site.Node()), given, func(param Node, typed string) bool { return names(param.Kid(outline.LetType), typed) }))
	})
}

// namesType reports whether given contains every word of a type's name, such as "unsigned int".
func namesType(given []string, typ Node) bool {
	name := strings.TrimPrefix(typ.Text(), "$") // the built-ins name a primitive type so
	return name != "" && !slices.ContainsFunc(strings.Fields(name), func(word string) bool { return !slices.Contains(given, word) })
}

// onePerProperty drops each setter whose getter is also among the sites.
func onePerProperty(sites []parsed.Site) []parsed.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(setter parsed.Site) bool {
		return setter.Node().Has(outline.Setter) && slices.ContainsFunc(sites, func(getter parsed.Site) bool {
			return !getter.Node().Has(outline.Setter) && getter.Unit == setter.Unit && getter.FullName() == setter.FullName()
		})
	})
}
