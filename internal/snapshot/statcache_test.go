package snapshot

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// FuzzStatCache gives the decoder what the checksum would otherwise keep from it.
func FuzzStatCache(f *testing.F) {
	r := testrepo.New(f, "-- .gitignore --\n*.log\n-- a/b.go --\nword\n-- a/c.log --\n")
	tree, err := Open(f.Context(), r.Dir, &Options{CacheDir: f.TempDir(), Sweep: true})
	require.NoError(f, err)
	_, err = tree.Snapshot(f.Context())
	require.NoError(f, err)
	require.NoError(f, tree.Close())
	sound := tree.cache.get(statFile)
	for n := 0; n <= len(sound); n += 31 {
		f.Add(sound[:len(sound)-n])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := decodeStatCache(data)
		if s == nil {
			return
		}
		for _, e := range s.content.entries {
			require.NotContains(t, "/"+e.Path+"/", "/../")
			require.GreaterOrEqual(t, e.Size, int64(0))
			s.top.find(e.Path)
		}
	})
}
