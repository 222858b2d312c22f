//go:build cgo

package engine

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"path"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

// version must change with any change to the engine, a table or a grammar that changes a name or a digest.
const version = "1"

//go:embed *.go tables
var embedded embed.FS

// A dialect has the rules of a language that its table cannot express.
type dialect struct {
	// imports records the names that a node binds, and reports whether that is all it does.
	imports func(r *reader, n *node, in *scope) bool
	// test reports whether the runner looks for a function, and why it would not run it.
	test func(r *reader, it item, in *scope) (is bool, skipped string)
	// repair, if set, rewrites a file that did not parse, for errors that the grammar reports far from their
	// cause.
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
	// endings lists the extensions of its files, and the full names of files that have none.
	endings  string
	project  func(parsed.Files, claim.World) outline.Project
	table    func() *table
	revision func() string
	// grammars are tried in turn, until one reads a file without error.
	grammars []func() *grammar
}

func newLanguage(name, endings, tableName string, d dialect, project func(parsed.Files, claim.World) outline.Project,
	grammars ...Grammar,
) *language {
	l := &language{dialect: d, id: name + "/" + version, endings: endings, project: project}
	l.table = sync.OnceValue(func() *table { return readTable(tableName) })
	l.revision = sync.OnceValue(func() string { return fmt.Sprint(digest.Code(embedded, testplan.Code), parserVersions()) })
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
	// try outlines one variant of the source, and returns its tree if that has errors.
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
			if repaired := l.repair(g.table, text); !bytes.Equal(repaired, text) {
				text, root = repaired, try(g, repaired)
			}
		}
		for _, widely := range []bool{false, true} {
			if repaired := g.repaired(text, root, widely); !bytes.Equal(repaired, text) {
				text, root = repaired, try(g, repaired)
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
