package certificate

import (
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A referent is a declaration, with the other names that imports and exports give it.
type referent struct {
	outline.Site
	aliases []string
}

func newReferent(source *outline.Source, target outline.Site) referent {
	r, named := referent{Site: target}, target
	if target.Constructs {
		named = source.OwnerOf(target)
	}
	if target.Unit.Modules == nil || target.Unit.Family == "java" || named.Decl == nil || named.Owner != "" {
		return r
	}
	sought := []string{named.Name}
	if named.Name == outline.Default {
		sought[0] = importedAs(named.Unit.Path)
	}
	for i := 0; i < len(sought); i++ {
		query := outline.Query{Words: []string{sought[i]}, Keep: func(u *outline.Unit) bool { return u.Family == target.Unit.Family && !u.Foreign }}
		for unit := range source.Search(query) {
			for _, imported := range unit.Outline.Imports {
				if imported.Name == named.Name || imported.Name == "" ||
					imported.Member != outline.Default && !strings.HasSuffix(imported.Member, sought[i]) ||
					!source.Target(unit, &outline.Use{Form: outline.Global, Name: imported.Name}).Same(named) {
					continue
				}
				word := imported.Name
				if r.aliases = appendNew(r.aliases, word); word == outline.Default {
					word = importedAs(unit.Path)
				}
				sought = appendNew(sought, word)
			}
		}
	}
	return r
}

// importedAs returns the word that an import of a file has in its path.
func importedAs(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	if stem == "index" && path.Dir(file) != "." {
		return path.Base(path.Dir(file))
	}
	return stem
}

// usedBy reports whether a use may be of the declaration, under any of its names.
func (r referent) usedBy(source *outline.Source, unit *outline.Unit, use *outline.Use) bool {
	switch {
	case source.Refers(unit, asField(use, r.Site), r.Site) != outline.No:
		return true
	case unit.Modules == nil || use.Form == outline.Local || use.Form == outline.Literal:
		return false
	case slices.Contains(r.aliases, use.Name):
		target := source.Target(unit, use)
		return target.Same(r.Site) || r.Constructs && use.Is(outline.Call) && target.Same(source.OwnerOf(r.Site))
	case use.Name != r.Name:
		return false
	case unit.Untyped && r.missedBy(source, unit, use):
		return true
	case !isValue(r.Site) || r.Owner == "":
		return false
	}
	// A subclass's field of the same name, or a bare name in a class that has no name of its own.
	target := source.Target(unit, use)
	return unit.Untyped && source.Redeclares(target, r.Site) || unit.Family == "java" && use.Form == outline.Global && target.Decl == nil
}

// missedBy reports whether a use names the declaration, or its owner, by an
// import that cannot be followed and that ends in the name of its file.
func (r referent) missedBy(source *outline.Source, unit *outline.Unit, use *outline.Use) bool {
	name := use.Name
	for e := use.Of; use.Form == outline.Member && e != nil; e = e.Of {
		if e.Op == outline.Named {
			name = e.Name
		}
	}
	outermost, _, _ := strings.Cut(r.FullName(), ".")
	return slices.ContainsFunc(unit.Outline.Imports, func(i outline.Import) bool {
		if i.Name != name || i.Member != outermost || !words.Occurs([]byte(i.Path), importedAs(r.Unit.Path)) {
			return false
		}
		_, followed := unit.Project.Import(unit.Path, i.Path)
		return !followed
	}) && source.Target(unit, use).Decl == nil
}

// surelyUses reports whether a use is of a declaration. A call may be so under another name.
func surelyUses(source *outline.Source, unit *outline.Unit, use *outline.Use, target outline.Site) bool {
	return source.Refers(unit, use, target) == outline.Yes ||
		unit.Modules != nil && target.Owner == "" && use.Form == outline.Global && use.Is(outline.Call) && use.Name != target.Name &&
			source.Target(unit, use).Same(target)
}

// asField returns a use as it would be if it named a field, when it sets every field that a mapping has a key for.
func asField(use *outline.Use, field outline.Site) *outline.Use {
	if use.Name != outline.EveryField || use.Form != outline.Member || !isValue(field) {
		return use
	}
	named := *use
	named.Name = field.Name
	return &named
}
