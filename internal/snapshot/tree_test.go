package snapshot_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestOnlyContentMakesANewSnapshot(t *testing.T) {
	for _, sweep := range []bool{false, true} {
		r := testrepo.New(t, project)
		tree := open(t, r.Dir, &snapshot.Options{Sweep: sweep})
		first := take(t, tree)
		r.Replace("main.go", "alpha", "alpha")
		r.Write("a.log", "")
		r.Commit()
		require.Same(t, first, take(t, tree))

		require.NoError(t, os.Chmod(r.Path("main.go"), 0o755))
		f, _ := take(t, tree).File("main.go")
		require.Equal(t, snapshot.Executable, f.Mode)
		require.NotEqual(t, first.ID(), take(t, tree).ID())
		require.NoError(t, os.Chmod(r.Path("main.go"), 0o644))
		require.Equal(t, first.ID(), take(t, tree).ID())
	}
}

func TestAnEditOfTheSameSizeWithTheTimePutBack(t *testing.T) {
	r := testrepo.New(t, project)
	info, err := os.Stat(r.Path("main.go"))
	require.NoError(t, err)
	settle()
	o := observe(t, r.Dir)
	o.agree(t)
	r.Replace("main.go", "alpha", "gamma")
	require.NoError(t, os.Chtimes(r.Path("main.go"), info.ModTime(), info.ModTime()))
	require.Contains(t, read(t, o.agree(t), "main.go"), "gamma")
}

func TestFoldersThatChangePlaces(t *testing.T) {
	r := testrepo.New(t, "-- a/sub/f --\none\n-- b/sub/f --\ntwo\n")
	o := observe(t, r.Dir)
	o.agree(t)
	for _, move := range [][2]string{{"a", "c"}, {"b", "a"}, {"c", "b"}} {
		require.NoError(t, os.Rename(r.Path(move[0]), r.Path(move[1])))
	}
	require.Equal(t, "two\n", read(t, o.agree(t), "a/sub/f"))
	for _, path := range []string{"a/sub/f", "b/sub/f"} {
		r.Write(path, "edited")
		o.agree(t)
	}
}

// A sweep opens a large folder, and names the files of a small one from the root.
func TestFoldersOfEverySizeAreSwept(t *testing.T) {
	for _, size := range []int{1, 40} {
		r := testrepo.New(t, "-- kept --\n")
		for i := range size {
			r.Write(fmt.Sprint("a/b/", i), "one")
		}
		o := observe(t, r.Dir)
		for _, edit := range []func(){
			func() { r.Write("a/b/0", "two") },
			func() { r.Write("a/b/new", "") },
			func() {
				moved := filepath.Join(t.TempDir(), "b")
				require.NoError(t, os.Rename(r.Path("a/b"), moved))
				require.NoError(t, os.Symlink(moved, r.Path("a/b")))
			},
		} {
			time.Sleep(50 * time.Millisecond) // a racy stamp would be read again anyway
			before := o.agree(t).ID()
			edit()
			require.NotEqual(t, before, o.agree(t).ID())
		}
	}
}

func TestARootThatIsReplaced(t *testing.T) {
	for name, remove := range map[string]func(outer *testrepo.Repo) error{
		"deleted":      func(o *testrepo.Repo) error { return os.RemoveAll(o.Path("up/root")) },
		"moved":        func(o *testrepo.Repo) error { return os.Rename(o.Path("up/root"), o.Path("old")) },
		"parent moved": func(o *testrepo.Repo) error { return os.Rename(o.Path("up"), o.Path("old")) },
	} {
		t.Run(name, func(t *testing.T) {
			outer := testrepo.Plain(t, "-- up/root/lib/old.go --\n")
			outer.Git("init", "up/root")
			o := observe(t, outer.Path("up/root"))
			o.see("lib/old.go")
			unaware := open(t, o.dir, nil)
			take(t, unaware)

			require.NoError(t, remove(outer))
			for _, tree := range []*snapshot.Tree{o.watching, o.sweeping, o.watching} {
				_, err := tree.Snapshot(t.Context())
				require.ErrorIs(t, err, fs.ErrNotExist)
			}
			outer.Write("up/root/lib/new.go", "")
			outer.Git("init", "up/root")
			require.Equal(t, o.see("lib/new.go").ID(), take(t, unaware).ID())
			outer.Write("up/root/lib/new.go", "edited")
			require.Equal(t, o.agree(t).ID(), take(t, unaware).ID())
		})
	}
}

