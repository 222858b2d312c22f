//go:build cgo

package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Import follows relative paths, a package's own imports, aliases, and the packages of the workspace.
func (p *packages) Import(from, specifier string) (string, bool) {
	if strings.HasPrefix(specifier, ".") {
		return p.module(path.Join(path.Dir(from), specifier))
	}
	for folder := range folders.Above(from) {
		for _, a := range p.aliasesIn(folder) {
			if match := a.pattern.FindStringSubmatchIndex(specifier); match != nil {
				if file, ok := p.module(path.Join(a.folder, string(a.pattern.ExpandString(nil, a.target, specifier, match)))); ok {
					return file, true
				}
			}
		}
	}
	// Frameworks give a package's source folder these two names, in files that are not tracked.
	if first, rest, _ := strings.Cut(specifier, "/"); first == "@" || first == "~" || strings.HasPrefix(first, "#") {
		for folder := range folders.Above(from) {
			if m, ok := p.manifest(folder); ok && first[0] == '#' {
				return p.mapped(folder, m.Imports, specifier)
			} else if ok {
				return p.inPackage(folder, rest)
			}
		}
	}
	if p.workspace == nil {
		p.workspace = map[string]string{}
		for _, file := range p.files.Named("package.json") {
			if m, _ := p.manifest(path.Dir(file.Path)); !inFolder(file.Path, "node_modules fixtures __fixtures__") {
				p.workspace[m.Name] = path.Dir(file.Path)
			}
		}
	}
	for name := specifier; name != "." && name != "/" && name != ""; name = path.Dir(name) {
		if folder, ok := p.workspace[name]; ok {
			m, _ := p.manifest(folder)
			if file, ok := p.mapped(folder, m.Exports, "."+strings.TrimPrefix(specifier, name)); ok {
				return file, true
			}
			return p.inPackage(folder, strings.TrimPrefix(specifier, name))
		}
	}
	return "", false
}

func (p *packages) inPackage(folder, rest string) (string, bool) {
	if file, ok := p.module(path.Join(folder, "src", rest)); ok {
		return file, true
	}
	return p.module(path.Join(folder, rest))
}

// module finds a file as bundlers and TypeScript do, where "./a.js" may be a.ts.
func (p *packages) module(name string) (string, bool) {
	var candidates []string
	if words.In(path.Ext(name), scriptEndings+" .vue .svelte") {
		candidates, name = append(candidates, name), strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	}
	for _, base := range []string{name, name + "/index"} {
		for ending := range strings.FieldsSeq(scriptEndings + " .d.ts .vue") {
			candidates = append(candidates, base+ending)
		}
	}
	if m, ok := p.manifest(name); ok && m.Main != "" {
		candidates = append(candidates, path.Join(name, m.Main), path.Join(name, m.Main+".js"))
	}
	return p.existing(candidates...)
}

// mapped resolves a key through a package's "exports" or "imports". Source files are preferred to build output.
func (p *packages) mapped(folder string, field any, key string) (string, bool) {
	var star string
	entries, _ := field.(map[string]any)
	if exact, ok := entries[key]; ok {
		field = exact
	} else if pattern, rest, ok := bestPattern(slices.Collect(maps.Keys(entries)), key); ok {
		field, star = entries[pattern], rest
	} else if key != "." {
		return "", false
	}
	var sources, built []string
	for _, target := range conditions(field) {
		target = path.Clean(strings.ReplaceAll(target, "*", star))
		built = append(built, target)
		for first, rest, _ := strings.Cut(target, "/"); words.In(first, "dist build lib out esm cjs types"); first, rest, _ = strings.Cut(rest, "/") {
			sources = append(sources, "src/"+rest)
		}
	}
	for _, target := range append(sources, built...) {
		if file, ok := p.module(path.Join(folder, target)); ok {
			return file, true
		}
	}
	return "", false
}

// conditions lists the paths that an entry has for a program which is run from its source.
func conditions(entry any) (targets []string) {
	switch entry := entry.(type) {
	case string:
		return []string{entry}
	case []any:
		for _, fallback := range entry {
			targets = append(targets, conditions(fallback)...)
		}
	case map[string]any:
		for name := range strings.FieldsSeq("source node import module require default types") {
			targets = append(targets, conditions(entry[name])...)
		}
	}
	return targets
}

// bestPattern returns the matching wildcard pattern with the longest prefix, and the text that its star matched.
func bestPattern(patterns []string, name string) (best, star string, ok bool) {
	for _, pattern := range slices.SortedFunc(slices.Values(patterns), bySpecificity) {
		start, end, wild := strings.Cut(pattern, "*")
		if rest, starts := strings.CutPrefix(name, start); wild && starts && strings.HasSuffix(rest, end) {
			return pattern, strings.TrimSuffix(rest, end), true
		}
	}
	return "", "", false
}

func bySpecificity(a, b string) int {
	return cmp.Or(strings.Index(b+"/*", "*")-strings.Index(a+"/*", "*"), len(b)-len(a), strings.Compare(a, b))
}

