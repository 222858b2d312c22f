//go:build cgo

package treesitter

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"path"
	"runtime/debug"
	"strings"
	"sync"
	"unsafe"

	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// version must change with any change to the engine, a table or a grammar that changes a name or a digest.
const version = "1"

//go:embed *.go tables
var embedded embed.FS

// All returns every language.
func All() []outline.Language {
	return []outline.Language{Rust(), Python(), TypeScript(), JavaScript(), Java(), Components(), Notebooks()}
}

// Rust returns Rust, with Cargo's conventions.
func Rust() outline.Language {
	return newLanguage("rust", ".rs", "rust", dialect{imports: rustImports, test: rustTest, finish: finishRust}, newCargo, rust.Language)
}

// Python returns Python, with pytest's conventions.
func Python() outline.Language {
	return newLanguage("python", ".py .pyi", "python", dialect{imports: pythonImports, test: pythonTest, finish: finishPython}, newPython, python.Language)
}

// TypeScript returns TypeScript and TSX, with the conventions of Vitest and Jest.
func TypeScript() outline.Language {
	return newLanguage("typescript", ".ts .mts .cts .tsx", "script", dialect{imports: scriptImports, finish: finishScript}, newPackages,
		typescript.LanguageTypescript, typescript.LanguageTSX)
}

// JavaScript returns JavaScript and JSX, with the conventions of Vitest and Jest.
func JavaScript() outline.Language {
	return newLanguage("javascript", ".js .mjs .cjs .jsx", "script", dialect{imports: scriptImports, finish: finishScript}, newPackages, typescript.LanguageTSX)
}

// Java returns Java, with the conventions of Maven and JUnit.
func Java() outline.Language {
	return newLanguage("java", ".java", "java", dialect{imports: javaImports, test: javaTest, finish: finishJava}, newMaven, java.Language)
}

// Components returns the scripts of Vue and Svelte components. Each word of a template may be a use of its name.
func Components() outline.Language {
	d := dialect{imports: scriptImports, finish: finishComponent, extract: scripts}
	return newLanguage("component", ".vue .svelte", "script", d, newPackages, typescript.LanguageTypescript, typescript.LanguageTSX)
}

// Notebooks returns the Python cells of Jupyter notebooks.
func Notebooks() outline.Language {
	return newLanguage("notebook", ".ipynb", "python", dialect{imports: pythonImports, finish: finishPython, extract: cells}, newPython, python.Language)
}

// A dialect is what a language says in code, because a table cannot.
type dialect struct {
	// imports records the names that a node binds, and reports whether that is all it does.
	imports func(r *reader, n *node, in *scope) bool
	// test reports whether the runner looks for a function, and why it would not run it.
	test func(r *reader, it item, in *scope) (is bool, skipped string)
	// repair, if set, respells a file that did not parse, where the grammar reports an error far from its cause.
	repair func(t *table, source []byte) []byte
	// reshape, if set, first rewrites the tree into the shapes that the engine knows.
	reshape func(r *reader)
	// finish applies, to the lowered file, the rules that depend on more than one node.
	finish func(r *reader)
	// extract, if set, returns the code in a file of another format, with each line as long as it was.
	// It returns nil if it cannot.
	extract func(source []byte) []byte
}

type language struct {
	dialect
	id string
	// endings has those of its files, and the whole names of those that have none.
	endings  string
	project  func(parsed.Files, claim.World) outline.Project
	table    func() *table
	revision func() string
	// grammars are tried in turn, until one reads a file without error.
	grammars []func() *grammar
}

func newLanguage(name, endings, tableName string, d dialect, project func(parsed.Files, claim.World) outline.Project,
	grammars ...func() unsafe.Pointer,
) *language {
	l := &language{dialect: d, id: name + "/" + version, endings: endings, project: project}
	l.table = sync.OnceValue(func() *table { return readTable(tableName) })
	l.revision = sync.OnceValue(func() string { return fmt.Sprint(digest.Code(embedded), parserVersions()) })
	for _, pointer := range grammars {
		l.grammars = append(l.grammars, sync.OnceValue(func() *grammar { return loadGrammar(pointer(), l.table()) }))
	}
	return l
}

func (l *language) ID() string { return l.id }

func (l *language) Reads(file string) bool {
	return words.In(cmp.Or(path.Ext(file), path.Base(file)), l.endings)
}

func (l *language) Revision() string { return l.revision() }

// parserVersions lists the modules of tree-sitter and its grammars that the program was built with.
func parserVersions() (versions []string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if strings.Contains(module.Path, "tree-sitter") {
				versions = append(versions, module.Path, module.Version)
			}
		}
	}
	return versions
}

func (l *language) MayDeclare(source []byte, owner, name string) bool {
	t, owner := l.table(), owner[strings.LastIndexByte(owner, '.')+1:]
	return l.extract != nil || (owner == "" || t.mayDeclare(source, owner, true) || t.mayImplement(source, owner)) && t.mayDeclare(source, name, false)
}

func (l *language) Project(files outline.Files, world claim.World) outline.Project {
	return l.project(parsed.FilesOf(files), world)
}

func (l *language) Outline(source []byte) *outline.File {
	var best *outline.File
	whole := source
	if l.extract != nil {
		if source = l.extract(whole); source == nil {
			return outline.PlainText(whole)
		}
	}
	written := string(source)
	// try reads one spelling of the source, and returns its tree if that has errors.
	try := func(g *grammar, text []byte) *node {
		root := g.parse(text, written, 0)
		if root == nil {
			return nil
		}
		if file := read(l.dialect, g, whole, written, root); file != nil && (best == nil || unparsedBytes(file) < unparsedBytes(best)) {
			best = file
		}
		if !root.broken {
			return nil
		}
		return root
	}
	for i := 0; i < len(l.grammars) && !hasLoneCR(source); i++ {
		g, text := l.grammars[i](), source
		if len(g.respellings["always"]) > 0 {
			text = bytes.Clone(source)
			g.respell(text, "always")
		}
		root := try(g, text)
		if root != nil && l.repair != nil {
			if mended := l.repair(g.table, text); !bytes.Equal(mended, text) {
				text, root = mended, try(g, mended)
			}
		}
		for _, widely := range []bool{false, true} {
			if mended := g.repaired(text, root, widely); !bytes.Equal(mended, text) {
				text, root = mended, try(g, mended)
			}
		}
		if root == nil {
			break
		}
	}
	return cmp.Or(best, outline.PlainText(source))
}

// hasLoneCR reports whether a carriage return alone ends a line. Most compilers end a comment
// there and the grammars do not, so the code after it would be in no digest.
func hasLoneCR(source []byte) bool {
	for line := range bytes.Lines(source) {
		if bytes.IndexByte(bytes.TrimRight(line, "\r\n"), '\r') >= 0 {
			return true
		}
	}
	return false
}

func unparsedBytes(file *outline.File) (sum int) {
	for _, span := range file.Unparsed {
		sum += span.End - span.Start
	}
	return sum
}
