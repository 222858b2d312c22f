package snapshot_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// quickAndSeeded gives rapid defaults that the command line can override.
func quickAndSeeded(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
			t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
}

func TestEveryWayOfLookingAgreesWithGit(t *testing.T) {
	quickAndSeeded(t)
	names := rapid.SampledFrom([]string{"a", "b", "out", "x.log"})
	anyPath := rapid.Map(rapid.SliceOfN(names, 1, 3), func(names []string) string { return strings.Join(names, "/") })
	ruleFiles := rapid.SampledFrom([]string{".gitignore", "a/.gitignore", "out/.gitignore", ".git/info/exclude"})
	rules := rapid.SliceOfN(rapid.SampledFrom([]string{"*.log", "out/", "/a/*", "!b", "b", "*", "!*/"}), 0, 3)
	contents := rapid.SampledFrom([]string{"alpha", "gamma", ""})

	rapid.Check(t, func(rt *rapid.T) {
		r := testrepo.New(t, "-- a/b --\nalpha\n-- b/a/a --\n-- out/a --\n")
		r.Git("branch", "other")
		o := observe(t, r.Dir)
		defer func() { _ = o.watching.Close() }()
		// The system refuses some steps, such as a write below a file. They
		// then change nothing.
		write := func(path, content string) {
			_ = os.MkdirAll(filepath.Dir(r.Path(path)), 0o755)
			_ = os.WriteFile(r.Path(path), []byte(content), 0o644)
		}
		draw := func(t *rapid.T) string { return anyPath.Draw(t, "path") }
		branches := []string{"main", "other"}
		var q search
		rt.Repeat(map[string]func(*rapid.T){
			"write":  func(t *rapid.T) { write(draw(t), contents.Draw(t, "content")) },
			"mkdir":  func(t *rapid.T) { _ = os.MkdirAll(r.Path(draw(t)), 0o755) },
			"remove": func(t *rapid.T) { _ = os.RemoveAll(r.Path(draw(t))) },
			"rename": func(t *rapid.T) { _ = os.Rename(r.Path(draw(t)), r.Path(draw(t))) },
			"link":   func(t *rapid.T) { _ = os.Symlink("nowhere/at/all", r.Path(draw(t))) },
			"ignore": func(t *rapid.T) { write(ruleFiles.Draw(t, "file"), strings.Join(rules.Draw(t, "rules"), "\n")) },
			"index": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "add") {
					r.Git("add", "--force", "--all")
				} else {
					r.Git("rm", "-rf", "--cached", "--ignore-unmatch", draw(t))
				}
			},
			"switch": func(*rapid.T) {
				r.Commit()
				slices.Reverse(branches)
				r.Git("switch", "--force", branches[0])
			},
			"": func(t *rapid.T) {
				if rapid.Bool().Draw(t, "let changes pile up") {
					return
				}
				s := o.agree(t)
				require.Equal(t, listedByGit(r), paths(s.FilesIn("")))
				require.Equal(t, paths(s.FilesIn("", "alpha")), q.on(t, take(t, o.watching)))
				require.Equal(t, paths(s.FilesIn("", "alpha")), q.on(t, once(t, r.Dir, o.cacheDir)))
			},
		})
	})
}

func listedByGit(r *testrepo.Repo) []string {
	var list []string
	for path := range strings.FieldsSeq(r.Git("ls-files", "--cached", "--others", "--exclude-standard")) {
		if info, err := os.Lstat(r.Path(path)); err == nil && !info.IsDir() {
			list = append(list, path)
		}
	}
	slices.Sort(list)
	return list
}
