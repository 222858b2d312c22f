//go:build unix

package snapshot_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestSymlinksAndFIFOsAreNeverOpened(t *testing.T) {
	r, outside := testrepo.New(t, project), testrepo.Plain(t, "-- secret --\nhidden\n")
	for name, target := range map[string]string{"dangling": "nowhere", "file": outside.Path("secret"), "folder": outside.Dir} {
		require.NoError(t, os.Symlink(target, r.Path(name)))
	}
	require.NoError(t, syscall.Mkfifo(r.Path("fifo"), 0o600))
	s := observe(t, r.Dir).see(projectPaths("dangling", "file", "folder")...)
	f, _ := s.File("file")
	require.Equal(t, snapshot.Symlink, f.Mode)
	require.Equal(t, outside.Path("secret"), read(t, s, "file"))
	require.Empty(t, s.FilesIn("", "hidden"))
	require.Empty(t, s.FilesIn("", "nowhere"))
}

func TestReadRefusesWhatHasChanged(t *testing.T) {
	for name, replace := range map[string]func(r *testrepo.Repo) error{
		"gone":   func(*testrepo.Repo) error { return nil },
		"longer": func(r *testrepo.Repo) error { return os.WriteFile(r.Path("lib/a"), []byte("same\nmore"), 0o644) },
		"FIFO":   func(r *testrepo.Repo) error { return syscall.Mkfifo(r.Path("lib/a"), 0o600) },
		"folder": func(r *testrepo.Repo) error { return os.Mkdir(r.Path("lib/a"), 0o700) },
		"link":   func(r *testrepo.Repo) error { return os.Symlink("../copy/a", r.Path("lib/a")) },
		"linked parent": func(r *testrepo.Repo) error {
			r.Remove("lib")
			return os.Symlink("copy", r.Path("lib"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := testrepo.New(t, "-- lib/a --\nsame\n-- copy/a --\nsame\n")
			o := observe(t, r.Dir)
			s := o.agree(t)
			f, _ := s.File("lib/a")
			r.Remove("lib/a")
			require.NoError(t, replace(r))
			_, err := s.Read(f)
			require.ErrorIs(t, err, snapshot.ErrChanged)
			o.agree(t)
		})
	}
}

// unprivileged reports whether permissions bind this process. If they do not,
// it runs the test again in one that they do bind.
func unprivileged(t *testing.T) bool {
	if os.Geteuid() != 0 {
		return true
	}
	self, err := os.Executable()
	require.NoError(t, err)
	program, err := os.ReadFile(self)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "test"), program, 0o755))
	const nobody = 65534
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "test"), "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		t.Skip("cannot drop privileges:", err)
	}
	require.NoError(t, err, "%s", out)
	return false
}

func TestWhatCannotBeReadIsNotTakenToBeEmpty(t *testing.T) {
	if !unprivileged(t) {
		return
	}
	r := testrepo.New(t, project)
	r.Write("data/a", "")
	chmod := func(path string, mode fs.FileMode) { require.NoError(t, os.Chmod(r.Path(path), mode)) }
	o := observe(t, r.Dir)
	o.agree(t)

	chmod("main.go", 0)
	chmod("data", 0)
	s := o.see(projectPaths()...)
	require.Equal(t, []string{"main.go"}, paths(s.FilesIn("", "anything")))
	_, err := s.Read(s.Named("main.go")[0])
	require.ErrorIs(t, err, fs.ErrPermission)

	chmod("lib", 0)
	_, err = o.watching.Snapshot(t.Context())
	require.ErrorIs(t, err, fs.ErrPermission, "tracked files are in there")

	chmod("lib", 0o755)
	chmod("data", 0o755)
	chmod("main.go", 0o644)
	require.Empty(t, o.see(projectPaths("data/a")...).FilesIn("", "anything"))
}
