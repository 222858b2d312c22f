package graph

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/symbol"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Declared lists the declarations that the name of a symbol or a test can refer to.
type Declared struct {
	// Sites are the best matches. Namesakes are weaker ones: members with that name, or declarations outside production
	// code.
	Sites, Namesakes []parsed.Site
	// Unbuilt is a file that declares it only for another platform or other build tags.
	Unbuilt *parsed.Unit
	// Unread has the places that may declare it and are not read: code that does not parse, and files that are not on disk.
	Unread []Unread
}

// An Unread is a place that may declare a name. Its line is 0 if that is not known.
type Unread struct {
	Unit *parsed.Unit
	Line int
	Why  string
}

// Declarations finds what a normalised subject of the kind symbol or test names.
func (g *Graph) Declarations(subject claim.Subject) Declared {
	var d Declared
	var own, aside bestMatches
	isKind := func(site parsed.Site) bool {
		if subject.Kind == claim.Test {
			return site.Test && site.InTests()
		}
		return len(site.Titles) == 0 && (site.Kind != outline.Statements || site.InTests() || isSyntheticName(site.Name))
	}
	isSource := func(site parsed.Site) bool { return !g.Derived(site.Unit) }
	for _, isAside := range []bool{false, true} {
		for _, unit := range g.mayDeclare(subject, isAside) {
			for i := range unit.Outline.Decls {
				site := parsed.Site{Unit: unit, Decl: &unit.Outline.Decls[i]}
				switch m := matchName(site, subject.Name); {
				case m == noMatch || !isKind(site):
				case !unit.Builds() || !site.Builds():
					d.Unbuilt = cmp.Or(d.Unbuilt, unit)
				case isAside || site.InTests():
					aside.offer(site, m)
				default:
					own.offer(site, m)
				}
			}
			if len(unit.Outline.Unparsed) > 0 && unit.Builds() {
				d.Unread = append(d.Unread, g.unparsedCandidates(unit, subject.Word())...)
			}
		}
		if slices.ContainsFunc(own.sites, isSource) {
			break
		}
	}
	if len(own.sites) == 0 {
		own = aside
	} else if !slices.ContainsFunc(own.sites, isSource) && aside.match >= own.match { // the repository's attributes may call a vendored folder its own
		own.sites = append(own.sites, slices.DeleteFunc(aside.sites, func(site parsed.Site) bool { return site.InTests() || !isSource(site) })...)
	}
	d.Sites, d.Namesakes = overloadsNamed(onePerProperty(own.sites), subject.Name), own.worse
	if source := prefer(d.Sites, isSource); len(source) < len(d.Sites) {
		d.Namesakes = append(d.Namesakes, slices.DeleteFunc(d.Sites, func(site parsed.Site) bool { return slices.Contains(source, site) })...)
		d.Sites = source
	}
	d.Sites = g.defined(d.Sites)
	if len(d.Sites) == 0 && subject.Kind == claim.Symbol {
		d.Sites = g.indirect(subject)
	}
	d.Unread = append(d.Unread, g.sparseCandidates(subject, own.match)...)
	return d
}

// defined replaces each site with its canonical declaration, and removes duplicates.
func (g *Graph) defined(sites []parsed.Site) (distinct []parsed.Site) {
	for _, site := range sites {
		if def := g.Definition(site.Node()); def != site.Node() {
			site = def.Site()
		}
		if !slices.ContainsFunc(distinct, site.Same) {
			distinct = append(distinct, site)
		}
	}
	return prefer(distinct, func(site parsed.Site) bool { return !isPrototype(site.Node()) })
}

// isSyntheticName reports whether a name, such as <listen ready>, was generated for anonymous code, and so is in no
// file's text.
func isSyntheticName(name string) bool {
	return strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">")
}

