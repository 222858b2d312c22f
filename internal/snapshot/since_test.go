package snapshot_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

const isNew = "(new)"

func changedSince(t *testing.T, s *snapshot.Snapshot, revision string) map[string]string {
	t.Helper()
	before, err := s.ChangedSince(t.Context(), revision)
	require.NoError(t, err)
	texts := map[string]string{}
	for path, content := range before {
		if texts[path] = string(content); content == nil {
			texts[path] = isNew
		}
	}
	return texts
}

func TestChangedSince(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r, cache := testrepo.Plain(t, "-- .gitignore --\n*.log\n-- a --\n1\n-- b --\n1\n-- empty --\n-- run --\n1\n-- crlf --\n1\n-- .env --\ncanary\n"), t.TempDir()
		expect := func(revision string, want map[string]string) {
			t.Helper()
			for range 2 { // the second time from the cache
				assert.Equal(t, want, changedSince(t, once(t, r.Dir, cache), revision))
			}
		}
		r.Git("init", "--object-format="+format)
		expect("", map[string]string{".gitignore": isNew, "a": isNew, "b": isNew, "empty": isNew, "run": isNew, "crlf": isNew})
		r.Write("large", fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 4\n", sha256.Sum256([]byte("real"))))
		require.NoError(t, os.Symlink("a", r.Path("link")))
		r.Commit()
		r.Write("large", "real")
		r.Write("crlf", "1\r\n")
		expect("", map[string]string{})

		r.Write("a", "2\n")
		r.Git("commit", "--message=Second", "a")
		r.Git("update-index", "--assume-unchanged", "empty")
		r.Write("empty", "full")
		r.Git("mv", "b", "staged")
		r.Write("untracked", "")
		r.Write("ignored.log", "")
		r.Write(".env", "changed")
		require.NoError(t, os.Chmod(r.Path("run"), 0o755))
		want := map[string]string{"b": "1\n", "staged": isNew, "untracked": isNew, "empty": "", ".env": "", "run": "1\n"}
		expect("HEAD", want)
		want["a"] = "1\n"
		expect("HEAD~", want)
	}
}

func TestChangedSinceLooksInsideSubmodules(t *testing.T) {
	r := testrepo.New(t, "")
	addSubmodule(r, testrepo.New(t, "-- a --\n1\n-- b --\n1\n"), "sub")
	assert.Empty(t, changedSince(t, once(t, r.Dir, ""), ""))
	assert.Equal(t, map[string]string{".gitmodules": isNew, "sub/a": isNew, "sub/b": isNew}, changedSince(t, once(t, r.Dir, ""), "HEAD~"))
	r.Write("sub/a", "2\n")
	within(r, r.Path("sub")).Commit()
	assert.Equal(t, map[string]string{"sub/a": "1\n"}, changedSince(t, once(t, r.Dir, ""), ""))
}

func TestBadRevisionsAreRefused(t *testing.T) {
	r := testrepo.New(t, project+"-- .aws/config --\ncanary\n")
	r.Commit()
	s := once(t, r.Dir, "")
	for _, revision := range []string{"--output=x", "-", "missing", "HEAD~9", "HEAD~..HEAD", "^HEAD", "HEAD:.aws", "HEAD^{tree}", "@{upstream}", "a\nb", "a\x00"} {
		_, err := s.ChangedSince(t.Context(), revision)
		assert.ErrorIs(t, err, snapshot.ErrRevision, revision)
	}
	_, err := once(t, testrepo.Plain(t, project).Dir, "").ChangedSince(t.Context(), "")
	assert.ErrorContains(t, err, "not a git repository")
}

func TestChangedSinceIgnoresTheModesThatGitDoes(t *testing.T) {
	r := testrepo.New(t, "-- a --\n1\n")
	r.Git("config", "core.fileMode", "false") // as on a Windows drive under WSL, where every file is executable
	require.NoError(t, os.Chmod(r.Path("a"), 0o755))
	assert.Empty(t, changedSince(t, once(t, r.Dir, ""), ""))
}
