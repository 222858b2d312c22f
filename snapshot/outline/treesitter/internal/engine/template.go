//go:build cgo

package engine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// These are in the order of outline's constants.
const (
	opNames = "Empty Other Name Bind Self Super String Literal Select Index Generic Call Pair Spread Record List Tuple Unary Binary " +
		"Union Cast Is Block Assign If Loop Each Switch Case Return Jump Assert Let Func Class Impl"
	flagNames = "Implicit Builtin Hoisted Flat Valued Null Keyed Every Mutable Macro Static Receiver Variadic Optional Field Constructor " +
		"Getter Setter Abstract Embedded Alias Variant Scope Private Broken Called Typed Unsure"
)

// A lowering is one rule of a table: a template, for the nodes that pass all its guards.
type lowering struct {
	guards   []guard
	template *template
}

// A guard requires a selector to find a node, optionally with a given keyword or matching a
// pattern.
type guard struct {
	negated        bool
	selector, word string
	pattern        *regexp.Regexp
}

// A template makes outline nodes of a syntax node. tables/README.md has its notation.
type template struct {
	op    outline.Op
	flags outline.Flags
	text  string
	// selector finds the nodes to lower in a mode or, with an op, the one that gives the text.
	selector, mode string
	splice         bool
	procedure      string
	kids           []*template
}

// inherited is the mode of a selector that keeps the present one.
const inherited = "~"

func (t *table) addLowering(head, body string) {
	text := strings.NewReplacer("(", "( ", ")", " ) ", "[", "Block+Flat( ", "]", " ) ").Replace(body)
	parsed, rest := parseTemplate(strings.Fields(text))
	if len(rest) > 0 {
		panic("more than one template for " + head)
	}
	mode := ""
	for field := range strings.FieldsSeq(head) {
		if name, ok := strings.CutSuffix(field, ":"); ok && !strings.Contains(name, "?") {
			mode = name
			continue
		}
		conditions := strings.Split(field, "?")
		l, kind := lowering{template: parsed}, conditions[0]
		for _, condition := range conditions[1:] {
			l.guards = append(l.guards, parseGuard(condition))
		}
		if t.lowerings[kind] == nil {
			t.lowerings[kind] = map[string][]lowering{}
		}
		t.lowerings[kind][mode] = append(t.lowerings[kind][mode], l)
	}
}

func parseGuard(text string) (g guard) {
	text, g.negated = strings.CutPrefix(text, "!")
	text, g.word, _ = strings.Cut(text, "'") // the word may have an equals sign
	text, pattern, matches := strings.Cut(text, "=")
	if matches {
		g.pattern = regexp.MustCompile("^(" + pattern + ")$")
	}
	if g.selector = text; g.selector == "" {
		g.selector = "."
	}
	return g
}

func (g guard) passes(n *node) bool {
	const longest = 200 // of the names and paths that guards look for
	return g.negated != slices.ContainsFunc(n.selected(g.selector), func(found *node) bool {
		return (g.word == "" || found.says(g.word)) && (g.pattern == nil || len(found.text) <= longest && g.pattern.MatchString(found.text))
	})
}

// selected is find, but its first step may be one of the node's parts. "#1" after a path picks from what that finds.
func (n *node) selected(selector string) (found []*node) {
	for alternative := range strings.SplitSeq(selector, "|") {
		alternative, position, picks := strings.Cut(alternative, "#")
		step, rest, deeper := strings.Cut(alternative, "/")
		var nodes []*node
		if _, isPart := n.parts[step]; !isPart {
			nodes = n.find(alternative)
		} else if nodes = n.all(step); deeper {
			nodes = (&node{kind: n.kind, children: nodes}).find("*/" + rest)
		}
		if picks {
			i := min(int(position[0]-'0'), len(nodes))
			if nodes = nodes[i:]; !strings.HasSuffix(position, "+") {
				nodes = nodes[:min(1, len(nodes))]
			}
		}
		if found == nil {
			found = slices.Clip(nodes)
		} else {
			found = append(found, nodes...)
		}
	}
	return found
}

// parseTemplate reads one template from the start of some words, and returns the rest.
func parseTemplate(words []string) (t *template, rest []string) {
	word, opens := strings.CutSuffix(words[0], "(")
	t, rest = &template{}, words[1:]
	for opens && rest[0] != ")" {
		var kid *template
		kid, rest = parseTemplate(rest)
		t.kids = append(t.kids, kid)
	}
	if opens {
		rest = rest[1:]
	}
	mode, selector, hasMode := strings.Cut(word, ":")
	switch first := word[0]; {
	case word == "_":
	case first == '\'':
		name := &template{op: outline.Name, flags: outline.Implicit | outline.Builtin, text: word[1:]}
		if !opens {
			return name, rest
		}
		t.op, t.flags, t.kids = outline.Call, outline.Implicit, append([]*template{name}, t.kids...)
	case first == '.':
		name, optional := strings.CutSuffix(word[1:], "?")
		t.op, t.flags = outline.Call, outline.Implicit
		t.kids[0] = &template{op: outline.Select, flags: outline.Implicit | outline.Called, text: name, kids: []*template{t.kids[0]}}
		if optional {
			t.flags |= outline.Optional
		}
	case first == '$':
		t.selector = word[1:]
	case first == '~':
		t.selector, t.mode = word[1:], inherited
	case isCapital(word):
		word, t.text, _ = strings.Cut(word, "=")
		word, t.selector, _ = strings.Cut(word, "@")
		names := strings.Split(word, "+")
		t.op, t.flags = outline.Op(position(names[0], opNames)), flagsNamed(names[1:])
	case hasMode:
		t.selector, t.mode = selector, mode
	default:
		t.procedure = word
	}
	t.selector, t.splice = strings.CutSuffix(t.selector, "...")
	return t, rest
}

func flagsNamed(names []string) (flags outline.Flags) {
	for _, name := range names {
		flags |= 1 << position(name, flagNames)
	}
	return flags
}

func position(name, names string) int {
	i := slices.Index(strings.Fields(names), name)
	if i < 0 {
		panic("a table has the unknown name " + name)
	}
	return i
}
