package parsed

import (
	"iter"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// A Unit is a file in its place in a snapshot.
type Unit struct {
	snapshot.File
	// Outline, Language and Project are nil, and Parser is empty, for plain text.
	Outline  *Outline
	Language outline.Language
	Project  outline.Project
	Parser   string
	Package  string
	*outline.Traits
	// Test marks tests and test data.
	Test bool
	// Foreign marks test data and vendored code, which the project does not itself run.
	Foreign bool
	// Builtin marks the declarations of [outline.Traits.Builtins], which are in no file.
	Builtin bool

	byName map[string][]Site // made when first needed
}

// Parsed reports whether a language reads the file.
func (u *Unit) Parsed() bool { return u.Project != nil }

// Aside reports whether the file is a test, test data or vendored.
func (u *Unit) Aside() bool { return u.Test || u.Foreign }

// MayTest reports whether the file may have tests.
func (u *Unit) MayTest() bool { return u.Test || u.InlineTests }

// Builds reports whether the file is part of the program in this world.
func (u *Unit) Builds() bool { return !u.Parsed() || u.Project.Builds(u.Path, &u.Outline.File) }

// Sites yields the file's declarations that are built in this world.
func (u *Unit) Sites() iter.Seq[Site] {
	return func(yield func(Site) bool) {
		for i := 0; u.Outline != nil && i < len(u.Outline.Decls); i++ {
			if site := (Site{u, &u.Outline.Decls[i]}); site.Builds() && !yield(site) {
				return
			}
		}
	}
}

// AllSites yields the declarations of every world, less the package clause.
func (u *Unit) AllSites() iter.Seq[Site] {
	return func(yield func(Site) bool) {
		for i := 0; u.Outline != nil && i < len(u.Outline.Decls); i++ {
			if decl := &u.Outline.Decls[i]; decl.Kind != outline.Module && !yield(Site{u, decl}) {
				return
			}
		}
	}
}

// Named returns the file's declarations of one name, whoever owns them.
func (u *Unit) Named(name string) []Site {
	if u.byName == nil {
		u.byName = map[string][]Site{}
		for site := range u.Sites() {
			if site.Kind != outline.Module {
				u.byName[site.Name] = append(u.byName[site.Name], site)
			}
		}
	}
	return u.byName[name]
}

// A Site is a declaration in its file.
type Site struct {
	Unit *Unit
	*outline.Decl
}

// SiteOf returns a declaration of one of a snapshot's files.
func SiteOf(files Files, path string, decl *outline.Decl) Site { return Site{files.Unit(path), decl} }

// Builds reports whether the declaration's own build condition is true in this world.
func (s Site) Builds() bool { return s.Build == "" || s.Unit.Project.Enabled(s.Unit.Path, s.Build) }

// Node returns the declaration's code. A Module has none.
func (s Site) Node() Node {
	if s.Decl == nil || s.Unit.Outline.nodes[s.Index] == 0 {
		return Node{}
	}
	return Node{s.Unit, int32(s.Unit.Outline.nodes[s.Index])}
}

// InTests reports whether the declaration is test code.
func (s Site) InTests() bool { return s.Unit.Test || s.Decl != nil && s.Testing }

// Ref names the declaration. Unlike the Site, it stays equal when a file is parsed again.
func (s Site) Ref() claim.Ref { return claim.Ref{Path: s.Unit.Path, Symbol: s.Symbol()} }

// Same reports whether two sites are one declaration.
func (s Site) Same(other Site) bool {
	return s.Decl != nil && other.Decl != nil && s.Name == other.Name && s.Owner == other.Owner &&
		s.Repeat == other.Repeat && s.Kind == other.Kind && s.Unit.Path == other.Unit.Path
}

// Contains reports whether other is this declaration, or is written inside it.
func (s Site) Contains(other Site) bool {
	return s.Same(other) || other.Decl != nil && s.Unit.Path == other.Unit.Path && contains(s.Decl, other.Decl)
}

// Nested yields the declaration, and then all that are written inside it.
func (s Site) Nested() iter.Seq[Site] {
	return func(yield func(Site) bool) {
		decls := s.Unit.Outline.Decls
		for i := s.Index; i < len(decls) && contains(s.Decl, &decls[i]); i++ {
			if site := (Site{s.Unit, &decls[i]}); site.Builds() && !yield(site) {
				return
			}
		}
	}
}

// Describe returns the declaration's full name, or says that there is none.
func (s Site) Describe() string {
	if s.Decl == nil {
		return "a member of a type with no name"
	}
	return s.FullName()
}

// At returns the innermost declaration that covers a line, or a Site with no Decl.
func (u *Unit) At(line int) Site {
	innermost := Site{Unit: u}
	for site := range u.Sites() {
		if site.Covers(line) && !site.Assigned && (innermost.Decl == nil || site.End-site.Start <= innermost.End-innermost.Start) {
			innermost = site
		}
	}
	return innermost
}
