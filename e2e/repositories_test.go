//go:build unix

package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
)

const twin = "package main\nfunc target() {}\n"

func TestRepositoriesAsTheyAre(t *testing.T) {
	clone := func(t *testing.T, r *testrepo.Repo, flags ...string) {
		dir := filepath.Join(t.TempDir(), "clone")
		r.Git(append(append([]string{"clone"}, flags...), "file://"+r.Dir, dir)...)
		r.Dir = dir
	}
	for name, prepare := range map[string]func(*testing.T, *testrepo.Repo){
		"no commit":       func(_ *testing.T, r *testrepo.Repo) { r.Remove(".git"); r.Git("init") },
		"no git":          func(_ *testing.T, r *testrepo.Repo) { r.Remove(".git") },
		"a shallow clone": func(t *testing.T, r *testrepo.Repo) { clone(t, r, "--depth=1") },
		"autocrlf":        func(t *testing.T, r *testrepo.Repo) { clone(t, r, "--config=core.autocrlf=true") },
		"a sparse checkout": func(t *testing.T, r *testrepo.Repo) {
			r.Write("elsewhere/other.go", "package main\nfunc other() {}\n")
			r.Commit()
			clone(t, r, "--sparse")
		},
		"SHA-256 objects": func(_ *testing.T, r *testrepo.Repo) {
			r.Remove(".git")
			r.Git("init", "--object-format=sha256")
			r.Commit()
		},
		"a merge in conflict": func(t *testing.T, r *testrepo.Repo) {
			r.Git("switch", "-c", "other")
			r.Replace("client.go", "closed", "theirs")
			r.Commit()
			r.Git("switch", "main")
			r.Replace("client.go", "closed", "ours")
			r.Commit()
			merge := exec.Command("git", "-c", "user.name=n", "-c", "user.email=n@example.com", "merge", "other")
			merge.Dir = r.Dir
			output, _ := merge.CombinedOutput()
			require.Contains(t, string(output), "CONFLICT")
		},
		"a submodule that is not checked out": func(t *testing.T, r *testrepo.Repo) {
			r.Git("-c", "protocol.file.allow=always", "submodule", "add", testrepo.New(t, "-- twin.go --\n"+twin).Dir, "sub")
			r.Git("submodule", "deinit", "--force", "sub")
		},
		"a nested repository": func(_ *testing.T, r *testrepo.Repo) { r.Write("inner/twin.go", twin); r.Git("init", "inner") },
		"a nested worktree":   func(_ *testing.T, r *testrepo.Repo) { r.Git("worktree", "add", "inner") },
		"a missing LFS filter": func(_ *testing.T, r *testrepo.Repo) {
			r.Write(".gitattributes", "*.go filter=lfs\n")
			r.Git("config", "filter.lfs.process", "no-such-program")
			r.Git("config", "filter.lfs.required", "true")
		},
		"a root behind a symlink": func(t *testing.T, r *testrepo.Repo) {
			link := filepath.Join(t.TempDir(), "link")
			require.NoError(t, os.Symlink(r.Dir, link))
			r.Dir = link
		},
		"another repository in the environment": func(t *testing.T, _ *testrepo.Repo) {
			other := testrepo.New(t, "-- twin.go --\n"+twin)
			t.Setenv("GIT_DIR", other.Path(".git"))
			t.Setenv("GIT_INDEX_FILE", other.Path(".git/index"))
		},
		"a held index lock": func(_ *testing.T, r *testrepo.Repo) { r.Write(".git/index.lock", "") },
		"odd files": func(t *testing.T, r *testrepo.Repo) {
			r.Write("long.go", "package main\nvar long = \"target "+strings.Repeat("x", 3<<20)+"\"\n")
			r.Write("broken.go", "package main\nfunc broken( {\n")
			require.NoError(t, os.Symlink("nowhere.go", r.Path("dangling.go")))
			require.NoError(t, syscall.Mkfifo(r.Path("pipe.go"), 0o600))
			outside := filepath.Join(t.TempDir(), "twin.go")
			require.NoError(t, os.WriteFile(outside, []byte(twin), 0o600))
			require.NoError(t, os.Symlink(outside, r.Path("outside.go")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := testrepo.New(t, fetcherSource(t))
			prepare(t, repo)
			require.NoError(t, os.Mkdir(repo.Path("empty"), 0o700))
			p, need := attach(t, repo, needle.Options{}), needle.Locate("target")

			found := p.resolve(need)
			require.Equal(t, []string{"target"}, symbols(found), found.View)
			assert.Contains(t, p.line("client.go", found.Evidence[0].StartLine), "func target()")
			p.cached(need, resolver.ExactHit)
			p.Replace("client.go", "somewhere", "elsewhere")
			p.cached(need, resolver.Stale)
			p.Write("empty/twin.go", twin)
			p.cached(need, resolver.Ambiguous)
		})
	}
}

func TestASubmoduleIsLookedIn(t *testing.T) {
	p := fetcher(t)
	p.Git("-c", "protocol.file.allow=always", "submodule", "add", testrepo.New(t, "-- lib.go --\npackage lib\nfunc borrowed() {}\n").Dir, "sub")
	need := needle.Locate("borrowed")
	p.resolve(need)
	assert.Equal(t, "sub/lib.go", p.cached(need, resolver.ExactHit).Evidence[0].Path)
	p.Replace("sub/lib.go", "{}", "{ println() }")
	p.cached(need, resolver.Stale)
}

func TestAnAbsoluteScopeThroughASymlink(t *testing.T) {
	repo, links := testrepo.New(t, "-- a/x.go --\n"+twin+"-- b/x.go --\n"+twin), testrepo.Plain(t, "")
	require.NoError(t, os.Symlink(repo.Path("b"), links.Path("folder")))
	require.NoError(t, os.Symlink(repo.Dir, links.Path("root")))
	repo.Dir = links.Path("root")
	p := attach(t, repo, needle.Options{})
	for within, want := range map[string]string{"root/a": "a/x.go", "root/a/x.go": "a/x.go", "folder": "b/x.go", "folder/x.go": "b/x.go"} {
		need := needle.Locate("target")
		need.Subject.Within = links.Path(within)
		found := p.resolve(need)
		require.NotEmpty(t, found.Evidence, found.View)
		assert.Equal(t, want, found.Evidence[0].Path)
	}
}

func TestPathsKeepTheirBytes(t *testing.T) {
	p := fetcher(t)
	paths := map[string]string{"spaced": "my dir/a b.go", "cjk": "設定/値.go"}
	if runtime.GOOS == "linux" {
		paths["acute"], paths["grave"] = "caf\xe9/x.go", "caf\xe8/x.go"
	}
	for name, path := range paths {
		p.Write(path, "package p\nfunc "+name+"() {}\nfunc both() {}\n")
	}
	for name, path := range paths {
		p.resolve(needle.Locate(name))
		assert.Equal(t, path, p.cached(needle.Locate(name), resolver.ExactHit).Evidence[0].Path)
		assert.Equal(t, resolver.Miss, p.resolve(needle.Locate(path+":both")).Resolution)
	}
}

func TestASubfolderMeansItsRepository(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	result, err := open(t, p.Path("completions"), p.options).Resolve(t.Context(), needle.Locate("target"))
	require.NoError(t, err)
	assert.Equal(t, resolver.ExactHit, result.Resolution)

	_, err = needle.Open(t.Context(), p.Path("missing"), &p.options)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestSecretsAndLinksAreNoEvidence(t *testing.T) {
	p := fetcher(t)
	p.Write(".env", "API_TOKEN=made-up\n")
	outside := filepath.Join(t.TempDir(), "outside.sh")
	require.NoError(t, os.WriteFile(outside, []byte("API_TOKEN=made-up\n"), 0o600))
	require.NoError(t, os.Symlink(outside, p.Path("outside.sh")))

	assert.Empty(t, p.resolve(needle.Locate("API_TOKEN").OfKind(claim.ConfigurationKey)).Evidence)
	for _, path := range []string{".env", "outside.sh"} {
		assert.Empty(t, p.resolve(needle.Locate(path).OfKind(claim.File)).Evidence)
		cited := append(cite("primary client.go target"), claim.Citation{Role: claim.Supporting, Path: path, Line: 1})
		assert.Equal(t, resolver.Rejected, p.submit(claim.Proposal{Subject: about("target"), Locations: cited}).Resolution)
	}
}

func TestAWriteThroughAHardLink(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Link(p.Path("client.go"), link))
	p.cached(needle.Locate("target"), resolver.ExactHit)
	require.NoError(t, os.WriteFile(link, []byte(twin), 0o600))
	p.cached(needle.Locate("target"), resolver.Stale)
}

func TestAFileTooLargeToReadIsNotTakenToLackTheSubject(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	p.Write("huge.go", twin+strings.Repeat("\n", snapshot.MaxRead))
	result := p.cached(needle.Locate("target"), resolver.Bypass)
	assert.Contains(t, result.Reason, "huge.go")
	assert.True(t, p.resolve(needle.Locate("client.go:target")).Complete())
}

func TestDoctorNamesWhatIsBroken(t *testing.T) {
	p := fetcher(t)
	broken := func(dir, state string) (details string) {
		for _, check := range doctor(t, dir, needle.Options{StateDir: state}) {
			if check.Health == needle.Broken {
				details += check.Name + ": " + check.Detail
			}
		}
		return details
	}
	assert.Empty(t, broken(p.Dir, p.options.StateDir))
	assert.Contains(t, broken(p.Path("missing"), p.options.StateDir), "worktree: ")
	damaged := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(damaged, "needle.db"), []byte(strings.Repeat("junk", 2048)), 0o600))
	assert.Contains(t, broken(p.Dir, damaged), "store: ")
}

func TestNoAnswerHasATrackedCredential(t *testing.T) {
	p := fetcher(t)
	p.Write(".env.production", "API_TOKEN=made-up\n")
	p.Write(".env.example", "API_TOKEN=\n")
	p.Commit()
	for _, need := range []claim.Need{
		needle.Locate("API_TOKEN"), needle.Locate("API_TOKEN").OfKind(claim.ConfigurationKey),
		needle.Locate(".env.production").OfKind(claim.File), needle.Ask("what is the API token"),
	} {
		result, err := json.Marshal(p.resolve(need))
		require.NoError(t, err)
		assert.NotContains(t, string(result), "made-up", need.Subject.Name)
	}
	for path, rejected := range map[string]bool{".env.production": true, ".env.example": false} {
		finding := claim.Proposal{Subject: about("where the token is set"), Answer: "There.", Locations: []claim.Citation{{Path: path, Line: 1}}}
		result := p.submit(finding)
		assert.Equal(t, rejected, result.Resolution == resolver.Rejected, result.View)
		assert.NotContains(t, result.View, "made-up")
	}
}
