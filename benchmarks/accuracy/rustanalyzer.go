package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A position is where a token starts, counted as LSIF does: from 0, in UTF-16 units.
type position struct {
	path         string
	line, column int
}

// An lsif is the part of an LSIF graph that leads from a token to its definitions.
type lsif struct {
	documents map[int]string
	ranges    map[int]position
	monikers  map[int]string
	// edges has, for each label, the vertex that each vertex leads to.
	edges map[string]map[int]int
}

func parseLSIF(c clone, dump []byte) (*lsif, error) {
	g := &lsif{map[int]string{}, map[int]position{}, map[int]string{},
		map[string]map[int]int{"next": {}, "moniker": {}, "textDocument/definition": {}, "item": {}}}
	for line := range bytes.Lines(dump) {
		var e struct {
			ID, OutV, InV                int
			InVs                         []int
			Type, Label, URI, Identifier string
			Start                        struct{ Line, Character int }
		}
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("rust-analyzer's output: %w", err)
		}
		switch {
		case e.Label == "document":
			if uri, err := url.Parse(e.URI); err == nil {
				g.documents[e.ID], _ = c.relative(filepath.FromSlash(uri.Path))
			}
		case e.Label == "range":
			g.ranges[e.ID] = position{line: e.Start.Line, column: e.Start.Character}
		case e.Label == "moniker" && e.Type == "vertex":
			g.monikers[e.ID] = e.Identifier
		case e.Label == "contains":
			for _, id := range e.InVs {
				g.ranges[id] = position{g.documents[e.OutV], g.ranges[id].line, g.ranges[id].column}
			}
		case e.Label == "item" && len(e.InVs) > 0:
			g.edges[e.Label][e.OutV] = e.InVs[0]
		case g.edges[e.Label] != nil:
			g.edges[e.Label][e.OutV] = e.InV
		}
	}
	return g, nil
}

// A rustTarget is a definition. Code that a macro derives has the position of other code, so the name counts too.
type rustTarget struct {
	at   position
	name string
}

// targets returns what each resolved token means. A field in shorthand means two things.
func (g *lsif) targets() map[position][]rustTarget {
	targets := map[position][]rustTarget{}
	for token, results := range g.edges["next"] {
		moniker := g.monikers[g.edges["moniker"][results]]
		definition := g.ranges[g.edges["item"][g.edges["textDocument/definition"][results]]]
		targets[g.ranges[token]] = append(targets[g.ranges[token]], rustTarget{definition, moniker[strings.LastIndex(moniker, ":")+1:]})
	}
	return targets
}

// readRust asks rust-analyzer, of the workspace at the root with its default features.
func readRust(ctx context.Context, c clone, files []string, f *facts) error {
	dump, err := c.run(ctx, nil, "rust-analyzer", "lsif", string(c), "--exclude-vendored-libraries")
	if err != nil {
		return err
	}
	graph, err := parseLSIF(c, dump)
	if err != nil {
		return err
	}
	targets := graph.targets()
	for at := range targets {
		f.files[at.path] = true
	}
	for _, file := range files {
		source, err := os.ReadFile(c.path(file))
		if err != nil {
			return err
		}
		addRustFacts(f, rustNames(file, string(source)), targets)
	}
	return nil
}

func addRustFacts(f *facts, names []rustName, targets map[position][]rustTarget) {
	// rust-analyzer guesses at the names in code that a cfg turns off. Only code that is on defines anything.
	enabled := map[int]bool{0: true}
	for _, name := range names {
		if slices.ContainsFunc(targets[name.at], func(target rustTarget) bool { return target.at == name.at }) {
			enabled[name.condition] = true
		}
	}
	for _, name := range names {
		at := place{name.at.path, name.at.line + 1}
		if name.text == "Self" {
			f.unknown(anyType, at)
			continue
		}
		if len(targets[name.at]) == 0 || !enabled[name.condition] {
			f.unknown(name.text, at)
			continue
		}
		for _, target := range targets[name.at] {
			if target.at != name.at {
				f.use(fmt.Sprint(target), at)
			} else if name.kind != "" && strings.TrimPrefix(target.name, "r#") == name.text {
				f.declare(fmt.Sprint(target), at, name.text, name.kind)
			}
		}
	}
}

