package runner

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	nodeModules = "node_modules"
	jsonReport  = "needle-report.json"
)

func nodePackage(name string) func(root string) string {
	return func(root string) string {
		if !exists(filepath.Join(root, nodeModules, name)) {
			return ""
		}
		return nodeModules + "/" + name
	}
}

func equipJest(ctx context.Context, site Site, t *Toolchain) error {
	return equipNode(ctx, site, t, func(installed, folder string) error {
		t.showAt(installed, folder)
		return os.Mkdir(folder, 0o755)
	})
}

// equipVitest leaves the top of each node_modules writable, as Vite compiles
// its settings to a file there. The packages are links to where it is shown.
func equipVitest(ctx context.Context, site Site, t *Toolchain) error {
	return equipNode(ctx, site, t, func(installed, folder string) error {
		shown := filepath.Join(folder, ".needle", nodeModules)
		t.showAt(installed, shown)
		return errors.Join(os.MkdirAll(shown, 0o755), linkPackages(installed, shown, folder))
	})
}

func linkPackages(installed, shown, folder string) error {
	entries, err := os.ReadDir(installed)
	for _, entry := range entries {
		name := entry.Name()
		from, to, link := filepath.Join(installed, name), filepath.Join(shown, name), filepath.Join(folder, name)
		switch {
		case err != nil || strings.HasPrefix(name, ".vite") || name == ".cache":
		case entry.IsDir() && (strings.HasPrefix(name, "@") || name == ".bin"):
			err = errors.Join(os.Mkdir(link, 0o755), linkPackages(from, to, link))
		default:
			// A link to a workspace is relative, and must lead into the copy.
			if target, err := os.Readlink(from); err == nil {
				to = target
			}
			err = os.Symlink(to, link)
		}
	}
	return err
}

// equipNode has place put each node_modules of the worktree in the copy.
func equipNode(ctx context.Context, site Site, t *Toolchain, place func(installed, folder string) error) error {
	node, err := ask(ctx, site, nil, "node", "--print", "process.execPath")
	if err != nil {
		return err
	}
	t.install(node[0], "lib")
	t.Env = append(t.Env, "npm_config_offline=true", "npm_config_update_notifier=false")
	if site.Root == "" || site.Bare {
		return nil
	}
	for _, project := range site.packages() {
		installed, folder := resolve(filepath.Join(site.Root, project, nodeModules)), filepath.Join(site.Tree, project, nodeModules)
		// One that git does not ignore is in the copy already, and as a link could name any folder.
		if exists(folder) || !exists(installed) {
			continue
		}
		if err := place(installed, folder); err != nil {
			return err
		}
		t.Hidden = append(t.Hidden, filepath.Join(installed, ".npmrc"), filepath.Join(installed, ".cache"))
	}
	return nil
}

// packages lists the real folders of the copy that hold a package.json, or are on the way to the working folder.
func (s Site) packages() (folders []string) {
	upwards := s.upwards()
	_ = filepath.WalkDir(s.Tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if entry.Name() == nodeModules || entry.Name() == ".git" {
			return fs.SkipDir
		}
		if folder, _ := filepath.Rel(s.Tree, path); slices.Contains(upwards, folder) || exists(filepath.Join(path, "package.json")) {
			folders = append(folders, folder)
		}
		return nil
	})
	return folders
}

// Coverage is off for both, since a threshold would fail a run of one test.
func reportJest(site Site, argv []string) []string {
	return append(argv, "--json", "--outputFile="+filepath.Join(site.Home, jsonReport), "--coverage=false", "--watchman=false")
}

func reportVitest(site Site, argv []string) []string {
	return append(argv, "--reporter=default", "--reporter=json", "--outputFile.json="+filepath.Join(site.Home, jsonReport), "--coverage.enabled=false")
}

// judgeJavaScript reads Jest's report, whose shape Vitest shares. Both list a
// test that the pattern left out as they list one that is skipped.
func judgeJavaScript(run Run) Verdict {
	var report struct {
		TestResults []struct {
			Name, Status     string
			AssertionResults []struct{ FullName, Status string }
		}
	}
	_ = json.Unmarshal(readReport(run.Home, jsonReport), &report) // with no report, no test is counted
	var file string
	if i := slices.Index(run.Argv, "-t"); i > 0 {
		file = filepath.Join(run.Tree, run.Cwd, run.Argv[i-1])
	}
	var t tally
	for _, suite := range report.TestResults {
		// Vitest takes a path for a part of a name, and may run other files too.
		if filepath.Clean(suite.Name) != file {
			continue
		}
		statuses := map[string]string{}
		for _, test := range suite.AssertionResults {
			if other, twin := statuses[test.FullName]; twin && other != test.Status {
				return tally{broken: "several tests have this name, and they came out differently"}.verdict(run)
			}
			switch test.Status {
			case "passed":
				t.passed++
			case "failed":
				t.failed++
			}
			statuses[test.FullName] = test.Status
		}
		if t.passed+t.failed == 0 && suite.Status != "failed" {
			t.broken = "the test was skipped, or the runner did not select it"
		}
	}
	return t.verdict(run)
}
