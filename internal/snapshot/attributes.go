package snapshot

import (
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/digest"
)

// An Attribute is the state of one of gitattributes(5) for a path.
type Attribute uint8

// The states of an attribute. The value "false" unsets one, and any other sets it.
const (
	Unspecified Attribute = iota
	Set
	Unset
)

// Linguist is what a repository says of a file through linguist-generated and linguist-vendored.
type Linguist struct{ Generated, Vendored Attribute }

// Linguist returns what the snapshot's own .gitattributes files say of the file at path.
func (s *Snapshot) Linguist(path string) (Linguist, error) {
	var l Linguist
	var macros map[string][]string
	for _, folder := range foldersAbove(path) {
		file, ok := s.File(folder + ".gitattributes")
		if !ok || file.Mode == Symlink || file.Size > MaxRead {
			continue
		}
		attributes, err := s.attributesIn(file)
		if err != nil {
			return Linguist{}, err
		}
		if folder == "" {
			macros = attributes.macros
		}
		for _, rule := range attributes.rules {
			if rule.matches(path[len(folder):], false) {
				l.apply(rule.states, macros, nil)
			}
		}
	}
	return l, nil
}

// apply takes the attributes of one line. Expanding has the macros that led to it.
func (l *Linguist) apply(states []string, macros map[string][]string, expanding []string) {
	for _, text := range states {
		name, value, _ := strings.Cut(strings.TrimLeft(text, "-!"), "=")
		state := Set
		if text[0] == '!' {
			state = Unspecified
		} else if text[0] == '-' || value == "false" {
			state = Unset
		}
		switch {
		case name == "linguist-generated":
			l.Generated = state
		case name == "linguist-vendored":
			l.Vendored = state
		case text == name && len(expanding) < maxMacroDepth && !slices.Contains(expanding, name):
			l.apply(macros[name], macros, append(expanding, name))
		}
	}
}

// maxMacroDepth bounds the work that macros of macros can ask for.
const maxMacroDepth = 2

// attributesFile is the lines of a .gitattributes that can affect [Linguist].
type attributesFile struct {
	rules  []attributeRule
	macros map[string][]string
}

type attributeRule struct {
	pattern
	states []string
}

// attributesIn parses a file once for each content.
func (s *Snapshot) attributesIn(file File) (*attributesFile, error) {
	key := digest.New("needle/attributes/1").ID(file.Digest).Sum()
	if m, ok := s.tree.memos.Get(key); ok {
		return m.value.(*attributesFile), nil
	}
	data, err := s.Read(file)
	if err != nil {
		return nil, err
	}
	parsed := parseAttributes(data)
	s.tree.memos.Add(key, &memo{value: parsed}, len(data)+memoOverhead)
	return parsed, nil
}

func parseAttributes(data []byte) *attributesFile {
	file := &attributesFile{macros: map[string][]string{}}
	for _, line := range ruleLines(data) {
		line = strings.TrimSpace(line)
		quoted, _ := strconv.QuotedPrefix(line)
		states := strings.Fields(line)
		var text string
		switch {
		case len(states) < 2 || line[0] == '#' || line[0] == '!':
			continue
		case line[0] == '"' && quoted != "":
			text, _ = strconv.Unquote(quoted)
			states = strings.Fields(line[len(quoted):])
		default:
			text, states = states[0], states[1:]
		}
		if name, ok := strings.CutPrefix(text, "[attr]"); ok {
			file.macros[name] = states
		} else if p, ok := compilePattern(text); ok && slices.ContainsFunc(states, mayBeLinguist) {
			file.rules = append(file.rules, attributeRule{p, states})
		}
	}
	return file
}

// mayBeLinguist is false for git's own attributes, so that lines which set only those need not be matched.
func mayBeLinguist(state string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(state, "-!"), "=")
	return !slices.Contains([]string{"text", "eol", "binary", "diff", "merge", "filter", "whitespace", "export-ignore"}, name)
}
