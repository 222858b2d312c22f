// Package golang outlines Go source, with the standard library's parser.
package golang

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Language is Go.
type Language struct{}

// ID names this parser.
func (Language) ID() string { return "go/1" }

// Reads reports whether a path is a Go file.
func (Language) Reads(path string) bool { return strings.HasSuffix(path, ".go") }

//go:embed *.go builtins.txt
var code embed.FS

// Revision follows from the reader's source, and from the parser's.
func (Language) Revision() string { return digest.Code(code) + runtime.Version() }

// MayDeclare rules out a name that is only ever selected from something. An embedded field is the one
// declaration that looks so, and its line ends there. A member's owner is declared in the file, or is a receiver.
func (Language) MayDeclare(source []byte, owner, name string) bool {
	return words.Find(source, name, func(before, after []byte) bool {
		after = bytes.TrimLeft(after, " \t")
		return !bytes.HasSuffix(before, []byte(".")) || len(after) == 0 || bytes.ContainsAny(after[:1], "\r\n;}`\"/[")
	}) && (owner == "" || words.Find(source, owner, func(before, _ []byte) bool { return !bytes.HasSuffix(before, []byte(".")) }))
}

// Outline parses a Go file.
func (Language) Outline(source []byte) *outline.File {
	r := &reader{source: parseable(source), tokens: scan(source), budget: budget{steps: baseSteps + stepsPerByte*len(source)}}
	r.file = &outline.File{Build: string(r.tokens.constraints), Syntax: &node{Op: outline.Block}}
	if !r.read(outline.Span{End: len(source)}) {
		// After an error the parser's tree cannot be trusted, so each top-level declaration is parsed by itself.
		start := 0
		for _, end := range append(r.tokens.topLevel, len(source)) {
			if span := (outline.Span{Start: start, End: end}); !r.read(span) {
				r.broken(span)
			}
			start = end
		}
	}
	if r.steps < 0 {
		return outline.PlainText(source)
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

	// implicit is set while code is read that is not written where it counts.
	implicit outline.Flags
	// owner is the full name of the declaration whose members a struct or an interface would have, if any.
	owner string
	// locals has the names that the present block declares, and results the named results of the present function.
	locals  map[string]bool
	results []*ast.Ident
	sawIota bool
}

// read adds the declarations of a span, and reports whether it parsed.
func (r *reader) read(span outline.Span) bool {
	return r.parse(r.source[span.Start:span.End], span.Start)
}

func (r *reader) parse(text []byte, start int) bool {
	prefix := ""
	if start > 0 {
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
	r.shift = start - len(prefix) - int(tree.FileStart)
	r.comments = tree.Comments
	if prefix == "" {
		r.file.Package = tree.Name.Name
		r.add(outline.Module, "", tree.Name.Name, tree.Package, tree.Name.End())
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.declare(r.function(decl))
		case *ast.GenDecl:
			r.general(decl)
		}
	}
	return true
}

// broken reads a span that does not parse. If the first line of a function or a type does, the rest is its body.
func (r *reader) broken(span outline.Span) {
	heading, _, _ := bytes.Cut(r.source[span.Start:span.End], []byte("\n"))
	first, top := len(r.file.Decls), len(r.file.Syntax.Kids)
	for i, b := range heading {
		if b != '{' || span.Start == 0 || !r.spend(1+i) {
			continue
		}
		if r.parse(slices.Concat(heading[:i+1], []byte("}")), span.Start) && len(r.file.Decls) > first && len(r.file.Syntax.Kids) > top {
			d, n := &r.file.Decls[first], r.file.Syntax.Kids[top]
			if n.Op == outline.Impl {
				n = n.Kids[outline.ClassMembers].Kids[0]
			}
			n.Flags |= outline.Broken
			d.End, d.Digest = r.tokens.lastLine(span.End), sha256.Sum256(r.tokens.between(span.Start, span.End))
			span.Start += i + 1
			break
		}
	}
	// The comment of the next declaration is no part of it.
	if next := r.tokens.index(span.End); next > 0 && r.tokens.lastLine(span.End) < len(r.tokens.lines) {
		span.End = max(span.Start, min(span.End, r.tokens.lines[r.tokens.lastLine(span.End)]))
	}
	r.file.Unparsed = append(r.file.Unparsed, span)
}

func (r *reader) declare(n *node) { r.file.Syntax.Kids = append(r.file.Syntax.Kids, n) }

// parseable replaces each byte that is not UTF-8, and moves no other. The parser
// would refuse one even in a comment or a string.
func parseable(source []byte) []byte {
	if utf8.Valid(source) {
		return source
	}
	fixed := slices.Clone(source)
	for rest := fixed; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			rest[0] = '\x1a' // ASCII's substitute
		}
		rest = rest[size:]
	}
	return fixed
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
		Kind: kind, Owner: owner, Name: name,
		Start: r.line(start), End: r.tokens.lastLine(r.offset(end)),
		Digest: r.digest(start, end),
	})
	return len(r.file.Decls) - 1
}
