package snapshot_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func watching(t *testing.T, r *testrepo.Repo) *observers {
	o := observe(t, r.Dir)
	if status := o.watching.Status(); !status.Watching {
		t.Skip(status.Why)
	}
	return o
}

func TestAQuietTreeAllocatesNothing(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	tree := watching(t, testrepo.New(t, project)).watching
	length := func(s *snapshot.Snapshot) (int, error) { return s.Len(), nil }
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		s, _ := tree.Snapshot(t.Context())
		_, _ = snapshot.Remember(s, [32]byte{}, length)
	}))
}

func TestEventsLostToOverflow(t *testing.T) {
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	require.NoError(t, err)
	limit, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil || limit > 1<<17 {
		t.Skip("the queue is too long to fill")
	}
	r := testrepo.New(t, project+"-- a.log --\n-- b.log --\n")
	o := watching(t, r)
	o.agree(t)
	for i := range limit + 1 { // two names, as the kernel merges equal events
		require.NoError(t, os.Chmod(r.Path([]string{"a.log", "b.log"}[i%2]), 0o644))
	}
	r.Write("lib/lib.go", "edited")
	r.Write("new/a.go", "")
	o.see(projectPaths("new/a.go")...)
	r.Write("new/a.go", "edited")
	o.agree(t)
	require.True(t, o.watching.Status().Watching)
}

func TestAFolderThatCannotBeWatched(t *testing.T) {
	for cause, why := range map[syscall.Errno]string{syscall.ENOSPC: "max_user_watches", syscall.EACCES: "permission denied"} {
		r := testrepo.New(t, project+"-- node_modules/x/a.js --\n")
		o := watching(t, r)
		o.watching.RefuseWatches(cause, r.Path("node_modules"), r.Path("new"))
		o.agree(t)
		require.True(t, o.watching.Status().Watching, "ignored folders take no watch")

		r.Write("new/a.go", "")
		o.see(projectPaths("new/a.go")...)
		r.Write("new/a.go", "edited")
		o.agree(t)
		require.False(t, o.watching.Status().Watching)
		require.Contains(t, o.watching.Status().Why, why)
	}
}

func TestAFileSystemThatMayStaySilentIsSwept(t *testing.T) {
	status := open(t, "/proc/self/fd", nil).Status()
	require.False(t, status.Watching)
	require.Contains(t, status.Why, "file system")
}
