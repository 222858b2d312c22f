package certificate

import (
	"path"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// identifyFile finds a file by its path, or by the end of it. A folder is taken as a module.
func identifyFile(source *outline.Source, subject claim.Subject) *finding {
	var units []*outline.Unit
	for _, file := range source.Named(subject.Word()) {
		if subject.Covers(file.Path) && strings.HasSuffix("/"+file.Path, "/"+subject.Name) {
			units = append(units, source.Describe(file))
		}
	}
	units = prefer(units, func(u *outline.Unit) bool { return u.Path == subject.Name })
	units = prefer(units, func(u *outline.Unit) bool { return !u.Aside() })
	switch {
	case len(units) > 1:
		var names []string
		for _, unit := range units {
			names = append(names, "./"+unit.Path)
		}
		return ambiguous(subject, "files", names)
	case len(units) == 0:
		if f := identifyModule(source, subject); f.Known() || f.Candidates != nil {
			return f
		}
		return nothing("there is no file %s%s, or it is ignored", subject.Name, inScope(subject))
	case units[0].Mode == snapshot.Symlink:
		return nothing("%s is a symbolic link, and links are not followed; ask for the file that it leads to", units[0].Path)
	}
	unit := source.Unit(units[0].Path)
	canonical := claim.Subject{Kind: claim.File, Name: unit.Path, Within: unit.Path}
	return known(source, canonical, []holder{{place: place{Site: outline.Site{Unit: unit}}, standing: declares, focus: 1}})
}

// identifyModule finds a package by its folder, its import path or its name.
// Each of its files declares it, and they count as one.
func identifyModule(source *outline.Source, subject claim.Subject) *finding {
	var units []*outline.Unit
	for _, file := range source.Holding(subject.Within) {
		if unit := source.Describe(file); unit.Parsed() && namesPackage(subject.Name, unit) {
			units = append(units, unit)
		}
	}
	if len(units) == 0 && !strings.Contains(subject.Name, "/") {
		for unit := range source.Search(outline.Query{Within: subject.Within, Words: []string{subject.Name}}) {
			if unit.Outline.Package == subject.Name {
				units = append(units, unit)
			}
		}
	}
	units = prefer(units, func(u *outline.Unit) bool { return path.Clean(u.Package) == subject.Name })
	units = prefer(units, func(u *outline.Unit) bool { return !u.Aside() })
	var packages []string
	for _, unit := range units {
		name := path.Clean(unit.Package) + "/"
		if unit.Package == unit.Path {
			name = "./" + unit.Path
		}
		packages = appendNew(packages, name)
	}
	if len(packages) > 1 {
		return ambiguous(subject, "packages", packages)
	}
	holders := packageClauses(source, units)
	if len(holders) == 0 {
		return nothing("no package%s that is built for this platform has the name or folder %s", inScope(subject), subject.Name)
	}
	folder := holders[0].Unit.Package
	return known(source, claim.Subject{Kind: claim.Module, Name: path.Clean(folder), Within: folder}, holders)
}

func namesPackage(name string, unit *outline.Unit) bool {
	if unit.Modules != nil {
		dotted := strings.ReplaceAll(claim.SymbolName(name), "/", ".")
		last := lastPart(dotted)
		folder := "/" + path.Dir(unit.Path)
		isIndex := words.In(strings.TrimSuffix(path.Base(unit.Path), path.Ext(unit.Path)), "__init__ index mod lib") || unit.Package != unit.Path
		return unit.Package == name || isIndex && strings.HasSuffix(folder, "/"+name) ||
			strings.Contains(unit.Path, last) && matchModule(unit, dotted) == qualifiedMatch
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

// packageClauses returns a holder for each file, with the one that introduces the package first.
func packageClauses(source *outline.Source, units []*outline.Unit) []holder {
	var holders []holder
	for _, described := range units {
		unit := source.Unit(described.Path)
		for site := range unit.Sites() {
			if site.Kind != outline.Module || !unit.Builds() {
				continue
			}
			h := holder{place: place{Site: site}, standing: compares, focus: site.Start}
			if stem, _, _ := strings.Cut(path.Base(unit.Path), "."); stem == "doc" || stem == site.Name {
				h.standing = declares
			}
			holders = append(holders, h)
		}
	}
	sortByStanding(holders)
	return holders
}
