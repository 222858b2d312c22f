//go:build unix

package patchset_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
)

func TestScopes(t *testing.T) {
	scopes, err := patchset.ParseScopes([]string{"./lib/", "main.go", "main.go", "pkg"})
	require.NoError(t, err)
	assert.Equal(t, patchset.Scopes{"lib/", "main.go", "pkg"}, scopes)
	d := patchset.NewDraft(newFixture(t).checkout(), scopes)
	for _, path := range []string{"main.go", "lib/a/b.go"} {
		require.NoError(t, d.Write(t.Context(), path, "x"))
	}
	for _, path := range []string{"main.go2", "library/a.go", "pkg/a.go"} {
		refused(t, d.Write(t.Context(), path, "x"), patch.OutOfScope)
	}
	for _, bad := range [][]string{nil, {""}, {"/"}, {"/etc/"}, {"lib/../../"}, {".git/"}, slices.Repeat([]string{"a"}, 17)} {
		_, err := patchset.ParseScopes(bad)
		assert.Error(t, err, "%q", bad)
	}
}

func TestPathsThatCannotBeEdited(t *testing.T) {
	f, outside := newFixture(t), t.TempDir()
	f.Write("kept.log", "tracked\n")
	f.Git("add", "--force", "kept.log")
	f.Git("update-index", "--add", "--cacheinfo", "160000,"+f.Git("rev-parse", "HEAD")+",module")
	f.Git("init", "--quiet", "nested")
	f.Write(".git/info/exclude", "private.txt\n")
	f.Write("web/dist/app.js", "untracked\n")
	require.NoError(t, os.Symlink(outside, f.Path("link")))
	d, files := f.draft()
	require.NoError(t, os.Symlink("lib", files.Path("later")))
	before := image(t, files.Dir)
	for reason, paths := range map[patch.Reason][]string{
		patch.BadPath:       {"", ".", "../x", "lib/../main.go", outside + "/x", `a\b`, "a\nb", "\xff", ".g\u200cit/x", strings.Repeat("n", 256)},
		patch.Protected:     {".git/config", "lib/.GIT/x", ".git./x", "a/.Needle/x", ".codegraph/x", "lib/.git"},
		patch.OwnFolder:     {"own/state/needle.db", "own/STATE/x"},
		patch.BuildFolder:   {"build/x.go", "data/x", "run/x", "lib/cache/x", "web/dist/app.js", "internal/build/target/x"},
		patch.Ignored:       {"a.log", "lib/generated/x.go", "private.txt"},
		patch.Credential:    {".env", "lib/server.pem"},
		patch.Symlink:       {"link", "link/x"},
		patch.Submodule:     {"module", "module/x", "nested/x", ".gitmodules"},
		patch.CaseCollision: {"Main.go", "LIB/new.go"},
		patch.PathConflict:  {"lib", "main.go/x", "later", "later/lib.go"},
	} {
		for _, path := range paths {
			assert.Equal(t, reason, patch.ReasonOf(d.Write(t.Context(), path, "x\n")), "%q", path)
		}
	}
	assert.Equal(t, before, image(t, files.Dir))
	assert.Len(t, image(t, outside), 1)
	for _, path := range []string{"internal/build/plan.go", "internal/build/sub/new.go", "pkg/cache/lru.go", "kept.log", "own/x", "build", ".github/x"} {
		assert.NoError(t, d.Write(t.Context(), path, "x\n"))
	}
}

