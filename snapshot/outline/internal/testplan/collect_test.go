//go:build cgo

package testplan_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// A layout is some files that each have one test, which notes its file's path in the file that MARKS names.
type layout struct {
	// whole is the project's own command for all of its tests.
	whole  string
	files  string
	source func(file string) string
	// settings are archives, each of which is tried in turn.
	settings []string
}

func python(file string) string {
	return fmt.Sprintf("import os\ndef test_a():\n    print(%q, file=open(os.environ['MARKS'], 'a'), flush=True)\n", file)
}

func script(heading string) func(string) string {
	return func(file string) string {
		return fmt.Sprintf("%s\nit(%q, () => { require('fs').appendFileSync(process.env.MARKS, %q); });\n", heading, file, file+"\n")
	}
}

func java(file string) string {
	return fmt.Sprintf(`package %s;
class %s { @org.junit.jupiter.api.Test void a() throws Exception {
  try (var out = new java.io.FileWriter(System.getenv("MARKS"), true)) { out.write(%q); } } }`,
		path.Base(path.Dir(file)), strings.TrimSuffix(path.Base(file), ".java"), file+"\n")
}

const (
	scripts = "src/a.test.js src/b.spec.js src/c_test.js src/__tests__/d.js test/e.js test/deep/f.js e2e/g.test.js src/h.check.js"
	classes = "src/test/java/a/ATest.java src/test/java/a/BIT.java src/test/java/a/CSpec.java src/test/java/slow/DTest.java"
	pom     = `-- pom.xml --
<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>$JUNIT</version></dependency></dependencies>
<build><pluginManagement><plugins><plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>$SUREFIRE</version><configuration>%s</configuration></plugin></plugins></pluginManagement></build></project>
`
)

func layouts() map[string]layout {
	manifest := func(text string) string { return "-- package.json --\n" + text + "\n" }
	jest, vitest := manifest(`{"scripts": {"test": "jest"}}`), manifest(`{"scripts": {"test": "vitest run --globals"}}`)
	return map[string]layout{
		"pytest": {"python3 -m pytest", "tests/test_a.py tests/b_test.py tests/check_c.py tests/old/test_d.py build/test_e.py tools/test_f.py", python, []string{
			"",
			"-- pytest.ini --\n[pytest]\npython_files =\n  check_*.py\n  # a comment\n  tests/old/*.py\n",
			"-- pyproject.toml --\n[tool.pytest.ini_options]\ntestpaths = ['tests', 'build']\nnorecursedirs = 'old'\n",
			"-- setup.cfg --\n[tool:pytest]\naddopts = -q --ignore tools --ignore-glob='*_test.py'\n",
			"-- tests/conftest.py --\nimport sys\ncollect_ignore = [\n  'old',  # slow\n]\nif sys.platform == 'none':\n  collect_ignore.append('test_a.py')\ncollect_ignore_glob = ['b_*']\n",
		}},
		"jest": {"npm test", scripts, script(""), []string{
			jest,
			manifest(`{"scripts": {"test": "jest"}, "jest": {"rootDir": "src", "testRegex": "\\.(check|spec)\\.js$"}}`),
			jest + "-- jest.config.js --\nconst config = {\n  // a comment\n  testMatch: ['<rootDir>/test/**/*.js', '**/*.test.js', '!**/deep/**'],\n" +
				"  testPathIgnorePatterns: ['<rootDir>/e2e/'],\n};\nmodule.exports = config;\n",
			manifest(`{"scripts": {"test": "jest -c conf/e2e.json"}}`) + "-- conf/e2e.json --\n" + `{"rootDir": "..", "roots": ["<rootDir>/e2e"]}`,
		}},
		"vitest": {"npm test", scripts, script(""), []string{
			vitest,
			vitest + "-- vitest.config.mts --\nimport { configDefaults, defineConfig } from 'vitest/config';\nexport default defineConfig({ test: {\n" +
				"  coverage: { include: ['test/**'] }, include: ['**/*.{check,test}.js'], exclude: [...configDefaults.exclude, 'e2e'] } });\n",
		}},
		"mocha": {"npm test", scripts, script(""), []string{
			manifest(`{"scripts": {"test": "mocha"}}`),
			manifest(`{"scripts": {"test": "mocha --reporter dot --recursive test/ 'src/*.spec.js'"}}`),
			manifest(`{"scripts": {"test": "mocha"}}`) + "-- .mocharc.yml --\nspec: '{src,e2e}/*.test.js'\nignore: [e2e/**]\n",
		}},
		"node": {"npm test", scripts, script(`const { it } = require("node:test");`), []string{
			manifest(`{"scripts": {"test": "node --test"}}`),
			manifest(`{"scripts": {"test": "node --test --test-reporter dot src/*.spec.js"}}`),
		}},
		"bun": {"npm test", scripts, script(`const { it } = require("bun:test");`), []string{
			manifest(`{"scripts": {"test": "bun test"}}`),
			manifest(`{"scripts": {"test": "bun test"}}`) + "-- bunfig.toml --\n[test]\nroot = 'src'\n",
		}},
		"maven": {"mvn --offline test", classes, java, []string{
			fmt.Sprintf(pom, ""),
			fmt.Sprintf(pom, "<includes><include>*Spec</include><include>%regex[.*Test.*]</include></includes><excludes><exclude>slow/*.java</exclude></excludes>"),
		}},
		"gradle": {"gradle --offline test", classes, java, []string{`-- settings.gradle --
-- build.gradle --
plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test {
  useJUnitPlatform()
  exclude '**/slow/**' // exclude '**/C*'
  if (project.hasProperty('quick')) { exclude '**/A*' }
  filter { excludeTestsMatching '*IT' }
}
`}},
	}
}

