//go:build cgo

package treesitter

import (
	"strings"

	"github.com/needle/needle/internal/words"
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
	anIf       role = "if"
	aLoop      role = "loop"
	aSwitch    role = "switch"
	aCase      role = "case"
	aReturn    role = "return"
	aGlobal    role = "global"
	aGather    role = "comprehension"

	aName    role = "name"
	aSelf    role = "self"
	aSuper   role = "super"
	aText    role = "text"
	aHole    role = "hole"
	aMember  role = "member"
	aCall    role = "call"
	aKeyword role = "keyword"
	anIndex  role = "index"
	anAssign role = "assign"
	anUpdate role = "update"
	aBinary  role = "binary"
	aClosure role = "closure"
	aRecord  role = "record"
	aPair    role = "pair"
	aList    role = "list"
	aCast    role = "cast"
	aBorrow  role = "borrow"
	aMacro   role = "macro"
	aGeneric role = "generic"
	anArray  role = "array"
	aDefault role = "default"
	aBasic   role = "basic"
	aComment role = "comment"
	ignored  role = "ignored"
)

// A rule gives a kind of node its role, and says where those of its parts are
// that the grammar does not name as the engine does.
type rule struct {
	role  role
	parts map[string]string
}

// A table is all that the engine knows of a language.
type table struct {
	rules map[string]rule
	lists map[string]string
}

// readTable parses one of the embedded tables.
func readTable(name string) *table {
	text, err := tables.ReadFile("tables/" + name + ".txt")
	if err != nil {
		panic(err) // the names are constants of this package
	}
	t := &table{rules: map[string]rule{}, lists: map[string]string{}}
	for line := range strings.Lines(string(text)) {
		if list, entries, ok := strings.Cut(line, " = "); ok {
			t.lists[list] = strings.TrimSpace(t.lists[list] + " " + strings.TrimSpace(entries))
			continue
		}
		head, kinds, ok := strings.Cut(line, ": ")
		if !ok || line[0] == '#' {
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
	return t
}

// has reports whether one of the table's lists has a word.
func (t *table) has(list, word string) bool { return word != "" && words.In(word, t.lists[list]) }

// is reports whether the language has a trait.
func (t *table) is(trait string) bool { return t.has("traits", trait) }

// lookup returns the value of a key in a list of key=value.
func (t *table) lookup(list, key string) string {
	for entry := range strings.SplitSeq(t.lists[list], " ") {
		if k, value, _ := strings.Cut(entry, "="); k == key {
			return value
		}
	}
	return ""
}
