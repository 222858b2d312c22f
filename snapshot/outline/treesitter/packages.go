//go:build cgo

package treesitter

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/testplan"
)

const scriptEndings = ".ts .tsx .js .jsx .mts .mjs .cts .cjs"

// packages has the conventions of npm packages.
type packages struct {
	project
	*testplan.Node
	// workspace has the folder of each package in the repository, by name. It is read when first needed.
	workspace map[string]string
	configs   map[string]*tsconfig // by path
}

type packageJSON struct{ Name, Main string }

func newPackages(files outline.Files, world claim.World) outline.Project {
	return &packages{project: project{files, world}, Node: testplan.NewNode(files), configs: map[string]*tsconfig{}}
}

func (*packages) Name(file string) string { return dotted(file, "index") }

func (*packages) IsTest(file string) bool {
	return isSpec(file) || inFolder(file, "test tests __tests__ __mocks__")
}

func isSpec(file string) bool { return words.In(path.Ext("."+stem(file)), ".test .spec") }

func (p *packages) manifest(folder string) (m packageJSON, ok bool) {
	text, ok := p.text(path.Join(folder, "package.json"))
	_ = json.Unmarshal(text, &m) // a field of another type is left out, and the others are read
	return m, ok
}

// Import follows relative paths, tsconfig.json, the usual aliases of a package's source folder, and packages of the workspace.
func (p *packages) Import(from, specifier string) (string, bool) {
	if strings.HasPrefix(specifier, ".") {
		return p.module(path.Join(path.Dir(from), specifier))
	}
	if name, ok := p.tsconfigOf(from).resolve(specifier); ok {
		if file, ok := p.module(name); ok {
			return file, true
		}
	}
	if alias, rest, _ := strings.Cut(specifier, "/"); alias == "@" || alias == "~" {
		for folder := range foldersAbove(from) {
			if _, ok := p.existing(folder + "/package.json"); ok {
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
	if words.In(path.Ext(name), scriptEndings) {
		candidates, name = append(candidates, name), strings.TrimSuffix(name, path.Ext(name))
	}
	for _, base := range []string{name, name + "/index"} {
		for ending := range strings.FieldsSeq(scriptEndings + " .d.ts") {
			candidates = append(candidates, base+ending)
		}
	}
	if m, ok := p.manifest(name); ok && m.Main != "" {
		candidates = append(candidates, path.Join(name, m.Main), path.Join(name, m.Main+".js"))
	}
	return p.existing(candidates...)
}