func TestAFileHasCommandsOnlyIfItsRunnerCollectsIt(t *testing.T) {
	testrepo.EachRelease(t, func(t *testing.T, release testrepo.Release) {
		for runner, l := range layouts() {
			for i, settings := range l.settings {
				t.Run(fmt.Sprint(runner, i), func(t *testing.T) {
					testrepo.SlowIfHeavy(t, runner)
					l.check(t, release.Fill(settings), release.Link)
				})
			}
		}
	})
}

func TestGoAndCargoRunWholePackages(t *testing.T) {
	testrepo.Program(t, "cargo")
	layout{whole: "go test ./...", files: "a_test.go b/b_test.go b/testdata/c_test.go _old/d_test.go", source: func(file string) string {
		return fmt.Sprintf(`package a
import ("os"; "testing")
func TestA(*testing.T) { f, _ := os.OpenFile(os.Getenv("MARKS"), os.O_APPEND|os.O_WRONLY, 0); f.WriteString(%q) }`, file+"\n")
	}}.checkSuites(t, "-- go.mod --\nmodule a\n")
	layout{whole: "cargo test", files: "src/lib.rs src/unused.rs tests/a.rs", source: func(file string) string {
		return fmt.Sprintf(`#[test] fn a() { use std::io::Write;
  std::fs::File::options().append(true).open(std::env::var("MARKS").unwrap()).unwrap().write_all(b%q).unwrap() }`, file+"\n")
	}}.checkSuites(t, "-- Cargo.toml --\n[package]\nname = 'a'\nversion = '0.1.0'\n")
}

// check holds the plans to what the project's own command runs.
func (l layout) check(t *testing.T, settings string, install func(*testrepo.Repo)) {
	repo, source := l.write(t, settings)
	install(repo)
	var planned []string
	for file := range strings.FieldsSeq(l.files) {
		for site := range source.Unit(file).Sites() {
			if _, err := site.Unit.Project.TestPlan(site.Unit.Path, site.Decl); err == nil {
				planned = append(planned, file)
			}
		}
	}
	assert.ElementsMatch(t, l.compareSuites(t, repo, source), planned)
}

