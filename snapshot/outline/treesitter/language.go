//go:build cgo

package treesitter

import (
	"bytes"
	"embed"
	"path"
	"strings"
	"sync"
	"unsafe"

	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// version must change with any change to the engine, a table or a grammar that changes a name or a digest.
const version = "1"

//go:embed tables
var tables embed.FS

// All returns every language.
func All() []outline.Language {
	return []outline.Language{Rust(), Python(), TypeScript(), JavaScript(), Java()}
}

// Rust returns Rust, with Cargo's conventions.
func Rust() outline.Language {
	return newLanguage("rust", ".rs", "rust", dialect{imports: rustImports, test: rustTest}, newCargo, rust.Language)
}

// Python returns Python, with pytest's conventions.
func Python() outline.Language {
	return newLanguage("python", ".py .pyi", "python", dialect{imports: pythonImports, test: pythonTest}, newPython, python.Language)
}

// TypeScript returns TypeScript and TSX, with the conventions of Vitest and Jest.
func TypeScript() outline.Language {
	return newLanguage("typescript", ".ts .mts .cts .tsx", "script", dialect{imports: scriptImports}, newPackages,
		typescript.LanguageTypescript, typescript.LanguageTSX)
}

// JavaScript returns JavaScript and JSX, with the conventions of Vitest and Jest.
func JavaScript() outline.Language {
	return newLanguage("javascript", ".js .mjs .cjs .jsx", "script", dialect{imports: scriptImports}, newPackages, typescript.LanguageTSX)
}

// Java returns Java, with the conventions of Maven and JUnit.
func Java() outline.Language {
	return newLanguage("java", ".java", "java", dialect{imports: javaImports, test: javaTest}, newMaven, java.Language)
}

// A dialect is what a language says in code, because a table cannot.
type dialect struct {
	// imports records the names that a node binds, and reports whether that is all it does.
	imports func(r *reader, n *node, in *scope) bool
	// test reports whether the runner looks for a function, and why it would not run it.
	test func(r *reader, it item, in *scope) (is bool, skipped string)
}

type language struct {
	dialect
	id, endings string
	project     func(outline.Files, claim.World) outline.Project
	// grammars are tried in turn, until one reads a file without error.
	grammars []func() *grammar
}

func newLanguage(name, endings, table string, d dialect, project func(outline.Files, claim.World) outline.Project,
	grammars ...func() unsafe.Pointer,
) *language {
	l := &language{dialect: d, id: name + "/" + version, endings: endings, project: project}
	for _, pointer := range grammars {
		l.grammars = append(l.grammars, sync.OnceValue(func() *grammar { return loadGrammar(pointer(), table) }))
	}
	return l
}

func (l *language) ID() string { return l.id }

func (l *language) Reads(file string) bool { return words.In(path.Ext(file), l.endings) }

// MayDeclare passes over a name that is only ever called on something.
func (*language) MayDeclare(source []byte, name string) bool {
	return strings.Contains(name, " ") || words.Find(source, name, func(before, after []byte) bool {
		return !bytes.HasSuffix(before, []byte(".")) || !bytes.HasPrefix(after, []byte("("))
	})
}

func (l *language) Project(files outline.Files, world claim.World) outline.Project {
	return l.project(files, world)
}

func (l *language) Outline(source []byte) *outline.File {
	if hasLoneCR(source) {
		return draft.PlainText(source)
	}
	var best *outline.File
	for _, load := range l.grammars {
		g := load()
		root := g.parse(source)
		if root == nil {
			break
		}
		if file := read(l.dialect, g.table, source, root); best == nil || unparsedBytes(file) < unparsedBytes(best) {
			best = file
		}
		if len(best.Unparsed) == 0 {
			break
		}
	}
	if best == nil {
		return draft.PlainText(source)
	}
	return best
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
