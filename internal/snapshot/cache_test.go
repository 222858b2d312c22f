package snapshot_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

// wordy returns a repository with enough words to need a words file.
func wordy(t *testing.T) *testrepo.Repo {
	r := testrepo.New(t, project)
	r.Write("words.txt", numbered("word", 100_000))
	return r
}

func cacheFiles(t *testing.T, cacheDir string) map[string]fs.FileInfo {
	names, err := filepath.Glob(filepath.Join(cacheDir, "*", "*"))
	require.NoError(t, err)
	files := map[string]fs.FileInfo{}
	for _, name := range names {
		files[name], err = os.Stat(name)
		require.NoError(t, err)
	}
	return files
}

func TestAWarmCacheIsOnlyRead(t *testing.T) {
	r, cacheDir := wordy(t), t.TempDir()
	future := time.Now().Add(time.Minute)
	require.NoError(t, os.Chtimes(r.Path("main.go"), future, future))
	once(t, r.Dir, cacheDir)
	settle()
	withoutGit(t)
	want := once(t, r.Dir, cacheDir).ID()
	before := cacheFiles(t, cacheDir)

	tree := open(t, r.Dir, &snapshot.Options{CacheDir: cacheDir, Progress: func(int, int) { t.Error("a file was read") }})
	s := take(t, tree)
	require.Equal(t, want, s.ID())
	require.Equal(t, []string{"main.go"}, paths(s.FilesIn("", "alpha")))
	require.NoError(t, tree.Close())
	for name, info := range cacheFiles(t, cacheDir) {
		require.True(t, os.SameFile(before[name], info), "%s was written again", name)
		require.Equal(t, fs.FileMode(0o600), info.Mode())
		folder, err := os.Stat(filepath.Dir(name))
		require.NoError(t, err)
		require.Equal(t, fs.FileMode(0o700), folder.Mode().Perm())
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	r, cacheDir := wordy(t), t.TempDir()
	settle()
	want := once(t, r.Dir, "").FilesIn("")
	check := func() {
		tree := open(t, r.Dir, &snapshot.Options{CacheDir: cacheDir, Sweep: true})
		s := take(t, tree)
		require.Equal(t, want, s.FilesIn(""))
		require.Equal(t, []string{"main.go"}, new(search).on(t, s))
		require.Equal(t, []string{"words.txt"}, paths(s.FilesIn("", "word7")))
		require.NoError(t, tree.Close())
	}
	check()
	require.Len(t, cacheFiles(t, cacheDir), 4)
	for name := range cacheFiles(t, cacheDir) {
		for _, damage := range []func([]byte) []byte{
			func([]byte) []byte { return nil },
			func(data []byte) []byte { return data[:len(data)/2] },
			func(data []byte) []byte { clear(data[len(data)/3 : len(data)*2/3]); return data },
		} {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(name, damage(data), 0o600))
			check()
		}
	}
}

func TestTwoTreesShareOneCache(t *testing.T) {
	r, cacheDir := wordy(t), t.TempDir()
	once(t, r.Dir, cacheDir)
	early := once(t, r.Dir, cacheDir)
	r.Write("words.txt", numbered("other", 80_000))
	require.Empty(t, once(t, r.Dir, cacheDir).FilesIn("", "word7"))
	require.Equal(t, []string{"words.txt"}, paths(early.FilesIn("", "word7")), "its filter is gone, so it may hold anything")
}

func TestAnUnwritableCacheCostsOnlyTime(t *testing.T) {
	r := wordy(t)
	s := once(t, r.Dir, filepath.Join(os.DevNull, "cache"))
	require.Equal(t, []string{"main.go"}, new(search).on(t, s))
}

func TestPrune(t *testing.T) {
	kept, deleted, cacheDir := testrepo.Plain(t, project), testrepo.Plain(t, project), t.TempDir()
	prune := func(since time.Time) int {
		removed, err := snapshot.Prune(cacheDir, since)
		require.NoError(t, err)
		return removed
	}
	var q search
	q.on(t, once(t, kept.Dir, cacheDir))
	lastWeek, yesterday := time.Now().AddDate(0, 0, -7), time.Now().AddDate(0, 0, -1)
	for name := range cacheFiles(t, cacheDir) {
		require.NoError(t, os.Chtimes(name, lastWeek, lastWeek))
	}
	q.on(t, once(t, kept.Dir, cacheDir))
	q.on(t, once(t, deleted.Dir, cacheDir))
	require.Zero(t, prune(yesterday))

	deleted.Remove(".")
	require.Equal(t, 3, prune(yesterday))
	require.Equal(t, 1, prune(time.Now().Add(time.Hour)))
	require.Len(t, cacheFiles(t, cacheDir), 2)
	require.NoError(t, os.RemoveAll(cacheDir))
	require.Zero(t, prune(yesterday))
}
