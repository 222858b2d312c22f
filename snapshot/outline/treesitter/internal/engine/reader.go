//go:build cgo

package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// These bound the work on one file. A nested declaration is visited once for each declaration that
// contains it.
const (
	baseVisits    = 1 << 20
	visitsPerByte = 16
	maxVisits     = 1 << 25
)

// A reader builds the outline of one file: first its imports, then its declarations, and then its code.
type reader struct {
	dialect
	*grammar
	// source is the code in the whole file.
	source string
	whole  []byte
	root   *node
	file   *outline.File
	lines  []int // the offset at which each starts
	// origin is the offset after any byte order mark.
	origin int
	// declared has the index of the first declaration of each full name.
	declared map[string]int
	// marks says what was made of each node that is declared or left unparsed.
	marks map[place][]mark
	// expansions has the items that are written in each macro which is itself an item.
	expansions map[place][]expansion
	// lowered has the node of each declaration.
	lowered []*outline.Syntax
	// signature is the index of the latest function, if that is only a signature.
	signature int
	visits    int
	// focused has the tests that are marked to run alone, or are in a suite that is.
	focused map[int]bool
	// collected has what pytest makes of each class, and under nil of the file.
	collected map[*node]collection
}

// A place identifies a node, and is the same for its copies.
type place struct {
	start, length int
	kind          *kind
}

func (n *node) place() place { return place{n.start, len(n.text), n.kind} }

// A mark ties a node to its declaration, and names the mode in which it is lowered.
type mark struct {
	decl int
	mode string
	// broken marks a declaration whose body did not parse, and method one that has a receiver.
	broken, method bool
	// tokens are the declaration's share of a macro's.
	tokens []*node
}

// The modes of a mark that are the engine's own, and no table's.
const (
	asCode     = "(code)"
	asPart     = "(part of a pattern)"
	asTokens   = "(tokens)"
	asUnparsed = "(unparsed)"
)

// A scope is what declarations are written in.
type scope struct {
	outer *scope
	owner string
	// item is the class, impl, namespace or function, if any.
	item
	build   string
	testing bool
	// header digests what the declarations inherit, such as an impl's trait or a suite's title.
	header [32]byte
	suite  suite
	// function is the one to which an import is confined.
	function *node
}

func read(d dialect, g *grammar, whole []byte, source string, root *node) *outline.File {
	r := &reader{dialect: d, grammar: g, whole: whole, source: source, root: root, file: &outline.File{}, lines: []int{0},
		declared: map[string]int{}, marks: map[place][]mark{}, expansions: map[place][]expansion{},
		focused: map[int]bool{}, collected: map[*node]collection{},
		visits: min(baseVisits+visitsPerByte*len(source), maxVisits)}
	for i := range len(source) {
		if source[i] == '\n' {
			r.lines = append(r.lines, i+1)
		}
	}
	r.origin = len(source) - len(strings.TrimPrefix(source, "\uFEFF"))
	r.file.Decls = []outline.Decl{{Kind: outline.Module, Start: 1, End: 1}}
	top := &scope{}
	if r.reshape != nil {
		r.reshape(r)
	}
	r.gatherImports(root, top)
	r.items(root.children, top)
	r.skipUnfocused()
	r.lowerFile()
	if r.visits < 0 {
		return nil
	}
	if root.broken && len(r.file.Unparsed) == 0 {
		r.file.Unparsed = []outline.Span{{Start: root.end(), End: len(source)}}
	}
	return r.file
}

// gatherImports comes first, since a name may be used above its import.
func (r *reader) gatherImports(n *node, in *scope) {
	if !n.broken && r.imports(r, n, in) {
		n.kind = &kind{rule: rule{role: anImport}, name: n.name, named: true}
		return
	}
	if n.is(aMacro) && in.function == nil {
		for _, e := range r.expand(n) {
			r.gatherImports(e.root, in)
		}
		return
	}
	if n.is(aNamespace) {
		in = &scope{outer: in, owner: qualify(in.owner, n.part("name").lastName()), function: in.function}
	} else if n.is(aFunction, aClosure) {
		in = &scope{outer: in, owner: in.owner, function: n}
	}
	for _, child := range n.children {
		if len(child.children) > 0 {
			r.gatherImports(child, in)
		}
	}
}

// bindImport makes a name stand for a module, or for a dotted member of one.
func (r *reader) bindImport(in *scope, name, path, member string) {
	imported := outline.Import{Name: name, Path: path, Member: member, Within: in.owner, Local: r.is("local-imports")}
	if f := in.function; f != nil {
		imported.Start, imported.End, imported.Local = r.line(f.start), r.line(f.end()-1), true
	}
	r.file.Imports = append(r.file.Imports, imported)
}

func qualify(owner, name string) string {
	if owner == "" || name == "" {
		return owner + name
	}
	return owner + "." + name
}

