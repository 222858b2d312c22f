package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// record runs the truth command on a repository, and reads its file back.
func record(t *testing.T, repo *testrepo.Repo, what string, arguments ...string) truth {
	t.Helper()
	file := filepath.Join(t.TempDir(), "truth.json")
	require.NoError(t, run(t.Context(), io.Discard, append([]string{"truth", what, "-C", repo.Dir, "-o", file}, arguments...)))
	recorded, err := truthOf(t.Context(), clone(repo.Dir), file)
	require.NoError(t, err)
	return recorded
}

func useKotlinCompiler(t *testing.T) {
	t.Helper()
	folder := os.Getenv("NEEDLE_TEST_KOTLIN")
	if folder == "" {
		testrepo.Unavailable(t, "NEEDLE_TEST_KOTLIN does not name a folder with Kotlin's compiler")
	}
	t.Setenv("CLASSPATH", filepath.Join(folder, "*"))
}

func TestOraclesFindTheMarkedUses(t *testing.T) {
	programs := map[string]string{"go": "go", "python": "pyright-langserver", "typescript": "tsc", "java": "javac", "rust": "rust-analyzer", "clang": "clang",
		"kotlin": "java", "ruby": "ruby", "php": "phpunit"}
	for language := range oracles() {
		t.Run(language, func(t *testing.T) {
			if language != "go" {
				testrepo.Slow(t, "it starts a compiler")
			}
			if testrepo.Program(t, programs[language]); language == "kotlin" {
				useKotlinCompiler(t)
			}
			content, err := os.ReadFile(filepath.Join("testdata", language+".txtar"))
			require.NoError(t, err)
			uses := record(t, testrepo.New(t, string(content)), "uses", language).Uses

			var marked, found []string
			open := map[place]string{}
			for _, file := range txtar.Parse(content).Files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					at := place{file.Name, i + 1}
					for _, mark := range regexp.MustCompile(`use (\w+@\d+)|open (\w+)`).FindAllStringSubmatch(line, -1) {
						if mark[1] != "" {
							marked = append(marked, fmt.Sprint(at, " ", mark[1]))
						} else {
							open[at] = mark[2]
						}
					}
				}
			}
			for _, d := range uses.Declarations {
				for _, at := range d.Uses {
					found = append(found, fmt.Sprintf("%s %s@%d", at, d.Name, d.Lines[0]))
				}
				for at, name := range open {
					if name == d.Name {
						assert.True(t, uses.silent(d, at) || has(d.Uses, at), "%s at %s", name, at)
					}
				}
			}
			assert.ElementsMatch(t, marked, found)
			for name, places := range uses.Unresolved {
				for _, at := range places {
					assert.Contains(t, open, at, "%s is unresolved", name)
				}
			}
		})
	}
}

// runners lists, for each function, the tests that ran it.
func runners(c *coverage) map[string][]string {
	names := map[string][]string{}
	for _, f := range c.Functions {
		names[f.Name] = nil
		for _, i := range f.Tests {
			names[f.Name] = append(names[f.Name], c.Tests[i].Name)
		}
	}
	return names
}

func edited(t *testing.T, repo *testrepo.Repo, f function) string {
	t.Helper()
	source, err := os.ReadFile(repo.Path(f.Path))
	require.NoError(t, err)
	return string(source[:f.Edit.Offset]) + f.Edit.Text + string(source[f.Edit.Offset:])
}

const goShop = `
-- go.mod --
module example.com/shop

go 1.24
-- shop.go --
package shop

var start = Setup()

func Setup() int { return 1 }

func Total() int { return Price() }

func Price() int { return 2 }

func Unused() {}
-- shop_test.go --
package shop

import "testing"

func TestTotal(t *testing.T) { Total(); t.Fail() }

func TestPrice(t *testing.T) { Price(); Setup() }

func TestSkipped(t *testing.T) { Unused(); t.Skip() }
`

func TestGoCoverageLeavesOutStartupAndSkippedTests(t *testing.T) {
	repo := testrepo.New(t, goShop)
	c := record(t, repo, "tests", "go").Coverage
	assert.Equal(t, map[string][]string{"Setup": {"TestPrice"}, "Total": {"TestTotal"}, "Price": {"TestTotal", "TestPrice"}, "Unused": nil}, runners(c))
	assert.Contains(t, edited(t, repo, c.Functions[0]), "func Setup() int { _ = 0; return 1 }")
}

func TestPythonCoverageJoinsCasesAndCountsFixtures(t *testing.T) {
	testrepo.Program(t, "coverage")
	repo := testrepo.New(t, `
-- shop.py --
def price():
    """The price."""
    return 2

class Basket:
    def total(self): return price()

def unused():
    pass
-- test_shop.py --
import pytest, shop

@pytest.fixture
def price():
    return shop.price()

def test_price(price):
    assert not price

class TestBasket:
    @pytest.mark.parametrize("n", [1, 2])
    def test_total(self, n):
        shop.Basket().total()

def test_skipped():
    shop.unused()
    pytest.skip()
`)
	c := record(t, repo, "tests", "python").Coverage
	assert.Equal(t, map[string][]string{"price": {"TestBasket.test_total", "test_price"}, "total": {"TestBasket.test_total"}, "unused": nil}, runners(c))
	assert.Contains(t, edited(t, repo, c.Functions[0]), "\"\"\"\n    _ = 0\n    return 2")
	assert.Contains(t, edited(t, repo, c.Functions[1]), "def total(self): _ = 0; return price()")
}

func TestOptionsComeFromHelpAndTheirLinesFromAPattern(t *testing.T) {
	repo := testrepo.New(t, `
-- help.txt --
Usage: shop [--in-usage]
  -r, --retries int   as with --in-text
                      --in-wrapped-text is another
  -o FILE, --output=FILE
      --[no-]color, --colour
  --log.level <a|b>  --after-gap
-- main.go --
flag("retries")
flag(
	"output")
-- other/main.go --
flag("retries")
`)
	lines := map[string][]place{}
	for _, s := range record(t, repo, "options", "-definition", `flag\(\s*"NAME"`, "-in", ":(glob)*.go", "git", "show", "HEAD:help.txt").Settings {
		lines[s.Name] = s.Definitions
	}
	assert.Equal(t, map[string][]place{
		"--retries": {{"main.go", 1}}, "--output": {{"main.go", 3}}, "--color": {}, "--colour": {}, "--log.level": {},
	}, lines)
}

func TestBadInputIsNamed(t *testing.T) {
	repo, dirty := testrepo.New(t, goShop), testrepo.New(t, goShop)
	dirty.Write("shop.go", "package shop")
	file := filepath.Join(t.TempDir(), "truth.json")
	require.NoError(t, os.WriteFile(file, []byte(`[{"commit": "0123456789012345678901234567890123456789"}]`), 0o600))
	for message, arguments := range map[string][]string{
		"usage":                          {"truth", "uses", "go"},
		"no oracle reads":                {"truth", "uses", "-C", repo.Dir, "-o", file, "cobol"},
		"no tracked java":                {"truth", "uses", "-C", repo.Dir, "-o", file, "java"},
		"uncommitted changes":            {"truth", "uses", "-C", dirty.Dir, "-o", file, "go"},
		"printed no long":                {"truth", "options", "-C", repo.Dir, "-o", file, "git", "ls-files"},
		"must contain NAME":              {"truth", "options", "-C", repo.Dir, "-o", file, "-definition", "x", "git"},
		"was recorded for a commit that": {"compare", "-C", repo.Dir, file},
	} {
		assert.ErrorContains(t, run(t.Context(), io.Discard, arguments), message)
	}
}
