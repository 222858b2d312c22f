package snapshot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestFoldersWithoutSourceAreFollowed(t *testing.T) {
	r := testrepo.New(t, project)
	require.NoError(t, os.MkdirAll(r.Path("empty/deeper"), 0o755))
	r.Write("logs/a.log", "")
	settle()
	o := observe(t, r.Dir)
	o.see(projectPaths()...)

	r.Write("empty/deeper/new.go", "")
	r.Write("logs/new.go", "")
	o.see(projectPaths("empty/deeper/new.go", "logs/new.go")...)
}

func TestTheIndexOverridesIgnoreRules(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write("a.log", "")
	r.Write("node_modules/x/kept.js", "")
	r.Write("node_modules/x/other.js", "")
	o := observe(t, r.Dir)
	o.see(projectPaths()...)

	r.Git("add", "-f", "a.log", "node_modules/x/kept.js")
	o.see(projectPaths("a.log", "node_modules/x/kept.js")...)
	r.Remove("a.log")
	o.see(projectPaths("node_modules/x/kept.js")...)
	r.Write("a.log", "back")
	o.see(projectPaths("a.log", "node_modules/x/kept.js")...)
	r.Git("rm", "-f", "--cached", "a.log", "node_modules/x/kept.js", "main.go")
	o.see(projectPaths()...)
}

func TestIgnoreFilesInTheTree(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write("out/keep", "")
	r.Write("out/drop", "")
	o := observe(t, r.Dir)
	o.see(projectPaths("out/keep", "out/drop")...)

	r.Write("out/.gitignore", "*\n")
	o.see(projectPaths()...)
	r.Write("out/.gitignore", "*\n!drop\n") // a rule file that ignores itself still counts
	o.see(projectPaths("out/drop")...)
	r.Remove("out/.gitignore")
	r.Write(".gitignore", "out/*\n!out/keep\n")
	o.see(projectPaths("out/keep")...)
}

