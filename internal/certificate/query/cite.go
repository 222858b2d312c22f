package query

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// topLevelNames are what a proposer may call code outside any function. Its line says which is meant.
const topLevelNames = "<module> module __main__ <top-level> top-level <script>"

// Cite finds what a citation points at. A line may lie in several declarations,
// one inside another: they are all returned, the innermost first.
func Cite(source *facts.Source, file, symbol string, line int) ([]Place, error) {
	unit, at, err := CitedFile(source, file)
	line = cmp.Or(line, at)
	switch {
	case err != nil:
		return nil, err
	case facts.IsProse(unit):
		return nil, fmt.Errorf("%s is prose, which cannot show what code does; cite the code", file)
	case !unit.Builds():
		return nil, fmt.Errorf("%s is not built for this platform and these tags", file)
	case symbol != "" && unit.Parsed() && (line == 0 || !words.In(symbol, topLevelNames)):
		return citeSymbol(source, unit, symbol, line)
	case line == 0 && unit.Parsed():
		return nil, fmt.Errorf(`give the "symbol" of a declaration in %s, or a "line" inside one`, file)
	case line == 0 && facts.MissingParser(unit) != "":
		return nil, fmt.Errorf(`%s is read as plain text, so cite it by "line"; %s`, file, facts.MissingParser(unit))
	case line == 0:
		return nil, fmt.Errorf(`%s is read as plain text, which has no declarations; cite it by "line"`, file)
	}
	var places []Place
	for site := range unit.Sites() {
		if site.Covers(line) {
			places = append(places, Place{Site: site})
		}
	}
	if len(places) > 0 {
		slices.SortStableFunc(places, func(a, b Place) int { return len(b.Owner) - len(a.Owner) })
		return places, nil
	}
	return citeText(source, unit, symbol, line)
}

// CitedFile returns the file that a path as it was typed means, and any line that is written after it.
func CitedFile(source *facts.Source, typed string) (*parsed.Unit, int, error) {
	meant, err := source.FindPath(typed)
	switch unit := source.Unit(meant.Path); {
	case err != nil:
		return nil, 0, err
	case unit == nil:
		return nil, 0, fmt.Errorf("%s is a folder; cite a file in it", typed)
	case unit.Mode == snapshot.Symlink:
		return nil, 0, fmt.Errorf("%s is a symbolic link, and links are not followed", typed)
	default:
		return unit, meant.Line, nil
	}
}

func citeSymbol(source *facts.Source, unit *parsed.Unit, symbol string, line int) ([]Place, error) {
	sites := graph.DeclaredIn(unit, symbol, func(site parsed.Site) bool { return site.Covers(line) })
	if len(sites) == 0 {
		sites = graph.DeclaredIn(unit, symbol, nil)
		if other := unit.At(line); len(sites) == 1 && other.Decl != nil && !other.Contains(sites[0]) {
			return nil, fmt.Errorf("line %d of %s is in %s, but %s is at line %d; give one or the other",
				line, unit.Path, other.FullName(), symbol, sites[0].Start)
		}
	}
	sites = lists.Prefer(sites, func(site parsed.Site) bool { return !site.Assigned })
	if len(sites) == 1 {
		return []Place{{Site: sites[0]}}, nil
	}
	if len(sites) == 2 && sites[0].FullName() == sites[1].FullName() && IsValue(sites[0]) != IsValue(sites[1]) {
		// A field and its accessor: the method does the work, unless only the field can be meant.
		if IsValue(sites[0]) {
			slices.Reverse(sites)
		}
		return []Place{{Site: sites[0]}, {Site: sites[1]}}, nil
	}
	if len(sites) > 1 {
		var names []string
		for _, site := range sites {
			names = append(names, site.Symbol())
		}
		return nil, fmt.Errorf(`%s declares %s more than once; give a "line", or one of %s`, unit.Path, symbol, lists.Abridge(names))
	}
	return nil, fmt.Errorf("%s does not declare %s%s", unit.Path, symbol, whereInstead(source, unit, symbol))
}

// IsValue reports whether a site declares a variable, a field or a constant.
func IsValue(site parsed.Site) bool {
	return site.Decl != nil && (site.Kind == outline.Variable || site.Kind == outline.Constant)
}

// whereInstead says what the proposer may have meant by a symbol that a file lacks.
func whereInstead(source *facts.Source, unit *parsed.Unit, symbol string) string {
	subject := claim.Subject{Kind: claim.Symbol, Name: symbol, Within: unit.Package}
	if len(graph.UnparsedLines(source, unit, subject.Word())) > 0 {
		return ", outside code that does not parse"
	}
	if others := graph.New(source).Declarations(subject).Sites; len(others) == 1 {
		return "; it is " + others[0].Ref().String()
	}
	var names []string
	for site := range unit.Sites() {
		if site.Kind == outline.Function || site.Kind == outline.Type {
			names = append(names, site.FullName())
		}
	}
	if len(names) == 0 {
		return ""
	}
	names = lists.Prefer(names, func(name string) bool { return strings.HasSuffix(words.Fold(name), words.Fold(subject.Word())) })
	slices.SortStableFunc(names, func(a, b string) int { return likeness(b, subject.Word()) - likeness(a, subject.Word()) })
	return "; it declares " + lists.Abridge(names)
}

// likeness counts the letters that a declaration's own name shares with a word at their two ends.
func likeness(fullName, word string) int {
	a, b := words.Fold(fullName[strings.LastIndexByte(fullName, '.')+1:]), words.Fold(word)
	shorter, start, end := min(len(a), len(b)), 0, 0
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start + end
}

func pastTheEnd(path string, text []byte, line int) error {
	return fmt.Errorf("%s has %d lines, so no line %d", path, countLines(text), line)
}

func citeText(source *facts.Source, unit *parsed.Unit, symbol string, line int) ([]Place, error) {
	text := source.Text(unit.File)
	content := lineAt(text, line)
	inUnparsed := func(span outline.Span) bool {
		return span.End <= len(text) && bytes.Count(text[:span.Start], []byte{'\n'}) < line && line <= countLines(text[:span.End])
	}
	switch {
	case content == nil:
		return nil, pastTheEnd(unit.Path, text, line)
	case unit.Parsed() && !slices.ContainsFunc(unit.Outline.Unparsed, inUnparsed):
		return nil, fmt.Errorf("line %d of %s is in no declaration", line, unit.Path)
	case len(bytes.TrimSpace(content)) == 0:
		return nil, fmt.Errorf("line %d of %s is blank", line, unit.Path)
	case symbol != "" && !words.Occurs(content, symbol):
		return nil, fmt.Errorf("line %d of %s does not contain %s", line, unit.Path, symbol)
	}
	return []Place{{Site: parsed.Site{Unit: unit}, line: line}}, nil
}

// Find returns the place that an artifact names.
func Find(source *facts.Source, ref claim.Ref) (Place, error) {
	unit := source.Unit(ref.Path)
	if unit == nil {
		return Place{}, errors.New(ref.Path + " is gone")
	}
	if ref.Symbol == "" {
		places, err := Cite(source, ref.Path, "", ref.Line)
		if err != nil {
			return Place{}, err
		}
		return places[0], nil
	}
	if !unit.Builds() {
		return Place{}, errors.New(ref.Path + " is no longer built for this platform and these tags")
	}
	for site := range unit.Sites() {
		if site.Kind != outline.Module && strings.Contains(ref.Symbol, site.Name) && site.Symbol() == ref.Symbol {
			return Place{Site: site}, nil
		}
	}
	return Place{}, fmt.Errorf("%s no longer declares %s", ref.Path, ref.Symbol)
}
