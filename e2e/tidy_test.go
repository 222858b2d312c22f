package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/store"
)

// collections notes from when a store is asked to collect.
type collections struct {
	store.ClaimStore
	since *[]time.Time
}

func (c collections) Collect(ctx context.Context, since time.Time) (store.Collected, error) {
	*c.since = append(*c.since, since)
	return c.ClaimStore.Collect(ctx, since)
}

func TestTheStoreIsCollectedAfterNinetyDaysOfUse(t *testing.T) {
	first := time.Now().UTC().AddDate(-2, 0, 0).Truncate(24 * time.Hour)
	collected := func(daysOfUse int) (since []time.Time) {
		options := needle.Options{StateDir: t.TempDir()}
		options.Wrap.Store = func(s store.ClaimStore) store.ClaimStore { return collections{s, &since} }
		var days []string
		for i := range daysOfUse {
			days = append(days, first.AddDate(0, 0, 2*i).Format(time.DateOnly))
		}
		require.NoError(t, os.WriteFile(filepath.Join(options.StateDir, "days"), []byte(strings.Join(days, "\n")), 0o600))
		p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), options)
		p.resolve(needle.Locate("target"))
		p.accept(retriesFlow())
		assert.Equal(t, 3, p.stats().Artifacts)
		return since
	}
	assert.Empty(t, collected(89), "however long ago they were")
	since := collected(90)
	require.Len(t, since, 1, "once a day")
	assert.WithinDuration(t, first, since[0], time.Minute)
}
