package e2e_test

import (
	"bytes"
	"log/slog"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/store"
)

// rowsOfSchema1 is a digest of all that a client of the first release reads.
const rowsOfSchema1 = `SELECT md5(string_agg(r, '' ORDER BY r)) FROM (
	SELECT c::text FROM needle.certificates c UNION ALL SELECT a::text FROM needle.attempts a UNION ALL SELECT v::text FROM needle.version v) rows(r)`

// restoreReleased replaces the database by one that the first release wrote.
func (c *crew) restoreReleased() {
	dump, err := os.ReadFile("testdata/stores/team1.sql")
	require.NoError(c.t, err)
	c.db.Exec(c.t, "DROP SCHEMA needle CASCADE;"+string(dump))
}

// onLinux gives a need the platform that the released stores were written on.
func onLinux(need claim.Need) claim.Need {
	need.World, need.CacheOnly = releasedProposal().World, true
	return need
}

func requireReleasedEvidence(t *testing.T, p *project) {
	t.Helper()
	for _, need := range []claim.Need{needle.Locate("Client.Do"), evidence.NeedOf(releasedProposal())} {
		result := p.resolve(onLinux(need))
		needletest.RequireHit(t, result)
		needletest.RequireComplete(t, result)
	}
	assert.Contains(t, p.resolve(onLinux(needle.Trace("--retries"))).View, "bounds the loop")
}

func requireReleasedFinding(t *testing.T, p *project) {
	t.Helper()
	result := p.recalls(onLinux(needle.Ask("how retries reach the loop")), "")
	var cited []string
	for _, c := range result.Findings[0].Citations {
		cited = append(cited, c.Symbol)
	}
	assert.ElementsMatch(t, []string{"parseFlags", "Config", "Client.Do", "TestRetries"}, cited)
	assert.Contains(t, result.View, "bounds the loop")
}

func teamReleased(t *testing.T, c *crew) {
	c.restoreReleased()
	before := c.db.Exec(t, rowsOfSchema1)
	var clients sync.WaitGroup
	for range 8 {
		client := c.connect(c.db.URL())
		clients.Go(func() {
			found, _, err := client.ListFindings(t.Context(), "fetcher", store.Query{Limit: 5})
			assert.NoError(t, err)
			assert.Len(t, found, 1)
		})
	}
	clients.Wait()

	assert.Len(t, c.entries(), 7)
	ann := c.member(needle.Options{})
	requireReleasedEvidence(t, ann)
	requireReleasedFinding(t, ann)
	assert.Equal(t, before, c.db.Exec(t, rowsOfSchema1), "clients of the first release go on working")

	ann.accept(releasedProposal())
	assert.Equal(t, "7", c.db.Exec(t, "SELECT count(DISTINCT artifact) FROM needle.certificates"), "the same evidence has the same identities")
	ann.keep(loopFinding())
	c.member(needle.Options{}).recalls(needle.Ask(loopQuestion), loopAnswer)
	ann.Replace("client.go", "tries <=", "tries <")
	ann.recalls(onLinux(needle.Ask("how retries reach the loop")))
}

// The first to upgrade may have only the rights that the first release asked for.
func teamReleasedRights(t *testing.T, c *crew) {
	c.restoreReleased()
	c.db.Exec(t, `CREATE USER old_reader PASSWORD 'p'; CREATE USER old_writer PASSWORD 'p';
		GRANT USAGE ON SCHEMA needle TO old_reader, old_writer; GRANT SELECT ON ALL TABLES IN SCHEMA needle TO old_reader;
		GRANT USAGE ON ALL SEQUENCES IN SCHEMA needle TO old_writer; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA needle TO old_writer`)
	var log bytes.Buffer
	member := func(role string) *project {
		return c.member(needle.Options{Team: c.connect(c.URL(role + ":p")), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	}
	for _, role := range []string{"old_reader", "old_writer"} {
		p := member(role)
		p.recalls(onLinux(needle.Ask("how retries reach the loop")))
		requireReleasedEvidence(t, p)
	}
	writer := member("old_writer")
	writer.keep(loopFinding())
	writer.resolve(needle.Locate("target"))
	assert.Regexp(t, "findings are not being sent.*a role that may create one", log.String())
	assert.Equal(t, "8", c.db.Exec(t, "SELECT count(*) FROM needle.certificates"), "evidence is sent though findings cannot be")
	require.NoError(t, writer.resident.Close())

	requireReleasedFinding(t, c.member(needle.Options{}))
	requireReleasedFinding(t, member("old_reader"))
	// What could not be sent goes once there is a table for it.
	writer.options.Team = c.connect(c.URL("old_writer:p"))
	doctor(t, writer.Dir, writer.options)
	member("old_reader").recalls(needle.Ask(loopQuestion), loopAnswer)
}

// To the server, a client that is killed is a connection that ends.
func teamReleasedCutOff(t *testing.T, c *crew) {
	c.restoreReleased()
	before, cuts := c.db.Exec(t, rowsOfSchema1), 0
	for ; ; cuts++ {
		require.Less(t, cuts, 100)
		c.CutAfter(cuts + 1)
		if _, _, err := c.connect(c.URL("admin")).ListFindings(t.Context(), "fetcher", store.Query{Limit: 5}); err == nil {
			break
		}
		if c.db.Exec(t, "SELECT to_regclass('needle.findings') IS NOT NULL") == "t" {
			require.Equal(t, "1", c.db.Exec(t, "SELECT count(*) FROM needle.findings"), "the table was left without its rows")
		}
	}
	c.CutAfter(0)
	assert.Greater(t, cuts, 4)
	assert.Equal(t, before, c.db.Exec(t, rowsOfSchema1))
	requireReleasedFinding(t, c.member(needle.Options{}))
}
