package query

import (
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// identifyFile finds a file by its path, or by the end of it. A folder is taken as a module.
func identifyFile(g *graph.Graph, subject claim.Subject) *Meaning {
	var units []*parsed.Unit
	for _, file := range g.Named(subject.Word()) {
		if subject.Covers(file.Path) && strings.HasSuffix("/"+file.Path, "/"+subject.Name) {
			units = append(units, g.Describe(file))
		}
	}
	units = lists.Prefer(units, func(u *parsed.Unit) bool { return u.Path == subject.Name })
	units = lists.Prefer(units, func(u *parsed.Unit) bool { return !u.Aside() })
	switch {
	case len(units) > 1:
		var names []string
		for _, unit := range units {
			names = append(names, "./"+unit.Path)
		}
		return ambiguous(subject, "files", names, nil)
	case len(units) == 0:
		if f := identifyModule(g, subject); f.Known() || f.Candidates != nil {
			return f
		}
		meant, err := g.FindPath(subject.Name)
		switch {
		case err != nil:
			return nothing("%v", err)
		case meant.Path == subject.Name || !subject.Covers(meant.Path):
			return nothing("there is no file or package %s%s", subject.Name, inScope(subject))
		}
		if file, ok := g.File(meant.Path); ok && meant.Line > 0 && meant.Line > countLines(g.Text(file)) {
			return nothing("%v", pastTheEnd(meant.Path, g.Text(file), meant.Line))
		}
		subject.Name = meant.Path
		return identifyFile(g, subject)
	case units[0].Mode == snapshot.Symlink:
		return nothing("%s is a symbolic link, and links are not followed; ask for the file that it leads to", units[0].Path)
	}
	unit := g.Unit(units[0].Path)
	canonical := claim.Subject{Kind: claim.File, Name: unit.Path, Within: unit.Path}
	return known(canonical, Primary{Place: Place{Site: parsed.Site{Unit: unit}}, Focus: 1})
}

// identifyModule finds a package by its folder, its import path or its name.
// Each of its files declares it, and they count as one.
func identifyModule(g *graph.Graph, subject claim.Subject) *Meaning {
	units := g.Packages(subject)
	var packages []string
	for _, unit := range units {
		name := path.Clean(unit.Package) + "/"
		if unit.Package == unit.Path {
			name = "./" + unit.Path
		}
		packages = lists.AppendNew(packages, name)
	}
	if len(packages) > 1 {
		return ambiguous(subject, "packages", packages, nil)
	}
	primaries := packageClauses(g.Source, units)
	if len(primaries) == 0 {
		return nothing("no package%s that is built for this platform has the name or folder %s", inScope(subject), subject.Name)
	}
	folder := primaries[0].Unit.Package
	return known(claim.Subject{Kind: claim.Module, Name: path.Clean(folder), Within: folder}, primaries...)
}

// packageClauses returns a primary for each file, with any that introduces the package first.
func packageClauses(source *facts.Source, units []*parsed.Unit) []Primary {
	var first, rest []Primary
	for _, described := range units {
		unit := source.Unit(described.Path)
		for site := range unit.Sites() {
			if site.Kind != outline.Module || !unit.Builds() {
				continue
			}
			h := Primary{Place: Place{Site: site}, Focus: site.Start}
			if stem, _, _ := strings.Cut(path.Base(unit.Path), "."); stem == "doc" || stem == site.Name {
				first = append(first, h)
			} else {
				rest = append(rest, h)
			}
		}
	}
	return slices.Concat(first, rest)
}
