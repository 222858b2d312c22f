//go:build cgo

package engine

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A preprocessed language is C or, if plus is set, C++. The two share a table.
type preprocessed struct {
	*language
	plus bool
}

// maxPieces bounds the declarations of one file that are reparsed alone to locate its errors.
const maxPieces = 1000

func (l preprocessed) Outline(source []byte) *outline.File {
	written, g := string(source), l.grammars[0]()
	t := translate(written)
	if t == nil || hasLoneCR(source) {
		return outline.PlainText(source)
	}
	t.dropConventions()
	t.closers = closers(t.code)
	t.declarations(0, len(t.code), "", 0)
	root := g.parse(t.text, written, 0)
	if root != nil && ignoreSemicolons(root) && t.isolateErrors(g, root, l.plus) {
		if root = g.parse(t.text, written, 0); root != nil {
			ignoreSemicolons(root)
		}
	}
	if root == nil {
		return outline.PlainText(source)
	}
	s := &shaper{translation: t, plus: l.plus, notes: map[*kind]note{}}
	return cmp.Or(read(dialect{imports: noImports, reshape: s.reshape, finish: s.finish}, g, t.text, written, root), outline.PlainText(source))
}

// ignoreSemicolons clears the errors that are only a missing semicolon, as after a macro that expands to a loop. It reports
// whether any error is left.
func ignoreSemicolons(n *node) bool {
	if n.broken && len(n.children) == 0 {
		n.broken = n.name != ";"
	} else if n.broken {
		had := n.name == "ERROR" || !slices.ContainsFunc(n.children, func(child *node) bool { return child.broken })
		for _, child := range n.children {
			had = ignoreSemicolons(child) || had
		}
		n.broken = had
	}
	return n.broken
}

// isolateErrors blanks out each body or declaration that has a syntax error, so that the error does not
// spread to its neighbours. It reports whether there was any.
func (t *translation) isolateErrors(g *grammar, root *node, plus bool) bool {
	valid := map[int]int{} // by the end of a node, the earliest start
	for n := range root.below() {
		if _, seen := valid[n.end()]; !seen && !n.broken && n.named && len(n.children) > 1 {
			valid[n.end()] = n.start
		}
	}
	before, tries := len(t.skipped), maxPieces
	parses := func(p piece) bool {
		text := t.text[p.start:p.end]
		if p.inClass {
			text = slices.Concat([]byte("struct a {"), text, []byte("};"))
		}
		if tries--; tries < 0 || !plus && p.inClass && p.body > 0 {
			return false
		}
		alone := g.parse(text, string(text), 0)
		return alone != nil && !ignoreSemicolons(alone)
	}
	for _, p := range t.pieces {
		if start, ok := valid[p.end]; ok && start >= p.start && strings.TrimSpace(string(t.text[p.start:start])) == "" || parses(p) {
			continue
		}
		if p.body > 0 && p.body+1 < p.end {
			if t.skip(p.body+1, p.end-1); parses(p) {
				continue
			}
		}
		t.skip(p.start, p.end)
	}
	return len(t.skipped) > before
}

// finish restores what was hidden from the grammar: each declaration's full extent, its conditions, and a digest
// of all its tokens.
func (s *shaper) finish(r *reader) {
	skipped := map[int]bool{}
	for _, span := range s.skipped {
		skipped[span.End+1] = true
	}
	headings := map[int]int{} // by the end of a declaration, the start of any macros before it
	for _, p := range s.pieces {
		headings[p.end] = p.start
	}
	for at, marks := range r.marks {
		for _, m := range marks {
			d, code, noted := &r.file.Decls[m.decl], r.lowered[m.decl], s.notes[at.kind]
			end := min(at.start+at.length, len(s.source))
			d.Start, d.End, d.Lead, d.Build = r.line(at.start), r.line(max(at.start, end-1)), 0, s.conditionAt(at.start)
			start, ok := headings[end]
			if !ok || start > at.start {
				start = at.start
			}
			sum := digest.New("tokens").Text(d.Build, d.Owner)
			for _, token := range lex(s.source[start:end], 0, true) {
				if token.isDirective() {
					token.text = joinTokens(lex(token.text, 0, false))
				}
				sum = sum.Text(token.text)
			}
			d.Digest, d.Selector, d.Test, d.Titles, d.Skipped = sum.Sum(), noted.signature, noted.test, noted.titles, noted.skipped
			if code.Flags |= noted.flags; skipped[end] && code.Op == outline.Func {
				code.Flags |= outline.Broken
			}
		}
	}
	for _, tokens := range s.hidden {
		r.file.Syntax.Kids = r.list(s.tokenTree(tokens), "", r.file.Syntax.Kids)
	}
	walk(r.file.Syntax, func(code *outline.Syntax) bool {
		if code.Op == outline.Func && code.Flags&outline.Macro != 0 {
			markPasted(code)
		}
		return true
	})
	slices.SortFunc(s.skipped, func(a, b outline.Span) int { return a.Start - b.Start })
	for _, span := range s.skipped {
		if last := len(r.file.Unparsed) - 1; last >= 0 && span.Start <= r.file.Unparsed[last].End {
			r.file.Unparsed[last].End = max(span.End, r.file.Unparsed[last].End)
		} else {
			r.file.Unparsed = append(r.file.Unparsed, span)
		}
	}
}

