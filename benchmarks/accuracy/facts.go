package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An oracle reports the declarations and uses in some of a clone's files.
type oracle struct {
	pathspecs []string
	read      func(ctx context.Context, c clone, files []string, f *facts) error
}

func oracles() map[string]oracle {
	// The script is TypeScript, so the compiler that it is about to ask also runs it.
	const transpile = `eval(require("typescript").transpile(require("fs").readFileSync(process.argv[1], "utf8"), {module: "commonjs", target: "es2022"}))`
	return map[string]oracle{
		"go":         {[]string{"*.go"}, readGo},
		"rust":       {[]string{"*.rs"}, readRust},
		"clang":      {clangPathspecs(), script("clang_facts.py", clangPython)},
		"java":       {[]string{"*.java"}, script("JavacUses.java", "java")},
		"kotlin":     {[]string{"*.kt", "*.java"}, script("KotlinUses.java", "java")},
		"ruby":       {[]string{"*.rb"}, script("ruby_uses.rb", "ruby", "-W0")},
		"php":        {[]string{"*.php"}, script("php_uses.php", "php", "-d", "memory_limit=-1")},
		"python":     {[]string{"*.py"}, script("pyright_uses.py", "python3")},
		"typescript": {[]string{"*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.jsx", "*.mjs", "*.cjs"}, script("typescript.ts", "node", "-e", transpile)},
	}
}

// findUses asks the oracle of a language.
func findUses(ctx context.Context, c clone, language string) (*usesTruth, error) {
	o, ok := oracles()[language]
	if !ok {
		return nil, fmt.Errorf("no oracle reads %q: choose one of %s", language, strings.Join(slices.Sorted(maps.Keys(oracles())), ", "))
	}
	files, err := c.files(ctx, o.pathspecs...)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no tracked %s files", c, language)
	}
	f := newFacts()
	if err := o.read(ctx, c, files, f); err != nil {
		return nil, err
	}
	uses := f.truth(language, files)
	if !slices.ContainsFunc(uses.Declarations, func(d declaration) bool { return len(d.Uses) > 0 }) {
		return nil, fmt.Errorf("the %s oracle found no use of any declaration in %s", language, c)
	}
	return uses, nil
}

// facts gathers what an oracle says, in any order. A key is whatever identifies a declaration to that oracle.
type facts struct {
	files        map[string]bool
	declarations map[string]*declaration
	uses         map[string][]place
	possible     map[string][]place
	unresolved   map[string][]place
}

func newFacts() *facts {
	return &facts{map[string]bool{}, map[string]*declaration{}, map[string][]place{}, map[string][]place{}, map[string][]place{}}
}

func (f *facts) declare(key string, at place, name, kind string) {
	if f.declarations[key] == nil {
		f.declarations[key] = &declaration{Path: at.path, Name: name, Kind: kind}
	}
	if d := f.declarations[key]; d.Path == at.path && !slices.Contains(d.Lines, at.line) {
		d.Lines = append(d.Lines, at.line)
	}
}

func (f *facts) use(key string, at place) { f.uses[key] = append(f.uses[key], at) }

func (f *facts) unknown(name string, at place) { f.unresolved[name] = append(f.unresolved[name], at) }

// truth returns the facts about the tracked files, in a fixed order.
func (f *facts) truth(oracle string, tracked []string) *usesTruth {
	t := &usesTruth{Oracle: oracle, Unresolved: map[string][]place{}}
	covered := map[string]bool{}
	for _, file := range tracked {
		if covered[file] = f.files[file]; covered[file] {
			t.Files = append(t.Files, file)
		}
	}
	tidy := func(places []place) []place {
		places = slices.DeleteFunc(append([]place{}, places...), func(p place) bool { return !covered[p.path] })
		slices.SortFunc(places, place.compare)
		return slices.Compact(places)
	}
	keep := func(name string) {
		if _, kept := t.Unresolved[name]; !kept && len(f.unresolved[name]) > 0 {
			t.Unresolved[name] = tidy(f.unresolved[name])
		}
	}
	keep(anyType)
	for key, d := range f.declarations {
		if covered[d.Path] {
			d.Uses, d.Possible = tidy(f.uses[key]), tidy(f.possible[key])
			t.Declarations = append(t.Declarations, *d)
			keep(d.Name)
		}
	}
	slices.SortFunc(t.Declarations, func(a, b declaration) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Compare(a.Lines, b.Lines), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind),
			slices.CompareFunc(a.Uses, b.Uses, place.compare))
	})
	return t
}

// script returns an oracle that runs an embedded script, which prints one fact a line, with tabs between the fields:
//
//	file         -     PATH  1
//	declaration  KEY   PATH  LINE  NAME  KIND
//	use          KEY   PATH  LINE
//	possible     KEY   PATH  LINE
//	unresolved   NAME  PATH  LINE
func script(name string, interpreter ...string) func(context.Context, clone, []string, *facts) error {
	return func(ctx context.Context, c clone, files []string, f *facts) error {
		output, err := c.runScript(ctx, name, files, func(script string) []string { return append(interpreter, script) })
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(output)) {
			if !f.add(strings.Split(strings.TrimRight(line, "\r\n"), "\t")) {
				return fmt.Errorf("%s printed something that is not a fact: %q", name, line)
			}
		}
		return nil
	}
}

func (f *facts) add(fields []string) bool {
	if len(fields) < 4 {
		return false
	}
	line, err := strconv.Atoi(fields[3])
	switch key, at := fields[1], (place{fields[2], line}); {
	case err != nil:
		return false
	case fields[0] == "file":
		f.files[at.path] = true
	case fields[0] == "declaration" && len(fields) == 6:
		f.declare(key, at, fields[4], fields[5])
	case fields[0] == "use":
		f.use(key, at)
	case fields[0] == "possible":
		f.possible[key] = append(f.possible[key], at)
	case fields[0] == "unresolved":
		f.unknown(key, at)
	default:
		return false
	}
	return true
}