func (l layout) checkSuites(t *testing.T, settings string) {
	repo, source := l.write(t, settings)
	l.compareSuites(t, repo, source)
}

// compareSuites returns the files that the project's own command runs, which the commands for all the files must too.
func (l layout) compareSuites(t *testing.T, repo *testrepo.Repo, source *facts.Source) []string {
	files := strings.Fields(l.files)
	suites := source.Unit(files[0]).Project.(outline.Suites).SuitePlans(files)
	collected := marks(t, repo, claim.TestPlan{Argv: strings.Fields(l.whole), Cwd: "."})
	require.NotEmpty(t, collected)
	require.Less(t, len(collected), len(files))
	assert.Equal(t, collected, marks(t, repo, suites...), suites)
	return collected
}

func (l layout) write(t *testing.T, settings string) (*testrepo.Repo, *facts.Source) {
	repo := testrepo.Plain(t, settings)
	for file := range strings.FieldsSeq(l.files) {
		repo.Write(file, l.source(file))
	}
	return repo, sourceOf(t, repo)
}

func sourceOf(t *testing.T, repo *testrepo.Repo) *facts.Source {
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, tree.Close()) })
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	world, err := claim.World{}.Normalize()
	require.NoError(t, err)
	return facts.NewLibrary(treesitter.All()...).Source(t.Context(), snap, world)
}

// marks runs some commands, and returns the sorted marks that their tests made.
func marks(t *testing.T, repo *testrepo.Repo, plans ...claim.TestPlan) []string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "marks")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, plan := range plans {
		command := exec.CommandContext(t.Context(), plan.Argv[0], plan.Argv[1:]...)
		command.Dir, command.Env = repo.Path(plan.Cwd), append(os.Environ(), "MARKS="+file)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%q\n%s", plan.Argv, output)
	}
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return slices.Sorted(strings.FieldsSeq(string(text)))
}

func TestPytestTakesTheNamesThatItsSettingsGive(t *testing.T) {
	testrepo.EachRelease(t, func(t *testing.T, _ testrepo.Release) {
		repo := testrepo.Plain(t, `-- pytest.ini --
[pytest]
python_functions = check_ *_works
python_classes = Describe
-- test_a.py --
import os, pytest, unittest
def mark(name): print(name, file=open(os.environ["MARKS"], "a"), flush=True)
def test_a(): mark("test_a")
def check_b(): mark("check_b")
@pytest.fixture
def check_c(): mark("check_c")
class DescribeD:
    def it_works(self): mark("it_works")
class TestE:
    def check_e(self): mark("check_e")
class Old(unittest.TestCase):
    def test_f(self): mark("test_f")
`)
		var planned []string
		for site := range sourceOf(t, repo).Unit("test_a.py").Sites() {
			if _, err := site.Unit.Project.TestPlan(site.Unit.Path, site.Decl); err == nil {
				planned = append(planned, site.Name)
			}
		}
		assert.ElementsMatch(t, marks(t, repo, claim.TestPlan{Argv: []string{"pytest"}}), planned)
	})
}

func TestComputedSettingsLeaveItToThePath(t *testing.T) {
	for _, settings := range []string{
		"module.exports = require('./base')", "module.exports = { testMatch: ['x'], ...base }", "module.exports = { testMatch: [glob] }",
		"const c = { testMatch: ['x'] }; c.testMatch.push('y'); module.exports = c", "const a = [a, a]; module.exports = a", "module.exports = {",
	} {
		l := layout{files: "a.test.js b.js", source: script("")}
		_, source := l.write(t, "-- package.json --\n{\"jest\": {}}\n-- jest.config.js --\n"+settings)
		plans := source.Unit("b.js").Project.(outline.Suites).SuitePlans(strings.Fields(l.files))
		require.Len(t, plans, 1, settings)
		assert.Equal(t, []string{"--runTestsByPath", "a.test.js"}, plans[0].Argv[3:], settings)
	}
}