func TestEditsKeepAFilesStyle(t *testing.T) {
	for name, c := range map[string]struct{ before, old, text, after string }{
		"CRLF":                     {"a\r\nb\r\n", "", "a\nx\nb\n", "a\r\nx\r\nb\r\n"},
		"CRLF, given as such":      {"a\r\nb\r\n", "a\r\nb", "a\r\nx", "a\r\nx\r\n"},
		"CRLF, matched by LF":      {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"LF, given as CRLF":        {"a\nb\n", "", "a\r\nx\r\n", "a\nx\n"},
		"LF, and a CRLF line":      {"a\nb\n", "b", "x\r\ny", "a\nx\ny\n"},
		"mixed endings":            {"a\nb\r\nc\r\nd\r\n", "c", "x\ny", "a\nb\r\nx\r\ny\r\nd\r\n"},
		"no final newline":         {"a\nb", "", "a\nc\n", "a\nc"},
		"CRLF and no last newline": {"a\r\nb", "b", "b\nc\n", "a\r\nb\r\nc"},
		"BOM":                      {"\uFEFFa\n", "", "b\n", "\uFEFFb\n"},
		"empty":                    {"", "", "a\n", "a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Write("run.sh", c.before)
			d, _ := f.draft()
			if c.old == "" {
				require.NoError(t, d.Delete(t.Context(), "run.sh"))
				require.NoError(t, d.Write(t.Context(), "run.sh", c.text))
			} else {
				require.NoError(t, d.Replace(t.Context(), "run.sh", c.old, c.text))
			}
			p, err := d.Admit(t.Context(), []string{"run.sh"})
			require.NoError(t, err)
			require.NoError(t, f.worktree().Apply(t.Context(), "key", p))
			assert.Equal(t, "-rwxr-x--- "+c.after, image(t, f.Dir)["run.sh"])
		})
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.Write("triple", "aaa")
	f.Write("latin", "caf\xe9\n")
	d, files := f.draft()
	before := image(t, files.Dir)
	for _, old := range []string{"aa", "b", ""} {
		refused(t, d.Replace(ctx, "triple", old, "x"), patch.NoMatch)
	}
	refused(t, d.Replace(ctx, "absent", "", "x"), patch.NoMatch)
	refused(t, d.Delete(ctx, "absent"), patch.NoMatch)
	refused(t, d.Delete(ctx, "latin"), patch.Binary)
	refused(t, d.Write(ctx, "new", "\x00"), patch.Binary)
	refused(t, d.Write(ctx, "new", strings.Repeat("x", patchset.MaxContent+1)), patch.ContentTooLarge)
	assert.Equal(t, before, image(t, files.Dir))
}

func TestAdmissionJudgesTheFiles(t *testing.T) {
	type files = *testrepo.Repo
	lines := func(size int) string { return strings.Repeat(strings.Repeat("x", 1023)+"\n", size>>10) }
	many := func(n int) (func(files), []string) {
		var paths []string
		for i := range n {
			paths = append(paths, fmt.Sprint("file", i))
		}
		return func(r files) {
			for _, path := range paths {
				r.Write(path, path)
			}
		}, paths
	}
	sixteen, sixteenPaths := many(16)
	seventeen, seventeenPaths := many(17)
	for name, c := range map[string]struct {
		edit    func(files)
		account []string
		want    patch.Reason
	}{
		"16 files":         {sixteen, sixteenPaths, ""},
		"17 files":         {seventeen, seventeenPaths, patch.TooManyFiles},
		"nothing":          {func(files) {}, []string{"main.go"}, patch.Empty},
		"long diff":        {func(r files) { r.Write("a", lines(patchset.MaxDiff)) }, []string{"a"}, patch.DiffTooLarge},
		"large delete":     {func(r files) { r.Remove("large") }, []string{"large"}, patch.DiffTooLarge},
		"1 MiB":            {func(r files) { r.Replace("large", "x", "y") }, []string{"large"}, ""},
		"over 1 MiB":       {func(r files) { r.Replace("large", "x", "yy") }, []string{"large"}, patch.ContentTooLarge},
		"binary":           {func(r files) { r.Write("a", "\x00") }, []string{"a"}, patch.Binary},
		"symlink":          {func(r files) { _ = os.Symlink("main.go", r.Path("a")) }, []string{"a"}, patch.Symlink},
		"mode":             {func(r files) { _ = os.Chmod(r.Path("main.go"), 0o755) }, []string{"main.go"}, patch.ModeChange},
		"rename":           {func(r files) { r.Remove("lib/old.txt"); r.Write("a", "nobody needs this\nyet\n") }, []string{"a", "lib/old.txt"}, patch.Rename},
		"two cases":        {func(r files) { r.Write("a", "1"); r.Write("A", "2") }, []string{"a", "A"}, patch.CaseCollision},
		"nested .git":      {func(r files) { r.Write("lib/.git/config", "1") }, nil, patch.Protected},
		"own .git":         {func(r files) { r.Write(".git/hooks/x", "1") }, []string{".git/hooks/x"}, patch.Protected},
		"credential":       {func(r files) { r.Write(".env", "1") }, nil, patch.Credential},
		"ignored, named":   {func(r files) { r.Write("a", "1"); r.Write("a.log", "1") }, []string{"a", "a.log"}, patch.Ignored},
		"ignored output":   {func(r files) { r.Write("a", "1"); r.Write("a.log", "1") }, []string{"a"}, ""},
		"unreported file":  {func(r files) { r.Write("a", "1"); r.Write("b", "1") }, []string{"a"}, patch.AccountDiffers},
		"reported too far": {func(r files) { r.Write("a", "1") }, []string{"a", "main.go"}, patch.AccountDiffers},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Write("large", lines(patchset.MaxContent))
			d, files := f.draft()
			c.edit(files)
			p, err := d.Admit(t.Context(), c.account)
			if refused(t, err, c.want); c.want == "" {
				require.NoError(t, err)
				assert.ElementsMatch(t, c.account, p.Paths())
			}
		})
	}
}

