package snapshot_test

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestRepositoriesOfEveryShape(t *testing.T) {
	want := once(t, testrepo.New(t, project).Dir, "").ID()
	for name, arrange := range map[string]func(t *testing.T, r *testrepo.Repo){
		"no git": func(_ *testing.T, r *testrepo.Repo) { r.Remove(".git") },
		"no commit": func(_ *testing.T, r *testrepo.Repo) {
			r.Remove(".git")
			r.Git("init")
		},
		"SHA-256 objects": func(_ *testing.T, r *testrepo.Repo) {
			r.Remove(".git")
			r.Git("init", "--object-format=sha256")
			r.Commit()
		},
		"shallow clone": func(t *testing.T, r *testrepo.Repo) {
			r.Commit()
			clone := t.TempDir()
			r.Git("clone", "--depth=1", "file://"+r.Dir, clone)
			r.Dir = clone
		},
		"sparse checkout": func(_ *testing.T, r *testrepo.Repo) {
			r.Write("far/away.go", "")
			r.Commit()
			r.Git("sparse-checkout", "set", "--sparse-index", "lib")
		},
		"split index":   func(_ *testing.T, r *testrepo.Repo) { r.Git("update-index", "--split-index") },
		"locked index":  func(_ *testing.T, r *testrepo.Repo) { r.Write(".git/index.lock", "") },
		"autocrlf":      func(_ *testing.T, r *testrepo.Repo) { r.Git("config", "core.autocrlf", "true") },
		"core.worktree": func(t *testing.T, r *testrepo.Repo) { r.Git("config", "core.worktree", t.TempDir()) },
		"missing LFS filter": func(_ *testing.T, r *testrepo.Repo) {
			r.Write(".git/info/attributes", "*.go filter=lfs\n")
			r.Git("config", "filter.lfs.process", "not-installed")
			r.Git("config", "filter.lfs.required", "true")
		},
		"inherited variables": func(t *testing.T, r *testrepo.Repo) {
			r.Write("a.log", "")
			other := testrepo.New(t, "-- a.log --\n")
			t.Setenv("GIT_DIR", other.Path(".git"))
			t.Setenv("GIT_INDEX_FILE", other.Path(".git/index"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := testrepo.New(t, project)
			arrange(t, r)
			o := observe(t, r.Dir)
			require.Equal(t, name != "sparse checkout", want == o.see(projectPaths()...).ID())
			require.Equal(t, name != "no git", o.watching.Status().Git)
			r.Write("lib/new.go", "")
			o.see(projectPaths("lib/new.go")...)
		})
	}
}

func TestAMergeInConflict(t *testing.T) {
	r := testrepo.New(t, project)
	r.Git("switch", "-c", "other")
	r.Write("main.go", "theirs\n")
	r.Commit()
	r.Git("switch", "main")
	r.Write("main.go", "ours\n")
	r.Commit()
	r.Git("read-tree", "-m", "main~", "main", "other")
	r.Git("checkout", "--merge", "main.go")
	require.Contains(t, read(t, observe(t, r.Dir).see(projectPaths()...), "main.go"), "<<<<<<<")
}

func TestOtherRepositoriesInsideAreNotScanned(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write("inner/a.go", "")
	o := observe(t, r.Dir)
	o.see(projectPaths("inner/a.go")...)

	r.Git("init", "inner")
	r.Git("worktree", "add", "linked")
	o.see(projectPaths()...)
	r.Remove("inner/.git")
	o.see(projectPaths("inner/a.go")...)

	r.Git("-c", "protocol.file.allow=always", "submodule", "add", testrepo.New(t, project).Dir, "sub")
	o.see(projectPaths("inner/a.go", ".gitmodules", "sub/.gitignore", "sub/main.go", "sub/lib/lib.go")...)
	r.Remove("sub/.git")
	o.see(projectPaths("inner/a.go", ".gitmodules")...)

	r.Git("init", "lib") // its files are tracked, so they stay source
	o.see(projectPaths("inner/a.go", ".gitmodules")...)
	r.Git("add", "linked") // by mistake: it is the same project again
	o.see(projectPaths("inner/a.go", ".gitmodules")...)
}

// addSubmodule adds and checks out a submodule, with those inside it.
func addSubmodule(r, module *testrepo.Repo, path string) {
	r.Git("-c", "protocol.file.allow=always", "submodule", "add", module.Dir, path)
	r.Git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
	r.Commit()
}

func TestSubmodulesAreSourceByTheirOwnRules(t *testing.T) {
	r, module := testrepo.New(t, project), testrepo.New(t, "-- .gitignore --\n*.tmp\n-- m.go --\nalpha\n-- .env --\ncanary\n")
	addSubmodule(module, testrepo.New(t, "-- deep.go --\n"), "inner")
	o := observe(t, r.Dir)
	o.see(projectPaths()...)
	addSubmodule(r, module, "deps/m")
	sub := within(r, r.Path("deps/m"))
	with := func(more ...string) []string {
		return projectPaths(append(more, ".gitmodules", "deps/m/.gitignore", "deps/m/.gitmodules", "deps/m/m.go", "deps/m/inner/deep.go")...)
	}
	s := o.see(with()...)
	require.Equal(t, "alpha\n", within(r, checkOut(t, s).Dir).Git("show", "HEAD:deps/m/m.go")+"\n")
	statuses, err := s.PathStatuses(t.Context(), []string{"deps/m/m.go", "deps/m/inner/new.go", "deps/new.go"})
	require.NoError(t, err)
	for path, status := range statuses {
		require.Equal(t, path != "deps/new.go", status.Nested, path)
	}

	sub.Write("a.log", "only the outer repository ignores it")
	sub.Write("a.tmp", "")
	sub.Write("m.go", "edited")
	require.Equal(t, "edited", read(t, o.see(with("deps/m/a.log")...), "deps/m/m.go"))
	sub.Git("add", "--force", "a.tmp")
	o.see(with("deps/m/a.log", "deps/m/a.tmp")...)
	r.Write(".git/modules/deps/m/info/exclude", "a.log\n")
	c := checkOut(t, o.see(with("deps/m/a.tmp")...))
	within(r, c.Dir).Write("deps/m/output.tmp", "")
	require.NoError(t, c.Verify(t.Context()))

	r.Git("submodule", "deinit", "--force", "deps/m")
	require.DirExists(t, filepath.Join(checkOut(t, o.see(projectPaths(".gitmodules")...)).Dir, "deps/m"))
	r.Git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
	o.see(with()...)
	r.Remove(".git/modules")
	o.see(projectPaths(".gitmodules")...)
}

func TestAFolderGainsAndLosesGit(t *testing.T) {
	r := testrepo.Plain(t, project+"-- a.log --\n")
	o := observe(t, r.Dir)
	o.see(projectPaths()...)
	r.Git("init")
	r.Git("add", "--force", "a.log")
	o.see(projectPaths("a.log")...)
	r.Remove(".git")
	o.see(projectPaths()...)
}

func TestRootAndRepository(t *testing.T) {
	r, elsewhere := testrepo.New(t, project), testrepo.Plain(t, "")
	require.NoError(t, os.Symlink(r.Path("lib"), elsewhere.Path("link")))
	r.Git("worktree", "add", elsewhere.Path("linked"))
	for dir, want := range map[string][2]string{
		r.Path("lib"):                {r.Dir, r.Path(".git")},
		elsewhere.Path("link"):       {r.Dir, r.Path(".git")},
		elsewhere.Path("linked/lib"): {elsewhere.Path("linked"), r.Path(".git")},
		elsewhere.Dir:                {elsewhere.Dir, elsewhere.Dir},
	} {
		tree := open(t, dir, nil)
		require.Equal(t, want, [2]string{tree.Root(), tree.Repository()}, dir)
	}

	o := observe(t, elsewhere.Path("linked"))
	elsewhere.Write("linked/a.log", "")
	o.see(projectPaths()...)
	r.Git("-C", o.dir, "add", "-f", "a.log")
	o.see(projectPaths("a.log")...)

	_, err := snapshot.Open(t.Context(), r.Path("missing"), nil)
	require.ErrorContains(t, err, "there is no folder")
	_, err = snapshot.Open(t.Context(), r.Path("main.go"), nil)
	require.ErrorContains(t, err, "is a file")
}

func TestOddNamesAndContents(t *testing.T) {
	r := testrepo.New(t, "")
	files := map[string]string{
		"with space/a b.go": "one\r\ntwo\r\n",
		"中文/文件.go":          "\xef\xbb\xbfpackage x",
		"caf\xe9.go":        "// caf\xe9",
		":(top)a\n*.go":     strings.Repeat("x", 3<<20),
		"-n":                "",
		"a.b":               "sorts before a/",
		"a/b":               "func (",
		"a0":                "sorts after a/",
	}
	r.Write(".git/info/exclude", "*.log\n")
	r.Write(":caf\xe9\n[a].log", "")
	for path, content := range files {
		r.Write(path, content)
	}
	o := observe(t, r.Dir)
	for range 2 { // untracked, and then tracked
		s := o.agree(t)
		require.Equal(t, len(files), s.Len())
		require.IsIncreasing(t, paths(s.FilesIn("")))
		for path, content := range files {
			f, _ := s.File(path)
			require.Equal(t, snapshot.File{Path: path, Size: int64(len(content)), Digest: sha256.Sum256([]byte(content))}, f)
			require.Equal(t, content, read(t, s, path))
		}
		r.Commit()
	}
}

func TestNothingIsWrittenAndNoProgramOfTheRepositoryRuns(t *testing.T) {
	r := testrepo.New(t, project)
	hook := r.Path(".git/hooks/post-index-change")
	r.Write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/ran\n")
	require.NoError(t, os.Chmod(hook, 0o755))
	r.Write(".git/info/attributes", "* filter=spy\n")
	r.Git("config", "filter.spy.clean", hook)
	r.Git("config", "core.fsmonitor", hook)
	configure(t, "core.fsmonitor", hook, "core.hooksPath", r.Path(".git/hooks"), "filter.spy.smudge", hook)
	r.Replace("main.go", "alpha", "gamma")
	r.Write("new.go", "")
	state := func() (all []any) {
		require.NoError(t, filepath.Walk(r.Dir, func(path string, info fs.FileInfo, err error) error {
			all = append(all, path, info.ModTime())
			return err
		}))
		return all
	}
	before := state()
	settle()
	s := observe(t, r.Dir).see(projectPaths("new.go")...)
	require.Len(t, changedSince(t, s, ""), 2)
	for _, c := range []*snapshot.Checkout{checkOut(t, s), checkOut(t, withHistory(t, r.Dir))} {
		require.NoFileExists(t, filepath.Join(c.Dir, ".git", "ran"))
	}
	require.Equal(t, before, state())
}
