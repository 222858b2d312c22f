// Package runner knows the six test runners: what each needs to see in a
// sandbox, how to make it report offline, and how to read its report.
package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/needle/needle/internal/sandbox"
)

// A Runner is one way to run tests.
type Runner struct {
	Name string
	// Version is a command that works if the runner is installed for the user. It is nil if only a project can have it.
	Version []string
	// InProject returns where a worktree has its own copy, if it does. It is nil if none can.
	InProject func(root string) string
	// Fix says how to get the runner.
	Fix string

	// programs are those that need its toolchain.
	programs []string
	equip    func(context.Context, Site, *Toolchain) error
	report   func(Site, []string) []string
	judge    func(Run) Verdict
}

// All lists the runners.
func All() []Runner {
	return []Runner{
		{Name: "go", Version: []string{"go", "version"}, Fix: "install Go, and run 'go mod download' in the project",
			programs: []string{"go", "gofmt"}, equip: equipGo, report: reportGo, judge: judgeGo},
		{Name: "cargo", Version: []string{"cargo", "--version"}, Fix: "install Rust, and run 'cargo fetch' in the project",
			programs: []string{"cargo", "rustc"}, equip: equipCargo, report: reportCargo, judge: judgeCargo},
		{Name: "pytest", Version: []string{"python3", "-m", "pytest", "--version"}, Fix: "install pytest in the project's .venv, or for the python3 on PATH",
			InProject: pytestInProject, programs: []string{"python3", "python", "pytest"}, equip: equipPython, report: reportPytest, judge: judgePytest},
		{Name: "vitest", InProject: nodePackage("vitest"), Fix: "install Node.js, and run 'npm install' in a project that uses Vitest",
			equip: equipVitest, report: reportVitest, judge: judgeJavaScript},
		{Name: "jest", InProject: nodePackage("jest"), Fix: "install Node.js, and run 'npm install' in a project that uses Jest",
			programs: []string{"node", "npx", "npm"}, equip: equipJest, report: reportJest, judge: judgeJavaScript},
		{Name: "maven", Version: []string{"mvn", "--batch-mode", "--version"}, Fix: "install a JDK and Maven, and run 'mvn test' once in the project",
			programs: []string{"mvn", "java", "javac"}, equip: equipMaven, report: reportMaven, judge: judgeMaven},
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

// A Site is the folders of one command. Each but Root is writable, and has the same path in the sandbox.
type Site struct {
	// Root is the user's worktree, where installed dependencies are looked for. It may be empty.
	Root string
	// Tree is a throwaway copy of the checkout, and Cwd a slash path from it.
	Tree, Cwd string
	// Home starts empty, and takes the runner's report.
	Home string
	// Cache lasts from one test to the next.
	Cache string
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
}

// Equip finds the runner's toolchain and the project's dependencies, and
// prepares the site for them. It runs nothing that the repository chose.
func (r Runner) Equip(ctx context.Context, site Site) (Toolchain, error) {
	var t Toolchain
	err := r.equip(ctx, site, &t)
	return t, err
}

// Reporting returns a plan's argv with the options that make it report, offline. They select no test.
func (r Runner) Reporting(site Site, argv []string) []string {
	return r.report(site, slices.Clone(argv))
}

// A Run is a plan's command that has exited.
type Run struct {
	Site
	// Argv is the plan's own.
	Argv           []string
	Started        time.Time
	Status         int
	Stdout, Stderr []byte
}

// Judge says what a run shows of its one test.
func (r Runner) Judge(run Run) Verdict { return r.judge(run) }

// after returns the argument that follows an option.
func after(argv []string, option string) string {
	if i := slices.Index(argv, option); i >= 0 && i+1 < len(argv) {
		return argv[i+1]
	}
	return ""
}