// mayDeclare returns, once each, the files that could declare a symbol or a test.
func (g *Graph) mayDeclare(subject claim.Subject, aside bool) (units []*parsed.Unit) {
	name, _, _ := strings.Cut(symbol.Normalize(subject.Name), symbol.Qualifier)
	name, _, _ = strings.Cut(name, "#")
	parts := strings.Split(strings.TrimSuffix(name, "!"), ".")
	last, seen := parts[len(parts)-1], map[*parsed.Unit]bool{}
	search := func(q facts.Query, wants func(*parsed.Unit) bool) {
		q.Within, q.AnyWorld = subject.Within, true
		q.Keep = func(u *parsed.Unit) bool {
			return u.Aside() == aside && (u.MayTest() || subject.Kind != claim.Test) && wants(u)
		}
		for unit := range g.Search(q) {
			if !seen[unit] {
				seen[unit], units = true, append(units, unit)
			}
		}
	}
	switch {
	case isSyntheticName(last):
		search(facts.Query{}, func(u *parsed.Unit) bool { return !u.PackageTypes })
	case len(parts) == 1:
		search(facts.Query{Words: parts, Declares: last}, (*parsed.Unit).Parsed)
	default:
		// The qualifier is the name's owner or its module. A file need not mention its own module.
		before := parts[len(parts)-2]
		if isSyntheticName(before) {
			before = ""
		}
		search(facts.Query{Words: slices.DeleteFunc(slices.Clone(parts[len(parts)-2:]), isSyntheticName), Declares: last, Owner: before}, (*parsed.Unit).Parsed)
		search(facts.Query{Words: []string{last}, Declares: last}, func(u *parsed.Unit) bool {
			return parts[0] == "crate" || strings.Contains(strings.ReplaceAll(u.Path, "-", "_"), before) || len(parts) == 2 && !isCapital(before) && u.Package != u.Path ||
				len(parts) == 2 && !isCapital(before) && matchModule(u, before) != noMatch
		})
	}
	if subject.Kind == claim.Test {
		search(facts.Query{Words: []string{strings.TrimRight(subject.Name, "#0123456789")}, Folded: true}, func(u *parsed.Unit) bool { return u.Untyped })
	}
	slices.SortFunc(units, func(a, b *parsed.Unit) int { return strings.Compare(a.Path, b.Path) })
	return units
}

func isCapital(name string) bool { return name != "" && 'A' <= name[0] && name[0] <= 'Z' }