func TestIgnoreRulesOutsideTheTree(t *testing.T) {
	home := testrepo.Plain(t, "")
	t.Setenv("HOME", home.Dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	r := testrepo.New(t, "")
	r.Git("config", "--unset", "core.excludesFile")
	for _, name := range []string{"a", "b", "c"} {
		r.Write(name, "")
	}
	o := observe(t, r.Dir)
	o.see("a", "b", "c")

	r.Write(".git/info/exclude", "a\n")
	o.see("b", "c")
	home.Write(".config/git/ignore", "b\n")
	o.see("c")
	home.Write(".gitconfig", "[include]\npath = more/config\n")
	o.see("c")
	home.Write("more/config", "[core]\nexcludesFile = ~/link\n")
	o.see("b", "c")
	home.Write("dotfiles/ignore", "c\n")
	require.NoError(t, os.Symlink("dotfiles/ignore", home.Path("link")))
	o.see("b")
	home.Write("dotfiles/ignore", "b\n")
	o.see("c")

	t.Setenv("HOME", t.TempDir())
	require.Equal(t, []string{"b", "c"}, paths(once(t, r.Dir, o.cacheDir).FilesIn("")))
}

func TestIgnoreRulesFromTheEnvironment(t *testing.T) {
	for name, arrange := range map[string]func(t *testing.T, config, ignore string){
		"global":  func(t *testing.T, config, _ string) { t.Setenv("GIT_CONFIG_GLOBAL", config) },
		"system":  func(t *testing.T, config, _ string) { t.Setenv("GIT_CONFIG_SYSTEM", config) },
		"count":   func(t *testing.T, _, ignore string) { configure(t, "core.excludesFile", ignore) },
		"include": func(t *testing.T, config, _ string) { configure(t, "include.path", config) },
		"git -c": func(t *testing.T, _, ignore string) {
			t.Setenv("GIT_CONFIG_PARAMETERS", "'core.excludesfile'='"+ignore+"'")
		},
	} {
		for _, withGit := range []bool{true, false} {
			t.Run(fmt.Sprint(name, "/git=", withGit), func(t *testing.T) {
				t.Setenv("HOME", t.TempDir())
				t.Setenv("XDG_CONFIG_HOME", "")
				r, user := testrepo.Plain(t, "-- a --\n-- b --\n"), testrepo.Plain(t, "-- ignore --\na\n")
				user.Write("config", "[core]\nexcludesFile = "+filepath.ToSlash(user.Path("ignore")))
				if withGit {
					r.Git("init")
				}
				cache := t.TempDir()
				require.Equal(t, 2, once(t, r.Dir, cache).Len())

				arrange(t, user.Path("config"), user.Path("ignore"))
				o := observe(t, r.Dir)
				o.cacheDir = cache
				o.see("b")
				user.Write("ignore", "b\n")
				o.see("a")
			})
		}
	}
}

// configure gives git settings through the environment, as keys and values in turn.
func configure(t *testing.T, settings ...string) {
	t.Setenv("GIT_CONFIG_COUNT", fmt.Sprint(len(settings)/2))
	for i := range len(settings) / 2 {
		t.Setenv(fmt.Sprint("GIT_CONFIG_KEY_", i), settings[2*i])
		t.Setenv(fmt.Sprint("GIT_CONFIG_VALUE_", i), settings[2*i+1])
	}
}

// Only root can give a folder to another user, so a wrapper has git take it for another's.
func TestSafeDirectoryIsHonoured(t *testing.T) {
	r, tools := testrepo.New(t, project), testrepo.Plain(t, "")
	tools.Write("git", "#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '"+testrepo.Program(t, "git")+"' \"$@\"\n")
	require.NoError(t, os.Chmod(tools.Path("git"), 0o755))
	t.Setenv("PATH", tools.Dir)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", tools.Path("config"))
	_, err := open(t, r.Dir, nil).Snapshot(t.Context())
	require.ErrorContains(t, err, "safe.directory")

	tools.Write("config", "[safe]\ndirectory = "+r.Dir)
	observe(t, r.Dir).see(projectPaths()...)
}

func TestAFolderWithoutGitIgnoresWhatGitWould(t *testing.T) {
	quickAndSeeded(t)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	r, judge := testrepo.Plain(t, ""), testrepo.Plain(t, "")
	judge.Git("init")
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/c.d/"} {
		for _, name := range []string{"c", "ab", "x.log", "B1", "é", "a b ", "#", "!", "[a]", "-"} {
			r.Write(folder+name, "")
		}
	}
	pieces := rapid.SampledFrom([]string{"a", "b", "c", "/", "/", "*", "*", "**", "?", "??", ".log", "[a-c]", "[!a]", "[]a-]", "[[:upper:]]", "[",
		`\[a]`, `\#`, `\!`, "!", "#", " ", `\ `, `\`, "é", "\r"})
	line := rapid.Map(rapid.SliceOfN(pieces, 1, 4), func(p []string) string { return strings.Join(p, "") })
	// Against its manual, git may take "a**/b" for "a" followed by "**/b".
	line = line.Filter(regexp.MustCompile(`^(?:[^*]|\*[^*])*\*?$|^!?/?(?:[^*]*/)?\*\*`).MatchString)
	o := observe(t, r.Dir)
	rapid.Check(t, func(rt *rapid.T) {
		for range 5 {
			r.Write(rapid.SampledFrom([]string{".gitignore", "a/.gitignore"}).Draw(rt, "file"), strings.Join(rapid.SliceOfN(line, 0, 6).Draw(rt, "rules"), "\n"))
			listed := judge.Git("--git-dir="+judge.Path(".git"), "-C", r.Dir, "--work-tree=.", "ls-files", "-z", "--others", "--exclude-standard")
			require.ElementsMatch(rt, strings.FieldsFunc(listed, func(c rune) bool { return c == 0 }), paths(o.agree(rt).FilesIn("")))
		}
	})
}

func TestExcludedFoldersAndTheCacheAreNotSource(t *testing.T) {
	r := testrepo.New(t, project)
	tree := open(t, r.Dir, &snapshot.Options{CacheDir: r.Path("cache"), Exclude: []string{r.Path("var/state")}})
	before := take(t, tree)
	r.Write("var/state/db", "")
	r.Write("cache/other", "")
	require.Same(t, before, take(t, tree))
	require.NoError(t, tree.Close())
	require.Equal(t, projectPaths("var/state/db"), paths(once(t, r.Dir, r.Path("cache")).FilesIn("")))
}

func TestGitIsNotCalledWithoutNeed(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write("a.log", "")
	r.Write("untracked.go", "")
	r.Write("node_modules/x/a.js", "")
	r.Git("init", "--quiet", "nested")
	o := observe(t, r.Dir)
	o.see(projectPaths("untracked.go")...)

	withoutGit(t)
	r.Write("main.go", "edited")
	r.Write("node_modules/y/b.js", "")
	r.Write("untracked.go~", "saved by rename")
	require.NoError(t, os.Rename(r.Path("untracked.go~"), r.Path("untracked.go")))
	for _, s := range []*snapshot.Snapshot{take(t, o.watching), take(t, o.sweeping), once(t, r.Dir, o.cacheDir)} {
		require.Equal(t, "edited", read(t, s, "main.go"))
		require.Equal(t, "saved by rename", read(t, s, "untracked.go"))
	}
}

func TestAMissingGitProgram(t *testing.T) {
	r, plain := testrepo.New(t, project), testrepo.Plain(t, project+"-- a.log --\n")
	o := observe(t, r.Dir)
	o.see(projectPaths()...)
	r.Write("lib/new.go", "")

	restore := withoutGit(t)
	observe(t, plain.Dir).see(projectPaths()...)
	for _, tree := range []*snapshot.Tree{o.watching, o.sweeping, open(t, r.Dir, nil)} {
		_, err := tree.Snapshot(t.Context())
		require.ErrorContains(t, err, "git must be installed")
	}
	restore()
	o.see(projectPaths("lib/new.go")...)
}
