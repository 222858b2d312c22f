package snapshot_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// The clock is synctest's, so the sleeps take no time.
func TestWritesThatRaiseNoEventAreSeenInTime(t *testing.T) {
	for name, idle := range map[string]time.Duration{"in use": 0, "after a long pause": time.Hour} {
		t.Run(name, func(t *testing.T) {
			r, elsewhere := testrepo.New(t, project), testrepo.Plain(t, "")
			for _, name := range []string{"main.go", ".gitignore"} {
				require.NoError(t, os.Link(r.Path(name), elsewhere.Path(name)))
			}
			r.Write("a.log", "")
			settle()
			synctest.Test(t, func(t *testing.T) {
				tree := watching(t, r).watching
				take(t, tree)
				time.Sleep(idle)
				elsewhere.Replace("main.go", "alpha", "gamma")
				elsewhere.Write(".gitignore", "")
				time.Sleep(3 * time.Second)
				s := take(t, tree)
				require.Equal(t, []string{"main.go"}, paths(s.FilesIn("", "gamma")))
				require.ElementsMatch(t, projectPaths("a.log"), paths(s.FilesIn("")))
			})
		})
	}
}

func TestWritesThroughAnOpenMemoryMapAreSeenInTime(t *testing.T) {
	r := testrepo.New(t, project)
	file, err := os.OpenFile(r.Path("main.go"), os.O_RDWR, 0)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, len("package main // alpha"), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	require.NoError(t, err)
	defer func() { require.NoError(t, syscall.Munmap(mapped)) }()
	at := strings.Index(string(mapped), "alpha")

	synctest.Test(t, func(t *testing.T) {
		tree := watching(t, r).watching
		take(t, tree)
		for _, word := range []string{"gamma", "delta"} { // the second write does not even change the file's times
			copy(mapped[at:], word)
			time.Sleep(3 * time.Second)
			require.Equal(t, []string{"main.go"}, paths(take(t, tree).FilesIn("", word)))
		}
	})
}