func TestEveryCallerSeesTheWritesBeforeItsCall(t *testing.T) {
	for _, sweep := range []bool{false, true} {
		r := testrepo.Plain(t, "-- n --\n")
		tree := open(t, r.Dir, &snapshot.Options{Sweep: sweep})
		file, err := os.OpenFile(r.Path("n"), os.O_WRONLY, 0)
		require.NoError(t, err)
		const writes = 100
		var written atomic.Int64
		var callers errgroup.Group
		for range 4 {
			callers.Go(func() error {
				for atLeast := int64(0); atLeast < writes; {
					atLeast = written.Load()
					s, err := tree.Snapshot(t.Context())
					if err != nil {
						return err
					}
					if f, _ := s.File("n"); f.Size < atLeast {
						return fmt.Errorf("saw %d writes of %d", f.Size, atLeast)
					}
				}
				return nil
			})
		}
		for range writes {
			_, err := file.WriteString("x")
			assert.NoError(t, err)
			written.Add(1)
			take(t, tree)
		}
		require.NoError(t, callers.Wait())
		require.NoError(t, file.Close())
	}
}

func manyFolders(t *testing.T) *testrepo.Repo {
	r := testrepo.Plain(t, "")
	for i := range 20 {
		r.Write(strconv.Itoa(i)+"/file", "before")
	}
	return r
}

func TestFilesThatChangeDuringAScan(t *testing.T) {
	for _, sweep := range []bool{false, true} {
		r := manyFolders(t)
		settle()
		calls := 0
		tree := open(t, r.Dir, &snapshot.Options{Sweep: sweep, Progress: func(int, int) {
			if calls++; calls != 10 {
				return
			}
			for i := 0; i < 20; i += 2 {
				assert.NoError(t, os.WriteFile(r.Path(strconv.Itoa(i)+"/file"), []byte("during"), 0o644))
				assert.NoError(t, os.Rename(r.Path(strconv.Itoa(i+1)), r.Path("moved"+strconv.Itoa(i))))
			}
		}})
		take(t, tree)
		require.Equal(t, once(t, r.Dir, "").FilesIn(""), take(t, tree).FilesIn(""))
		require.Equal(t, "during", read(t, take(t, tree), "0/file"))
	}
}

func TestACancelledScanLosesNothing(t *testing.T) {
	r := manyFolders(t)
	ctx, cancel := context.WithCancel(t.Context())
	tree := open(t, r.Dir, &snapshot.Options{Progress: func(int, int) { cancel() }})
	_, err := tree.Snapshot(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 20, take(t, tree).Len())

	require.NoError(t, tree.Close())
	_, err = tree.Snapshot(t.Context())
	require.ErrorIs(t, err, fs.ErrClosed)
}

func TestWritesThatRaiseNoEvent(t *testing.T) {
	r, elsewhere := testrepo.New(t, project), testrepo.Plain(t, "")
	require.NoError(t, os.Link(r.Path("main.go"), elsewhere.Path("link")))
	settle()
	tree := open(t, r.Dir, nil)
	s := take(t, tree)
	require.True(t, tree.Confirm(s, "main.go", "lib/lib.go", "absent"))

	elsewhere.Replace("link", "alpha", "gamma")
	require.False(t, tree.Confirm(s, "lib/lib.go", "main.go"))
	next := take(t, tree)
	require.Contains(t, read(t, next, "main.go"), "gamma")
	require.True(t, tree.Confirm(next, "main.go"))
	require.False(t, tree.Confirm(s, "main.go"))

	elsewhere.Replace("link", "gamma", "delta")
	f, _ := next.File("main.go")
	_, err := next.Read(f)
	require.ErrorIs(t, err, snapshot.ErrChanged)
	require.Contains(t, read(t, take(t, tree), "main.go"), "delta")
}
