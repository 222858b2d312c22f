package snapshot_test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func checkOut(t *testing.T, s *snapshot.Snapshot) *snapshot.Checkout {
	t.Helper()
	runs := t.TempDir()
	c, err := s.Checkout(t.Context(), runs)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, c.Close())
		require.Empty(t, names(t, runs))
	})
	require.NoError(t, c.Commit(t.Context()))
	require.NoError(t, c.Verify(t.Context()))
	return c
}

func withHistory(t *testing.T, dir string) *snapshot.Snapshot {
	return take(t, open(t, dir, &snapshot.Options{Sweep: true, History: true}))
}

func names(t *testing.T, dir string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	return found
}

// within returns r as it would be in another folder.
func within(r *testrepo.Repo, dir string) *testrepo.Repo {
	other := *r
	other.Dir = dir
	return &other
}

func TestCheckoutOfADirtyTreeIsExact(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write("main.go", "package main // edited\r\n")
	r.Remove("lib/lib.go")
	r.Write("new/deep/日本 語.bin", "\x00\xff")
	r.Write("huge", strings.Repeat("\x00", snapshot.MaxRead+1))
	r.Write("run.sh", "#!/bin/sh")
	r.Write(".env", "secret")
	r.Write("out.log", "ignored")
	require.NoError(t, os.Chmod(r.Path("run.sh"), 0o700))
	require.NoError(t, os.Symlink("../nowhere", r.Path("link")))
	s := withHistory(t, r.Dir)
	c := checkOut(t, s)
	own := within(r, c.Dir)

	assert.Equal(t, s.FilesIn(""), once(t, c.Dir, "").FilesIn(""))
	assert.NoFileExists(t, own.Path(".env"))
	assert.NoFileExists(t, own.Path("out.log"))
	assert.Equal(t, "HEAD", own.Git("rev-parse", "--abbrev-ref", "HEAD"))
	for _, command := range []string{"log", "show", "diff"} {
		assert.Equal(t, r.Git(command), own.Git(command))
	}
	assert.Equal(t, strings.Replace(r.Git("status", "--short"), "?? .env\n", "", 1), own.Git("status", "--short"))

	r.Write("main.go", "later")
	assert.Equal(t, s.ID(), c.Snapshot().ID())
	got, err := snapshot.Remember(c.Snapshot(), [32]byte{1}, func(s *snapshot.Snapshot) (string, error) { return read(t, s, "main.go"), nil })
	require.NoError(t, err)
	assert.Equal(t, "package main // edited\r\n", got)
	checkOut(t, c.Snapshot())
}

func TestCheckoutsOfUnusualRepositories(t *testing.T) {
	committed := func(t *testing.T) *testrepo.Repo {
		r := testrepo.New(t, project)
		r.Write("second", "commit")
		r.Commit()
		return r
	}
	derived := func(command ...string) func(*testing.T) *testrepo.Repo {
		return func(t *testing.T) *testrepo.Repo {
			r, dir := committed(t), t.TempDir()
			r.Git(append(command, dir)...)
			return within(r, dir)
		}
	}
	for name, repository := range map[string]func(*testing.T) *testrepo.Repo{
		"shallow":  derived("clone", "--depth=1", "--no-local", "."),
		"shared":   derived("clone", "--shared", "."),
		"sparse":   derived("clone", "--sparse", "."),
		"linked":   derived("worktree", "add", "--detach"),
		"autocrlf": derived("clone", "--config=core.autocrlf=true", "."),
		"SHA-256": func(t *testing.T) *testrepo.Repo {
			r := testrepo.Plain(t, project)
			r.Git("init", "--object-format=sha256")
			r.Commit()
			return r
		},
		"submodule": func(t *testing.T) *testrepo.Repo {
			r := committed(t)
			r.Git("-c", "protocol.file.allow=always", "submodule", "add", committed(t).Dir, "deps/module")
			r.Commit()
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := repository(t)
			own := within(r, checkOut(t, withHistory(t, r.Dir)).Dir)
			assert.Equal(t, r.Git("log", "--patch"), own.Git("log", "--patch"))
			assert.Empty(t, own.Git("status", "--short"))
			own = within(r, checkOut(t, once(t, r.Dir, "")).Dir)
			assert.Equal(t, "1", own.Git("rev-list", "--count", "HEAD"))
			assert.Empty(t, own.Git("status", "--short"))
		})
	}
}