// An alias maps the imports that match a pattern to a path relative to a folder.
type alias struct {
	pattern        *regexp.Regexp
	folder, target string
}

// maxAliases bounds those of one folder.
const maxAliases = 4096

// aliasesIn reads a folder's configurations of TypeScript, Vite and Jest, as far as they are plain data.
func (p *packages) aliasesIn(folder string) []alias {
	aliases, known := p.aliases[folder]
	if known {
		return aliases
	}
	add := func(pattern, from, target string) {
		if len(aliases) < maxAliases && target != "" {
			if compiled, err := regexp.Compile(pattern); err == nil {
				aliases = append(aliases, alias{compiled, from, strings.TrimPrefix(target, "<rootDir>")})
			}
		}
	}
	if file, ok := p.existing(folder+"/tsconfig.json", folder+"/jsconfig.json"); ok {
		c := p.tsconfig(file, map[string]bool{})
		for _, pattern := range slices.SortedFunc(maps.Keys(c.paths), bySpecificity) {
			for _, target := range c.paths[pattern] {
				add("^"+strings.Replace(regexp.QuoteMeta(pattern), `\*`, "(.*)", 1)+"$", cmp.Or(c.baseURL, c.folder), strings.Replace(target, "*", "${1}", 1))
			}
		}
		if c.baseURL != "" {
			add(".*", c.baseURL, "${0}")
		}
	}
	m, isPackage := p.manifest(folder)
	jest, _ := m.Jest.(map[string]any)
	mapper, _ := jest["moduleNameMapper"].(map[string]any)
	for _, pattern := range slices.SortedFunc(maps.Keys(mapper), bySpecificity) {
		for _, target := range conditions(mapper[pattern]) {
			add(pattern, folder, target)
		}
	}
	for tool := range strings.FieldsSeq("vitest vite jest") {
		if !isPackage {
			break
		}
		file, _ := p.module(path.Join(folder, tool+".config"))
		code := p.files.Unit(file).Root()
		for entry := range setting(code, "moduleNameMapper").Items() {
			add(entry.Text(), folder, plainPath(entry.Kid(1)))
		}
		for entry := range setting(code, "alias").Items() {
			name, target := entry.Text(), entry.Kid(1)
			if entry.Op() == outline.Record {
				name, target = setting(entry, "find").Text(), setting(entry, "replacement")
			}
			if place := plainPath(target); place != "" {
				add("^"+regexp.QuoteMeta(name)+"(/.*)?$", folder, place+"${1}")
			}
		}
	}
	p.aliases[folder] = aliases
	return aliases
}

func setting(record parsed.Node, key string) parsed.Node {
	for pair := range record.WithText(key) {
		if pair.Op() == outline.Pair {
			return pair.Kid(1)
		}
	}
	return parsed.Node{}
}

// plainPath returns the path that some code joins from strings and the configuration's own place, or "".
func plainPath(code parsed.Node) string {
	var parts []string
	for n := range code.Walk() {
		switch {
		case n.Op() == outline.String && !n.Kid(0).Exists():
			parts = append(parts, n.Text())
		case n.Op() == outline.String, n.Op() == outline.Name && !words.In(n.Text(), "path resolve join fileURLToPath URL __dirname import.meta process"):
			return ""
		}
	}
	return path.Join(parts...)
}

// A tsconfig has the import paths of a tsconfig.json, merged with those of the files that it
// extends.
type tsconfig struct {
	baseURL string
	// paths start from baseURL, or else from folder.
	paths  map[string][]string
	folder string
}

func (p *packages) tsconfig(file string, seen map[string]bool) (c tsconfig) {
	const maxSize = 1 << 20
	var written struct {
		Extends         any
		References      []struct{ Path string }
		CompilerOptions struct {
			BaseURL *string
			Paths   map[string][]string
		}
	}
	text, _ := p.text(file)
	if seen[file] || len(text) > maxSize {
		return c
	}
	seen[file] = true
	standard, _ := hujson.Standardize(slices.Clone(text))
	_ = json.Unmarshal(standard, &written) // a field of another type is left out, and the others are read
	var others []string
	for _, reference := range written.References { // a solution's settings are in the projects beside it
		if path.Dir(path.Clean(reference.Path)) == "." && path.Ext(reference.Path) == ".json" {
			others = append(others, "./"+reference.Path)
		}
	}
	folder := path.Dir(file)
	for _, name := range append(others, conditions(written.Extends)...) {
		if other, ok := p.existing(path.Join(folder, name), path.Join(folder, name+".json")); ok && strings.HasPrefix(name, ".") {
			base := p.tsconfig(other, seen)
			if c.baseURL = cmp.Or(base.baseURL, c.baseURL); base.paths != nil {
				c.paths, c.folder = base.paths, base.folder
			}
		}
	}
	if own := written.CompilerOptions.BaseURL; own != nil {
		c.baseURL = path.Join(folder, *own)
	}
	if own := written.CompilerOptions.Paths; own != nil {
		c.paths, c.folder = own, folder
	}
	return c
}