func TestAFileWrittenOutOfScopeIsNotAdmitted(t *testing.T) {
	c := newFixture(t).checkout()
	require.NoError(t, os.WriteFile(filepath.Join(c.Dir, "main.go"), nil, 0o600))
	_, err := patchset.NewDraft(c, patchset.Scopes{"lib/"}).Admit(t.Context(), []string{"main.go"})
	refused(t, err, patch.OutOfScope)
}

func TestAStoredPatchIsVerifiedAndRepaired(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	data, err := codec.Marshal(f.patch())
	require.NoError(t, err)
	var p patchset.Patch
	require.NoError(t, codec.Unmarshal(data, &p))
	verifier, repair := f.checkout(), f.checkout()
	f.Write("run.sh", "the user's edit")
	refused(t, p.ApplyTo(ctx, f.checkout()), patch.Drift)

	require.NoError(t, p.ApplyTo(ctx, verifier))
	require.NoError(t, os.WriteFile(filepath.Join(verifier.Dir, "run.sh"), []byte("echo six\n"), 0o600))
	require.ErrorIs(t, patchset.Verify(&p, ctx, verifier), snapshot.ErrChanged)

	d, err := p.Resume(ctx, repair, patchset.Scopes{"./"})
	require.NoError(t, err)
	require.NoError(t, d.Replace(ctx, "run.sh", "two", "three"))
	next, err := d.Admit(ctx, p.Paths())
	require.NoError(t, err)
	assert.NotEqual(t, p.ID, next.ID)
	assert.Equal(t, p.Base, next.Base)
	assert.Equal(t, patchset.File{Path: "run.sh", Operation: patchset.Update, Before: "echo one\n", After: "echo three\n", Executable: true}, next.Files[2])
}

func TestGitAppliesTheDiffToTheSameEffect(t *testing.T) {
	f, diff := newFixture(t), filepath.Join(t.TempDir(), "diff")
	text := rapid.StringMatching(`([a-f+-]?\r?\n){0,40}[ab]?`)
	for seed := range 12 {
		updated, deleted, created := `a "b".txt`, fmt.Sprint("old ", seed), fmt.Sprint("日本/new ", seed)
		f.Write(updated, text.Example(seed))
		f.Write(deleted, strings.Repeat("gone\n", seed%2))
		d, files := f.draft()
		files.Remove(deleted)
		files.Write(created, text.Example(seed+100))
		files.Write(updated, "é"+text.Example(seed+200))
		p, err := d.Admit(t.Context(), []string{updated, deleted, created})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(diff, []byte(p.Diff), 0o600))
		other := f.checkout()
		f.Git("-C", other.Dir, "apply", diff)
		require.NoError(t, patchset.Verify(p, t.Context(), other), p.Diff)
	}
}

func TestManySmallEditsGiveASmallDiff(t *testing.T) {
	var before strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&before, "line %d\n}\n", i)
	}
	f := newFixture(t)
	f.Write("long", before.String())
	d, _ := f.draft()
	require.NoError(t, d.Write(t.Context(), "long", strings.ReplaceAll(before.String(), "0\n", "0!\n")))
	p, err := d.Admit(t.Context(), []string{"long"})
	require.NoError(t, err)
	assert.Equal(t, 300, strings.Count(p.Diff, "\n-line"))
	assert.Equal(t, 300, strings.Count(p.Diff, "\n+line"))
}
