package snapshot_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestCredentialFilesAreInNoSnapshot(t *testing.T) {
	readable := []string{
		".env.example", "web/.env.local.sample", ".env.dist", ".env-template", "example.env", "prod.example.tfvars",
		"credentials.go", "secrets.py", "credentials/id_rsa.go", "environment.ts", "id_rsa.pub", "keys.go", "config.json",
	}
	r := testrepo.New(t, "")
	for _, name := range readable {
		r.Write(name, "alpha")
	}
	for _, name := range []string{
		".env", "a/.env.production", ".env.example.local", "prod.env", "prod.env.bak", ".netrc~", "..netrc.swp", "id_ed25519", "id_rsa.old",
		"tls/Server.PEM", "example.com.key", "sample.pem", ".ssh/config", ".envs/local/django", ".docker/config.json", "terraform.tfstate.backup",
	} {
		r.Write(name, "alpha canary")
	}
	o := observe(t, r.Dir)
	for range 2 { // untracked, and then tracked
		s := o.see(readable...)
		assert.Empty(t, s.FilesIn("", "canary"))
		assert.Empty(t, s.Named(".env"))
		_, err := s.Read(snapshot.File{Path: ".env"})
		assert.Error(t, err)
		r.Commit()
	}

	before := o.agree(t).ID()
	r.Write(".env", "a test may depend on it")
	assert.NotEqual(t, before, o.see(readable...).ID())
}

func TestNoCheckoutHasACredentialOfAnyTime(t *testing.T) {
	r := testrepo.New(t, project+"-- .env --\ncanary 1\n-- .aws/config --\ncanary 2\n-- old.go --\nbygone\n-- empty.key --\n")
	r.Remove(".env")
	r.Remove("old.go")
	r.Write(".env.production", "canary 3")
	r.Write(".env.example", "template")
	r.Commit()
	r.Git("switch", "-c", "other")
	r.Write("server.pem", "canary 4")
	r.Commit()
	r.Git("switch", "main")
	r.Write(".env.production", "canary 5")
	r.Git("add", "--all")
	r.Git("gc", "--quiet")

	for history, s := range map[bool]*snapshot.Snapshot{false: once(t, r.Dir, ""), true: withHistory(t, r.Dir)} {
		first := checkOut(t, s)
		within(r, first.Dir).Write("new.key", "canary 6")
		edited, err := first.Edited(t.Context())
		require.NoError(t, err)
		require.NoError(t, os.Remove(filepath.Join(first.Dir, "new.key")))
		for _, c := range []*snapshot.Checkout{first, checkOut(t, edited)} {
			own := within(r, c.Dir)
			everything := own.Git("--no-replace-objects", "cat-file", "--batch-all-objects", "--batch")
			assert.NotContains(t, everything, "canary")
			assert.Contains(t, everything, "template")
			assert.Empty(t, own.Git("status", "--short"))
			if log := own.Git("log", "--patch"); history {
				assert.Contains(t, log, "-bygone")
				assert.Equal(t, r.Git("log"), own.Git("log"))
			} else {
				assert.NotContains(t, everything, "bygone")
			}
			for _, folder := range c.Borrowed {
				assert.Equal(t, c.RunDir, filepath.Dir(folder))
			}
			require.NoError(t, filepath.WalkDir(c.RunDir, func(path string, _ fs.DirEntry, err error) error {
				content, _ := os.ReadFile(path)
				assert.NotContains(t, string(content), "canary", path)
				return err
			}))
		}
	}
}

func TestTrackedCredentialsAreCopiedOnlyOnRequest(t *testing.T) {
	r := testrepo.New(t, project)
	r.Write(".env", "untracked")
	assert.False(t, checkOut(t, once(t, r.Dir, "")).HasCredentials())
	r.Write("testdata/server.key", "fixture")
	r.Git("add", "testdata")
	edited, err := checkOut(t, once(t, r.Dir, "")).Edited(t.Context())
	require.NoError(t, err)
	c, target := checkOut(t, edited), testrepo.Plain(t, "")

	require.True(t, c.HasCredentials())
	require.NoError(t, c.CopyCredentials(t.Context(), target.Dir))
	assert.Equal(t, []string{target.Path("testdata")}, names(t, target.Dir))
	content, err := os.ReadFile(target.Path("testdata/server.key"))
	require.NoError(t, err)
	assert.Equal(t, "fixture", string(content))
	r.Write("testdata/server.key", "changed")
	assert.ErrorIs(t, c.CopyCredentials(t.Context(), t.TempDir()), snapshot.ErrChanged)
}
