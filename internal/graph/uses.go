package graph

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// An Edge is a use of a definition.
type Edge struct {
	// From is the declaration that contains the use. Its Decl is nil for top-level code and code that did
	// not parse.
	From parsed.Site
	// Name is the zero Node in code that did not parse.
	Name Node
	Line int
	Role claim.Role
	// Doubt says why the edge is only possible, and is empty if it is certain.
	Doubt string
}

// Certain reports whether the edge is proved.
func (e Edge) Certain() bool { return e.Doubt == "" }

// Uses returns the certain and the possible uses of a definition, by path and line. Imports are not uses.
func (g *Graph) Uses(def Node) []Edge {
	edges, known := g.uses[def]
	if !known {
		edges = g.UsesIn(def, nil)
		g.uses[def] = edges
	}
	return edges
}

// UsesIn is Uses, restricted to the files that keep accepts. It misses aliases that only other
// files re-export.
func (g *Graph) UsesIn(def Node, keep func(*parsed.Unit) bool) []Edge {
	def = g.Definition(def)
	s := &useSearch{Graph: g, def: def, named: def, keep: keep, scanned: map[scan]bool{}}
	switch owner := g.Owner(def); {
	case def.Op() == outline.Bind:
		for _, n := range g.Mentions(def) {
			s.consider(n)
		}
		return s.edges
	case def.Has(outline.Constructor) && owner.Text() != "":
		s.named = owner
	case def.Has(outline.Static) && !def.Unit.Untyped && !def.Unit.Global && owner.Site().Decl != nil && !owner.Unit.Builtin && !g.extends(def):
		s.named = owner // it is reached only through its type, so files that lack the type's name can be skipped
	}
	s.words = []string{s.named.Text()}
	for i := 0; i < len(s.words) && g.Err() == nil; i++ {
		s.search(s.words[i])
	}
	for _, unit := range s.qualifying {
		s.scan(unit, s.def.Text())
	}
	s.throughAccessors()
	s.inOtherFamilies()
	for _, unit := range g.Unchecked("", s.def.Text()) {
		if unit.Family == def.Unit.Family && (keep == nil || keep(unit)) {
			s.unchecked(unit)
		}
	}
	slices.SortStableFunc(s.edges, func(a, b Edge) int { return cmp.Or(strings.Compare(a.From.Unit.Path, b.From.Unit.Path), a.Line-b.Line) })
	return s.edges
}

// unchecked adds the occurrences of the name in a file outside the sparse checkout.
func (s *useSearch) unchecked(unit *parsed.Unit) {
	const doubt = "it is outside the sparse checkout"
	if unit.Outline == nil {
		s.edges = append(s.edges, Edge{From: parsed.Site{Unit: unit}, Line: 1, Role: claim.Reference, Doubt: doubt})
	}
	for n := range unit.Root().WithText(s.def.Text()) {
		if n.Op() == outline.Name || n.Op() == outline.Select || n.Op() == outline.Pair {
			s.edges = append(s.edges, Edge{From: n.Within(), Line: n.Line(), Role: RoleOf(n, s.def), Doubt: doubt})
		}
	}
}

// throughAccessors adds the uses of the methods that a compiler makes for a field.
func (s *useSearch) throughAccessors() {
	if s.def.Op() != outline.Let {
		return
	}
	for _, method := range bodyDefs(s.container(s.def)) {
		for n := range method.Kid(outline.FuncBody).WithText(s.def.Text()) {
			if method.Op() == outline.Func && method.Has(outline.Implicit) && n.Op() == outline.Select {
				for _, edge := range s.UsesIn(method, s.keep) {
					edge.Role = RoleOf(n, s.def)
					s.edges = append(s.edges, edge)
				}
			}
		}
	}
}

// A useSearch finds the uses of def. It follows the aliases of named, which is def or the type that def is
// reached through.
type useSearch struct {
	*Graph
	def, named Node
	keep       func(*parsed.Unit) bool
	// words has the names to search for. A file is read if it contains any.
	words []string
	// aliases has the names that imports give, even those that no other file can use.
	aliases []string
	// qualifying has the files that may reach a member through its type. They are scanned once all the type's names are known.
	qualifying []*parsed.Unit
	scanned    map[scan]bool
	edges      []Edge
}

type scan struct {
	unit *parsed.Unit
	name string
}

// maxNames bounds the other names that one definition is followed under.
const maxNames = 512

func (s *useSearch) also(word string) {
	if word != "" && len(s.words) < maxNames && !slices.Contains(s.words, word) {
		s.words = append(s.words, word)
	}
}

