package golang

import (
	"bytes"
	"encoding/binary"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"slices"
	"sort"
	"strings"
)

// tokens is a file without its layout: no white space, no comments but
// directives, and no comma or semicolon before a closing bracket.
type tokens struct {
	text  []byte // each token's kind and, after its length, its spelling
	marks []mark
	lines []int // the offset at which each starts
	// topLevel has the offsets at which a declaration seems to start, for use after a syntax error.
	topLevel    []int
	constraints []byte
}

type mark struct {
	offset, at int32 // in the source, and in text
	lines      int32 // that the token runs over, after its first
	kind       uint8 // a token.Token
}

func (m mark) is(kind token.Token) bool { return m.kind == uint8(kind) }

func scan(source []byte) *tokens {
	t := &tokens{text: make([]byte, 0, len(source)*5/4), marks: make([]mark, 0, len(source)/4)}
	file := token.NewFileSet().AddFile("", 1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, scanner.ScanComments)
	depth, inHeader, closed := 0, true, false
	for {
		pos, kind, text := s.Scan()
		offset := int(pos) - 1
		startsLine := offset > 0 && source[offset-1] == '\n'
		switch kind {
		case token.EOF:
			t.lines = file.Lines()
			return t
		case token.COMMENT:
			if inHeader && (constraint.IsGoBuild(text) || constraint.IsPlusBuild(text)) {
				t.constraints = append(t.constraints, text+"\n"...)
			}
			if inHeader || !isDirective(text) {
				continue
			}
		case token.SEMICOLON:
			text = ""
		case token.LPAREN, token.LBRACE, token.LBRACK:
			depth++
		case token.RPAREN, token.RBRACE, token.RBRACK:
			depth--
			closed = startsLine
			t.dropSeparator()
		case token.FUNC, token.TYPE, token.VAR, token.CONST, token.IMPORT:
			// Inside an open bracket, only a function is taken to start a declaration:
			// the other words may begin a local declaration.
			if startsLine && (depth <= 0 || closed || kind == token.FUNC) {
				t.topLevel, depth = append(t.topLevel, offset), 0
			}
			closed = false
		}
		inHeader = false
		t.add(offset, kind, text)
	}
}

// isDirective reports whether a comment changes how the code is compiled.
func isDirective(comment string) bool {
	return strings.HasPrefix(comment, "//export ") ||
		strings.HasPrefix(comment, "//go:") && !strings.HasPrefix(comment, "//go:generate")
}

func (t *tokens) add(offset int, kind token.Token, text string) {
	m := mark{offset: int32(offset), at: int32(len(t.text)), kind: uint8(kind)}
	t.text = append(t.text, byte(kind))
	if text != "" {
		t.text = append(binary.AppendUvarint(t.text, uint64(len(text))), text...)
	}
	if kind == token.STRING {
		m.lines = int32(bytes.Count(t.text[len(t.text)-len(text):], []byte{'\n'}))
	}
	t.marks = append(t.marks, m)
}

func (t *tokens) dropSeparator() {
	if n := len(t.marks) - 1; n >= 0 && (t.marks[n].is(token.COMMA) || t.marks[n].is(token.SEMICOLON)) {
		t.text, t.marks = t.text[:t.marks[n].at], t.marks[:n]
	}
}

// index returns the first token at or after an offset.
func (t *tokens) index(offset int) int {
	return sort.Search(len(t.marks), func(i int) bool { return int(t.marks[i].offset) >= offset })
}

// between returns the tokens between two offsets, and the directives just before them.
func (t *tokens) between(start, end int) []byte {
	first, last := t.index(start), t.index(end)
	for first > 0 && t.marks[first-1].is(token.COMMENT) {
		first--
	}
	to := len(t.text)
	if last < len(t.marks) {
		to = int(t.marks[last].at)
	}
	return t.text[t.marks[first].at:to]
}

// line counts real lines: a //line directive does not move what an editor opens.
func (t *tokens) line(offset int) int {
	line, _ := slices.BinarySearch(t.lines, offset+1)
	return line
}

// lastLine returns the line on which the token before an offset ends. The
// parser's own end is short by each carriage return in a raw string.
func (t *tokens) lastLine(end int) int {
	last := t.marks[t.index(end)-1]
	return t.line(int(last.offset)) + int(last.lines)
}