// A rustName is an identifier outside comments and imports.
type rustName struct {
	at   position
	text string
	// kind is what it declares, if it turns out to be a declaration. It is empty inside a function.
	kind string
	// condition identifies the nearest cfg attribute that it is under, and is 0 for none.
	condition int
}

// A rustScope is the inside of a pair of brackets.
type rustScope struct {
	// owner is the keyword of the item whose body this is, and item that of the item being read in it.
	owner, item string
	// inherited is the condition of the whole body, and condition that of what is being read in it.
	inherited, condition int
}

// rustNames lists the names of a file. LSIF does not say which tokens are imports,
// which were not resolved, or what kind a declaration is, so this reads them from the text.
func rustNames(path, source string) []rustName {
	tokens := regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|[bc]?r###".*?"###|[bc]?r##".*?"##|[bc]?r#".*?"#|[bc]?r"[^"]*"|"(?:\\.|[^"\\])*"|` +
		`'(?:\\.[^']*|[^'\\])'|'?(?:r#)?[\pL\pN_]+|\S`)
	placeholders := regexp.MustCompile(`\{(\w+)`)
	var names []rustName
	scopes, previous := []rustScope{{}}, ""
	at, offset := position{path: path}, 0
	advance := func(to int) position {
		for _, r := range source[offset:to] {
			if at.column += utf16.RuneLen(r); r == '\n' {
				at.line, at.column = at.line+1, 0
			}
		}
		offset = to
		return at
	}
	for _, span := range tokens.FindAllStringIndex(source, -1) {
		token, scope := source[span[0]:span[1]], &scopes[len(scopes)-1]
		switch first := []rune(token)[0]; {
		case first == '/' && len(token) > 1:
			continue
		case strings.HasSuffix(strings.TrimRight(token, "#"), `"`):
			for _, match := range placeholders.FindAllStringSubmatchIndex(token, -1) {
				names = append(names, rustName{at: advance(span[0] + match[2]), text: token[match[2]:match[3]], condition: scope.condition})
			}
		case token == "{" || token == "(" || token == "[":
			scopes = append(scopes, scope.open(token))
		case (token == "}" || token == ")" || token == "]") && len(scopes) > 1:
			scopes = scopes[:len(scopes)-1]
		case token == ";" || (token == "," && scope.item == ""):
			scope.item, scope.condition = "", scope.inherited
		case token == "cfg" && previous == "[" && len(scopes) > 1:
			scopes[len(scopes)-2].condition = span[0]
		case first == '_' || unicode.IsLetter(first):
			if scope.owner != "use" && scope.item != "use" {
				names = append(names, rustName{advance(span[0]), strings.TrimPrefix(token, "r#"), scope.kind(previous), scope.condition})
			}
			scope.read(token)
		}
		if token != "mut" {
			previous = token
		}
	}
	return names
}

// read notes the keyword that begins an item.
func (s *rustScope) read(word string) {
	switch word {
	case "use", "fn", "struct", "enum", "union", "impl", "trait":
		if s.item == "" && s.owner != "struct" && s.owner != "enum" {
			s.item = word
		}
	}
}

// open returns the scope that a bracket begins.
func (s *rustScope) open(bracket string) rustScope {
	inner := rustScope{owner: s.owner, inherited: s.condition, condition: s.condition}
	if s.item == "use" || (s.item != "" && s.owner != "fn") {
		inner.owner = s.item
	}
	if bracket == "{" && s.item != "use" {
		s.item, s.condition = "", s.inherited
	}
	return inner
}

func (s *rustScope) kind(previous string) string {
	if s.owner == "fn" {
		return ""
	}
	switch previous {
	case "fn":
		if s.owner == "impl" || s.owner == "trait" {
			return kindMethod
		}
		return kindFunction
	case "struct", "enum", "union", "trait", "type":
		return kindType
	case "const", "static":
		return kindVariable
	}
	if s.owner == "struct" || s.owner == "enum" || s.owner == "union" {
		return kindField
	}
	return ""
}