func (s *useSearch) search(word string) {
	home := s.def.Unit
	if word == outline.Default && !s.container(s.named).Exists() {
		s.alsoImporters(home)
		return
	}
	q := facts.Query{Words: []string{word}, AnyWorld: true, Keep: func(u *parsed.Unit) bool { return u.Family == home.Family && (s.keep == nil || s.keep(u)) }}
	if site := s.def.Site(); site.Decl != nil && site.Inner && !s.container(s.def).Exists() {
		q.Within = home.Path
	} else if s.def.Has(outline.Private) && (home.PackageTypes || home.ImplicitSelf) && !home.Global {
		q.Within = home.Package
	}
	queries := []facts.Query{q}
	if s.named != s.def && !s.def.Has(outline.Constructor) { // a file matters only if it has both names, or re-exports the type
		queries = []facts.Query{q, q}
		queries[0].Words, queries[1].Renames = []string{word, s.def.Text()}, true
		queries[0].Selects = s.alwaysQualified()
	}
	for _, q := range queries {
		for unit := range s.Search(q) {
			if s.imports(unit); s.named == s.def {
				s.scan(unit, word)
				continue
			}
			s.subtypes(unit, word)
			s.qualifying = append(s.qualifying, unit)
		}
	}
}

// alwaysQualified reports whether the definition is a member that can only be selected from a name of its type, and not from a value.
func (s *useSearch) alwaysQualified() bool {
	return s.named != s.def && !s.def.Has(outline.Constructor) && s.def.Unit.SealedNamespaces && s.def.Unit.Renaming != ""
}

// ofAnotherType reports whether a member's qualifier is none of the names of the definition's type. This
// avoids resolving every other type that has a member with the same name.
func (s *useSearch) ofAnotherType(member Node) bool {
	qualifier := member.Kid(0)
	if qualifier.Op() == outline.Generic {
		qualifier = qualifier.Kid(0)
	}
	op, name := qualifier.Op(), qualifier.Text()
	return member.Op() == outline.Select && (op == outline.Name || op == outline.Select) && !qualifier.Binding().Exists() && s.alwaysQualified() &&
		len(s.words) < maxNames && !slices.Contains(s.words, name) && !slices.Contains(s.aliases, name)
}

// Cost estimates, without reading any, the bytes of source that finding a definition's uses would parse.
func (g *Graph) Cost(def Node) (size int64) {
	names, within := []string{def.Text()}, ""
	if owner := g.container(def); def.Has(outline.Constructor) || def.Has(outline.Static) && !def.Unit.Untyped {
		names = append(names, cmp.Or(owner.Text(), g.Owner(def).Text()))
	}
	if def.Has(outline.Private) && def.Unit.PackageTypes {
		within = def.Unit.Package
	}
	for _, file := range g.FilesIn(within, names...) {
		if path.Ext(file.Path) == path.Ext(def.Unit.Path) {
			size += file.Size
		}
	}
	return size
}

// alsoImporters extends the search to the files that may import a module's default export.
func (s *useSearch) alsoImporters(unit *parsed.Unit) {
	name := strings.TrimSuffix(path.Base(unit.Path), path.Ext(unit.Path))
	if s.also(name); unit.Project.Name(unit.Path) == strings.ReplaceAll(path.Dir(unit.Path), "/", ".") || name == "index" {
		s.also(path.Base(path.Dir(unit.Path)))
		s.also("import")
		s.also("require")
	}
}

// imports follows the aliases that a file's imports give to the definition.
func (s *useSearch) imports(unit *parsed.Unit) {
	if s.scanned[scan{unit, ""}] && len(s.words) == 1 {
		return
	}
	s.scanned[scan{unit, ""}] = true
	for _, i := range unit.Outline.Imports {
		member := i.Member[strings.LastIndexByte(i.Member, '.')+1:]
		renames := member != "" && i.Name != member && (slices.Contains(s.words, member) || member == outline.Default && (len(s.words) > 1 || s.named.Text() == member))
		if !renames && (i.Name != outline.Default || member != i.Name) || !slices.Contains(s.follow(unit, i), entry{def: s.named}) {
			continue
		}
		s.aliases = append(s.aliases, i.Name)
		switch {
		case i.Name == outline.Default:
			s.alsoImporters(unit)
		case !i.Local:
			s.also(i.Name)
		}
		if s.named == s.def || s.def.Has(outline.Constructor) {
			s.scan(unit, i.Name)
		}
	}
}

