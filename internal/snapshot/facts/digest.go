package facts

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Digest covers a declaration's tokens and all else in its file that affects
// their meaning: the parser, the build constraints and the imports that it uses.
func Digest(s parsed.Site) [32]byte {
	used := map[string]bool{"": true}
	for n := range s.Node().Walk() {
		if n.Op() == outline.Name && !n.Has(outline.Implicit) && !n.Binding().Exists() {
			used[n.Text()] = true
		}
	}
	return digestWith(s, importsOf(s, func(name string) bool { return used[name] }))
}

// MatchesReleasedDigest reports whether a digest is the declaration's [Digest] under any choice of the imports that some
// text names. The first released version counted other names as used, and its certificates are still read.
func MatchesReleasedDigest(s parsed.Site, meaning [32]byte, text []byte) bool {
	imports := importsOf(s, func(name string) bool { return name == "" || words.Occurs(text, name) })
	tries := 1 << 12
	var without func(imports []string, from, count int) bool
	without = func(imports []string, from, count int) bool {
		if count == 0 {
			tries--
			return digestWith(s, imports) == meaning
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

func importsOf(s parsed.Site, used func(name string) bool) (imports []string) {
	for _, imported := range s.Unit.Outline.Imports {
		if used(imported.Name) && underImport(s, imported) {
			imports = append(imports, strings.TrimSuffix(imported.Name+" "+imported.Path+" "+imported.Member, " "))
		}
	}
	slices.Sort(imports)
	return imports
}

func digestWith(s parsed.Site, imports []string) [32]byte {
	file := s.Unit.Outline
	return digest.New("needle declaration 1").Text(s.Unit.Parser, file.Package, file.Build).Int(int(s.Kind)).ID(s.Digest).List(imports).Sum()
}

// underImport reports whether an import is in scope anywhere in a declaration.
func underImport(s parsed.Site, i outline.Import) bool {
	name, within := s.FullName()+".", i.Within+"."
	return i.Within == "" || strings.HasPrefix(name, within) || strings.HasPrefix(within, name)
}

// HeaderDigest digests a type or a namespace without the declarations that are written in it, but for their order and names.
func HeaderDigest(s parsed.Site) [32]byte {
	f, code := digest.New("needle heading"), s.Node()
	for n := range code.Walk() {
		if within := n.Within(); within == s || n.Op() == outline.Let && n.Site().Decl != nil && n.Parent().Within() == s {
			f = f.Int(int(n.Op())).Text(n.Text())
		}
	}
	return f.Sum()
}
