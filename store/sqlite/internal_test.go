package sqlite

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store/internal/record"
)

func newStore(t *testing.T) *database {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "needle.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s.db
}

func TestUpgrade(t *testing.T) {
	s := newStore(t)
	require.NoError(t, s.Put(t.Context(), storefixture.Attempt("r", "Run"), nil))
	require.NoError(t, s.use(t.Context(), func(c *conn) error {
		next := append(migrations(), running("ALTER TABLE attempts ADD COLUMN extra INTEGER"))
		require.Error(t, c.upgrade(append(next, running("not SQL"))))
		version, err := c.identify(len(next))
		require.NoError(t, err)
		require.Len(t, migrations(), version, "a failed upgrade must leave nothing")

		require.NoError(t, c.upgrade(next))
		require.NoError(t, c.upgrade(next), "a script must run only once")
		attempts, err := collect(c, "all attempts", decodeAttempt)
		assert.Len(t, attempts, 1)
		return err
	}))
}

func TestFullDisk(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	limit := func(pages int) {
		require.NoError(t, s.use(ctx, func(c *conn) error { return c.db.Exec(fmt.Sprint("PRAGMA max_page_count = ", pages)) }))
	}
	small, large := storefixture.Certificate("r", "Run", 1), storefixture.Certificate("r", "Run", 2)
	large.Notes = []string{strings.Repeat("n", 1<<20)}
	put := func() error {
		return s.Put(ctx, storefixture.Attempt("r", "Run"), []*certificate.Certificate{small, large})
	}

	limit(100)
	assert.ErrorContains(t, put(), "the disk is full")
	entries, err := s.Candidates(ctx, "r", "Run")
	require.NoError(t, err)
	assert.Empty(t, entries)

	limit(10000)
	assert.NoError(t, put())
	assert.NoError(t, s.check(ctx))
}

// A checksum shows that a row is as it was written, and an ID that it was written right.
func TestSealedUnderTheWrongID(t *testing.T) {
	s, cert, other := newStore(t), storefixture.Certificate("r", "Run", 1), storefixture.Certificate("r", "Run", 2)
	require.NoError(t, s.Put(t.Context(), storefixture.Attempt("r", "Run"), []*certificate.Certificate{cert}))
	id := cert.ID()
	checksum, body, err := seal(id[:], record.Entry{Certificate: other})
	require.NoError(t, err)
	require.NoError(t, s.write(t.Context(), func(c *conn) error { return c.exec("put certificate", id[:], 1, 9, 0, checksum, body) }))
	_, err = s.Candidates(t.Context(), "r", "Run")
	assert.ErrorContains(t, err, id.Short()+" does not match its ID")
}

func TestConnectionsAreLazyAndCapped(t *testing.T) {
	s := newStore(t)
	require.NoError(t, s.check(t.Context()))
	assert.Len(t, s.idle, 1)

	var group sync.WaitGroup
	entered, release := make(chan *conn, 3*maxConns), make(chan struct{})
	for range cap(entered) {
		group.Go(func() {
			assert.NoError(t, s.read(t.Context(), func(c *conn) error {
				entered <- c
				<-release
				return nil
			}))
		})
	}
	used := map[*conn]bool{}
	for i := range cap(entered) {
		if i == maxConns {
			close(release)
		}
		used[<-entered] = true
	}
	group.Wait()
	assert.Len(t, used, maxConns)
}

func TestOutOfMemoryIsAnError(t *testing.T) {
	s := newStore(t)
	for range 2 * maxConns {
		err := s.write(t.Context(), func(c *conn) error {
			c.db.HardHeapLimit(1 << 20)
			return c.db.Exec("SELECT randomblob(1 << 24)")
		})
		assert.ErrorContains(t, err, "out of memory")
	}
	assert.NoError(t, s.check(t.Context()))
}

// A lookup must cost the same in a full store as in an empty one.
func TestOnlyUpkeepScansTables(t *testing.T) {
	upkeep := regexp.MustCompile(`^(all|check|collect|reorder) |^(stats|count schema|version|tick)$`)
	statements := regexp.MustCompile(`-- name: (.*)\.\n((?:SELECT|INSERT|REPLACE|UPDATE|DELETE)[^;]*)`).FindAllStringSubmatch(script("queries"), -1)
	require.NotEmpty(t, statements)
	require.NoError(t, newStore(t).use(t.Context(), func(c *conn) error {
		for _, statement := range statements {
			name := statement[1]
			plan, _, err := c.db.Prepare("EXPLAIN QUERY PLAN " + statement[2])
			require.NoError(t, err, name)
			c.statements["plan"] = plan
			require.NoError(t, c.scan("plan", func(row *sqlite3.Stmt) error {
				assert.True(t, upkeep.MatchString(name) || !strings.HasPrefix(row.ColumnText(3), "SCAN"), "%s: %s", name, row.ColumnText(3))
				return nil
			}))
		}
		return nil
	}))
}

func running(sql string) migration {
	return migration{convert: func(c *conn) error { return c.db.Exec(sql) }}
}
