//go:build cgo

package engine

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

type cargo struct {
	project
	crates    map[string]*crate
	positions map[string]*modulePosition
	loaded    map[string]bool
	// libraries has the root file of each, by its name. It is made when first needed.
	libraries map[string]string
}

func newCargo(files parsed.Files, world claim.World) outline.Project {
	return &cargo{project: project{files, world}, crates: map[string]*crate{}, positions: map[string]*modulePosition{}, loaded: map[string]bool{}}
}

func (*cargo) IsTest(file string) bool {
	name := stem(file)
	return inFolder(file, "tests benches") || name == "tests" || strings.HasSuffix(name, "_tests") || strings.HasSuffix(name, "_test")
}

func (c *cargo) Name(file string) string {
	if m := c.modulePosition(file); m != nil {
		return strings.Join(append([]string{strings.ReplaceAll(m.target.Name, "-", "_")}, m.module...), ".")
	}
	return dotted(file, "mod lib main")
}

// Builds is false only for a file that a cfg excludes. A file that no mod line reaches may still be
// loaded by a macro.
func (c *cargo) Builds(file string, outlined *outline.File) bool {
	m := c.modulePosition(file)
	return c.Enabled(file, outlined.Build) && (m == nil || c.Enabled(file, m.build))
}

// Enabled reports whether a condition is true in the normal build or in the test build.
func (c *cargo) Enabled(file, condition string) bool {
	return c.isTrue(file, condition, true) || c.isTrue(file, condition, false)
}

func (c *cargo) isTrue(file, condition string, testing bool) bool {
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
	if c.libraries == nil {
		c.libraries = map[string]string{}
		for _, manifest := range c.files.Named("Cargo.toml") {
			for _, t := range c.crateOf(manifest.Path).targets {
				if name := strings.ReplaceAll(t.Name, "-", "_"); t.kind == "lib" && c.libraries[name] == "" {
					c.libraries[name] = t.Path
				}
			}
		}
	}
	root, ok := c.libraries[name]
	return root, ok
}

func (c *cargo) Prelude(from, name string) (string, bool) { return c.Import(from, name) }

func (c *cargo) Child(pkg, name string) (string, bool) {
	switch m := c.modulePosition(pkg); {
	case name == "self":
		return pkg, true
	case name == "crate" && m != nil:
		return m.target.Path, true
	case name == "crate":
		for folder := range folders.Above(pkg) {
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

func (c *cargo) TestPlan(in string, decl *outline.Decl) (claim.TestPlan, error) {
	test := parsed.SiteOf(c.files, in, decl)
	if err := testplan.CheckRunnable(test, "cargo test runs only functions marked #[test], and those that a macro marks"); err != nil {
		return claim.TestPlan{}, err
	}
	file := test.Unit.Path
	k, m := c.crateOf(file), c.modulePosition(file)
	switch {
	case m == nil:
		return claim.TestPlan{}, fmt.Errorf("no mod line or Cargo target leads to %s", file)
	case m.target.Harness != nil && !*m.target.Harness:
		return claim.TestPlan{}, errors.New("its target has harness = false, so Cargo cannot select a test in it")
	case !c.isTrue(file, bothConditions(m.build, test.Build), true):
		return claim.TestPlan{}, errors.New("its cfg is false when tests are built")
	case test.Selector != "" && test.Selector != hasCases && !c.makesTest(k, test.Selector):
		return claim.TestPlan{}, fmt.Errorf("%s! is not a macro of this package that makes a #[test] of its first name", test.Selector)
	}
	argv := c.testCommand(k, m)
	if test.Selector != hasCases {
		return claim.TestPlan{Runner: "cargo", Argv: append(argv, "--", "--exact", m.pathOf(test)), Cwd: k.folder}, nil
	}
	filter := m.pathOf(test) + hasCases
	for _, other := range c.files.FilesIn(k.folder) {
		if err := c.checkFilter(other.Path, test, filter); err != nil {
			return claim.TestPlan{}, err
		}
	}
	return claim.TestPlan{Runner: "cargo", Argv: append(argv, "--", filter), Cwd: k.folder}, nil
}

// testCommand returns the command that runs all the tests of a module's target.
func (c *cargo) testCommand(k *crate, m *modulePosition) []string {
	argv := []string{"cargo", "test", "--" + m.target.kind}
	if m.target.kind != "lib" {
		argv = append(argv, m.target.Name)
	}
	features := slices.DeleteFunc(slices.Clone(c.world.Tags), func(tag string) bool { return k.Features[tag] == nil })
	if features = append(features, m.target.Required...); len(features) > 0 {
		argv = append(argv, "--features", strings.Join(slices.Compact(slices.Sorted(slices.Values(features))), ","))
	}
	return argv
}

func (m *modulePosition) pathOf(test parsed.Site) string {
	return strings.Join(slices.Concat(m.module, strings.Split(test.FullName(), ".")), "::")
}

// checkFilter returns an error if the filter for a test's cases, which matches any substring of a path, also selects
// another test in a file.
func (c *cargo) checkFilter(file string, test parsed.Site, filter string) error {
	if path.Ext(file) != ".rs" {
		return nil
	}
	if m := c.modulePosition(file); m != nil && m.target.Path == c.modulePosition(test.Unit.Path).target.Path {
		for other := range c.files.Unit(file).Sites() {
			if other.Test && !other.Same(test) && strings.Contains(m.pathOf(other)+other.Selector, filter) {
				return fmt.Errorf("%w: no filter selects its cases without %s", parsed.ErrNoCommand, m.pathOf(other))
			}
		}
	}
	return nil
}

// makesTest reports whether a macro's first name becomes a test that is not ignored, nor put in a module.
func (c *cargo) makesTest(k *crate, macro string) bool {
	for _, file := range c.files.FilesIn(k.folder, "macro_rules", macro) {
		for site := range c.files.Unit(file.Path).Sites() {
			if site.Name == macro && site.Selector == makesTests {
				return true
			}
		}
	}
	return false
}

// SuitePlans returns one cargo test command for each target that has one of some files.
func (c *cargo) SuitePlans(paths []string) (plans []claim.TestPlan) {
	for _, file := range slices.Sorted(slices.Values(paths)) {
		k, m := c.crateOf(file), c.modulePosition(file)
		if m == nil || m.target.Harness != nil && !*m.target.Harness || !c.isTrue(file, m.build, true) {
			continue
		}
		plan := claim.TestPlan{Runner: "cargo", Argv: c.testCommand(k, m), Cwd: k.folder}
		if !slices.ContainsFunc(plans, func(other claim.TestPlan) bool { return other.ID() == plan.ID() }) {
			plans = append(plans, plan)
		}
	}
	return plans
}
