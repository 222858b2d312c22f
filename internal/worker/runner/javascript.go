package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// filterOptions are the options with which JavaScript runners select tests by title.
func filterOptions() []string { return []string{"-t", "--grep", "--test-name-pattern"} }

// splitJavaScript leaves the option in its place, with an empty pattern.
func splitJavaScript(argv []string) (rest []string, selector string) {
	rest = slices.Clone(argv)
	for i := range len(rest) - 1 {
		if slices.Contains(filterOptions(), rest[i]) {
			selector, rest[i+1] = rest[i+1], ""
			break
		}
	}
	return rest, selector
}

func joinJavaScript(rest, selectors []string) []string {
	rest[slices.Index(rest, "")] = strings.Join(selectors, "|")
	return rest
}

// selectsTitles matches a pattern against a case's titles, joined by spaces.
func selectsTitles(_ Run, selector string) func(testCase) bool {
	pattern, err := regexp.Compile(selector)
	return func(c testCase) bool { return err == nil && pattern.MatchString(strings.Join(c.titles, " ")) }
}

// selectsAnyTitle is for node:test, which matches each title alone, and reports a test with subtests as a suite.
func selectsAnyTitle(_ Run, selector string) func(testCase) bool {
	pattern, err := regexp.Compile(selector)
	return func(c testCase) bool { return err == nil && slices.ContainsFunc(c.titles, pattern.MatchString) }
}

// Coverage is off for both, since a threshold would fail a run of part of the suite.
func reportJest(site Site, argv []string) []string {
	return append(argv, "--json", "--outputFile="+filepath.Join(site.Home, jsonReport), "--coverage=false", "--watchman=false")
}

func reportVitest(site Site, argv []string) []string {
	return append(argv, "--reporter=default", "--reporter=json", "--outputFile.json="+filepath.Join(site.Home, jsonReport), "--coverage.enabled=false")
}

// readJest reads Jest's report, whose shape Vitest shares.
func readJest(run Run) (r report) {
	var parsed struct {
		TestResults []struct {
			Name, Status     string
			AssertionResults []struct {
				Title, Status                   string
				AncestorTitles, FailureMessages []string
			}
		}
	}
	_ = json.Unmarshal(readReport(run.Home, jsonReport), &parsed) // with no report, no test is counted
	for _, suite := range parsed.TestResults {
		file, ok := run.asked(suite.Name)
		if !ok {
			continue
		}
		r.unbuilt = suite.Status == "failed" && len(suite.AssertionResults) == 0
		for _, test := range suite.AssertionResults {
			c := testCase{group: file, titles: append(test.AncestorTitles, test.Title), detail: strings.Join(test.FailureMessages, "\n")}
			// Vitest lists a test as skipped if a hook failed, and as pending if its worker died.
			if c.outcome = map[string]outcome{"passed": passed, "failed": failed}[test.Status]; c.outcome == absent && crash(run) == "" && suite.Status != "failed" {
				c.outcome = skipped
			}
			r.cases = append(r.cases, c)
		}
	}
	return r
}

// asked returns a file's path from the working folder, and whether the command names it. Vitest matches
// operands as substrings of paths, and Mocha adds the files in its configuration, so both may run other
// files too.
func (run Run) asked(file string) (string, bool) {
	name, _ := filepath.Rel(filepath.Join(run.Tree, run.Cwd), file)
	return name, slices.ContainsFunc(run.Plans[0], func(arg string) bool { return filepath.Clean(arg) == name })
}

func reportMocha(site Site, argv []string) []string {
	return append(argv, "--reporter=json", "--reporter-option=output="+filepath.Join(site.Home, jsonReport))
}

func readMocha(run Run) (r report) {
	type test struct {
		FullTitle, File string
		Err             struct{ Stack, Message string }
	}
	var parsed struct{ Passes, Failures, Pending []test }
	_ = json.Unmarshal(readReport(run.Home, jsonReport), &parsed) // with no report, no test is counted
	for _, t := range parsed.Failures {                           // those of hooks too
		run.Stdout = fmt.Appendf(slices.Clip(run.Stdout), "%s: %s\n", t.FullTitle, t.Err.Stack)
	}
	r.text = run.Stdout
	for o, tests := range [...][]test{passed: parsed.Passes, failed: parsed.Failures, skipped: parsed.Pending} {
		for _, t := range tests {
			if file, ok := run.asked(t.File); ok {
				r.cases = append(r.cases, testCase{file, []string{t.FullTitle}, outcome(o), cmp.Or(t.Err.Stack, t.Err.Message)})
			}
		}
	}
	return r
}

func reportNode(site Site, argv []string) []string {
	return slices.Insert(argv, 1, "--test-reporter=spec", "--test-reporter-destination=stdout",
		"--test-reporter=junit", "--test-reporter-destination="+filepath.Join(site.Home, junitReport))
}

func readNode(run Run) (r report) {
	for _, c := range readJUnit(readReport(run.Home, junitReport)).all() {
		// Node reports a file without tests as if it were one test.
		_, isFile := run.asked(filepath.Join(run.Tree, run.Cwd, strings.TrimPrefix(c.titles[0], filepath.Join(run.Tree, run.Cwd))))
		if _, cause, ok := strings.Cut(c.detail, "  cause: "); ok && !isFile {
			c.detail, _, _ = strings.Cut(cause, " {\n") // the error's fields follow
		}
		if c.group = ""; !isFile || len(c.titles) > 1 {
			r.cases = append(r.cases, c)
		} else {
			r.text = slices.Concat(run.Stdout, []byte(c.detail))
		}
	}
	return r
}

func reportBun(site Site, argv []string) []string {
	return append(argv, "--reporter=junit", "--reporter-outfile="+filepath.Join(site.Home, junitReport))
}

func readBun(run Run) (r report) {
	for _, file := range readJUnit(readReport(run.Home, junitReport)).Suites {
		for _, c := range file.all() {
			if c.group = file.Name; c.outcome == failed && c.detail == "" {
				// An old release prints the assertion only, between a caret under the source and the test's name.
				printed, _, _ := strings.Cut(string(run.Stderr), "(fail) "+strings.Join(c.titles, " > "))
				c.detail = printed[strings.LastIndex(printed, "^\n")+1:]
			}
			r.cases = append(r.cases, c)
		}
	}
	return r
}