func (r *reader) line(offset int) int {
	line, _ := slices.BinarySearch(r.lines, offset+1)
	return line
}

// items reads the children of a file or of a body.
func (r *reader) items(nodes []*node, in *scope) {
	var attributes []*node
	for _, n := range nodes {
		switch {
		case n.is(aTag) && !n.broken && strings.HasPrefix(n.text, "#!"):
			if in.build = r.condition(in, []*node{n}); in.outer == nil {
				r.file.Build = in.build
			}
		case n.is(aTag) && !n.broken:
			attributes = append(attributes, n)
		case n.named || n.broken || in.outer == nil && r.root.name == "ERROR":
			r.item(item{n, n, attributes}, in)
			attributes = nil
		}
	}
}

func (r *reader) item(written item, in *scope) {
	if r.root.broken && !r.parsedCorrectly(written, in) {
		r.unparsed(written)
		return
	}
	for _, it := range written.unwrap() {
		if it.is(anImport, ignored, aModifier) || r.declaration(it, in) || r.variable(it, in) || r.suiteCall(it, in) {
			continue
		}
		if it.is(aMacro) && r.macroTests(it, in) {
			continue
		}
		r.statements(it, in)
		for _, e := range r.expansions[it.place()] {
			inner := *in
			inner.build = bothConditions(r.condition(in, it.attributes), e.condition)
			inner.header = digestOf(in.header, append(e.heading, it.part("name"))...)
			r.items(e.root.children, &inner)
		}
	}
}

// add appends a declaration, and returns its index.
func (r *reader) add(kind outline.Kind, name string, it item, in *scope, mode string) int {
	last := it.whole
	for len(last.children) > 0 && !last.is(aText) && last.children[len(last.children)-1].text != "" {
		last = last.children[len(last.children)-1] // a block may end in comments
	}
	d := outline.Decl{
		Kind: kind, Owner: in.owner, Name: name, Inner: in.is(aFunction, aClosure),
		Start: r.line(max(keyword(it.whole), it.whole.start)), End: r.line(max(last.start, last.end()-1)),
		Digest: digestOf(in.header, append([]*node{it.whole, it.typed()}, it.attributes...)...),
		Build:  r.condition(in, it.attributes),
	}
	r.visits -= (max(0, it.whole.end()-it.opening().start) + len(d.Owner) + len(d.Name) + len(d.Build)) / 4
	d.Lead, d.Testing = d.Start-r.line(it.opening().start), in.testing || onlyInTests(d.Build)
	index := len(r.file.Decls)
	if _, ok := r.declared[d.FullName()]; !ok {
		r.declared[d.FullName()] = index
	}
	m := mark{decl: index, mode: mode, broken: it.whole.broken && r.isUnparsed(r.bodyOf(it))}
	if m.broken { // no token of it can be trusted
		d.Digest = digest.New("broken").ID(d.Digest).Text(it.whole.text).Sum()
	}
	r.file.Decls, r.marks[it.place()] = append(r.file.Decls, d), append(r.marks[it.place()], m)
	return index
}

// latest returns the mark that was last made for a node.
func (r *reader) latest(n *node) *mark {
	if marks := r.marks[n.place()]; len(marks) > 0 {
		return &marks[len(marks)-1]
	}
	return &mark{}
}

// enter returns the scope inside a declaration.
func (r *reader) enter(index int, it item, outer *scope) *scope {
	in, d := *outer, &r.file.Decls[index]
	in.outer, in.owner, in.item, in.build, in.testing = outer, d.FullName(), it, d.Build, d.Testing
	return &in
}

// statements makes a declaration of code that declares nothing. It is named after its first call
// and first string, so that the name survives edits to its neighbours.
func (r *reader) statements(it item, in *scope) {
	var called, text string
	for n := range it.below() {
		if called == "" && n.is(aCall, aMacro) {
			called = n.lastName()
		}
		if n.is(aText) && len(n.text) > len(`"-x"`) {
			text = n.value()
			break
		}
	}
	if in.outer == nil || it.mentions() {
		r.add(outline.Statements, label(cmp.Or(called, "code"), text), it, in, asCode)
	}
	r.conditionalConstants(it.node, in)
	r.nested(it.node, in)
}

// mentions reports whether a node has a name or a string in it. That of a macro does not count.
func (n *node) mentions() bool {
	if n.is(aMacro) {
		return slices.ContainsFunc(tokens(n.part("arguments")), func(token *node) bool { return token.named })
	}
	return n.is(aName, aText) || slices.ContainsFunc(n.children, (*node).mentions)
}

// label makes a synthetic name, which cannot collide with one in the source and has none of a
// symbol's separators.
func label(verb, text string) string {
	const most = 40
	name := strings.Join(strings.FieldsFunc(verb+" "+text, func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}), " ")
	return "<" + strings.TrimSpace(name[:min(len(name), most)]) + ">"
}
