//go:build cgo

package treesitter

import (
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Syntax implements [outline.Tokenizer].
func (l *language) Syntax(source []byte) *outline.Syntax {
	for _, load := range l.grammars {
		g := load()
		if root := g.parse(source); root != nil && !root.broken {
			t := &tokenizer{table: g.table, source: root.text, origin: root.start, line: int32(1 + strings.Count(string(source[:root.start]), "\n"))}
			t.steps(root)
			return &t.Syntax
		}
	}
	return nil
}

type tokenizer struct {
	outline.Syntax
	*table
	// source is the text from origin, which is on a line, to the end.
	source string
	origin int
	line   int32
	// guarded is set inside a "try", where any statement may decide whether another runs.
	guarded bool
}

func (t *tokenizer) token(n *node) {
	t.line += int32(strings.Count(t.source[:n.start-t.origin], "\n"))
	t.source, t.origin = t.source[n.start-t.origin:], n.start
	t.Tokens = append(t.Tokens, outline.Token{
		Text: n.spelling(), Line: t.line, Name: n.is(aName, aSelf, aSuper), Exit: !n.named && t.has("exits", n.text),
	})
}

// open starts a phrase. In a "try" no statement is one.
func (t *tokenizer) open(role outline.Role) (end func()) {
	if t.guarded && role != outline.Loop && role != outline.Closure {
		return func() {}
	}
	return t.Open(role)
}

// steps reads a block. An attribute belongs to the statement after it.
func (t *tokenizer) steps(block *node) {
	for i := 0; i < len(block.children); i++ {
		first := i
		for block.children[i].is(aTag) && i+1 < len(block.children) && block.children[i+1].named {
			i++
		}
		if child := block.children[i]; child.named && !child.is(aCase) {
			t.step(child, block.children[first:i])
		} else {
			t.read(child, true) // a case decides whether the later ones run, so it is part of its switch
		}
	}
}

func (t *tokenizer) step(n *node, attributes []*node) {
	role, inner := outline.Step, n
	if n.is(aStatement) && len(n.children) > 0 {
		inner = n.children[0]
	}
	if t.decides(inner) {
		role = outline.Control
	}
	defer t.open(role)()
	for _, attribute := range attributes {
		t.read(attribute, false)
	}
	t.read(n, role == outline.Control)
}

// read adds a node's tokens. It is a branch if it is run for its effect, by a statement that only decides.
func (t *tokenizer) read(n *node, branch bool) {
	switch {
	case n.text == ";" && t.is("optional-semicolons") || n.text == "":
		return
	case len(n.children) == 0 || n.is(aText):
		t.token(n)
		return
	case n.is(aFunction, aClosure):
		defer t.open(outline.Closure)()
	case n.is(aLoop, aGather):
		defer t.open(outline.Loop)()
	case n.is(aRecord) || n.field == "arguments" || n.is(aBlock) && !branch:
		defer t.open(outline.List)()
	case n.is(aPair, aKeyword):
		defer t.open(outline.Step)()
	case t.has("guards", n.name) && !t.guarded:
		t.guarded = true
		defer func() { t.guarded = false }()
	}
	if n.is(aBlock) {
		// Marks stand for the indentation, or the brackets, so that a statement cannot leave its block unseen.
		t.token(&node{kind: &kind{}, start: n.children[0].start, text: "{"})
		t.steps(n)
		t.Tokens = append(t.Tokens, outline.Token{Text: "}", Line: t.line})
		return
	}
	for _, child := range n.children {
		t.child(n, child, branch)
	}
}

func (t *tokenizer) child(n, child *node, branch bool) {
	switch {
	case n.field == "parameters" && child.named && !child.is(aTag):
		defer t.open(outline.Formal)()
		branch = false
	case branch && (!t.decides(child) && !child.is(aCase, aStatement) || !n.is(aCase) && words.In(child.field, "condition value right subject")):
		defer t.open(outline.List)()
		branch = false
	}
	t.read(child, branch)
}

// decides reports whether a node, as a statement, does nothing but choose which of those in it run.
func (t *tokenizer) decides(n *node) bool {
	return n.is(anIf, aLoop, aSwitch, aBlock) || t.has("clauses", n.name)
}
