//go:build cgo

package treesitter_test

import (
	"bytes"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/golang"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// The validator indexes by an outline's numbers, so they must be in range for any input.
func FuzzOutline(f *testing.F) {
	endings := []string{".rs", ".py", ".ts", ".jsx", ".java", ".js", ".go", ".vue", ".ipynb"}
	var languages []outline.Language
	for _, ending := range endings {
		languages = append(languages, languageOf(ending))
	}
	for _, name := range []string{"syntax", "saved", "rust", "python", "script", "java", "indirect", "runners/cargo", "runners/jest"} {
		for _, file := range archived(f, name) {
			if i := slices.Index(endings, path.Ext(file.Name)); i >= 0 {
				f.Add(uint8(i), file.Data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, language uint8, source []byte) {
		file, lines := languages[int(language)%len(languages)].Outline(source), 1+bytes.Count(source, []byte("\n"))
		for _, span := range file.Unparsed {
			require.True(t, 0 <= span.Start && span.Start <= span.End && span.End <= len(source), span)
		}
		for _, d := range file.Decls {
			require.True(t, 1 <= d.Start-d.Lead && d.Start <= d.End && d.End <= lines, d)
		}
		if len(file.Decls) > 0 {
			checkSyntax(t, languages[int(language)%len(languages)], source, file)
		}
	})
}

// checkSyntax checks that each declaration is one node, and that its file would not be passed over in a search for it.
func checkSyntax(t *testing.T, language outline.Language, source []byte, file *outline.File) {
	t.Helper()
	nodes := make([]int, len(file.Decls)+1)
	for queue := []*outline.Syntax{file.Syntax}; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; s != nil {
			nodes[s.Decl]++
			queue = append(queue, s.Kids...)
		}
	}
	for i, d := range file.Decls {
		if d.Kind != outline.Module {
			require.Equal(t, 1, nodes[i+1], d.FullName())
			require.True(t, d.Titles != nil || d.Kind == outline.Statements || language.MayDeclare(source, d.Owner, d.Name), d.FullName())
		}
	}
}

// edited is a snapshot in which every file of one name has another text.
type edited struct {
	*facts.Source
	name string
	text []byte
}

func (e edited) Text(file snapshot.File) []byte {
	if path.Base(file.Path) == e.name {
		return e.text
	}
	return e.Source.Text(file)
}

// Whatever a manifest says, an import stays in the repository and a command runs there.
func FuzzManifests(f *testing.F) {
	files := archived(f, "manifests")
	repo := testrepo.New(f, "")
	for i, file := range files {
		repo.Write(file.Name, string(file.Data))
		if languageOf(file.Name) == nil {
			f.Add(uint8(i), file.Data)
		}
	}
	tree, err := snapshot.Open(f.Context(), repo.Dir, &snapshot.Options{Sweep: true})
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, tree.Close()) })
	snap, err := tree.Snapshot(f.Context())
	require.NoError(f, err)
	languages, world := append(treesitter.All(), golang.Language{}), claim.World{OS: "linux", Arch: "amd64"}
	source := facts.NewLibrary(languages...).Source(f.Context(), snap, world)

	f.Fuzz(func(t *testing.T, manifest uint8, text []byte) {
		for _, language := range languages {
			project := language.Project(edited{source, path.Base(files[int(manifest)%len(files)].Name), text}, world)
			for _, file := range files {
				if !language.Reads(file.Name) {
					continue
				}
				unit := source.Unit(file.Name)
				project.Builds(file.Name, &unit.Outline.File)
				for _, imported := range unit.Outline.Imports {
					pkg, _ := project.Import(file.Name, imported.Path)
					require.NotRegexp(t, `^(/|\.\.(/|$))`, pkg)
				}
				for site := range unit.Sites() {
					plan, _ := project.TestPlan(site.Unit.Path, site.Decl)
					require.NotRegexp(t, `^(/|\.\.(/|$))`, plan.Cwd)
				}
			}
		}
	})
}
