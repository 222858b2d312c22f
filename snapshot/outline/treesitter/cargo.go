//go:build cgo

package treesitter

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A crate is a Cargo package.
type crate struct {
	folder  string
	Package *struct {
		Name                         string
		Autolib, Autobins, Autotests *bool
	}
	Lib       target
	Bin, Test []target
	Features  map[string][]string

	targets []target
	enabled map[string]bool
}

// A target is one thing that Cargo compiles.
type target struct {
	kind       string
	Name, Path string
	Harness    *bool
	Required   []string `toml:"required-features"`
}

// A mounting is where a file stands in a target's tree of modules.
type mounting struct {
	target       target
	parent       string
	module       []string
	build        string
	holdsModules bool // its submodules are beside it, and not in a folder of its name
}

type cargo struct {
	project
	crates    map[string]*crate
	mountings map[string]*mounting
	loaded    map[string]bool
}

func newCargo(files outline.Files, world claim.World) outline.Project {
	return &cargo{project: project{files, world}, crates: map[string]*crate{}, mountings: map[string]*mounting{}, loaded: map[string]bool{}}
}

func (*cargo) Traits() outline.Traits {
	return outline.Traits{Family: "rust", InlineTests: true, OpenTypes: true}
}

func (*cargo) IsTest(file string) bool {
	name := stem(file)
	return inFolder(file, "tests benches") || name == "tests" || strings.HasSuffix(name, "_tests") || strings.HasSuffix(name, "_test")
}

func (c *cargo) Name(file string) string {
	if m := c.mounting(file); m != nil {
		return strings.Join(append([]string{strings.ReplaceAll(m.target.Name, "-", "_")}, m.module...), ".")
	}
	return dotted(file, "mod lib main")
}

// crateOf returns the nearest package above a file, which has no targets if there is none.
func (c *cargo) crateOf(file string) *crate {
	for folder := range foldersAbove(file) {
		k, known := c.crates[folder]
		if !known {
			k = &crate{folder: folder}
			if text, _ := c.text(path.Join(folder, "Cargo.toml")); toml.Unmarshal(text, k) != nil || k.Package == nil {
				k = nil
			} else {
				c.complete(k)
			}
			c.crates[folder] = k
		}
		if k != nil {
			return k
		}
	}
	return &crate{folder: "."}
}

// complete adds the targets that Cargo discovers, and the features that are on.
func (c *cargo) complete(k *crate) {
	add := func(kind string, t target, defaults ...string) {
		if t.Path != "" {
			defaults = []string{t.Path}
		}
		for i := range defaults {
			defaults[i] = path.Join(k.folder, defaults[i])
		}
		file, ok := c.existing(defaults...)
		if ok && !slices.ContainsFunc(k.targets, func(o target) bool { return o.Path == file || o.kind == kind && o.Name == t.Name }) {
			t.kind, t.Path = kind, file
			k.targets = append(k.targets, t)
		}
	}
	on := func(auto *bool) bool { return auto == nil || *auto }
	if on(k.Package.Autolib) || k.Lib.Name+k.Lib.Path != "" {
		k.Lib.Name = cmp.Or(k.Lib.Name, k.Package.Name)
		add("lib", k.Lib, "src/lib.rs")
	}
	for _, t := range k.Bin {
		add("bin", t, "src/bin/"+t.Name+".rs", "src/bin/"+t.Name+"/main.rs", "src/main.rs")
	}
	for _, t := range k.Test {
		add("test", t, "tests/"+t.Name+".rs", "tests/"+t.Name+"/main.rs")
	}
	discover := func(kind, folder string) {
		for _, file := range c.files.Holding(path.Join(k.folder, folder)) {
			name := strings.TrimSuffix(strings.TrimSuffix(below(path.Join(k.folder, folder), file.Path), "/main.rs"), ".rs")
			if path.Ext(file.Path) == ".rs" && !strings.Contains(name, "/") {
				add(kind, target{Name: name}, below(k.folder, file.Path))
			}
		}
	}
	if on(k.Package.Autobins) {
		add("bin", target{Name: k.Package.Name}, "src/main.rs")
		discover("bin", "src/bin")
	}
	if on(k.Package.Autotests) {
		discover("test", "tests")
	}
	k.enabled = map[string]bool{}
	for queue := append([]string{"default"}, c.world.Tags...); len(queue) > 0; queue = queue[1:] {
		if feature, _, _ := strings.Cut(queue[0], "/"); !k.enabled[feature] {
			k.enabled[feature], queue = true, append(queue, k.Features[feature]...)
		}
	}
}

