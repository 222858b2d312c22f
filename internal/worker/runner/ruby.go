package runner

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	minitestPlugin = "needle_report.rb"
	rspecReport    = "rspec.json"
)

//go:embed needle_report.rb
var minitestSource []byte

// whereRuby prints the interpreter, and each folder of installed gems.
const whereRuby = "puts RbConfig.ruby, Gem.path"

func equipRuby(ctx context.Context, site Site, t *Toolchain) error {
	lines, err := queryProgram(ctx, site, nil, "ruby", "-e", whereRuby)
	if err != nil {
		return err
	}
	if len(lines) < 2 {
		return errors.New("ruby did not say where it is installed")
	}
	t.install(lines[0], "lib")
	gems := lines[1:]
	for _, folder := range gems {
		if t.Dependencies = append(t.Dependencies, folder); exists(folder) {
			t.mount(folder)
			t.Path = append(t.Path, filepath.Join(folder, "bin"))
		}
	}
	// Bundler may be set to keep a project's gems in the project. Its settings, which may have passwords, are not shown.
	for _, folder := range site.upwards() {
		if t.addInstalled(site, filepath.Join(folder, "vendor", "bundle")) {
			t.Env = append(t.Env, "BUNDLE_PATH="+filepath.Join(site.Tree, folder, "vendor", "bundle"))
			break
		}
	}
	t.Env = append(t.Env, "GEM_PATH="+strings.Join(gems, string(os.PathListSeparator)), "NEEDLE_REPORT="+filepath.Join(site.Home, eventReport))
	return os.WriteFile(filepath.Join(site.Home, minitestPlugin), minitestSource, 0o600)
}

func reportRSpec(site Site, argv []string) []string {
	return append(argv, "--format", "progress", "--format", "json", "--out", filepath.Join(site.Home, rspecReport))
}

func splitRSpec(argv []string) (rest []string, selector string) { return without(argv, "-E") }

func joinRSpec(rest, selectors []string) []string {
	for _, selector := range selectors {
		rest = append(rest, "-E", selector)
	}
	return rest
}

func readRSpec(run Run) (r report) {
	var parsed struct {
		Examples []struct {
			Name      string `json:"full_description"`
			File      string `json:"file_path"`
			Line      int    `json:"line_number"`
			Pending   string `json:"pending_message"`
			Status    string
			Exception struct{ Message string }
		}
		Summary struct {
			Errors int `json:"errors_outside_of_examples_count"`
		}
	}
	_ = json.Unmarshal(readReport(run.Home, rspecReport), &parsed) // there is none if it crashed
	outcomes := map[string]outcome{"passed": passed, "failed": failed, "pending": skipped}
	for _, example := range parsed.Examples {
		c := testCase{titles: []string{example.Name}, outcome: outcomes[example.Status], detail: example.Pending}
		if c.outcome == failed {
			c.detail = fmt.Sprintf("%s:%d: %s", strings.TrimPrefix(example.File, "./"), example.Line, strings.TrimSpace(example.Exception.Message))
		}
		r.cases = append(r.cases, c)
	}
	r.unbuilt = parsed.Summary.Errors > 0 && len(r.cases) == 0
	return r
}

func reportMinitest(site Site, argv []string) []string {
	return slices.Insert(argv, slices.Index(argv, "ruby")+1, "-r"+filepath.Join(site.Home, minitestPlugin))
}

func splitMinitest(argv []string) (rest []string, selector string) {
	return withoutPattern(argv, "-n")
}

func joinMinitest(rest, selectors []string) []string {
	return append(rest, "-n", "/"+strings.Join(selectors, "|")+"/")
}

// withoutPattern is without, for a value that is a regular expression between slashes.
func withoutPattern(argv []string, option string) (rest []string, pattern string) {
	rest, pattern = without(argv, option)
	return rest, strings.TrimSuffix(strings.TrimPrefix(pattern, "/"), "/")
}

// selectsPattern is for a selector that is a regular expression for the whole name of a case.
func selectsPattern(_ Run, selector string) func(testCase) bool {
	pattern, err := regexp.Compile(selector)
	return func(c testCase) bool { return err == nil && pattern.MatchString(c.titles[0]) }
}
