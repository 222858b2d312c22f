package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func equipGo(ctx context.Context, site Site, t *Toolchain) error {
	lines, err := queryProgram(ctx, site, []string{"GOTOOLCHAIN=local"}, "go", "env", "GOROOT", "GOMODCACHE", "CGO_ENABLED")
	if err != nil {
		return err
	}
	if len(lines) != 3 {
		return errors.New("go env did not name GOROOT and GOMODCACHE")
	}
	root, modules := lines[0], lines[1]
	t.install(filepath.Join(root, "bin", "go"), "api", "lib", "pkg", "src", "go.env", "VERSION")
	t.mount(modules)
	// The VCS clones of modules record their remotes, which may contain passwords.
	t.Hidden = append(t.Hidden, filepath.Join(modules, "cache", "vcs"))
	t.Env = append(t.Env, "GOMODCACHE="+modules, "GOCACHE="+t.cache("build", filepath.Join(site.Home, "go-build")), "GOPROXY=off", "CGO_ENABLED="+lines[2])
	t.forwardEnv("GOEXPERIMENT")
	return nil
}

func reportGo(_ Site, argv []string) []string {
	return slices.Insert(argv, min(2, len(argv)), "-json", "-count=1")
}

func splitGo(argv []string) (rest []string, selector string) { return without(argv, "-run") }

// joinGo relies on go test, which splits a pattern at each "|" before it does at each "/".
func joinGo(rest, selectors []string) []string {
	return append(rest, "-run", strings.Join(selectors, "|"))
}

func selectsGo(_ Run, selector string) func(testCase) bool {
	name := regexp.MustCompile(`\\(.)|[$^]`).ReplaceAllString(selector, "$1")
	return func(c testCase) bool { return c.titles[0] == name }
}

// readGo reads the events of "go doc test2json". A plan for whole packages gets no case for a subtest.
func readGo(run Run) report {
	type test struct {
		testCase
		output []string
		// subtests counts their outcomes.
		subtests map[outcome]int
	}
	r := report{text: []byte{}}
	var tests []*test
	named := map[[2]string]*test{}
	for line := range bytes.Lines(run.Stdout) {
		var event struct{ Action, Package, Test, Output, FailedBuild string }
		if json.Unmarshal(line, &event) != nil {
			event.Output = string(line)
		}
		r.text = append(r.text, event.Output...)
		t := named[[2]string{event.Package, event.Test}]
		switch ended := map[string]outcome{"pass": passed, "fail": failed, "skip": skipped}[event.Action]; {
		case event.Action == "run" && t == nil:
			t = &test{testCase: testCase{group: event.Package, titles: []string{event.Test}, outcome: unfinished}, subtests: map[outcome]int{}}
			tests, named[[2]string{event.Package, event.Test}] = append(tests, t), t
		case event.FailedBuild != "" && !slices.Contains(run.Plans[0], "-run"):
			detail := "a package did not build: " + Complaint(r.text, nil)
			r.cases = append(r.cases, testCase{event.Package, []string{"(its build)"}, broken, detail})
		case t == nil:
		case ended == absent:
			t.output = append(t.output, event.Output)
		default:
			if t.outcome = ended; ended == passed && t.subtests[skipped] > 0 && t.subtests[passed] == 0 {
				t.outcome = skipped
			}
			for name := event.Test; strings.Contains(name, "/"); {
				name = name[:strings.LastIndexByte(name, '/')]
				if parent := named[[2]string{event.Package, name}]; parent != nil {
					if parent.subtests[t.outcome]++; t.outcome == failed && parent.subtests[failed] == 1 {
						parent.output = append(parent.output, t.output...)
					}
				}
			}
		}
	}
	for _, t := range tests {
		if t.outcome > passed {
			t.detail = failureInGo(strings.Join(t.output, ""))
		}
		if slices.Contains(run.Plans[0], "-run") || !strings.Contains(t.titles[0], "/") {
			r.cases = append(r.cases, t.testCase)
		}
	}
	r.unbuilt = len(tests) == 0 && bytes.Contains(r.text, []byte(" failed]\n"))
	return r
}

// failureInGo returns a panic, or else as many of a test's last messages as fit. Go does not distinguish t.Error from
// t.Log.
func failureInGo(output string) string {
	output = regexp.MustCompile(`(?m)^(=== |\s*--- ).*\n`).ReplaceAllString(output, "")
	if at := regexp.MustCompile(`(?m)^(panic|fatal error): `).FindStringIndex(output); at != nil {
		message, stack, _ := strings.Cut(output[at[0]:], "\n\n")
		return message + "\n" + strings.Join(regexp.MustCompile(`(?m)^\t\S+_test\.go:\d+`).FindAllString(stack, 2), "\n")
	}
	starts := regexp.MustCompile(`(?m)^ +\S+\.go:\d+: `).FindAllStringIndex(output, -1)
	for i, at := range starts {
		if i == len(starts)-1 || len(starts)-i <= maxLines && strings.Count(output[at[0]:], "\n") <= maxLines {
			return output[at[0]:]
		}
	}
	return output
}