// mounting follows the mod lines from a file up to a target, and returns nil if they do not reach one.
func (c *cargo) mounting(file string) *mounting {
	if m, known := c.mountings[file]; known {
		return m
	}
	c.mountings[file] = nil
	k := c.crateOf(file)
	var parents []string
	for _, t := range k.targets {
		if t.Path == file {
			c.mountings[file] = &mounting{target: t, holdsModules: true}
			return c.mountings[file]
		}
		if strings.HasPrefix(file, path.Dir(t.Path)+"/") || path.Dir(t.Path) == "." {
			parents = append(parents, t.Path)
		}
	}
	for folder := range foldersAbove(file) {
		parents = slices.Insert(parents, 0, folder+".rs", folder+"/mod.rs")
	}
	if c.mount(file, parents); c.mountings[file] == nil && k.Package != nil {
		for _, other := range c.files.Holding(k.folder, "path", "mod", path.Base(file)) {
			c.mount(file, []string{other.Path})
		}
	}
	return c.mountings[file]
}

func (c *cargo) mount(file string, parents []string) {
	for _, parent := range parents {
		if _, ok := c.existing(parent); !ok || parent == file || path.Ext(parent) != ".rs" {
			continue
		}
		for _, sub := range c.submodules(parent) {
			if sub.Path == "" && !strings.Contains(file, path.Base(strings.ReplaceAll(sub.Name, ".", "/"))) {
				continue
			}
			above, known := c.mounting(parent), c.mountings[file]
			if found, _ := c.submodule(parent, sub); found == file && above != nil && (known == nil || !c.Enabled(file, known.build)) {
				c.mountings[file] = &mounting{
					target: above.target, parent: parent, module: slices.Concat(above.module, strings.Split(sub.Name, ".")),
					build: bothConditions(above.build, sub.Build), holdsModules: sub.Path != "" || stem(file) == "mod",
				}
			}
		}
	}
}

func (c *cargo) submodules(file string) []outline.Submodule {
	if unit := c.files.Unit(file); unit != nil && unit.Outline != nil {
		return unit.Outline.Submodules
	}
	return nil
}

// submodule returns the file that a mod line loads.
func (c *cargo) submodule(parent string, sub outline.Submodule) (string, bool) {
	folder, name := strings.TrimSuffix(parent, ".rs"), strings.ReplaceAll(sub.Name, ".", "/")
	m := c.mounting(parent)
	if m != nil && m.holdsModules || m == nil && words.In(stem(parent), "mod lib main") || sub.Path != "" && name == sub.Name {
		folder = path.Dir(parent)
	}
	if sub.Path != "" {
		return c.existing(path.Join(folder, path.Dir(name), sub.Path))
	}
	return c.existing(path.Join(folder, name+".rs"), path.Join(folder, name, "mod.rs"))
}

// Builds is false only for a file that a cfg leaves out. A macro may mount one that no mod line does.
func (c *cargo) Builds(file string, outlined *outline.File) bool {
	m := c.mounting(file)
	return c.Enabled(file, outlined.Build) && (m == nil || c.Enabled(file, m.build))
}

// Enabled reports whether a condition holds in the program, or in its tests.
func (c *cargo) Enabled(file, condition string) bool {
	return c.holds(file, condition, true) || c.holds(file, condition, false)
}

