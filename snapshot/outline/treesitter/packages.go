//go:build cgo

package treesitter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

const scriptEndings = ".ts .tsx .js .jsx .mts .mjs .cts .cjs"

// packages has the conventions of npm packages.
type packages struct {
	project
	// workspace has the folder of each package in the repository, by name. It is read when first needed.
	workspace map[string]string
	configs   map[string]*tsconfig // by path
}

type packageJSON struct {
	Name, Main                             string
	Jest                                   any
	Scripts, Dependencies, DevDependencies map[string]string
}

func newPackages(files outline.Files, world claim.World) outline.Project {
	return &packages{project: project{files, world}, configs: map[string]*tsconfig{}}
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

func (p *packages) TestPlan(test outline.Site) (claim.TestPlan, error) {
	err := runs(test, `Vitest and Jest run only test("title", ...) and it("title", ...), at the top of a file or in a describe`)
	if err != nil {
		return claim.TestPlan{}, err
	}
	if !test.Unit.Test {
		return claim.TestPlan{}, errors.New("it is not in a test file, such as *.test.ts")
	}
	runner, root := p.runner(test.Unit)
	if runner == "" {
		return claim.TestPlan{}, errors.New("no package.json above it has vitest or jest, which are the runners that Needle knows")
	}
	if err := selectsOne(test, runner == "jest"); err != nil {
		return claim.TestPlan{}, err
	}
	file := below(root, test.Unit.Path)
	argv := []string{"npx", "--no-install", "jest", "--runTestsByPath", operand(file), "-t", test.Selector}
	if runner == "vitest" {
		argv[2], argv[3], err = "vitest", "run", p.selectsOneFile(test, root, file)
	}
	return claim.TestPlan{Runner: runner, Argv: argv, Cwd: root}, err
}

// runner returns the runner of the nearest package that has one. Where both are there, the file's imports decide.
func (p *packages) runner(file *outline.Unit) (name, folder string) {
	var imported string
	for _, i := range file.Outline.Imports {
		imported = cmp.Or(imported, map[string]string{"vitest": "vitest", "@jest/globals": "jest", "node:test": "node"}[i.Path])
	}
	for folder := range foldersAbove(file.Path) {
		m, _ := p.manifest(folder)
		for _, runner := range []string{"jest", "vitest"} {
			has := m.Dependencies[runner]+m.DevDependencies[runner] != "" || runner == "jest" && m.Jest != nil ||
				words.Occurs([]byte(m.Scripts["test"]), runner)
			if has && (imported == runner || imported == "" && (name == "" || words.Occurs([]byte(m.Scripts["test"]), runner))) {
				name = runner
			}
		}
		if name != "" {
			return name, folder
		}
	}
	return "", ""
}

// selectsOne refuses a pattern that another test of the file would match. Jest ignores letter case.
func selectsOne(test outline.Site, folds bool) error {
	matches := func(other outline.Site) bool {
		return test.Selector == other.Selector || folds && strings.EqualFold(test.Selector, other.Selector)
	}
	if strings.Contains(test.Selector, ".*") {
		pattern, err := regexp.Compile("(?i)" + test.Selector)
		matches = func(other outline.Site) bool {
			return err != nil || pattern.MatchString(strings.Join(other.Titles, " "))
		}
	}
	for other := range test.Unit.Sites() {
		if other.Test && other.Skipped == "" && matches(other) && !other.Same(test) {
			return fmt.Errorf("no pattern selects it without the test at line %d, whose title is too like its own", other.Start)
		}
	}
	return nil
}

// selectsOneFile refuses a test that has a twin in another file which Vitest's filter, a part of a path, also takes.
func (p *packages) selectsOneFile(test outline.Site, root, filter string) error {
	for _, file := range p.files.Holding(root, strings.Fields(test.Titles[len(test.Titles)-1])...) {
		if file.Path == test.Unit.Path || !strings.Contains(strings.ToLower(below(root, file.Path)), strings.ToLower(filter)) {
			continue
		}
		for other := range p.files.Unit(file.Path).Sites() {
			if other.Selector == test.Selector {
				return fmt.Errorf("no Vitest filter selects it without the test of the same title in %s", file.Path)
			}
		}
	}
	return nil
}
