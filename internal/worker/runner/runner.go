// Package runner supports the test runners: what each needs in a sandbox, how to run several tests
// in one offline command, and how to read the report.
package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/needle/needle/internal/worker/sandbox"
)

// A Runner is one way to run tests.
type Runner struct {
	Name string
	// Version is a command that works if the runner is installed for the user. It is nil if only a project can have it.
	Version []string
	// InProject returns where a worktree has its own copy, if it does. It is nil if none can.
	InProject func(root string) string
	// Installs is set if the project's dependencies are installed in folders, which
	// [Toolchain.Dependencies] lists.
	Installs bool
	// Fix says how to get the runner.
	Fix string

	// programs are those that need its toolchain.
	programs []string
	equip    func(context.Context, Site, *Toolchain) error
	report   func(Site, []string) []string
	read     func(Run) report
	// split takes the selector of one test out of a plan's argv. There is none in a plan for whole files.
	split func(argv []string) (rest []string, selector string)
	// join builds a command for several selectors, and selects matches the cases that belong to one.
	join    func(rest, selectors []string) []string
	selects func(run Run, selector string) func(testCase) bool
	// none is a selector that matches no test, for a runner that does not say which test was running at a crash.
	none string
}

// All lists the runners.
func All() []Runner {
	javaScript := func(r Runner) Runner {
		if r.Installs, r.split, r.join, r.none = true, splitJavaScript, joinJavaScript, "(?!)"; r.selects == nil {
			r.selects = selectsTitles
		}
		return r
	}
	npm := func(name string) string {
		return "install Node.js, and run 'npm install' in a project that uses " + name
	}
	return []Runner{
		{Name: "go", Version: []string{"go", "version"}, Fix: "install Go, and run 'go mod download' in the project",
			programs: []string{"go", "gofmt"}, equip: equipGo, report: reportGo, read: readGo, split: splitGo, join: joinGo, selects: selectsGo},
		{Name: "cargo", Version: []string{"cargo", "--version"}, Fix: "install Rust, and run 'cargo fetch' in the project",
			programs: []string{"cargo", "rustc"}, equip: equipCargo, report: reportCargo, read: readCargo, split: splitCargo, join: joinCargo, selects: selectsCargo},
		{Name: "pytest", Version: []string{"python3", "-m", "pytest", "--version"}, Fix: "install pytest in the project's .venv, or for the python3 on PATH",
			InProject: pytestInProject, Installs: true, programs: []string{"python3", "python", "pytest"},
			equip: equipPytest, report: reportPytest, read: readEvents, split: splitPytest, join: joinPytest, selects: selectsPytest},
		javaScript(Runner{Name: "vitest", InProject: nodePackage("vitest"), Fix: npm("Vitest"), equip: equipVitest, report: reportVitest, read: readJest}),
		javaScript(Runner{Name: "jest", InProject: nodePackage("jest"), Fix: npm("Jest"), equip: equipNode, report: reportJest, read: readJest}),
		javaScript(Runner{Name: "mocha", InProject: nodePackage("mocha"), Fix: npm("Mocha"), equip: equipNode, report: reportMocha, read: readMocha}),
		javaScript(Runner{Name: "node", Version: []string{"node", "--version"}, Fix: "install Node.js 20 or later",
			programs: []string{"node", "npx", "npm"}, equip: equipNode, report: reportNode, read: readNode, selects: selectsAnyTitle}),
		javaScript(Runner{Name: "bun", Version: []string{"bun", "--version"}, Fix: "install Bun, and run 'bun install' in a project that uses it",
			programs: []string{"bun"}, equip: equipBun, report: reportBun, read: readBun}),
		{Name: "maven", Version: []string{"mvn", "--batch-mode", "--version"}, Fix: "install a JDK and Maven, and run 'mvn test' once in the project",
			programs: []string{"mvn", "java", "javac"}, equip: equipMaven, report: reportMaven, read: readMaven, split: splitMaven, join: joinMaven, selects: selectsMaven},
		{Name: "gradle", Version: []string{"gradle", "--version", "--quiet"}, InProject: gradleWrapper, Fix: "install a JDK and Gradle, and run its tests once in a project that uses it",
			programs: []string{"gradle"}, equip: equipGradle, report: reportGradle, read: readGradle, split: splitGradle, join: joinGradle, selects: selectsGradle},
		{Name: "rspec", Version: []string{"rspec", "--version"}, Installs: true, Fix: "install Ruby, and run 'bundle install' in a project that uses RSpec",
			programs: []string{"rspec", "bundle"}, equip: equipRuby, report: reportRSpec, read: readRSpec, split: splitRSpec, join: joinRSpec, selects: selectsPattern},
		{Name: "minitest", Version: []string{"ruby", "-rminitest", "-e", "puts Minitest::VERSION"}, Installs: true, Fix: "install Ruby, and run 'bundle install' in a project that uses Minitest",
			programs: []string{"ruby"}, equip: equipRuby, report: reportMinitest, read: readEvents, split: splitMinitest, join: joinMinitest, selects: selectsPattern},
		{Name: "phpunit", Version: []string{"phpunit", "--version"}, InProject: phpunitInProject, Installs: true, Fix: "install PHP, and run 'composer install' in a project that uses PHPUnit",
			programs: []string{"php", "phpunit"}, equip: equipPHPUnit, report: reportPHPUnit, read: readPHPUnit, split: splitPHPUnit, join: joinPHPUnit, selects: selectsPattern},
	}
}

