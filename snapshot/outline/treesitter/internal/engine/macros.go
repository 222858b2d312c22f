//go:build cgo

package engine

import (
	"cmp"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

func isTree(n *node, open string) bool {
	return n.name == "token_tree" && strings.HasPrefix(n.text, open)
}

// tokens returns what is between the brackets of a token tree.
func tokens(tree *node) []*node {
	if tree == nil || len(tree.children) < 2 {
		return nil
	}
	return tree.children[1 : len(tree.children)-1]
}

// spelling returns the source of some tokens.
func (r *reader) spelling(run []*node) string { return r.source[run[0].start:run[len(run)-1].end()] }

// reparse parses text from an offset in the file, with other text around it. It returns nil if that has an error.
func (r *reader) reparse(before, text, after string, offset int) *node {
	const overhead = 32
	if r.visits -= overhead + len(text); r.visits < 0 {
		return nil
	}
	source := before + text + after
	if root := r.parse([]byte(source), source, offset-len(before)); root != nil && !root.broken {
		return root
	}
	return nil
}

// An expansion is a run of items among a macro's tokens, with the cfg condition that builds them and that condition's
// tokens.
type expansion struct {
	root      *node
	condition string
	heading   []*node
}

// expand finds the items that a macro is given: all its tokens, or those of each branch of "if #[cfg(a)] { ... } else { ... }".
func (r *reader) expand(macro *node) (found []expansion) {
	add := func(run []*node, condition string, heading []*node) {
		if r.visits -= len(condition); len(run) == 0 || r.visits < 0 {
			return
		}
		written := r.spelling(run)
		source := []byte(written)
		r.respell(source, macro.lastName())
		r.visits -= len(source)
		root := r.parse(source, written, run[0].start)
		isItem := func(n *node) bool { return !n.is(aStatement, aLet) || n.first("0").is(aMacro) }
		if root != nil && !root.broken && !slices.ContainsFunc(root.children, func(n *node) bool { return !isItem(n) }) {
			found = append(found, expansion{root, condition, slices.Clip(heading)})
		}
	}
	run := tokens(macro.part("arguments"))
	if len(run) == 0 || run[0].text != "if" {
		add(run, "", nil)
	} else {
		var own, earlier string
		var heading []*node
		for _, n := range run {
			if predicate := tokens(n); isTree(n, "[") && len(predicate) == 2 {
				own, heading = "all"+strings.Join(strings.Fields(predicate[1].text), ""), append(heading, n)
			} else if isTree(n, "{") {
				add(tokens(n), bothConditions(earlier, own), heading)
				own, earlier = "", bothConditions(earlier, "not("+own+")")
			}
		}
	}
	r.expansions[macro.place()] = found
	return found
}

// macro lowers an invocation, given its name and its tokens.
func (r *reader) macro(it item, run []*node) *outline.Syntax {
	name, callee := it.lastName(), r.lower(it.part("name"), "")
	callee.Flags |= outline.Macro
	call := &outline.Syntax{Op: outline.Call, Flags: outline.Macro, Line: callee.Line, Kids: []*outline.Syntax{callee}}
	if expansions := r.expansions[it.place()]; len(expansions) > 0 {
		all := flat(call.Line, call)
		for _, e := range expansions {
			all.Kids = r.list(e.root.children, "", all.Kids)
		}
		return all
	}
	if len(run) > 0 && run[len(run)-1].text == "," {
		run = run[:len(run)-1]
	}
	var whole *node
	switch comma := slices.IndexFunc(run, func(n *node) bool { return n.text == "," }); {
	case r.has("list-macros", name) && len(run) == 0:
		return &outline.Syntax{Op: outline.List, Line: call.Line}
	case len(run) == 0 || r.has("quoting-macros", name):
		return call
	case r.has("list-macros", name):
		whole = r.reparse("[", r.spelling(run), "];", run[0].start)
	case r.has("matching-macros", name) && comma > 0:
		text, at := r.spelling(run), run[comma].start-run[0].start
		whole = r.reparse("match ", text[:at]+"{"+text[at+1:], "=>true}", run[0].start)
	}
	if whole != nil {
		return r.lower(whole.first("0"), "")
	}
	call.Kids = append(call.Kids, r.arguments(run)...)
	if position, _ := strconv.Atoi(r.lookup("format-positions", name)); position+1 < len(call.Kids) {
		r.addHoles(call.Kids[position+1], call.Kids[position+1:], run[len(run)-1].end())
	}
	return call
}

// word marks the bare words of an attribute, which name macros or nothing, and never a function or a type.
func word(s *outline.Syntax) *outline.Syntax {
	switch opOf(s) {
	case outline.Name, outline.Select:
		s.Flags |= outline.Macro
	case outline.Call:
		if word(s.Kids[0]); !words.In(lastText(s), "case values test_case") { // these take values
			for _, argument := range s.Kids[1:] {
				word(argument)
			}
		}
	}
	return s
}

// addHoles adds to a format string the names in its braces, except those of keyword arguments. end is the macro's end
// offset.
func (r *reader) addHoles(format *outline.Syntax, arguments []*outline.Syntax, end int) {
	if opOf(format) != outline.String {
		return
	}
	line, rest := format.Line, r.source[min(r.lines[format.Line-1], end):end]
	for _, hole := range strings.Split(strings.ReplaceAll(format.Text, "{{", ""), "{")[1:] {
		name := hole[:max(0, strings.IndexAny(hole, ":}"))]
		if before, after, found := strings.Cut(rest, "{"+name); found { // the text has lost which line ends were escapes
			line, rest = line+strings.Count(before, "\n"), after
		}
		if token.IsIdentifier(name+"_") && name != "" &&
			!slices.ContainsFunc(arguments, func(s *outline.Syntax) bool { return opOf(s) == outline.Pair && s.Text == name }) {
			format.Kids = append(format.Kids, &outline.Syntax{Op: outline.Name, Line: line, Text: name})
		}
	}
}

// arguments lowers the tokens of a macro or an attribute: as arguments or statements if they parse as those, and else piece by piece.
func (r *reader) arguments(run []*node) (lowered []*outline.Syntax) {
	if len(run) == 0 {
		return nil
	}
	if len(run) == 1 && run[0].is(aName, aText) {
		return r.list(run, "", nil)
	}
	if root := r.reparse("f(", r.spelling(run), ");", run[0].start); root != nil {
		return r.list(root.find("0/0/arguments/*"), "argument", nil)
	}
	if slices.ContainsFunc(run, func(n *node) bool { return n.text == ";" || isTree(n, "{") }) {
		if root := r.reparse("{", r.spelling(run), "}", run[0].start); root != nil {
			return r.list(root.operands(), "", nil)
		}
	}
	start := 0
	for i, n := range run {
		if !n.named && words.In(n.text, ", ; => :") {
			if n.text != ":" || i != start+1 || !run[start].is(aName) { // not a label
				lowered = append(lowered, r.arguments(run[start:i])...)
			}
			start = i + 1
		}
	}
	if start > 0 {
		return append(lowered, r.arguments(run[start:])...)
	}
	return []*outline.Syntax{{Op: outline.Other, Line: r.line(run[0].start), Kids: r.chains(run, r.arguments)}}
}

// chains reads tokens that do not parse as names, with what is selected from them and passed to them.
func (r *reader) chains(run []*node, inside func([]*node) []*outline.Syntax) (operands []*outline.Syntax) {
	var last *outline.Syntax
	for i, n := range run {
		previous, next := run[max(0, i-1)].text, run[min(i+1, len(run)-1)].text
		s := &outline.Syntax{Op: outline.Other, Line: r.line(n.start)}
		switch r.visits--; {
		case n.is(aName) && (previous == "." || previous == "::"):
			s.Op, s.Text, s.Kids = outline.Select, n.lastName(), []*outline.Syntax{cmp.Or(last, &outline.Syntax{Op: outline.Other})}
		case isTree(n, "(") && last != nil:
			s.Op, s.Kids = outline.Call, append([]*outline.Syntax{last}, inside(tokens(n))...)
		case last != nil && words.In(n.text, ". :: ! ?"):
			continue
		case opOf(last) == outline.Select && words.In(n.text, "= += -= |="):
			s.Op, s.Kids = outline.Assign, []*outline.Syntax{last, {Op: outline.Other, Line: s.Line}}
		case n.is(aName) && previous == "mod" && next == ";":
			s.Text, last = modLine(n.text), nil
		case n.text == "$crate":
			s.Op, s.Text, last = outline.Name, "crate", nil
		case n.is(aName, aSelf, aText) && !words.In(previous, "$ # ' fn let mod") && !words.In(next, ": ="):
			if s, last = r.lower(n, ""), nil; s == nil {
				return nil
			}
			s.Flags |= outline.Unsure
		case n.is(aText) || !n.named:
			last = nil
			continue
		default:
			s.Kids, last = inside(tokens(n)), nil
		}
		if last != nil {
			operands = operands[:len(operands)-1]
		}
		if operands, last = append(operands, s), s; i%maxDepth == maxDepth-1 {
			last = nil
		}
	}
	return operands
}

// modLine is the text of the node for "mod name;" among tokens that do not parse.
func modLine(name string) string { return "mod " + name }

// expansion lowers what a macro is defined as, which never parses.
func (r *reader) expansion(run []*node) []*outline.Syntax { return r.chains(run, r.expansion) }

// macroTests declares the tests that name!(test, ...) and name! { test: ..., ... } may generate.
// The project decides whether the macro really makes tests, since only it can find the definition.
func (r *reader) macroTests(it item, in *scope) bool {
	run := tokens(it.part("arguments"))
	starts := func(i int, signs string) bool {
		return i+1 < len(run) && run[i].is(aName) && !isCapital(run[i].text) && words.In(run[i+1].text, signs) &&
			(i == 0 || run[i-1].text == "," || run[i-1].text == ";")
	}
	if !starts(0, ", : =>") || in.is(anImpl, aClass, anInterface) {
		return false
	}
	several := run[1].text != ","
	for start, end := 0, 1; start < len(run) && r.visits >= 0; start, end = end, end+1 {
		for end < len(run) && (!several || !starts(end, run[1].text)) {
			end++
		}
		entry := it
		if several {
			entry.whole = compose("", run[start:end]...)
		}
		index := r.add(outline.Statements, run[start].lastName(), entry, in, asTokens)
		d := &r.file.Decls[index]
		d.Test, d.Selector = true, it.lastName()
		d.Testing = d.Testing || words.AnyIn(d.Selector, "test tests")
		r.latest(it.node).tokens = run[start+2 : end]
	}
	return true
}

// makesTests is the Selector of a macro that makes a test of its first name.
const makesTests = "#[test]"

// definesTests reports whether a macro's first rule has #[test] fn $first, which it neither ignores nor puts in a module.
func definesTests(definition *node) bool {
	var first, previous string
	marked := false
	for n := range definition.first("macro_rule").below() {
		if n.name == "metavariable" && first == "" {
			first = n.text
		}
		if len(n.children) > 0 {
			continue
		}
		if n.text == "ignore" || n.text == "mod" || n.text == "cfg" {
			return false
		}
		if marked && previous == "fn" && n.text == first {
			return true
		}
		marked, previous = marked || n.text == "test", n.text
	}
	return false
}
