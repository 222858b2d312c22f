//go:build cgo

package treesitter

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// These bound the work on one file. A nested declaration is read again for each that it is in.
const (
	baseVisits    = 1 << 20
	visitsPerByte = 16
	maxVisits     = 1 << 25
)

// A reader builds the outline of one file.
type reader struct {
	dialect
	*table
	root  *node
	file  *outline.File
	lines []int // the offset at which each starts
	// origin is the offset after any byte order mark.
	origin int
	// aliases has the declared name of each that an import renames.
	aliases  map[string]string
	imported map[string]bool
	// declared has the index of the first declaration of each full name.
	declared map[string]int
	// stored has the type of the first value that is assigned to each field of self.
	stored map[string]*outline.Expr
	// signature is the index of the latest function, if that is only a signature.
	signature int
	visits    int
	// focused has the tests that are marked to run alone, or are in a suite that is.
	focused map[int]bool
	// collected has what pytest makes of each class, and under nil of the file.
	collected map[*node]collection
}

// A scope is what declarations are written in.
type scope struct {
	outer *scope
	owner string
	// item is the class, impl, namespace or function, if any.
	item
	// names is where a bare name is sought before the file, and self the type of the receiver.
	names, self *outline.Expr
	// captured has the locals and type parameters of what lies round it.
	captured map[string]*outline.Expr
	build    string
	testing  bool
	// header digests what the declarations inherit, such as an impl's trait or a suite's title.
	header [32]byte
	suite  suite
}

func read(d dialect, t *table, source []byte, root *node) *outline.File {
	r := &reader{dialect: d, table: t, root: root, file: &outline.File{}, lines: []int{0},
		aliases: map[string]string{}, imported: map[string]bool{}, declared: map[string]int{}, focused: map[int]bool{},
		stored: map[string]*outline.Expr{}, collected: map[*node]collection{},
		visits: min(baseVisits+visitsPerByte*len(source), maxVisits)}
	for i, b := range source {
		if b == '\n' {
			r.lines = append(r.lines, i+1)
		}
	}
	r.origin = len(source) - len(bytes.TrimPrefix(source, []byte("\uFEFF")))
	r.file.Decls = []outline.Decl{{Kind: outline.Module, Start: 1, End: 1}}
	top := &scope{}
	r.gatherImports(root, top)
	r.items(root.children, top)
	r.skipUnfocused()
	if r.visits < 0 {
		return draft.PlainText(source)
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
	if n.is(aNamespace) {
		in = &scope{outer: in, owner: qualify(in.owner, n.part("name").lastName())}
	}
	for _, child := range n.children {
		if len(child.children) > 0 {
			r.gatherImports(child, in)
		}
	}
}

// bindImport makes a name stand for a module, or for a dotted member of one.
func (r *reader) bindImport(in *scope, name, path, member string) {
	r.file.Imports = append(r.file.Imports, outline.Import{
		Name: strings.Clone(name), Path: strings.Clone(path), Member: strings.Clone(member), Within: in.owner,
	})
	r.imported[name] = true
	if last := member[strings.LastIndexByte(member, '.')+1:]; last != "" && last != name && last != outline.Default && path != "" {
		r.aliases[name] = strings.Clone(last)
	}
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
	if r.root.broken && !r.trusts(written, in) {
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
	}
}

// add appends a declaration, and returns a walker to fill it in.
func (r *reader) add(kind outline.Kind, name string, it item, in *scope) *walker {
	last := it.whole
	for len(last.children) > 0 && !last.is(aText) && last.children[len(last.children)-1].text != "" {
		last = last.children[len(last.children)-1] // a block may end in comments
	}
	d := outline.Decl{
		Kind: kind, Owner: in.owner, Name: name, Inner: in.is(aFunction, aClosure),
		Start: r.line(max(keyword(it.whole), it.whole.start)), End: r.line(max(last.start, last.end()-1)),
		Digest: digestOf(in.header, append([]*node{it.whole, it.part("type")}, it.attributes...)...),
		Build:  r.condition(in, it.attributes),
	}
	r.visits -= (max(0, it.whole.end()-it.opening().start) + len(d.Owner) + len(d.Name) + len(d.Build)) / 4
	d.Lead, d.Testing = d.Start-r.line(it.opening().start), in.testing || onlyInTests(d.Build)
	if _, ok := r.declared[d.FullName()]; !ok {
		r.declared[d.FullName()] = len(r.file.Decls)
	}
	r.file.Decls = append(r.file.Decls, d)
	return newWalker(r, len(r.file.Decls)-1, in)
}

// statements makes a declaration of code that declares nothing. It is named for
// its first call and first string, so that its neighbours may come and go.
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
	w := r.add(outline.Statements, label(cmp.Or(called, "code"), text), it, in)
	r.conditionalConstants(it.node, in)
	w.attributes(it.attributes)
	w.statement(it.node, outline.NoGroup)
	if len(w.Decl.Uses) == 0 && in.outer != nil {
		r.file.Decls = r.file.Decls[:w.index]
	} else {
		w.finish()
	}
	inner := *in
	inner.captured = w.captures()
	r.nested(it.node, &inner)
}

// label makes a name that no source can spell, and that has nothing with a meaning in a symbol.
func label(verb, text string) string {
	const most = 40
	name := strings.Join(strings.FieldsFunc(verb+" "+text, func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}), " ")
	return "<" + strings.TrimSpace(name[:min(len(name), most)]) + ">"
}
