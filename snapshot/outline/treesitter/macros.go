//go:build cgo

package treesitter

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// macro reads an invocation as a call, since most take expressions.
func (w *walker) macro(n *node, group int32) *outline.Expr {
	arguments := expressions(n.part("arguments"))
	if len(arguments) == 0 || n.part("name") == nil {
		return nil
	}
	for _, argument := range arguments {
		if argument.is(aText) {
			arguments = append(arguments, w.formatted(argument)...)
		}
	}
	if w.has("list-macros", n.lastName()) {
		return w.composite(compose(aList, arguments...), group, nil, outline.Read)
	}
	if n.lastName() == "matches" {
		return w.operandsOf(compose("", arguments...), group, outline.Compared)
	}
	w.call(compose(aCall, as("function", n.part("name")), as("arguments", compose("", arguments...))), group)
	return nil
}

// formatted returns the locals that a format string names in braces.
func (w *walker) formatted(text *node) []*node {
	var names []*node
	for _, hole := range strings.Split(strings.ReplaceAll(text.text, "{{", ""), "{")[1:] {
		if end := strings.IndexAny(hole, ":}"); end > 0 && w.Bindings[hole[:end]] != nil {
			names = append(names, &node{kind: &kind{rule: rule{role: aName}, named: true}, text: hole[:end], start: text.start})
		}
	}
	return names
}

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

// expressions makes what it can of a token tree: paths, members, calls, struct literals and assignments.
func expressions(tree *node) []*node {
	var list []*node
	for rest := tokens(tree); len(rest) > 0; {
		end := slices.IndexFunc(rest, func(n *node) bool { return n.text == "," || n.text == ";" })
		if end < 0 {
			end = len(rest)
		}
		if e := expression(rest[:end]); e != nil {
			list = append(list, e)
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return list
}

func expression(run []*node) *node {
	sign := slices.IndexFunc(run, func(n *node) bool { return words.In(n.text, "= += -= :") })
	if sign < 0 || sign > maxDepth {
		return together(chains(run))
	}
	left, right := chains(run[:sign]), chains(run[sign+1:])
	target, value, r := together(left), together(right), anAssign
	switch {
	case !target.is(aName, aMember) || value == nil:
		return together(slices.Concat(left, right))
	case run[sign].text == ":":
		r = aPair
	case run[0].text == "let":
		r = aLet
	}
	return compose(r, as("name", target), as("value", value))
}

// together makes one node of any number.
func together(operands []*node) *node {
	switch len(operands) {
	case 0:
		return nil
	case 1:
		return operands[0]
	}
	return compose("", operands...)
}

// chains reads operands with what is selected from them and passed to them, and leaves out the operators.
func chains(run []*node) []*node {
	var operands []*node
	var last *node
	for i, length := 0, 0; i < len(run); i++ {
		token := run[i]
		if length++; length > maxDepth {
			last = nil
		}
		switch {
		case last != nil && (token.text == "." || token.text == "::") && i+1 < len(run) && run[i+1].named:
			i++
			last = compose(aMember, as("object", last), token, as("name", run[i]))
		case last != nil && (token.text == "!" || token.text == "?"):
		case last != nil && isTree(token, "("):
			last = compose(aCall, as("function", last), as("arguments", enclose("", token)))
		case last != nil && isTree(token, "{") && isCapital(last.lastName()):
			last = compose(aRecord, as("type", last), as("body", enclose("", token)))
		case !token.named || token.is(ignored):
			last = nil
			continue
		default:
			if last, length = token, 0; isTree(token, "[") {
				last = enclose(aList, token)
			} else if isTree(token, "") {
				last = enclose("", token)
			}
			operands = append(operands, nil)
		}
		operands[len(operands)-1] = last
	}
	return operands
}

func enclose(r role, tree *node) *node {
	n := compose(r, tree)
	n.children = expressions(tree)
	return n
}

// macroTests declares what name!(test, ...) and name! { test: ..., ... } may
// make. Whether the macro makes tests is for the project to say, which can find it.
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
		w := r.add(outline.Statements, run[start].lastName(), entry, in)
		w.Decl.Test, w.Decl.Selector = true, it.lastName()
		w.Decl.Testing = w.Decl.Testing || words.AnyIn(w.Decl.Selector, "test tests")
		body := compose("", slices.Concat(run[:1], run[start+2:end], run[:1])...)
		for _, e := range expressions(body) {
			w.statement(e, outline.NoGroup)
		}
		w.finish()
	}
	return true
}

// makesTests is the Selector of a macro that makes a test of its first name.
const makesTests = "#[test]"

// definesTests reports whether a macro's first rule has #[test] fn $first, which it neither ignores nor puts in a module.
func definesTests(definition *node) bool {
	var first, previous string
	marked, named := false, false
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
		marked, named = marked || n.text == "test", named || marked && previous == "fn" && n.text == first
		previous = n.text
	}
	return named
}
