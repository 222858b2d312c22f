package outline

import (
	"iter"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/words"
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
	*Traits
	// Test marks tests and test data.
	Test bool
	// Foreign marks test data and vendored code, which the project does not itself run.
	Foreign bool
	// Builtin marks the declarations of [Traits.Builtins], which are in no file.
	Builtin bool

	language int
	reader   Language
	byName   map[string][]Site // made when first needed
}

// Parsed reports whether a language reads the file.
func (u *Unit) Parsed() bool { return u.Project != nil }

// MayDeclare reports whether some of a parsed file's source could declare a name.
func (u *Unit) MayDeclare(source []byte, name string) bool {
	return u.reader.MayDeclare(source, "", name)
}

// Aside reports whether the file is a test, test data or vendored.
func (u *Unit) Aside() bool { return u.Test || u.Foreign }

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

// Named returns the file's declarations of one name, whoever owns them.
func (u *Unit) Named(name string) []Site {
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

// A Site is a declaration in its file.
type Site struct {
	Unit *Unit
	*Decl
}

// Builds reports whether the declaration's own condition holds in this world.
func (s Site) Builds() bool { return s.Build == "" || s.Unit.Project.Enabled(s.Unit.Path, s.Build) }

// Node returns the declaration's code. A Module has none.
func (s Site) Node() Node {
	if s.Decl == nil || s.node == 0 {
		return Node{}
	}
	return Node{s.Unit, s.node}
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

// Meaning digests the declaration with all in its file that gives its tokens
// their sense: the parser, the build constraints and the imports that it uses.
func (s Site) Meaning() [32]byte {
	used := map[string]bool{"": true}
	for n := range s.Node().Walk() {
		if n.Op() == Name && !n.Has(Implicit) && !n.Binding().Exists() {
			used[n.Text()] = true
		}
	}
	return s.meaningWith(s.imports(func(name string) bool { return used[name] }))
}

// Meant reports whether a digest is the declaration's Meaning under any choice of the imports that some
// text names. The first released version counted other names as used, and its certificates are still read.
func (s Site) Meant(meaning [32]byte, text []byte) bool {
	imports := s.imports(func(name string) bool { return name == "" || words.Occurs(text, name) })
	tries := 1 << 12
	var without func(imports []string, from, count int) bool
	without = func(imports []string, from, count int) bool {
		if count == 0 {
			tries--
			return s.meaningWith(imports) == meaning
		}
		for i := from; i < len(imports) && tries > 0; i++ {
			if without(slices.Delete(slices.Clone(imports), i, i+1), i, count-1) {
				return true
			}
		}
		return false
	}
	for count := 0; count <= len(imports) && tries > 0; count++ {
		if without(imports, 0, count) {
			return true
		}
	}
	return false
}

func (s Site) imports(used func(name string) bool) (imports []string) {
	for _, imported := range s.Unit.Outline.Imports {
		if used(imported.Name) && s.underImport(imported) {
			imports = append(imports, strings.TrimSuffix(imported.Name+" "+imported.Path+" "+imported.Member, " "))
		}
	}
	slices.Sort(imports)
	return imports
}

func (s Site) meaningWith(imports []string) [32]byte {
	file := s.Unit.Outline
	return digest.New("needle declaration 1").Text(s.Unit.Parser, file.Package, file.Build).Int(int(s.Kind)).ID(s.Digest).List(imports).Sum()
}

// underImport reports whether an import is in scope anywhere in a declaration.
func (s Site) underImport(i Import) bool {
	name, within := s.FullName()+".", i.Within+"."
	return i.Within == "" || strings.HasPrefix(name, within) || strings.HasPrefix(within, name)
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

// Heading digests a type or a namespace without the declarations that are written in it, but for their order and names.
func (s Site) Heading() [32]byte {
	f, code := digest.New("needle heading"), s.Node()
	for n := range code.Walk() {
		if within := n.Within(); within == s || n.Op() == Let && n.Site().Decl != nil && n.Parent().Within() == s {
			f = f.Int(int(n.Op())).Text(n.Text())
		}
	}
	return f.Sum()
}
