package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// outlineTruth is the functions and types that a language's own parser finds in the files that it read.
type outlineTruth struct {
	Files        []string `json:"files"`
	Declarations []extent `json:"declarations"`
	// Silent has the lines on which it has no opinion, in order.
	Silent []place `json:"silent"`
}

// An extent is a declaration, from the line of its name to its last.
type extent struct {
	At   place  `json:"at"`
	Last int    `json:"last"`
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// An outliner is a script that prints one fact a line, with tabs between the fields:
//
//	file         -     PATH  1
//	declaration  NAME  PATH  LINE  LAST  KIND
//	silent       -     PATH  LINE
type outliner struct {
	pathspecs []string
	script    string
	argv      func(script string) []string
}

// clangPython is the interpreter for which Debian installs libclang's bindings.
const clangPython = "/usr/bin/python3"

func clangPathspecs() []string {
	return []string{"*.c", "*.h", "*.cc", "*.cpp", "*.cxx", "*.hh", "*.hpp", "*.hxx"}
}

func outliners() map[string]outliner {
	by := func(program string, arguments ...string) func(string) []string {
		return func(script string) []string { return append([]string{program, script}, arguments...) }
	}
	return map[string]outliner{
		"clang":  {clangPathspecs(), "clang_facts.py", by(clangPython, "declarations")},
		"ruby":   {[]string{"*.rb"}, "ruby_declarations.rb", by("ruby")},
		"php":    {[]string{"*.php"}, "php_declarations.php", by("php")},
		"kotlin": {[]string{"*.kt"}, "KotlinDeclarations.java", by("java")},
	}
}

// findDeclarations asks the parser of a language.
func findDeclarations(ctx context.Context, c clone, language string) (*outlineTruth, error) {
	p, ok := outliners()[language]
	if !ok {
		return nil, fmt.Errorf("no parser reads %q: choose one of %s", language, strings.Join(slices.Sorted(maps.Keys(outliners())), ", "))
	}
	files, err := c.files(ctx, p.pathspecs...)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no tracked %s files", c, language)
	}
	output, err := c.runScript(ctx, p.script, files, p.argv)
	if err != nil {
		return nil, err
	}
	t := &outlineTruth{}
	for line := range strings.Lines(string(output)) {
		if !t.add(strings.Split(strings.TrimRight(line, "\r\n"), "\t")) {
			return nil, fmt.Errorf("%s printed something that is not a fact: %q", p.script, line)
		}
	}
	if len(t.Declarations) == 0 {
		return nil, fmt.Errorf("the %s parser found no declaration in %s", language, c)
	}
	slices.Sort(t.Files)
	slices.SortFunc(t.Silent, place.compare)
	slices.SortStableFunc(t.Declarations, func(a, b extent) int { return a.At.compare(b.At) })
	return t, nil
}

func (t *outlineTruth) add(fields []string) bool {
	if len(fields) < 4 {
		return false
	}
	line, err := strconv.Atoi(fields[3])
	switch at := (place{fields[2], line}); {
	case fields[0] == "file":
		t.Files = append(t.Files, at.path)
	case fields[0] == "silent":
		t.Silent = append(t.Silent, at)
	case fields[0] == "declaration" && len(fields) == 6 && err == nil:
		var last int
		last, err = strconv.Atoi(fields[4])
		t.Declarations = append(t.Declarations, extent{at, last, fields[1], fields[5]})
	default:
		return false
	}
	return err == nil
}

// An outlineScore counts the true declarations that are found, and those of Needle's that are not true.
type outlineScore struct{ declarations, found, invented, unconfirmed int }

func (s outlineScore) print(out io.Writer, repo string) {
	fmt.Fprintf(out, "%s: %s functions and types found at their lines, %d invented, %d unconfirmed\n", repo, share(s.found, s.declarations), s.invented, s.unconfirmed)
}

// declarations compares each file's outline with its parser's. Tests that only a title or a macro names are not counted.
func (j *judge) declarations(t *outlineTruth) (score outlineScore) {
	byFile := map[string][]extent{}
	for _, e := range t.Declarations {
		byFile[e.At.path] = append(byFile[e.At.path], e)
	}
	for _, path := range t.Files {
		decls := j.source(path).decls
		is := func(d outline.Decl, e extent) bool {
			sameName := strings.ReplaceAll(d.Name, " ", "") == strings.ReplaceAll(e.Name, " ", "") || strings.HasPrefix(d.Name, "operator ") && strings.HasPrefix(e.Name, "operator ")
			return sameName && d.Covers(e.At.line) && (d.Kind == outline.Type && e.Kind == kindType || d.Kind == outline.Function && e.Kind == kindFunction)
		}
		for _, e := range byFile[path] {
			if score.declarations++; slices.ContainsFunc(decls, func(d outline.Decl) bool { return is(d, e) && d.End == e.Last }) {
				score.found++
			} else {
				j.miss("not-found", e.Name, e.At, fmt.Sprintf("to line %d", e.Last))
			}
		}
		for _, d := range decls {
			if d.Kind != outline.Function && d.Kind != outline.Type || d.Test || strings.HasPrefix(d.Name, "<") ||
				slices.ContainsFunc(byFile[path], func(e extent) bool { return is(d, e) }) {
				continue
			}
			const heading = 3 // lines, in which the name is
			if i, _ := slices.BinarySearchFunc(t.Silent, place{path, d.Start}, place.compare); i < len(t.Silent) && t.Silent[i].path == path && t.Silent[i].line <= min(d.End, d.Start+heading) {
				score.unconfirmed++
			} else {
				score.invented++
				j.miss("INVENTED", d.FullName(), place{path, d.Start}, "")
			}
		}
	}
	return score
}
