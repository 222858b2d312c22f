package runner

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const gradleScriptName = "needle_report.gradle"

//go:embed needle_report.gradle
var gradleScript []byte

func equipGradle(_ context.Context, site Site, t *Toolchain) error {
	userHome, ours := cmp.Or(os.Getenv("GRADLE_USER_HOME"), inHome(".gradle")), filepath.Join(site.Home, ".gradle")
	gradle, err := site.gradleProgram(userHome)
	if err == nil {
		err = t.addJava(site)
	}
	if err != nil {
		return err
	}
	t.install(gradle, "lib")
	// Gradle can share downloads that it may not write to, if they are in a folder of their own.
	shared := filepath.Join(site.Home, "downloads")
	t.mountAt(filepath.Join(userHome, "caches", "modules-2"), filepath.Join(shared, "modules-2"))
	t.mountAt(localRepository(), filepath.Join(site.Home, ".m2", "repository"))
	t.mount(filepath.Join(userHome, "jdks"))
	t.cache("home", ours)
	t.Env = append(t.Env, "GRADLE_USER_HOME="+ours, "GRADLE_RO_DEP_CACHE="+shared, "NEEDLE_REPORT="+filepath.Join(site.Home, eventReport))
	return os.WriteFile(filepath.Join(site.Home, gradleScriptName), gradleScript, 0o600)
}

func gradleWrapper(root string) string {
	if !exists(filepath.Join(root, "gradlew")) {
		return ""
	}
	return "gradlew"
}

// gradleProgram returns the Gradle that the project's wrapper has downloaded, or without a wrapper the one on PATH.
// The wrapper itself is not run, as it would lock that download.
func (s Site) gradleProgram(home string) (string, error) {
	properties := readReport(s.Tree, filepath.Join(s.Cwd, "gradle", "wrapper", "gradle-wrapper.properties"))
	found := regexp.MustCompile(`(?m)^\s*distributionUrl\s*[=:].*/([\w][\w.+-]*)\.zip\s*$`).FindSubmatch(properties)
	if found == nil {
		return Installed(s.Root, "gradle")
	}
	programs, _ := filepath.Glob(filepath.Join(home, "wrapper", "dists", string(found[1]), "*", "*", "bin", "gradle"))
	if len(programs) == 0 {
		return "", fmt.Errorf("%s has not been downloaded: run './gradlew test' once in the project", found[1])
	}
	return programs[0], nil
}

func reportGradle(site Site, argv []string) []string {
	return slices.Concat([]string{"gradle"}, argv[1:], []string{"--offline", "--no-daemon", "--build-cache", "--console=plain",
		"--no-configuration-cache", "--no-watch-fs", "--init-script", filepath.Join(site.Home, gradleScriptName)})
}

// splitGradle treats a --tests filter as one test's selector, unless it ends in a class name.
func splitGradle(argv []string) (rest []string, selector string) {
	rest, selector = without(argv, "--tests")
	if method := selector[strings.LastIndexByte(selector, '.')+1:]; slices.Contains(rest, "--tests") || !strings.Contains(selector, ".") ||
		method != "" && method[0] >= 'A' && method[0] <= 'Z' && !regexp.MustCompile(`(^|\.)[A-Z][^.]*\.`).MatchString(selector) {
		return argv, ""
	}
	return rest, selector
}

func joinGradle(rest, selectors []string) []string {
	for _, selector := range selectors {
		rest = append(rest, "--tests", selector)
	}
	return rest
}

func readGradle(run Run) report {
	r := readEvents(run)
	r.unbuilt = bytes.Contains(run.Stderr, []byte("Compilation failed"))
	if bytes.Contains(run.Stderr, []byte("finished with non-zero exit value")) {
		// Gradle closes the test that was running as if it had been skipped.
		for i, c := range r.cases {
			if c.outcome == skipped {
				r.cases[i].outcome = unfinished
			}
		}
	}
	return r
}

func selectsGradle(_ Run, selector string) func(testCase) bool {
	return func(c testCase) bool { return isCaseOf(c.group+"."+c.titles[0], selector) }
}
