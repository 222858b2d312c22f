//go:build cgo

package engine

import (
	"regexp"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A role is what the engine takes a kind of node for. tables/README.md lists the parts of each.
type role string

const (
	aFunction   role = "function"
	aClass      role = "class"
	anInterface role = "interface"
	aVariant    role = "variant"
	aNamespace  role = "namespace"
	anImpl      role = "impl"
	aField      role = "field"
	aWrapper    role = "wrapper"
	aModifier   role = "modifiers"
	aTag        role = "attribute"
	anImport    role = "import"
	aParameter  role = "parameter"

	aBlock     role = "block"
	aStatement role = "statement"
	aLet       role = "let"
	aLoop      role = "loop"

	aName    role = "name"
	aSelf    role = "self"
	aText    role = "text"
	aHole    role = "hole"
	aMember  role = "member"
	aCall    role = "call"
	anIndex  role = "index"
	anAssign role = "assign"
	aClosure role = "closure"
	aRecord  role = "record"
	aPair    role = "pair"
	aMacro   role = "macro"
	aGeneric role = "generic"
	aDefault role = "default"
	aBasic   role = "basic"
	aComment role = "comment"
	ignored  role = "ignored"
)

// A rule gives a kind of node its role, and locates the parts that the grammar names differently
// from the engine.
type rule struct {
	role  role
	parts map[string]string
}

// A table is all that the engine knows of a language.
type table struct {
	rules map[string]rule
	lists map[string]string
	// lowerings are by kind of node, which may be "*", and then by mode.
	lowerings map[string]map[string][]lowering
	// respellings are by the macro whose items they are for, or under "errors" for a file that did not parse.
	respellings map[string][]respelling
	// flags has those that a keyword or an attribute gives a definition.
	flags map[string]outline.Flags
}

// A respelling overwrites the first group of a pattern with a word, and fills the rest of it with spaces.
type respelling struct {
	pattern *regexp.Regexp
	word    string
}

// respell changes some source in place.
func (t *table) respell(source []byte, occasion string) {
	for _, r := range t.respellings[occasion] {
		for _, match := range r.pattern.FindAllSubmatchIndex(source, -1) {
			copy(source[match[2]:match[3]], r.word+strings.Repeat(" ", match[3]-match[2]))
		}
	}
}

// readTable parses one of the embedded tables. It panics if that is malformed.
func readTable(name string) *table {
	text, err := embedded.ReadFile("tables/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	t := &table{rules: map[string]rule{}, lists: map[string]string{}, lowerings: map[string]map[string][]lowering{},
		respellings: map[string][]respelling{}, flags: map[string]outline.Flags{}}
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\n\t", " ")) {
		if line[0] == '#' {
			continue
		}
		if rest, ok := strings.CutPrefix(line, "respell "); ok {
			occasion, rest, _ := strings.Cut(rest, ` "`)
			word, pattern, _ := strings.Cut(rest, `" `)
			t.respellings[occasion] = append(t.respellings[occasion], respelling{regexp.MustCompile(strings.TrimSpace(pattern)), word})
			continue
		}
		if head, body, ok := strings.Cut(line, " -> "); ok {
			t.addLowering(head, body)
			continue
		}
		if list, entries, ok := strings.Cut(line, " = "); ok {
			t.lists[list] = strings.TrimSpace(t.lists[list] + " " + strings.TrimSpace(entries))
			continue
		}
		head, kinds, ok := strings.Cut(line, ": ")
		if !ok {
			continue
		}
		fields := strings.Fields(head)
		r := rule{role: role(fields[0]), parts: map[string]string{}}
		for _, part := range fields[1:] {
			name, selector, _ := strings.Cut(part, "=")
			r.parts[name] = selector
		}
		for kind := range strings.FieldsSeq(kinds) {
			t.rules[kind] = r
		}
	}
	for entry := range strings.FieldsSeq(t.lists["flags"]) {
		word, names, _ := strings.Cut(entry, "=")
		t.flags[word] = flagsNamed(strings.Split(names, "+"))
	}
	return t
}

// has reports whether one of the table's lists has a word.
func (t *table) has(list, word string) bool { return word != "" && words.In(word, t.lists[list]) }

// is reports whether the language has a trait.
func (t *table) is(trait string) bool { return t.has("traits", trait) }

// lookup returns the value of a key in a list of key→value.
func (t *table) lookup(list, key string) string {
	for entry := range strings.SplitSeq(t.lists[list], " ") {
		if k, value, _ := strings.Cut(entry, "→"); k == key {
			return value
		}
	}
	return ""
}