func TestCheckoutOfAPartialCloneFetchesNothing(t *testing.T) {
	r, dir := testrepo.New(t, project), t.TempDir()
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Git("clone", "--sparse", "--filter=blob:none", "file://"+r.Dir, dir)
	packs := names(t, filepath.Join(dir, ".git", "objects", "pack"))
	own := within(r, checkOut(t, withHistory(t, dir)).Dir)
	assert.Empty(t, own.Git("status", "--short"))
	assert.Equal(t, r.Git("log"), own.Git("log"))
	assert.Equal(t, packs, names(t, filepath.Join(dir, ".git", "objects", "pack")))
}

func TestCheckoutBeforeAnyCommit(t *testing.T) {
	r := testrepo.Plain(t, project)
	restore := withoutGit(t)
	plain := checkOut(t, once(t, r.Dir, ""))
	restore()
	assert.Equal(t, "?? .gitignore\n?? lib/\n?? main.go", within(r, plain.Dir).Git("status", "--short"))
	r.Git("init", "--object-format=sha256")
	assert.Equal(t, ".gitignore\nlib/lib.go\nmain.go", within(r, checkOut(t, withHistory(t, r.Dir)).Dir).Git("ls-files"))
}

func TestWithoutHistoryGitShowsTheSnapshotAndEditsOfIt(t *testing.T) {
	r := testrepo.New(t, project+"-- .gitattributes --\n*.bat text eol=crlf\n")
	for _, name := range []string{"a.bat", `"quoted" \ and` + "\nbroken", "git~1/a", ".GIT/a", "caf\xe9"} {
		r.Write(name, "one\r\n")
	}
	c, err := once(t, r.Dir, "").Checkout(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer func() { require.NoError(t, c.Close()) }()
	own := within(r, c.Dir)
	own.Replace("main.go", "alpha", "gamma")
	require.NoError(t, c.Commit(t.Context()))
	assert.Equal(t, " M main.go\n?? .GIT/", own.Git("status", "--short"))
	assert.Contains(t, own.Git("diff"), "-package main // alpha\n+package main // gamma")
	assert.Equal(t, "lib/lib.go", own.Git("grep", "-l", "beta"))
	assert.Contains(t, own.Git("log"), "history is not available")
}

func TestHistoryIsCutAtAThousandCommits(t *testing.T) {
	r := testrepo.New(t, project)
	var stream strings.Builder
	for i := range 1001 {
		stream.WriteString("commit refs/heads/main\ncommitter A <> 1 +0000\ndata 0\n")
		if i == 0 {
			stream.WriteString("from refs/heads/main^0\n")
		}
	}
	git := exec.Command("git", "-C", r.Dir, "fast-import")
	git.Stdin = strings.NewReader(stream.String())
	require.NoError(t, git.Run())
	own := within(r, checkOut(t, withHistory(t, r.Dir)).Dir)
	assert.Equal(t, "1000", own.Git("rev-list", "--count", "HEAD"))
	own.Git("fsck")
}

func TestCheckoutTakesAndRunsNothingOfTheUsersGit(t *testing.T) {
	r, marker := testrepo.New(t, project), filepath.Join(t.TempDir(), "ran")
	r.Write(".gitattributes", "* filter=mark\n")
	r.Commit()
	r.Git("remote", "add", "origin", "https://secret@example.com/repository")
	for _, key := range []string{"filter.mark.smudge", "filter.mark.clean", "core.fsmonitor"} {
		r.Git("config", key, "touch "+marker)
	}
	for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction"} {
		r.Write(".git/hooks/"+hook, "#!/bin/sh\ntouch "+marker)
		require.NoError(t, os.Chmod(r.Path(".git/hooks/"+hook), 0o700))
	}
	stamps := func() map[string]time.Time {
		all := map[string]time.Time{}
		require.NoError(t, filepath.Walk(r.Dir, func(path string, info fs.FileInfo, err error) error {
			all[path] = info.ModTime()
			return err
		}))
		return all
	}
	before := stamps()
	settle()
	checkOut(t, once(t, r.Dir, ""))
	own := within(r, checkOut(t, withHistory(t, r.Dir)).Dir)
	assert.Empty(t, own.Git("status", "--short"))
	assert.NotRegexp(t, "secret|touch", own.Git("config", "--list"))
	assert.NoDirExists(t, own.Path(".git/hooks"))
	own.Write("main.go", "not a hard link")
	assert.NoFileExists(t, marker)
	assert.Equal(t, before, stamps())
}