// indirect resolves a name that has no declaration of its own: an inherited member, or a re-export.
func (g *Graph) indirect(subject claim.Subject) (sites []parsed.Site) {
	typed := subject.Name
	name, _, _ := strings.Cut(typed, symbol.Qualifier)
	word := subject.Word()
	add := func(def Node) {
		for n := range def.Kid(outline.FuncBody).Walk() {
			if def.Op() == outline.Func && def.Has(outline.Implicit) && n.Op() == outline.Select { // an accessor that is generated for a field
				def = g.Target(n)
			}
		}
		if site := def.Site(); site.Decl != nil && !def.Unit.Builtin && !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	if subject.Name = strings.TrimSuffix(name, "."+word); subject.Name != name && subject.Name != "" {
		if owners := g.Declarations(subject).Sites; len(owners) == 1 && owners[0].Kind == outline.Type {
			for _, def := range g.member(selfType(owners[0].Node()), word, Node{}).defs {
				add(def)
			}
			return overloadsNamed(onePerProperty(sites), typed)
		}
	}
	keep := func(u *parsed.Unit) bool {
		return !u.Aside() && !u.PackageTypes && (subject.Name == name || matchModule(u, subject.Name) != noMatch)
	}
	for unit := range g.Search(facts.Query{Within: subject.Within, Words: []string{word}, Keep: keep}) {
		for _, e := range g.imported(unit, word, func(i outline.Import) bool { return !i.Local && i.End == 0 }) {
			add(e.def)
		}
	}
	return sites
}

// unparsedCandidates returns the lines of a file's unparsed code that may declare a name. Lines
// indented inside a function with a syntax error are skipped, since they can declare only locals.
func (g *Graph) unparsedCandidates(unit *parsed.Unit, word string) (candidates []Unread) {
	numbers := UnparsedLines(g.Source, unit, word)
	if len(numbers) == 0 {
		return nil
	}
	lines := slices.Collect(bytes.Lines(g.Text(unit.File)))
	indent := func(number int) int { return len(lines[number-1]) - len(bytes.TrimLeft(lines[number-1], " \t")) }
	for _, number := range numbers {
		in := unit.At(number)
		local := in.Decl != nil && in.Kind == outline.Function && (number == in.Start || indent(number) > indent(in.Start))
		if !local && unit.Language.MayDeclare(lines[number-1], "", word) {
			candidates = append(candidates, Unread{unit, number, "may declare it, in code that does not parse"})
		}
	}
	return candidates
}

// sparseCandidates returns the declarations, in files that a sparse checkout leaves off the disk, that match a name as well as those found.
func (g *Graph) sparseCandidates(subject claim.Subject, best match) (candidates []Unread) {
	for _, unit := range g.Unchecked(subject.Within, subject.Word()) {
		switch {
		case !unit.Parsed() || unit.Aside() && best != noMatch && subject.Kind != claim.Test:
		case unit.Outline == nil:
			candidates = append(candidates, Unread{unit, 0, "may declare it, and is outside the sparse checkout"})
		case unit.Builds():
			for site := range unit.Sites() {
				if m := matchName(site, subject.Name); m != noMatch && m >= best {
					candidates = append(candidates, Unread{unit, site.Start, "declares it, outside the sparse checkout"})
				}
			}
		}
	}
	return candidates
}

// DeclaredIn returns the declarations of a file that keep accepts and that match a name best.
func DeclaredIn(unit *parsed.Unit, name string, keep func(parsed.Site) bool) []parsed.Site {
	var best bestMatches
	for site := range unit.Sites() {
		if m := matchName(site, name); m != noMatch && (keep == nil || keep(site)) {
			best.offer(site, m)
		}
	}
	return overloadsNamed(onePerProperty(best.sites), name)
}

// Packages returns the files of each package that has a folder, an import path or a name.
func (g *Graph) Packages(subject claim.Subject) (units []*parsed.Unit) {
	for _, file := range g.FilesIn(subject.Within) {
		if unit := g.Describe(file); unit.Parsed() && namesPackage(subject.Name, unit) {
			units = append(units, unit)
		}
	}
	if len(units) == 0 && !strings.Contains(subject.Name, "/") {
		for unit := range g.Search(facts.Query{Within: subject.Within, Words: []string{subject.Name}}) {
			if unit.Outline.Package == subject.Name {
				units = append(units, unit)
			}
		}
	}
	units = prefer(units, func(u *parsed.Unit) bool { return path.Clean(u.Package) == subject.Name })
	return prefer(units, func(u *parsed.Unit) bool { return !u.Aside() })
}

func namesPackage(name string, unit *parsed.Unit) bool {
	if !unit.PackageTypes {
		dotted := strings.ReplaceAll(symbol.Normalize(name), "/", ".")
		isIndex := words.In(strings.TrimSuffix(path.Base(unit.Path), path.Ext(unit.Path)), "__init__ index mod lib") || unit.Package != unit.Path
		return unit.Package == name || isIndex && strings.HasSuffix("/"+path.Dir(unit.Path), "/"+name) ||
			strings.Contains(unit.Path, dotted[strings.LastIndexByte(dotted, '.')+1:]) && matchModule(unit, dotted) == qualifiedMatch
	}
	if strings.HasSuffix("/"+path.Clean(unit.Package), "/"+name) {
		return true
	}
	if !strings.Contains(name, "/") || unit.Package != "" && path.Base(unit.Package) != path.Base(name) {
		return false
	}
	pkg, ok := unit.Project.Import(unit.Path, name)
	return ok && pkg == unit.Package
}
