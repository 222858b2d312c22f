//go:build cgo

package engine

import (
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// The budget is in steps, so that a file is read or refused alike on every run.
const (
	// stepsPerReport is how often tree-sitter calls back.
	stepsPerReport = 100
	baseSteps      = 4000
	stepsPerByte   = 3
	// maxSteps is enough for well over a megabyte of ordinary code.
	maxSteps = 1 << 20
	// errorWeight is the cost of a step while the parser recovers from an error.
	errorWeight = 8
	// maxOpen bounds the parentheses that are open at once. Recovering from unclosed ones at the end of a
	// file counts as one step, but takes more than linear time.
	maxOpen = 4 * maxDepth
	// trivial is the size up to which no source needs a budget.
	trivial = 128
	// chunk is how much the parser is given at once. The bindings copy each chunk, and keep it to the end.
	chunk = 4 << 10
	// maxDepth is the deepest nesting that is read. Anything deeper counts as an error.
	maxDepth = 1000
)

// A grammar is a loaded parser, with its names at hand so that no node costs a C string.
type grammar struct {
	*table
	language *sitter.Language
	kinds    []kind
	fields   []string
}

// A kind is what the nodes of one symbol share.
type kind struct {
	rule
	name  string
	named bool
	// lowerings has the table's rules for the kind, by mode.
	lowerings map[string][]lowering
}

func loadGrammar(pointer unsafe.Pointer, t *table) *grammar {
	g := &grammar{table: t, language: sitter.NewLanguage(pointer), fields: []string{""}}
	for id := range uint16(g.language.NodeKindCount()) {
		k := kind{name: g.language.NodeKindForId(id), named: g.language.NodeKindIsNamed(id)}
		if k.named = k.named || g.has("placeholders", k.name); k.named {
			k.rule, k.lowerings = g.rules[k.name], g.lowerings[k.name]
		}
		g.kinds = append(g.kinds, k)
	}
	g.kinds = append(g.kinds, kind{name: "ERROR", named: true})
	for id := range uint16(g.language.FieldCount()) {
		g.fields = append(g.fields, g.language.FieldNameForId(id+1))
	}
	return g
}

// parse returns a copy of a tree in Go's memory, or nil if the budget ran out. The nodes take their
// text from written, which is as long as the source, and which starts at an offset in its file.
func (g *grammar) parse(source []byte, written string, offset int) *node {
	if opensTooMany(source) {
		return nil
	}
	parser := sitter.NewParser()
	defer parser.Close()
	if parser.SetLanguage(g.language) != nil {
		return nil
	}
	// The bindings never free the options, so the callback must not retain the source.
	left := new(min(baseSteps+stepsPerByte*len(source), maxSteps))
	// The parser may ask for a chunk again. Of ordinary Kotlin it has asked for more than 16 times the size.
	reads := 64 + 16*len(source)/chunk + min(len(source)/32, 4096)
	var options *sitter.ParseOptions
	if len(source) > trivial {
		options = &sitter.ParseOptions{ProgressCallback: func(state sitter.ParseState) bool {
			if *left -= stepsPerReport; state.HasError {
				*left -= stepsPerReport * (errorWeight - 1)
			}
			return *left < 0
		}}
	}
	tree := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		if reads--; reads < 0 || offset >= len(source) {
			return nil
		}
		return source[offset:min(offset+chunk, len(source))]
	}, nil, options)
	if tree == nil {
		return nil
	}
	defer tree.Close()
	if reads < 0 {
		return nil
	}
	cursor := tree.Walk()
	defer cursor.Close()
	return (&copier{grammar: g, cursor: cursor, source: written, offset: offset}).copy(true, 0)
}

func opensTooMany(source []byte) bool {
	open := 0
	for _, b := range source {
		if b == '(' {
			open++
		} else if b == ')' && open > 0 {
			open--
		}
		if open > maxOpen {
			return true
		}
	}
	return false
}

// A copier copies a tree into Go's memory, visiting each node once, since every access to one is a
// cgo call.
type copier struct {
	*grammar
	cursor *sitter.TreeCursor
	source string
	offset int
	slab   []node
	stack  []*node
}

func (c *copier) copy(suspect bool, depth int) *node {
	if len(c.slab) == 0 {
		c.slab = make([]node, min(256, 8+len(c.source)/4))
	}
	n, original := &c.slab[0], c.cursor.Node()
	c.slab = c.slab[1:]
	n.kind = &c.kinds[min(int(original.KindId()), len(c.kinds)-1)]
	start, end := original.ByteRange()
	n.start, n.text, n.field = c.offset+int(start), c.source[start:end], c.fields[c.cursor.FieldId()]
	n.broken = suspect && (original.HasError() || n.name == "ERROR") || depth > maxDepth
	if !n.named || n.role == aComment || n.role == aName || depth > maxDepth || !c.cursor.GotoFirstChild() {
		return n
	}
	suspect, first := n.broken, len(c.stack)
	for more := true; more; more = c.cursor.GotoNextSibling() {
		if child := c.copy(suspect, depth+1); child.role != aComment && !c.isDocstring(child) {
			c.stack, n.broken = append(c.stack, child), n.broken || child.broken
		}
	}
	c.cursor.GotoParent()
	n.children, c.stack = append([]*node(nil), c.stack[first:]...), c.stack[:first]
	return n
}

func (c *copier) isDocstring(n *node) bool {
	return n.role == aStatement && len(n.children) == 1 && n.children[0].role == aText && !n.broken &&
		c.is("docstrings") && !n.children[0].hasChild(aHole)
}