func (c *cargo) holds(file, condition string, testing bool) bool {
	if condition == "" {
		return true
	}
	t, _ := evaluate(condition, func(atom string) truth {
		key, value, _ := strings.Cut(strings.ReplaceAll(atom, `"`, ""), "=")
		if key == "test" && testing || key == "feature" && c.crateOf(file).enabled[value] || platformHas(c.world, key, value) {
			return always
		}
		return never
	})
	return t == always
}

// Import resolves the first name of a path.
func (c *cargo) Import(from, name string) (string, bool) {
	if child, ok := c.Child(from, name); ok {
		return child, true
	}
	if isCapital(name) {
		return "", false
	}
	for _, manifest := range c.files.Named("Cargo.toml") {
		for _, t := range c.crateOf(manifest.Path).targets {
			if t.kind == "lib" && strings.ReplaceAll(t.Name, "-", "_") == name {
				return t.Path, true
			}
		}
	}
	return "", false
}

func (c *cargo) Prelude(from, name string) (string, bool) { return c.Import(from, name) }

func (c *cargo) Child(pkg, name string) (string, bool) {
	switch m := c.mounting(pkg); {
	case name == "self":
		return pkg, true
	case name == "crate" && m != nil:
		return m.target.Path, true
	case name == "crate":
		for folder := range foldersAbove(pkg) {
			if root, ok := c.existing(folder+"/lib.rs", folder+"/main.rs"); ok {
				return root, true
			}
		}
	case name == "super" && m != nil:
		return m.parent, m.parent != ""
	}
	for _, sub := range c.submodules(pkg) {
		if sub.Name == name && c.Enabled(pkg, sub.Build) {
			return c.submodule(pkg, sub)
		}
	}
	return "", false
}

func (c *cargo) TestPlan(test outline.Site) (claim.TestPlan, error) {
	if err := runs(test, "cargo test runs only functions marked #[test], and those that a macro marks"); err != nil {
		return claim.TestPlan{}, err
	}
	file := test.Unit.Path
	k, m := c.crateOf(file), c.mounting(file)
	switch {
	case m == nil:
		return claim.TestPlan{}, fmt.Errorf("no mod line or Cargo target leads to %s", file)
	case m.target.Harness != nil && !*m.target.Harness:
		return claim.TestPlan{}, errors.New("its target has harness = false, so Cargo cannot select a test in it")
	case !c.holds(file, bothConditions(m.build, test.Build), true):
		return claim.TestPlan{}, errors.New("its cfg is false when tests are built")
	case test.Selector != "" && !c.makesTest(k, test.Selector):
		return claim.TestPlan{}, fmt.Errorf("%s! is not a macro of this package that makes a #[test] of its first name", test.Selector)
	}
	argv := []string{"cargo", "test", "--" + m.target.kind}
	if m.target.kind != "lib" {
		argv = append(argv, m.target.Name)
	}
	features := slices.DeleteFunc(slices.Clone(c.world.Tags), func(tag string) bool { return k.Features[tag] == nil })
	if features = append(features, m.target.Required...); len(features) > 0 {
		argv = append(argv, "--features", strings.Join(slices.Compact(slices.Sorted(slices.Values(features))), ","))
	}
	name := strings.Join(slices.Concat(m.module, strings.Split(test.FullName(), ".")), "::")
	return claim.TestPlan{Runner: "cargo", Argv: append(argv, "--", "--exact", name), Cwd: k.folder}, nil
}

// makesTest reports whether a macro's first name becomes a test that is not ignored, nor put in a module.
func (c *cargo) makesTest(k *crate, macro string) bool {
	for _, file := range c.files.Holding(k.folder, "macro_rules", macro) {
		for site := range c.files.Unit(file.Path).Sites() {
			if site.Name == macro && site.Selector == makesTests {
				return true
			}
		}
	}
	return false
}