// subtypes extends the search to a type's subtypes and aliases, and records the calls of its constructor.
func (s *useSearch) subtypes(unit *parsed.Unit, word string) {
	for n := range unit.Root().WithText(word) {
		above := n.Above(outline.Class, outline.Let)
		heads := above.Op() == outline.Class && (above.Kid(outline.ClassBases).Contains(n) || above.Kid(outline.ClassType).Contains(n))
		if heads && s.asSupertype(selfType(above), s.named) != nil || above.Op() == outline.Let && above.Text() != "" && above.Kid(outline.LetValue) == n {
			s.also(above.Text())
		}
	}
	if !s.def.Has(outline.Constructor) {
		return
	}
	if s.scan(unit, word); !s.scanned[scan{unit, "()"}] {
		s.scanned[scan{unit, "()"}] = true
		for n := range unit.Root().Walk() {
			if op := n.Op(); CallOf(n).Exists() && (op == outline.Super || op == outline.Self || n.Binding().Op() == outline.Bind && n.Binding().Parent().Has(outline.Receiver)) {
				s.consider(n)
			}
		}
	}
}

func (s *useSearch) scan(unit *parsed.Unit, name string) {
	if s.scanned[scan{unit, name}] || name == "" {
		return
	}
	s.scanned[scan{unit, name}] = true
	for n := range unit.Root().WithText(name) {
		if op := n.Op(); (op == outline.Name || op == outline.Select || op == outline.Pair) && !n.Has(outline.Implicit) {
			s.consider(n)
		} else if op == outline.String && unit.Untyped && s.def.Op() != outline.Class && namesMember(n) {
			s.edges = append(s.edges, Edge{From: n.Within(), Name: n, Line: n.Line(), Role: RoleOf(n.Parent(), s.def), Doubt: "it is named by a string"})
		}
	}
	s.unparsed(unit, name)
}

func (s *useSearch) unparsed(unit *parsed.Unit, name string) {
	for _, line := range UnparsedLines(s.Source, unit, name) {
		s.edges = append(s.edges, Edge{From: unit.At(line), Line: line, Role: claim.Reference, Doubt: "it is in code that does not parse"})
	}
}

// namesMember reports whether a string names a member, as a Ruby symbol or a JavaScript index may.
func namesMember(text Node) bool {
	return text.Has(outline.Called) || text.Unit.Structural && text.Parent().Op() == outline.Index && !text.IsFirst()
}

func (s *useSearch) consider(n Node) {
	if s.ofAnotherType(n) {
		return
	}
	certainty, doubt := s.Refers(n, s.def)
	from := n.Within()
	switch site := s.def.Site(); {
	case certainty == No, n.Op() == outline.Pair && n == s.def:
		return
	case site.Decl != nil && site.Assigned && n.Parent() == s.def && n.IsFirst():
		return // this is its declaration
	case !n.Unit.Builds() || from.Decl != nil && !from.Builds():
		doubt = "it is not built for this platform and these tags"
	}
	s.edges = append(s.edges, Edge{From: from, Name: n, Line: n.Line(), Role: RoleOf(n, s.def), Doubt: doubt})
}

// UnparsedLines returns the lines at which a word is in the code of a file that did not parse.
func UnparsedLines(source *facts.Source, unit *parsed.Unit, word string) (lines []int) {
	if unit.Outline == nil || len(unit.Outline.Unparsed) == 0 {
		return nil
	}
	text := source.Text(unit.File)
	line, counted := 1, 0
	for _, span := range unit.Outline.Unparsed {
		if span.End > len(text) || span.Start < counted {
			continue
		}
		words.Find(text[span.Start:span.End], word, func(before, _ []byte) bool {
			line, counted = line+bytes.Count(text[counted:span.Start+len(before)], []byte{'\n'}), span.Start+len(before)
			lines = append(lines, line)
			return false
		})
	}
	return slices.Compact(lines)
}

// Overriders returns the members that may run in the place of one.
func (g *Graph) Overriders(member Node) []Node {
	if g.container(member).Op() != outline.Class || member.Unit.Builtin {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.Namesakes(member)), func(def Node) bool { return !g.Overrides(def, member) })
}

// Namesakes returns every declaration that has a definition's name, in its family of languages.
func (g *Graph) Namesakes(def Node) []Node {
	name := def.Text()
	return g.search(lookup{"", "*", name}, def.Unit, facts.Query{Words: []string{name}, Declares: name})
}
