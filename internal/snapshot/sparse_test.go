package snapshot_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

const farAway = "-- far/a.go --\nalpha\n-- far/b.go --\nbeta\n-- far/same.go --\nbeta\n-- far/.env --\nalpha canary\n"

// absent asks through a memo, so that one that outlives its answer shows.
func absent(t *testing.T, s *snapshot.Snapshot, words ...string) []string {
	t.Helper()
	found, err := snapshot.Remember(s, [32]byte{byte(len(words))}, func(s *snapshot.Snapshot) ([]string, error) {
		files, err := s.Absent(t.Context(), words...)
		return paths(files), err
	})
	require.NoError(t, err)
	return found
}

func TestFilesOutsideASparseCheckout(t *testing.T) {
	r := testrepo.New(t, project+farAway)
	o := observe(t, r.Dir)
	expect := func(all, withAlpha []string) {
		t.Helper()
		o.agree(t)
		for _, s := range []*snapshot.Snapshot{take(t, o.watching), take(t, o.sweeping), once(t, r.Dir, o.cacheDir)} {
			assert.Equal(t, all, absent(t, s))
			assert.Equal(t, withAlpha, absent(t, s, "alpha"))
		}
	}
	r.Git("update-index", "--skip-worktree", "main.go") // it is still on the disk
	expect(nil, nil)

	r.Git("sparse-checkout", "set", "--sparse-index", "lib")
	all := []string{"far/a.go", "far/b.go", "far/same.go"}
	expect(all, all[:1])
	s := take(t, o.watching)
	files, err := s.Absent(t.Context())
	require.NoError(t, err)
	contents, err := s.ReadAbsent(t.Context(), append(files, snapshot.File{Path: "far/.env"}))
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"far/a.go": []byte("alpha\n"), "far/b.go": []byte("beta\n"), "far/same.go": []byte("beta\n")}, contents)
	assert.Empty(t, changedSince(t, s, ""))
	_, err = s.FindPath("far")
	assert.ErrorContains(t, err, "outside the sparse checkout")

	// A pull changes the index, and nothing on the disk.
	other := within(r, filepath.Join(t.TempDir(), "other"))
	r.Git("clone", ".", other.Dir)
	other.Write("far/b.go", "alpha")
	other.Commit()
	r.Git("pull", "--ff-only", other.Dir)
	expect(all, all[:2])
	assert.Equal(t, map[string]string{"far/b.go": "beta\n"}, changedSince(t, take(t, o.watching), "HEAD~"))

	r.Git("sparse-checkout", "disable")
	expect(nil, nil)
}

func TestAPartialCloneIsNeverFetchedFrom(t *testing.T) {
	r, dir := testrepo.New(t, project+"-- far/a.go --\nunknown\n-- far/copy.go --\npackage main // alpha\n"), t.TempDir()
	r.Write("second", "1")
	r.Commit()
	r.Write("second", "2")
	r.Commit()
	r.Git("config", "uploadpack.allowFilter", "true")
	r.Git("clone", "--sparse", "--filter=blob:none", "file://"+r.Dir, dir)
	packs := names(t, filepath.Join(dir, ".git", "objects", "pack"))
	s := once(t, dir, "")

	files, err := s.Absent(t.Context(), "gamma")
	require.NoError(t, err)
	assert.Equal(t, []string{"far/a.go", "lib/lib.go"}, paths(files), "what is not here may have any word")
	contents, err := s.ReadAbsent(t.Context(), append(files, snapshot.File{Path: "far/copy.go"}))
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"far/copy.go": []byte("package main // alpha\n")}, contents)
	assert.Empty(t, changedSince(t, s, ""))
	_, err = s.ChangedSince(t.Context(), "HEAD~")
	assert.ErrorContains(t, err, `has not fetched what "second" was`)
	assert.Equal(t, packs, names(t, filepath.Join(dir, ".git", "objects", "pack")))
}
