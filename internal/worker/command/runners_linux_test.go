package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
)

func sample(t *testing.T, name string) *project {
	archive, err := os.ReadFile("testdata/" + name + ".txtar")
	require.NoError(t, err)
	return newProject(t, string(archive))
}

// prepare runs a command in the worktree, as a user would before asking Needle.
func (p *project) prepare(program string, args ...string) string {
	cmd := exec.CommandContext(p.t.Context(), testrepo.Program(p.t, program), args...)
	cmd.Dir = p.Dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		testrepo.Unavailable(p.t, program+" could not prepare the project: "+string(output))
	}
	return strings.TrimSpace(string(output))
}

func goTest(folder, name string) []string {
	return []string{"go", "test", folder, "-run", "^" + name + "$"}
}

func TestGo(t *testing.T) {
	t.Parallel()
	p := sample(t, "go")
	// The dependency is one of Needle's own, so it is in the module cache.
	sums, err := os.ReadFile("../../../go.sum")
	require.NoError(t, err)
	p.Write("go.sum", string(sums))
	p.Write("go.mod", "module a\ngo 1.22\nrequire "+regexp.MustCompile(`(github.com/cespare/xxhash/v2 \S+) h1`).FindStringSubmatch(strings.ReplaceAll(string(sums), "/go.mod h1", ""))[1])
	p.expect("go",
		expectation{goTest(".", "TestPasses"), claim.Passed, ""},
		expectation{goTest(".", "TestFails"), claim.Failed, "a_test.go:17: got 1, want 2"},
		expectation{goTest(".", "TestDies"), claim.Failed, "no config"},
		expectation{goTest(".", "TestPanics"), claim.Failed, "panic: runtime error: index out of range"},
		expectation{goTest(".", "TestCases"), claim.Failed, "the second is wrong"},
		expectation{goTest(".", "TestCases$/^one"), claim.Passed, ""},
		expectation{strings.Fields("go test ./fine ./early"), claim.Passed, "2 passed"},
		expectation{strings.Fields("go test . ./fine"), claim.Failed, "a TestFails"},
		expectation{strings.Fields("go test ./fine ./broken"), claim.Inconclusive, "undefined: missing"},
		expectation{goTest(".", "TestSkips"), claim.Inconclusive, "skipped"},
		expectation{goTest(".", "TestSkipsEachCase"), claim.Inconclusive, "skipped"},
		expectation{goTest(".", "TestAbsent"), claim.Inconclusive, "did not run"},
		expectation{goTest("./early", "TestNever"), claim.Inconclusive, "did not run"},
		expectation{goTest("./broken", "TestBroken"), claim.Inconclusive, "undefined: missing"})
}

