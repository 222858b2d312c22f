package sqlite_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/store/storetest"
)

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "state", "needle.db") }

func open(t testing.TB, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.ClaimStore {
		path := newPath(t)
		return func() store.ClaimStore { return open(t, path) }
	})
}

func TestConformanceBehindCache(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.ClaimStore {
		path := newPath(t)
		return func() store.ClaimStore { return store.Cache(open(t, path)) }
	})
}
