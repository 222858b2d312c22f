//go:build cgo

package engine

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A node is a piece of syntax. Comments are left out. Its methods take nil for a missing node.
type node struct {
	*kind
	field    string
	text     string
	start    int
	children []*node
	// broken marks a node that has a syntax error in it.
	broken bool
}

func (n *node) end() int { return n.start + len(n.text) }

func (n *node) is(roles ...role) bool { return n != nil && slices.Contains(roles, n.role) }

func (n *node) String() string {
	if n == nil {
		return ""
	}
	return n.text
}

// operands returns the children that are more than punctuation or keywords.
func (n *node) operands() []*node {
	if n == nil {
		return nil
	}
	named := make([]*node, 0, len(n.children))
	for _, child := range n.children {
		if child.named {
			named = append(named, child)
		}
	}
	return named
}

// part returns the first child that is a given part, such as "name" or "body".
func (n *node) part(name string) *node {
	if n == nil {
		return nil
	}
	if _, renamed := n.parts[name]; !renamed {
		return firstOf(n.children, func(child *node) bool { return child.field == name })
	}
	return firstOf(n.all(name), func(*node) bool { return true })
}

func firstOf(nodes []*node, wanted func(*node) bool) *node {
	if i := slices.IndexFunc(nodes, wanted); i >= 0 {
		return nodes[i]
	}
	return nil
}

// all returns every child that is a given part.
func (n *node) all(name string) []*node {
	if n == nil {
		return nil
	}
	selector, renamed := n.parts[name]
	var found []*node
	if !renamed {
		for _, child := range n.children {
			if child.field == name {
				found = append(found, child)
			}
		}
		return found
	}
	for alternative := range strings.SplitSeq(selector, "|") {
		found = append(found, n.find(alternative)...)
	}
	return found
}

// find follows a path of fields, kinds and positions. tables/README.md has the other steps.
func (n *node) find(selector string) []*node {
	if n == nil || selector == "" {
		return nil
	}
	step, rest, deeper := strings.Cut(selector, "/")
	var found []*node
	switch step[0] {
	case '.':
		found = []*node{n}
	case '*':
		found = n.operands()
	case '$':
		found = n.operands()
		found = found[max(0, len(found)-1):]
	case '<':
		found = slices.Clip(n.children[:min(1, len(n.children))])
	case '^':
		found = slices.DeleteFunc(n.operands(), func(child *node) bool { return child.field != "" })
	case '0', '1', '2':
		if operands, i := n.operands(), int(step[0]-'0'); i < len(operands) {
			found = operands[i : i+1]
		}
	default:
		isField := slices.ContainsFunc(n.children, func(child *node) bool { return child.field == step })
		for _, child := range n.children {
			if child.field == step || !isField && child.named && child.name == step {
				found = append(found, child)
			}
		}
	}
	if !deeper {
		return found
	}
	var below []*node
	for _, child := range found {
		below = append(below, child.find(rest)...)
	}
	return below
}

// first returns the first node that a selector finds.
func (n *node) first(selector string) *node {
	if found := n.find(selector); len(found) > 0 {
		return found[0]
	}
	return nil
}

// says reports whether a keyword or a punctuation token is among a node's children or its
// modifiers.
func (n *node) says(word string) bool {
	return n != nil && slices.ContainsFunc(n.children, func(child *node) bool {
		return child.text == word && !child.is(aName) || child.is(aModifier) && child.says(word)
	})
}

func (n *node) hasChild(r role) bool {
	return slices.ContainsFunc(n.children, func(child *node) bool { return child.role == r })
}

// below yields a node and all that is in it.
func (n *node) below() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	return n == nil || yield(n) && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.visit(yield) })
}

// lastName returns the name that an expression or a type ends in.
func (n *node) lastName() string {
	switch {
	case n == nil:
		return ""
	case n.is(aName, aSelf, aBasic):
		return strings.TrimPrefix(strings.TrimPrefix(n.text, "r#"), "#")
	case n.is(aText):
		return n.value()
	case n.is(aMember, aGeneric, aTag, aMacro):
		return n.part("name").lastName()
	case n.is(aCall):
		return n.callee().lastName()
	case n.role == "":
		return n.first("$").lastName()
	}
	return ""
}

// callee returns what a call calls. Where the grammar has no node for that, one is made.
func (n *node) callee() *node {
	if object := n.part("object"); object != nil && n.part("name") != nil {
		return compose(aMember, as("object", object), n.part("name"))
	}
	return n.part("function")
}

// compose makes a synthetic node from others.
func compose(r role, children ...*node) *node {
	return &node{kind: &kind{rule: rule{role: r}, named: true}, start: children[0].start, children: children}
}

// as returns a copy of a node with the given field name.
func as(field string, n *node) *node {
	copied := *n
	copied.field = field
	return &copied
}

// value returns the value of a string literal. Interpolations are left as they are written.
func (n *node) value() string {
	open := strings.IndexAny(n.text, "\"'`")
	if open < 0 {
		return n.text
	}
	prefix, text := n.text[:open], strings.ReplaceAll(strings.TrimRight(n.text[open:], "#"), "\r\n", "\n")
	quote := text[:1]
	if len(text) >= 6 && strings.HasPrefix(text, strings.Repeat(quote, 3)) {
		quote = text[:3]
	}
	text = strings.TrimSuffix(text[len(quote):], quote)
	if strings.ContainsAny(prefix, "rR") || !strings.Contains(text, `\`) {
		return text
	}
	var value strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil { // an escape that Go lacks stands for its own character
			r, rest = rune(text[min(1, len(text)-1)]), text[min(2, len(text)):]
		}
		value.WriteRune(r)
		text = rest
	}
	return value.String()
}

func isCapital(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(first)
}