// markPasted marks the parameters of a macro whose arguments may become something other than a use of a name.
func markPasted(macro *outline.Syntax) {
	pasted := map[string]bool{}
	walk(kid(macro, outline.FuncBody), func(s *outline.Syntax) bool {
		if s.Op == outline.Select || s.Op == outline.Other {
			pasted[s.Text] = true
		}
		return true
	})
	for _, param := range members(macro, outline.FuncParams) {
		if name := kid(param, outline.LetPattern); name != nil && pasted[name.Text] {
			name.Flags |= outline.Unsure
		}
	}
}

// tokenTree makes nodes of tokens that are not known to be code: names, members, strings and calls.
func (s *shaper) tokenTree(tokens []lexeme) []*node {
	return s.tokenRange(tokens, closers(tokens), 0, len(tokens), 0)
}

func (s *shaper) tokenRange(tokens []lexeme, pairs []int, from, to, depth int) (nodes []*node) {
	text := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return tokens[i].text
	}
	for i := from; i < to; i++ {
		token := tokens[i]
		at := &node{start: token.start, text: token.text}
		switch {
		case token.text[0] == '"' && len(token.text) > 1:
			nodes = append(nodes, s.made("string_literal", at))
		case token.text[0] >= '0' && token.text[0] <= '9':
			nodes = append(nodes, s.made("number_literal", at))
		case !token.isWord() || text(i-1) == "#" || s.has("keywords", token.text) || words.In(token.text, qualifiers) || words.In(token.text, primitives):
		case text(i-1) == "##" || text(i+1) == "##" || s.declares(tokens[max(from, i-1)], i > from):
			nodes = append(nodes, s.made("pasted_token", at))
		case text(i-1) == "." || text(i-1) == "->" || text(i-1) == "::":
			nodes = append(nodes, s.made("selected_token", at, s.leaf("token", token.text, at)))
		case words.In(text(i-1), typeKeys):
			nodes = append(nodes, s.made("type_token", at, s.leaf("token", token.text, at)))
		case text(i+1) == "(" && depth < maxConditionals:
			call, last := s.made("token_call", at, as("function", s.made("token", at))), min(pairs[i+1], to)
			for start, j := i+2, i+2; j <= last && last > i+2; j++ {
				if j == last || text(j) == "," {
					parts := s.tokenRange(tokens, pairs, start, j, depth+1)
					if len(parts) != 1 {
						parts = []*node{s.made("tokens", at, parts...)}
					}
					call.children, start = append(call.children, parts[0]), j+1
				} else {
					j = min(pairs[j], last-1)
				}
			}
			nodes, i = append(nodes, call), last
		default:
			nodes = append(nodes, s.made("token", at))
		}
	}
	return nodes
}

// declares reports whether a token is a type after which a name is declared, and not used.
func (*shaper) declares(before lexeme, exists bool) bool {
	return exists && words.In(before.text, primitives)
}

// span returns a placeholder node that covers some tokens.
func (s *shaper) span(tokens []lexeme) *node {
	return &node{start: tokens[0].start, text: s.source[tokens[0].start:tokens[len(tokens)-1].end()]}
}

// macro makes a declaration of a #define.
func (s *shaper) macro(tokens []lexeme) *node {
	at, name, body := s.span(tokens), as("name", s.made("identifier", s.span(tokens[1:2]))), tokens[2:]
	var made *node
	if closing := slices.IndexFunc(body, func(l lexeme) bool { return l.text == ")" }); closing > 0 && body[0].text == "(" && body[0].start == name.end() {
		parameters := s.made("tokens", at)
		for i, token := range body[:closing] {
			switch place := s.span(body[i : i+1]); {
			case token.isWord() && body[i+1].text == ".":
				parameters.children = append(parameters.children, s.made("macro_rest", place))
			case token.isWord():
				parameters.children = append(parameters.children, s.made("macro_parameter", place))
			case token.text == "." && (body[i-1].text == "," || i == 1):
				parameters.children = append(parameters.children, s.leaf("macro_rest", "__VA_ARGS__", place))
			}
		}
		made = s.made("macro_function", at, name, as("parameters", parameters), as("body", s.made("tokens", at, s.tokenTree(body[closing+1:])...)))
	} else {
		made = s.made("macro_constant", at, name, as("value", s.made("tokens", at, s.tokenTree(body)...)))
	}
	if s.undefined[name.text] {
		s.notes[made.kind] = note{flags: outline.Unsure}
	}
	return made
}

