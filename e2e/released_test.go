package e2e_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker/change"
)

var writeStore = flag.String("write-store", "", "write a sample store to this `file`, for testdata/stores")

// released names the repository and the worktree in the sample stores.
const released = "released"

func releasedProposal() claim.Proposal {
	p := retriesFlow()
	p.World, p.Absent, p.Flow[2].Note = claim.World{OS: "linux", Arch: "amd64"}, []string{"jitter"}, "bounds the loop"
	p.Tests = []claim.TestCitation{{Path: "client_test.go", Name: "TestRetries"}}
	return p
}

func releasedPlan() claim.TestPlan {
	return claim.TestPlan{Runner: "go", Argv: []string{"go", "test", ".", "-run", "^TestRetries$"}, Cwd: "."}
}

func openDatabase(t *testing.T, state string) *sqlite.Store {
	t.Helper()
	database, err := sqlite.Open(t.Context(), filepath.Join(state, "needle.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, database.Close()) })
	return database
}

// moveChange puts a store's one change into another store, under another worktree.
func moveChange(t *testing.T, from *sqlite.Store, was string, to *sqlite.Store, worktree string) string {
	t.Helper()
	listed, err := from.Changes(t.Context(), was, 10)
	require.NoError(t, err)
	require.Len(t, listed, 1)
	record, err := from.Change(t.Context(), was, listed[0].ID)
	require.NoError(t, err)
	record.Worktree, record.Serial = worktree, 1
	require.NoError(t, to.PutChange(t.Context(), record))
	return record.ID
}

// A store that a released version wrote is never changed or removed. Add one for each new format.
func TestReleasedStoresOpenWhole(t *testing.T) {
	files, err := filepath.Glob("testdata/stores/*.db")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			ctx, state := t.Context(), t.TempDir()
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(state, "needle.db"), content, 0o600))
			database := openDatabase(t, state)
			require.NoError(t, database.Check(ctx))

			p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{StateDir: state, Repository: released})
			stats := p.stats()
			assert.Equal(t, [4]int{3, 5, 1, 1}, [4]int{stats.Artifacts, stats.Claims, stats.Attempts, int(stats.Hits)})
			for _, need := range []claim.Need{needle.Locate("--retries"), evidence.NeedOf(releasedProposal())} {
				need.World, need.CacheOnly = releasedProposal().World, true
				stored := p.resolve(need)
				assert.True(t, stored.Resolution.Hit(), "%s: %s", stored.Resolution, stored.Reason)
			}
			result := p.accept(releasedProposal())
			assert.Contains(t, result.View, "bounds the loop")
			assert.Equal(t, 3, p.stats().Artifacts, "the same evidence has the same identities")

			promotions, err := database.Promotions(ctx, released)
			require.NoError(t, err)
			require.Len(t, promotions, 1)
			runs, err := database.Runs(ctx, released, []claim.PlanID{releasedPlan().ID()})
			require.NoError(t, err)
			require.Len(t, runs, 1)
			requests, err := database.Requests(ctx, released, 10)
			require.NoError(t, err)
			require.Len(t, requests, 1)
			assert.Equal(t, []any{claim.RuntimeFlow, claim.Passed, []string{"make"}}, []any{promotions[0].Kind, runs[0].Status, requests[0].Argv})

			other := attach(t, p.Repo, needle.Options{})
			id := moveChange(t, database, released, openDatabase(t, other.options.StateDir), other.resident.Root())
			verified, err := other.resident.Change(ctx, id)
			require.NoError(t, err)
			assert.Equal(t, change.Verified, verified.Verdict)
			_, err = other.resident.ApplyChange(ctx, id, verified.ETag())
			require.NoError(t, err)
			assert.Equal(t, "To do.", p.line("NOTES", 1))
		})
	}
}

func TestWriteSampleStore(t *testing.T) {
	if *writeStore == "" {
		t.Skip("it runs only with -write-store")
	}
	ctx, model := t.Context(), changetest.New(t)
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{Repository: released})
	p.accept(releasedProposal())
	require.True(t, p.resolve(evidence.NeedOf(releasedProposal())).Complete())
	require.NoError(t, p.resident.Close())

	database := openDatabase(t, p.options.StateDir)
	require.NoError(t, database.Promote(ctx, store.Promotion{Repository: released, Kind: claim.RuntimeFlow, Expires: time.Now()}))
	require.NoError(t, database.PutRuns(ctx, released, []claim.TestRun{{Plan: releasedPlan(), Snapshot: [32]byte{1}, Status: claim.Passed, Started: time.Now()}}))
	request := approval.Request{Repository: released, Payload: approval.Payload{Argv: []string{"make"}}, Class: approval.Unrecognized}
	_, err := permit.Gate{Inbox: database}.Decide(ctx, request, true)
	require.NoError(t, err)
	patcher := attach(t, p.Repo, needle.Options{Repository: released, Worker: model.Worker})
	model.Verified(patcher.resident, map[string]string{"NOTES": "To do.\n"})
	moveChange(t, openDatabase(t, patcher.options.StateDir), patcher.resident.Root(), database, released)
	require.NoError(t, database.Close())

	// The latest writes are in the WAL, and a backup puts them all in one file.
	plain, err := sqlite3.Open(filepath.Join(p.options.StateDir, "needle.db"))
	require.NoError(t, err)
	defer plain.Close()
	require.NoError(t, plain.Backup("main", *writeStore))
}