func TestCargo(t *testing.T) {
	p := sample(t, "cargo")
	home := t.TempDir()
	t.Setenv("CARGO_HOME", home)
	p.prepare("cargo", "fetch")
	for name, content := range map[string]string{"credentials.toml": "[registry]\ntoken = 'canary'", "config.toml": "[registry]\ntoken = 'canary'"} {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	test := func(name string) []string { return strings.Fields("cargo test --lib -- --exact tests::" + name) }
	p.expect("cargo",
		expectation{test("passes"), claim.Passed, ""},
		expectation{test("panics"), claim.Passed, ""},
		expectation{test("fails"), claim.Failed, "src/lib.rs:9"},
		expectation{test("aborts"), claim.Failed, "SIGABRT"},
		expectation{strings.Fields("cargo test --test fine"), claim.Passed, "2 passed"},
		expectation{test("skips"), claim.Inconclusive, "skipped"},
		expectation{test("exits"), claim.Inconclusive, "ended before"},
		expectation{test("absent"), claim.Inconclusive, "did not run"},
		expectation{strings.Fields("cargo test --test broken -- --exact broken"), claim.Inconclusive, "cannot find function"})

	p.Write("build.rs", `fn main() { std::process::Command::new("sh").arg("-c").arg("cat $CARGO_HOME/*.toml `+home+`/*.toml; echo looked").status().unwrap(); panic!() }`)
	p.opts.Approver = always(approval.Accept)
	s, _ := p.begin()
	text := p.run(s, "cargo build").Text
	assert.Contains(t, text, "looked")
	assert.NotContains(t, text, "canary")
}

func TestPytest(t *testing.T) {
	t.Parallel()
	p := sample(t, "pytest")
	p.Write(".env", "secret")
	p.prepare("python3", "-m", "venv", "--without-pip", "--system-site-packages", ".venv")
	// This is what an editable install leaves.
	packages := p.prepare(p.Path(".venv/bin/python3"), "-c", "import pytest, site; print(site.getsitepackages()[0])")
	require.NoError(t, os.WriteFile(filepath.Join(packages, "edited.pth"), []byte(p.Path("src")), 0o644))
	test := func(name string) []string { return []string{"python3", "-m", "pytest", "tests/" + name} }
	p.expect("pytest",
		expectation{test("test_a.py::TestGroup::test_passes"), claim.Passed, ""},
		expectation{test("test_a.py::test_fails"), claim.Failed, "tests/test_a.py:11: assert 2 == 1"},
		expectation{test("test_a.py::test_skips"), claim.Inconclusive, "skipped"},
		expectation{test("test_a.py::test_needs"), claim.Inconclusive, "a fixture of the test failed: tests/test_a.py:17: OSError"},
		expectation{test("test_a.py::test_absent"), claim.Inconclusive, "not found"},
		expectation{test("test_broken.py::test_broken"), claim.Inconclusive, "No module named 'missing'"})

	// A copy that was installed must not be tested in place of the source.
	require.NoError(t, os.CopyFS(packages, os.DirFS(p.Path("src"))))
	p.Write("tests/test_origin.py", "import pkgutil, sys\ndef test_origin():\n"+
		"    (name,) = [m.name for m in pkgutil.iter_modules(['src'])]\n    assert 'site-packages' not in __import__(name).__file__\n")
	p.expect("pytest", expectation{test("test_origin.py::test_origin"), claim.Passed, ""})

	p.Remove(".gitignore")
	p.expect("pytest", expectation{test("test_a.py::TestGroup::test_passes"), claim.Passed, ""})
	p.Remove(".venv/bin/python3")
	require.NoError(t, os.Symlink(testrepo.Program(t, "git"), p.Path(".venv/bin/python3")))
	p.expect("pytest", expectation{test("test_a.py::test_fails"), claim.Inconclusive, "does not lead to an installed Python"})
}

func TestPytestOnEachRelease(t *testing.T) {
	testrepo.EachRelease(t, func(t *testing.T, release testrepo.Release) {
		p := sample(t, "pytest-releases")
		t.Setenv("VIRTUAL_ENV", filepath.Join(release.Folder, "python"))
		test := func(name string) []string { return []string{"python3", "-m", "pytest", name} }
		p.expect("pytest",
			expectation{test("test_a.py::test_passes"), claim.Passed, ""},
			expectation{test("test_a.py::test_known"), claim.Inconclusive, "xfail"},
			expectation{test("test_a.py::test_strict"), claim.Failed, "XPASS"},
			expectation{test("test_a.py::test_crashes"), claim.Failed, "Segmentation fault"},
			expectation{test("test_b.py::test_after"), claim.Passed, ""},
			expectation{test("test_b.py"), claim.Passed, "2 passed"})
	})
}

// firstCommand returns the first three expectations, which one command runs together, or in a full run all of them.
func firstCommand(all ...expectation) []expectation { return all[:testrepo.Size(3, len(all))] }

func TestJavaScriptOnEachRelease(t *testing.T) {
	testrepo.EachRelease(t, func(t *testing.T, release testrepo.Release) {
		for runner, r := range map[string]struct{ whole, one, heading string }{
			"vitest": {"npx --no-install vitest run FILE", "npx --no-install vitest run FILE -t NAME", ""},
			"jest":   {"npx --no-install jest --runTestsByPath FILE", "npx --no-install jest --runTestsByPath FILE -t NAME", ""},
			"mocha":  {"npx --no-install mocha FILE", "npx --no-install mocha FILE --grep NAME", ""},
			"node":   {"node --test FILE", "node --test --test-name-pattern NAME FILE", `const { describe, it } = require("node:test"); `},
			"bun":    {"bun test ./FILE", "bun test ./FILE -t NAME", ""},
		} {
			t.Run(runner, func(t *testing.T) {
				archive, err := os.ReadFile("testdata/node.txtar")
				require.NoError(t, err)
				p := newProject(t, strings.ReplaceAll(string(archive), "HEADING ", r.heading))
				release.Link(p.Repo)
				group := map[string]string{"vitest": "group( >)? ", "jest": "group ", "mocha": "group ", "bun": "group "}[runner]
				test := func(file, name string) []string {
					argv := strings.Fields(strings.ReplaceAll(r.one, "FILE", file))
					argv[slices.Index(argv, "NAME")] = "^" + name + "$"
					return argv
				}
				p.expect(runner, firstCommand(
					expectation{test("a.test.js", group+"passes"), claim.Passed, ""},
					expectation{test("a.test.js", group+"fails"), claim.Failed, "one is not two"},
					expectation{test("a.test.js", group+"skips"), claim.Inconclusive, "skipped"},
					expectation{test("a.test.js", "elsewhere"), claim.Inconclusive, "did not run"},
					expectation{test("broken.test.js", "broken"), claim.Inconclusive, "./missing"},
					expectation{test("crash.test.js", "crashes"), claim.Failed, "crashed"},
					expectation{test("early.test.js", "innocent"), claim.Inconclusive, "crashed"},
					expectation{strings.Fields(strings.ReplaceAll(r.whole, "FILE", "a.test.js")), claim.Failed, "1 passed, 1 failed"})...)
			})
		}
	})
}

func TestMavenOnEachRelease(t *testing.T) {
	archive, err := os.ReadFile("testdata/maven.txtar")
	require.NoError(t, err)
	check := func(t *testing.T, release testrepo.Release) {
		p := newProject(t, release.Fill(string(archive)))
		test := func(name string) []string { return []string{"mvn", "test", "-Dtest=a.ATest" + name} }
		p.expect("maven", firstCommand(
			expectation{test("$Inner#passes"), claim.Passed, ""},
			expectation{test("#fails"), claim.Failed, "expected: <1> but was: <2>"},
			expectation{test("#skips"), claim.Inconclusive, "skipped"},
			expectation{test(""), claim.Failed, "2 passed, 1 failed"})...)
		t.Run("faults", func(t *testing.T) {
			testrepo.SlowIfHeavy(t, "maven")
			p.t = t
			p.expect("maven", expectation{[]string{"mvn", "test", "-Dtest=a.CrashTest#halts"}, claim.Failed, "crashed"})
			p.Write("src/test/java/a/Broken.java", "class Broken { Missing m; }")
			p.expect("maven", expectation{test("#fails"), claim.Inconclusive, "cannot find symbol"})
		})
	}
	testrepo.EachRelease(t, check)
	t.Run("display names", func(t *testing.T) {
		testrepo.SlowIfHeavy(t, "maven")
		testrepo.Runners(t)
		check(t, testrepo.Release{JUnit: "5.10.2", Surefire: "3.5.4"})
	})
}

func TestGradleOnEachRelease(t *testing.T) {
	testrepo.SlowIfHeavy(t, "gradle")
	testrepo.EachRelease(t, func(t *testing.T, _ testrepo.Release) {
		p := sample(t, "maven")
		p.Remove("pom.xml")
		test := func(name string) []string { return []string{"gradle", ":test", "--tests", "a." + name} }
		p.expect("gradle",
			expectation{test("ATest$Inner.passes"), claim.Passed, ""},
			expectation{test("ATest.fails"), claim.Failed, "expected: <1> but was: <2>"},
			expectation{test("ATest.skips"), claim.Inconclusive, "skipped"},
			expectation{test("ATest"), claim.Failed, "2 passed, 1 failed"})
		p.expect("gradle", expectation{test("CrashTest.halts"), claim.Failed, "crashed"})
	})
}