func TestAnyDifferenceIsErrChanged(t *testing.T) {
	for name, change := range map[string]func(*testrepo.Repo){
		"same size": func(r *testrepo.Repo) { r.Replace("main.go", "alpha", "gamma") },
		"longer":    func(r *testrepo.Repo) { r.Replace("main.go", "alpha\n", "alpha\nmore") },
		"removed":   func(r *testrepo.Repo) { r.Remove("lib") },
		"mode":      func(r *testrepo.Repo) { _ = os.Chmod(r.Path("main.go"), 0o700) },
		"linked file": func(r *testrepo.Repo) {
			_ = errors.Join(os.Rename(r.Path("main.go"), r.Path("main.log")), os.Symlink("main.log", r.Path("main.go")))
		},
		"linked folder": func(r *testrepo.Repo) {
			_ = errors.Join(os.Rename(r.Path("lib"), r.Path("node_modules")), os.Symlink("node_modules", r.Path("lib")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, runs := testrepo.New(t, project), t.TempDir()
			s := once(t, r.Dir, "")
			c := checkOut(t, s)
			change(within(r, c.Dir))
			require.ErrorIs(t, c.Verify(t.Context()), snapshot.ErrChanged)
			change(r)
			_, err := s.Checkout(t.Context(), runs)
			require.ErrorIs(t, err, snapshot.ErrChanged)
			assert.Empty(t, names(t, runs))
		})
	}
}

func TestVerifyCountsNewFilesUnlessIgnored(t *testing.T) {
	r := testrepo.New(t, project)
	c := checkOut(t, once(t, r.Dir, ""))
	own := within(r, c.Dir)
	own.Write("node_modules/a/b.js", "output")
	require.NoError(t, os.Chmod(own.Path("node_modules/a"), 0o500)) // for Close to overcome
	require.NoError(t, c.Verify(t.Context()))
	own.Write("lib/.gitignore", "*")
	require.ErrorIs(t, c.Verify(t.Context()), snapshot.ErrChanged)
}

func TestOnlyTheRunFoldersOfTheDeadAreRemoved(t *testing.T) {
	if flag.Arg(0) == "hold" {
		c, err := once(t, flag.Arg(1), "").Checkout(t.Context(), flag.Arg(2))
		require.NoError(t, err)
		fmt.Println(c.Dir)
		_, _ = io.ReadAll(os.Stdin)
		require.NoError(t, c.Close())
		return
	}
	r, runs := testrepo.New(t, project), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(runs, "run-by-hand"), 0o700))
	child := exec.Command(os.Args[0], "-test.run="+t.Name(), "hold", r.Dir, runs)
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	require.NoError(t, errors.Join(inErr, outErr, child.Start()))
	dir, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)

	removed, err := snapshot.RemoveAbandoned(runs)
	require.NoError(t, err)
	assert.Zero(t, removed)
	assert.DirExists(t, strings.TrimSpace(dir))
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	removed, err = snapshot.RemoveAbandoned(runs)
	require.NoError(t, err)
	assert.Equal(t, 1, removed)
	assert.Len(t, names(t, runs), 1)
}

func TestCheckoutsAtOnceLeaveEachOtherAlone(t *testing.T) {
	s, runs := once(t, testrepo.Plain(t, project).Dir, ""), t.TempDir()
	var group errgroup.Group
	for range 64 {
		group.Go(func() error {
			c, err := s.Checkout(t.Context(), runs)
			if err != nil {
				return err
			}
			return errors.Join(c.Verify(t.Context()), c.Close())
		})
	}
	require.NoError(t, group.Wait())
	assert.Empty(t, names(t, runs))
}
