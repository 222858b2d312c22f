package snapshot_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/testrepo"
	"github.com/needle/needle/snapshot"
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
	require.Equal(t, []string{"b", "c"}, paths(once(t, r.Dir, o.cacheDir).Holding("")))
}

func TestUntrackedCredentialsAreLeftOut(t *testing.T) {
	r := testrepo.New(t, "-- .env.example --\n-- testdata/server.key --\n")
	for _, name := range []string{".env", "a/.env.local", "prod.env", ".netrc", "id_ed25519", "tls/Server.PEM", ".ssh/config", ".docker/config.json"} {
		r.Write(name, "secret")
	}
	r.Write("credentials/id_rsa.go", "")
	o := observe(t, r.Dir)
	s := o.see(".env.example", "testdata/server.key", "credentials/id_rsa.go")
	_, err := s.Read(snapshot.File{Path: ".env"})
	require.Error(t, err)

	r.Git("rm", "--cached", "testdata/server.key")
	o.see(".env.example", "credentials/id_rsa.go")
}

func TestExcludedFoldersAndTheCacheAreNotSource(t *testing.T) {
	r := testrepo.New(t, project)
	tree := open(t, r.Dir, &snapshot.Options{CacheDir: r.Path("cache"), Exclude: []string{r.Path("var/state")}})
	before := take(t, tree)
	r.Write("var/state/db", "")
	r.Write("cache/other", "")
	require.Same(t, before, take(t, tree))
	require.NoError(t, tree.Close())
	require.Equal(t, projectPaths("var/state/db"), paths(once(t, r.Dir, r.Path("cache")).Holding("")))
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
	r, plain := testrepo.New(t, project), testrepo.Plain(t, project)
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
