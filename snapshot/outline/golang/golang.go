// Package golang outlines Go source, with the standard library's parser.
package golang

import (
	"bytes"
	"crypto/sha256"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// Language is Go.
type Language struct{}

// ID names this parser.
func (Language) ID() string { return "go/1" }

// Reads reports whether a path is a Go file.
func (Language) Reads(path string) bool { return strings.HasSuffix(path, ".go") }

// MayDeclare passes over a name that is only ever selected from something. An
// embedded field is the one declaration that looks so, and its line ends there.
func (Language) MayDeclare(source []byte, name string) bool {
	return words.Find(source, name, func(before, after []byte) bool {
		after = bytes.TrimLeft(after, " \t")
		return !bytes.HasSuffix(before, []byte(".")) || len(after) == 0 || bytes.ContainsAny(after[:1], "\r\n;}`\"/[")
	})
}

// Outline parses a Go file.
func (Language) Outline(source []byte) *outline.File {
	r := &reader{source: parseable(source), tokens: scan(source), budget: budget{steps: baseSteps + stepsPerByte*len(source)}}
	r.file = &outline.File{Build: string(r.tokens.constraints)}
	if !r.read(outline.Span{End: len(source)}) {
		// After an error the parser's tree cannot be trusted, so each top-level declaration is parsed alone.
		start := 0
		for _, end := range append(r.tokens.topLevel, len(source)) {
			if span := (outline.Span{Start: start, End: end}); !r.read(span) {
				r.file.Unparsed = append(r.file.Unparsed, span)
			}
			start = end
		}
	}
	if r.steps < 0 {
		return draft.PlainText(source)
	}
	return r.file
}

// A reader builds the outline of one file.
type reader struct {
	budget
	source []byte
	tokens *tokens
	file   *outline.File
	// shift turns a position in the tree being read into an offset in source.
	shift int
	// comments has those of the tree being read, if it may have examples.
	comments []*ast.CommentGroup
	// spare has the lists that the last declaration was built in, for the next to use.
	spare outline.Decl
}

// read adds the declarations of a span, and reports whether it parsed.
func (r *reader) read(span outline.Span) bool {
	text, prefix := r.source[span.Start:span.End], ""
	if span.Start > 0 {
		prefix = "package p;"
		text = append([]byte(prefix), text...)
	}
	mode := parser.SkipObjectResolution | parser.AllErrors
	if bytes.Contains(text, []byte("func Example")) {
		mode |= parser.ParseComments
	}
	tree, err := parser.ParseFile(token.NewFileSet(), "", text, mode)
	if err != nil {
		return false
	}
	r.shift = span.Start - len(prefix) - int(tree.FileStart)
	r.comments = tree.Comments
	if prefix == "" {
		r.file.Package = tree.Name.Name
		r.add(outline.Module, "", tree.Name.Name, tree.Package, tree.Name.End())
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.function(decl)
		case *ast.GenDecl:
			r.general(decl)
		}
	}
	return true
}

// parseable replaces each byte that is not UTF-8, and moves no other. The parser
// would refuse one even in a comment or a string.
func parseable(source []byte) []byte {
	if utf8.Valid(source) {
		return source
	}
	mended := slices.Clone(source)
	for rest := mended; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			rest[0] = '\x1a' // ASCII's substitute
		}
		rest = rest[size:]
	}
	return mended
}

func (r *reader) offset(pos token.Pos) int { return int(pos) + r.shift }

func (r *reader) line(pos token.Pos) int { return r.tokens.line(r.offset(pos)) }

func (r *reader) digest(start, end token.Pos) [32]byte {
	text := r.tokens.between(r.offset(start), r.offset(end))
	r.spend(len(text) / scannedPerStep)
	return sha256.Sum256(text)
}

// add appends a declaration and returns its index.
func (r *reader) add(kind outline.Kind, owner, name string, start, end token.Pos) int {
	r.spend(len(owner) / scannedPerStep)
	r.file.Decls = append(r.file.Decls, outline.Decl{
		Kind: kind, Owner: owner, Name: name, Private: !token.IsExported(name),
		Start: r.line(start), End: r.tokens.lastLine(r.offset(end)),
		Digest: r.digest(start, end),
	})
	return len(r.file.Decls) - 1
}
