package needletest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// A Repo is a git repository in the folder Dir. Its methods take slash paths
// from there, and stop the test on any error:
//
//	Write(path, content)     create or overwrite a file
//	Replace(path, old, new)  change the first occurrence, which must exist
//	Remove(path)             delete a file or a folder
//	Commit()                 commit everything
//	Git(args...) string      run git, and return its output
//	Path(path) string        the absolute form of a path
type Repo = testrepo.Repo

// FromTxtar returns a repository with an archive's files in one commit. In the
// archive, each file follows a line of the form "-- PATH --".
func FromTxtar(t testing.TB, archive string) *Repo {
	t.Helper()
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(strings.TrimPrefix(archive, "\uFEFF"))).Files {
		files[file.Name] = string(file.Data)
	}
	if len(files) == 0 && archive != "" {
		t.Fatalf("the archive has no files: give its text, with an unindented line %q before each file", "-- PATH --")
	}
	return FromMap(t, files)
}

// FromMap returns a repository with files, by their slash paths, in one commit.
func FromMap(t testing.TB, files map[string]string) *Repo {
	t.Helper()
	repo := testrepo.Plain(t, "")
	for path, content := range files {
		if !filepath.IsLocal(path) {
			t.Fatalf("%q is not a path inside the repository", path)
		}
		repo.Write(path, content)
	}
	return repo.Init()
}
