package outline

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot"
)

// A Unit is a file in its place in a snapshot.
type Unit struct {
	snapshot.File
	// Outline and Project are nil, and Parser is empty, for plain text.
	Outline *File
	Project Project
	Parser  string
	Package string
	// Modules is the Project, if the language has modules.
	Modules Modules
	Traits
	// Test marks tests and test data.
	Test bool
	// Foreign marks test data and vendored code, which the project does not itself run.
	Foreign bool

	language int
	reader   Language
	visible  []string
	byName   map[string][]Site // made when first needed
}

// Parsed reports whether a language reads the file.
func (u *Unit) Parsed() bool { return u.Project != nil }

// MayDeclare reports whether some of a parsed file's source could declare a name.
func (u *Unit) MayDeclare(source []byte, name string) bool { return u.reader.MayDeclare(source, name) }

// Aside reports whether the file is a test, test data or vendored.
func (u *Unit) Aside() bool { return u.Test || u.Foreign }

// Helps reports whether the file is a test, or is in a package of helpers for tests, such as testutil or httptest.
func (u *Unit) Helps() bool {
	name := path.Base(folder(u.Path))
	return u.Test || strings.HasPrefix(name, "test") || strings.HasSuffix(name, "test") && name != "latest"
}

// MayTest reports whether the file may have tests.
func (u *Unit) MayTest() bool { return u.Test || u.InlineTests }

// Builds reports whether the file is part of the program in this world.
func (u *Unit) Builds() bool { return !u.Parsed() || u.Project.Builds(u.Path, u.Outline) }

// Detached reports whether nothing is seen to make the file part of a program.
func (u *Unit) Detached() bool {
	loader, ok := u.Project.(Loader)
	return ok && !loader.Loads(u.Path)
}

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

// named returns the file's declarations of one name, whoever owns them.
func (u *Unit) named(name string) []Site {
	if u.byName == nil {
		u.byName = map[string][]Site{}
		for site := range u.Sites() {
			if site.Kind != Module {
				u.byName[site.Name] = append(u.byName[site.Name], site)
			}
		}
	}
	return u.byName[name]
}

// find returns the file's first declaration of an owner and a name, or a zero Site.
func (u *Unit) find(owner, name string) Site {
	for _, site := range u.named(name) {
		if site.Owner == owner {
			return site
		}
	}
	return Site{}
}

// A Site is a declaration in its file.
type Site struct {
	Unit *Unit
	*Decl
}

// Builds reports whether the declaration's own condition holds in this world.
func (s Site) Builds() bool { return s.Build == "" || s.Unit.Modules.Enabled(s.Unit.Path, s.Build) }

// InTests reports whether the declaration is test code.
func (s Site) InTests() bool { return s.Unit.Test || s.Decl != nil && s.Testing }

// Ref names the declaration. Unlike the Site, it stays equal when a file is parsed again.
func (s Site) Ref() claim.Ref { return claim.Ref{Path: s.Unit.Path, Symbol: s.Symbol()} }

// Same reports whether two sites are one declaration.
func (s Site) Same(other Site) bool {
	return s.Decl != nil && other.Decl != nil && s.Name == other.Name && s.Owner == other.Owner &&
		s.Repeat == other.Repeat && s.Kind == other.Kind && s.Unit.Path == other.Unit.Path
}

// Holds reports whether other is this declaration, or is written inside it.
func (s Site) Holds(other Site) bool {
	return s.Same(other) || other.Decl != nil && s.Unit.Path == other.Unit.Path && s.contains(other.Decl)
}

// Nested yields the declaration, and then all that are written inside it.
func (s Site) Nested() iter.Seq[Site] {
	return func(yield func(Site) bool) {
		decls := s.Unit.Outline.Decls
		for i := s.position; i < len(decls) && s.contains(&decls[i]); i++ {
			if site := (Site{s.Unit, &decls[i]}); site.Builds() && !yield(site) {
				return
			}
		}
	}
}

// Tagged reports whether the declaration has a tag or an attribute.
func (s Site) Tagged() bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Shape == Tag })
}

// Meaning digests the declaration with all in its file that gives its tokens
// their sense: the parser, the build constraints and the imports that it uses.
func (s Site) Meaning() [32]byte {
	file := s.Unit.Outline
	f := digest.New("needle declaration 1").Text(s.Unit.Parser, file.Package, file.Build).Int(int(s.Kind)).ID(s.Digest)
	used := map[string]bool{"": true}
	for inner := range s.Nested() {
		for _, use := range inner.Uses {
			used[use.Name] = used[use.Name] || use.Form == Global
			if use.Of != nil && use.Of.Op == Alias {
				used[use.Of.Name] = true
			}
		}
	}
	var imports []string
	for _, imported := range file.Imports {
		if used[imported.Name] && s.underImport(imported) {
			imports = append(imports, strings.TrimSuffix(imported.Name+" "+imported.Path+" "+imported.Member, " "))
		}
	}
	slices.Sort(imports)
	return f.List(imports).Sum()
}

// underImport reports whether an import is in scope anywhere in a declaration.
func (s Site) underImport(i Import) bool {
	name, within := s.FullName()+".", i.Within+"."
	return i.Within == "" || strings.HasPrefix(name, within) || strings.HasPrefix(within, name)
}