// Named returns the runner of a test plan.
func Named(name string) (Runner, error) {
	for _, r := range All() {
		if r.Name == name {
			return r, nil
		}
	}
	return Runner{}, fmt.Errorf("Needle cannot run tests with %q", name) //nolint:staticcheck // a name
}

// Providing returns the runner whose toolchain has a program, if any does.
func Providing(program string) (Runner, bool) {
	for _, r := range All() {
		if slices.Contains(r.programs, program) {
			return r, true
		}
	}
	return Runner{}, false
}

// A Site has the folders of one command. All but Root are writable, and have the same paths in the
// sandbox.
type Site struct {
	// Root is the user's worktree, where installed dependencies are looked for. It may be empty.
	Root string
	// Tree is a throwaway copy of the checkout, and Cwd a slash path from it.
	Tree, Cwd string
	// Home starts empty, and takes the runner's report.
	Home string
	// Bare leaves out whatever is installed in the worktree.
	Bare bool
}

// A Toolchain is what a runner adds to a sandbox.
type Toolchain struct {
	// Path comes before the system's folders in PATH.
	Path   []string
	Env    []string
	Mounts []sandbox.Mount
	Hidden []string
	// Files change when the toolchain's version does.
	Files []string
	// Dependencies are the folders that installed packages are taken from, or would be if they existed.
	Dependencies []string
	// Caches has, by name, the writable folders whose content is worth keeping for later runs.
	Caches map[string]string
	// Outputs are the build folders in the copy, which can be reused only for identical source.
	Outputs []string
}

// Equip finds the runner's toolchain and the project's dependencies, and prepares the site for
// them. It runs none of the repository's code.
func (r Runner) Equip(ctx context.Context, site Site) (Toolchain, error) {
	var t Toolchain
	err := r.equip(ctx, site, &t)
	return t, err
}

// Reporting adds to a plan's argv the options that make it run offline and write a report. They do
// not change which tests run.
func (r Runner) Reporting(site Site, argv []string) []string {
	return r.report(site, slices.Clone(argv))
}

// Together reports whether one command can run two plans, and nothing else.
func (r Runner) Together(a, b []string) bool {
	restOfA, first := r.split(a)
	restOfB, second := r.split(b)
	return first != "" && second != "" && slices.Equal(restOfA, restOfB)
}

// Join returns the command for some plans that can run [Runner.Together].
func (r Runner) Join(plans [][]string) []string {
	if len(plans) == 1 {
		return plans[0]
	}
	var rest []string
	selectors := make([]string, len(plans))
	for i, argv := range plans {
		rest, selectors[i] = r.split(argv)
	}
	return r.join(rest, selectors)
}

// Control returns a command that loads one test's file and runs no test, which tells whether a
// [TestResult.Crash] came from the test. It returns nil if the runner or the plan has none.
func (r Runner) Control(argv []string) []string {
	if rest, selector := r.split(argv); selector != "" && r.none != "" {
		return r.join(rest, []string{r.none})
	}
	return nil
}

// without returns a copy of an argv that lacks an option and its value, and that value.
func without(argv []string, option string) (rest []string, value string) {
	if i := slices.Index(argv, option); i >= 0 && i+1 < len(argv) {
		return slices.Concat(argv[:i], argv[i+2:]), argv[i+1]
	}
	return argv, ""
}
