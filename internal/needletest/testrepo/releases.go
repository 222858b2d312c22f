package testrepo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Release is one set of the test runners that .ci/install/runners.sh installs.
type Release struct {
	// Folder holds their node_modules, and a virtual environment named python.
	Folder string
	// JUnit and Surefire are the versions that Maven's local repository has.
	JUnit, Surefire string
}

// Runners returns the folder that has the releases. Without it the test is [Unavailable].
func Runners(t *testing.T) string {
	t.Helper()
	tools := os.Getenv("NEEDLE_TEST_RUNNERS")
	if tools == "" {
		Unavailable(t, "the test runners are not installed: source .ci/tools")
	}
	return tools
}

// EachRelease runs a subtest with an old release of every runner first on PATH, and then with the newest.
// The old one is [Slow].
func EachRelease(t *testing.T, test func(*testing.T, Release)) {
	t.Helper()
	tools := Runners(t)
	for _, r := range []Release{{"old", "5.10.2", "3.2.5"}, {"new", "6.1.3", "3.7.0"}} {
		t.Run(r.Folder, func(t *testing.T) {
			if r.Folder == "old" {
				Slow(t, "it repeats the test on an old release")
			}
			r.Folder = filepath.Join(tools, "runners-"+r.Folder)
			for _, bin := range []string{"node_modules/.bin", "python/bin", "gradle/program/bin", "maven/program/bin"} {
				t.Setenv("PATH", filepath.Join(r.Folder, bin)+string(os.PathListSeparator)+os.Getenv("PATH"))
			}
			t.Setenv("GRADLE_USER_HOME", filepath.Join(r.Folder, "gradle", "home"))
			t.Setenv("GRADLE_OPTS", "-Dorg.gradle.daemon=false -Dorg.gradle.vfs.watch=false")
			test(t, r)
		})
	}
}

// SlowIfHeavy makes a test [Slow] if it runs many commands of a runner that takes a second or more to start.
func SlowIfHeavy(t *testing.T, runner string) {
	t.Helper()
	if slices.Contains([]string{"gradle", "maven", "jest", "vitest", "mocha"}, runner) {
		Slow(t, runner+" starts again for each command")
	}
}

// Fill writes the release's versions into an archive that has $JUNIT and $SUREFIRE.
func (r Release) Fill(archive string) string {
	return strings.NewReplacer("$JUNIT", r.JUnit, "$SUREFIRE", r.Surefire).Replace(archive)
}

// Link gives a repository the release's node_modules, which it should ignore.
func (r Release) Link(repo *Repo) {
	repo.check(os.Symlink(filepath.Join(r.Folder, "node_modules"), repo.Path("node_modules")))
}
