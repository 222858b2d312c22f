package snapshot_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

// search is a remembered search for the word alpha that counts its runs.
type search struct{ runs int }

func (q *search) on(t require.TestingT, s *snapshot.Snapshot) []string {
	return remember(t, s, 1, func(s *snapshot.Snapshot) []string {
		q.runs++
		return paths(s.FilesIn("", "alpha"))
	})
}

func remember[T any](t require.TestingT, s *snapshot.Snapshot, key byte, compute func(*snapshot.Snapshot) T) T {
	value, err := snapshot.Remember(s, [32]byte{key}, func(s *snapshot.Snapshot) (T, error) { return compute(s), nil })
	require.NoError(t, err)
	return value
}

func TestAMemoLastsUntilAnAnswerChanges(t *testing.T) {
	for name, c := range map[string]struct {
		ask                func(s *snapshot.Snapshot) any
		unrelated, related string
	}{
		"File":        {func(s *snapshot.Snapshot) any { _, ok := s.File("new.go"); return ok }, "other.go", "new.go"},
		"Named":       {func(s *snapshot.Snapshot) any { return s.Named("go.mod") }, "a/x.go.mod", "a/go.mod"},
		"folder":      {func(s *snapshot.Snapshot) any { return s.FilesIn("lib") }, "lib.go", "lib/new.go"},
		"word gained": {func(s *snapshot.Snapshot) any { return s.FilesIn("lib", "edited") }, "main.go", "lib/lib.go"},
		"word lost":   {func(s *snapshot.Snapshot) any { return s.FilesIn("", "beta") }, "main.go", "lib/lib.go"},
		"Read":        {func(s *snapshot.Snapshot) any { return read(t, s, "main.go") }, "lib/lib.go", "main.go"},
		"Len":         {func(s *snapshot.Snapshot) any { return s.Len() }, "main.go", "new.go"},
		"ID":          {func(s *snapshot.Snapshot) any { return s.ID() }, "a.log", "main.go"},
	} {
		for _, resident := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", resident ", resident), func(t *testing.T) {
				r, cacheDir, runs := testrepo.New(t, project), t.TempDir(), 0
				tree := open(t, r.Dir, nil)
				check := func(wantRuns int) {
					s := take(t, tree)
					if !resident {
						s = once(t, r.Dir, cacheDir)
					}
					got := remember(t, s, 0, func(s *snapshot.Snapshot) string { runs++; return fmt.Sprint(c.ask(s)) })
					require.Equal(t, fmt.Sprint(c.ask(s)), got)
					require.Equal(t, wantRuns, runs)
				}
				check(1)
				r.Write(c.unrelated, "edited")
				check(1)
				check(1)
				r.Write(c.related, "edited")
				check(2)
			})
		}
	}
}

func TestAMemoIsRightOnOldAndDistantSnapshots(t *testing.T) {
	r := testrepo.Plain(t, project)
	tree := open(t, r.Dir, nil)
	var q search
	first := take(t, tree)
	q.on(t, first)
	r.Write("new.go", "alpha")
	for i := range 200 {
		r.Write("other", fmt.Sprint(i))
		take(t, tree)
	}
	require.Equal(t, []string{"main.go", "new.go"}, q.on(t, take(t, tree)))
	require.Equal(t, []string{"main.go"}, q.on(t, first))
}

func TestNestedMemosPassTheirQuestionsOut(t *testing.T) {
	for _, innerFrom := range []string{"compute", "memory", "disk"} {
		r, cacheDir := testrepo.Plain(t, project), t.TempDir()
		tree := open(t, r.Dir, &snapshot.Options{CacheDir: cacheDir})
		var inner search
		switch innerFrom {
		case "memory":
			inner.on(t, take(t, tree))
		case "disk":
			inner.on(t, once(t, r.Dir, cacheDir))
		}
		outer := func(s *snapshot.Snapshot) (n int) {
			var work sync.WaitGroup
			work.Go(func() { n = len(inner.on(t, s)) })
			work.Go(func() { s.Named("go.mod") })
			work.Wait()
			return n
		}
		require.Equal(t, 1, remember(t, take(t, tree), 2, outer))
		require.Equal(t, 1, inner.runs)
		r.Write("new.go", "alpha")
		require.Equal(t, 2, remember(t, take(t, tree), 2, outer), innerFrom)
	}
}

func TestFailuresAreNotRemembered(t *testing.T) {
	r := testrepo.Plain(t, project)
	s := once(t, r.Dir, t.TempDir())
	failure := errors.New("failed")
	_, err := snapshot.Remember(s, [32]byte{}, func(*snapshot.Snapshot) (bool, error) { return false, failure })
	require.ErrorIs(t, err, failure)

	readable := func(s *snapshot.Snapshot) bool {
		return remember(t, s, 2, func(s *snapshot.Snapshot) bool {
			_, err := s.Read(s.Named("main.go")[0])
			return err == nil
		})
	}
	r.Replace("main.go", "alpha", "gamma")
	require.False(t, remember(t, s, 0, readable))
	r.Replace("main.go", "gamma", "alpha")
	require.True(t, remember(t, s, 0, readable))
}

func TestAValueThatEncodingWouldChangeIsNotStored(t *testing.T) {
	type private struct{ n int }
	r, cacheDir := testrepo.Plain(t, project), t.TempDir()
	for range 2 {
		require.Equal(t, private{3}, remember(t, once(t, r.Dir, cacheDir), 0, func(s *snapshot.Snapshot) private { return private{s.Len()} }))
	}
}

func TestMemosHoldBoundedMemory(t *testing.T) {
	r := testrepo.Plain(t, project)
	tree := open(t, r.Dir, nil)
	runs := 0
	large := func(*snapshot.Snapshot) string { runs++; return strings.Repeat("x", 1<<20) }
	for key := range byte(20) {
		remember(t, take(t, tree), key, large)
	}
	remember(t, take(t, tree), 19, large)
	require.Equal(t, 20, runs)
	remember(t, take(t, tree), 0, large)
	require.Equal(t, 21, runs)

	old := weak.Make(take(t, tree))
	r.Write("new.go", "")
	take(t, tree)
	runtime.GC()
	require.Nil(t, old.Value())
}
