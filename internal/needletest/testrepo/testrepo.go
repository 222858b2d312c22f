// Package testrepo makes real git repositories for tests. Other projects link
// it through needletest, so it uses no assertion library.
package testrepo

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Repo is a folder that lasts as long as its test. Its methods take slash
// paths relative to Dir, and fail the test on any error.
type Repo struct {
	// Dir is the real path of the folder.
	Dir string

	t testing.TB
}

// New returns a repository with the archive's files in one commit on main.
func New(t testing.TB, archive string) *Repo {
	t.Helper()
	return Plain(t, archive).Init()
}

// Init makes the folder a repository, with its files in one commit on main.
func (r *Repo) Init() *Repo {
	r.t.Helper()
	r.Git("init", "--quiet", "--template=", "--initial-branch=main")
	// The code under test runs git too, and must not see the user's ignore rules.
	r.Git("config", "core.excludesFile", ".git/excludes")
	r.Commit()
	return r
}

// Plain returns a folder with the archive's files and no git.
func Plain(t testing.TB, archive string) *Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r := &Repo{Dir: dir, t: t}
	r.check(err)
	for _, f := range txtar.Parse([]byte(archive)).Files {
		r.Write(f.Name, string(f.Data))
	}
	return r
}

// Path returns the absolute form of path.
func (r *Repo) Path(path string) string { return filepath.Join(r.Dir, filepath.FromSlash(path)) }

// Write creates or overwrites a file, and makes the folders that it needs.
func (r *Repo) Write(path, content string) {
	r.t.Helper()
	r.check(os.MkdirAll(filepath.Dir(r.Path(path)), 0o755))
	r.check(os.WriteFile(r.Path(path), []byte(content), 0o644))
}

// Replace changes the first occurrence of old in a file, which must hold it.
func (r *Repo) Replace(path, old, replacement string) {
	r.t.Helper()
	content, err := os.ReadFile(r.Path(path))
	r.check(err)
	if !strings.Contains(string(content), old) {
		r.t.Fatalf("%s does not hold %q", path, old)
	}
	r.Write(path, strings.Replace(string(content), old, replacement, 1))
}

// Remove deletes a file or a whole folder, which must exist.
func (r *Repo) Remove(path string) {
	r.t.Helper()
	_, err := os.Lstat(r.Path(path))
	r.check(err)
	r.check(os.RemoveAll(r.Path(path)))
}

// Git runs git in Dir without the user's configuration, and returns its
// standard output less the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	settings := []string{
		"-c", "user.name=Test", "-c", "user.email=test@example.com",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}
	cmd := exec.CommandContext(r.t.Context(), "git", append(settings, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME="+r.Path(".git"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Commit stages and commits everything that is not ignored.
func (r *Repo) Commit() {
	r.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Change")
}

func (r *Repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}