// headedBy declares a body that follows a macro call, as in TEST(a, b) { ... }: as a test, or else
// as plain code.
func (s *shaper) headedBy(call []lexeme, at, body *node) *node {
	verb, body := call[0].text, as("body", body)
	name := func(i int) *node { return as("name", s.made("identifier", s.span(call[i:i+1]))) }
	var test *node
	noted := note{test: true}
	switch {
	case s.has("titled-tests", verb) && len(call) > 3 && call[2].text[0] == '"':
		title := s.made("string_literal", s.span(call[2:3]))
		test, noted.titles = s.made("function", at, as("name", title), body), []string{title.value()}
	case s.has("named-tests", verb) && len(call) > 3 && call[2].isWord() && (len(call) == 4 || !s.has("suite-tests", verb)):
		test = s.made("function", at, name(2), body)
	case s.has("suite-tests", verb) && len(call) > 5 && call[2].isWord() && call[4].isWord():
		if test = s.made("function", at, name(4), body); strings.HasPrefix(call[4].text, "DISABLED_") {
			noted.skipped = "DISABLED_"
		}
		noted.flags, s.notes[test.kind] = outline.Private, noted
		if !s.plus || !s.has("fixture-tests", verb) {
			return s.made("suite", at, as("type", name(2)), as("body", s.made("group", at, test)))
		}
		return s.made("outside", at, as("type", name(2)), as("scope", s.made("type_identifier", name(2))), as("body", s.made("group", at, test)))
	default:
		return s.made("headed_block", at, append(s.tokenTree(call), body)...)
	}
	s.notes[test.kind] = noted
	return test
}

// headers is the project of C or of C++.
type headers struct {
	project
	plus bool
}

func newHeaders(plus bool) func(parsed.Files, claim.World) outline.Project {
	return func(files parsed.Files, world claim.World) outline.Project {
		return headers{project{files, world}, plus}
	}
}

//go:embed builtins/cpp.txt
var cppBuiltins string

func (h headers) Traits() outline.Traits {
	traits := outline.Traits{Family: "c", Global: true, Includes: true}
	if h.plus {
		traits.ImplicitSelf, traits.Overloads, traits.Builtins, traits.Index = true, true, cppBuiltins, "operator[]"
		traits.Standard = func(path string) bool { return path == "std" || path == "testing" }
	}
	return traits
}

func (headers) Name(file string) string { return dotted(file, "") }

func (headers) IsTest(file string) bool {
	name := stem(file)
	return inFolder(file, "test tests unittest unittests") || strings.HasPrefix(name, "test_") ||
		slices.ContainsFunc([]string{"_test", "_tests", "-test", "_unittest", "Test", "Tests", ".test"}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// Import finds a header beside the file, or else the nearest one whose path has the given suffix. Include
// paths are not known, so if two are equally near, neither is chosen.
func (h headers) Import(from, header string) (string, bool) {
	name, system := strings.CutPrefix(header, "<")
	if file, ok := h.existing(path.Join(path.Dir(from), name)); ok && !system {
		return file, true
	}
	suffix := path.Clean("/" + name)
	var found []string
	for _, file := range h.files.Named(path.Base(name)) {
		root, ok := strings.CutSuffix("/"+file.Path, suffix)
		if ok && (!system || strings.Contains(name, "/") || words.In(path.Base(root), ". include inc src lib")) {
			found = append(found, file.Path)
		}
	}
	for folder := range folders.Above(from) {
		near := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return folder != "." && !strings.HasPrefix(file, folder+"/") })
		if len(near) > 0 {
			return near[0], len(near) == 1
		}
	}
	return "", false
}

func (headers) TestPlan(_ string, test *outline.Decl) (claim.TestPlan, error) {
	if !test.Test || test.Skipped != "" {
		return claim.TestPlan{}, errors.New("it is not an enabled test of GoogleTest, Catch2 or their like")
	}
	return claim.TestPlan{}, fmt.Errorf("%w: C and C++ tests are run by a program that the build produces, and Needle does not read build files", parsed.ErrNoCommand)
}
