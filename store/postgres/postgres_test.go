package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/needletest/testpg"
	"github.com/needle/needle/internal/store/pgurl"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/postgres"
	"github.com/needle/needle/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T, url string) *postgres.Store {
	s, err := postgres.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func put(ctx context.Context, s store.ClaimStore, certs ...*certificate.Certificate) error {
	return s.Put(ctx, storefixture.Attempt("r", "Run"), certs)
}

func run(revision int) *certificate.Certificate {
	return storefixture.Certificate("r", "Run", revision)
}

func find(t *testing.T, s *postgres.Store) []*store.Entry {
	entries, err := s.Find(t.Context(), "r", run(0).Artifact.Subject, run(0).Artifact.World)
	require.NoError(t, err)
	return entries
}

func TestContract(t *testing.T) {
	server := testpg.Start(t)
	storetest.Run(t, func(t *testing.T) func() store.ClaimStore {
		url := server.Database(t).URL()
		return func() store.ClaimStore { return open(t, url) }
	})
}

func TestServer(t *testing.T) {
	server := testpg.Start(t)
	for name, test := range map[string]func(*testing.T, testpg.Database){
		"ManyStartAtOnce": testManyStartAtOnce, "NewerSchema": testNewerSchema, "BadRows": testBadRows, "Bounds": testBounds,
		"RoundTrips": testRoundTrips, "Silence": testSilence, "Rights": testRights, "Unreachable": testUnreachable,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.Database(t)) })
	}
}

func testUnreachable(t *testing.T, db testpg.Database) {
	_, err := open(t, db.URL()+"&dbname=nosuch").Version(t.Context())
	assert.Regexp(t, `^PostgreSQL at \S+: database "nosuch" does not exist$`, err)
	_, err = open(t, "postgres:///d?host="+t.TempDir()).Version(t.Context())
	assert.Regexp(t, `^PostgreSQL at \S+: cannot connect: .*no such file or directory$`, err)
}

func testManyStartAtOnce(t *testing.T, db testpg.Database) {
	var group errgroup.Group
	for i := range 50 {
		s := open(t, db.URL())
		group.Go(func() error {
			return s.Put(t.Context(), storefixture.Attempt("r", fmt.Sprint("F", i)), []*certificate.Certificate{run(i), run(-1)})
		})
	}
	require.NoError(t, group.Wait())
	entries := find(t, open(t, db.URL()))
	require.Len(t, entries, 51)
	assert.Len(t, entries[0].Origins, 50, "each writer must see the one before it")
}

func testNewerSchema(t *testing.T, db testpg.Database) {
	s := open(t, db.URL())
	require.NoError(t, put(t.Context(), s, run(1)))
	db.Exec(t, "UPDATE needle.version SET version = 2")
	assert.ErrorContains(t, put(t.Context(), s, run(2)), "version 2, which is newer")
	_, err := s.Collect(t.Context(), time.Now().Add(time.Hour))
	assert.ErrorContains(t, err, "upgrade Needle")
	assert.Equal(t, "1", db.Exec(t, "SELECT count(*) FROM needle.certificates"))
}

func testBadRows(t *testing.T, db testpg.Database) {
	s := open(t, db.URL())
	require.NoError(t, put(t.Context(), s, run(1)))
	for _, damage := range []string{"body = 'x'", "checksum = ''", "body = repeat('x', 70 << 20)::bytea", "topic = ''"} {
		require.NoError(t, put(t.Context(), s, run(2)))
		require.Len(t, find(t, s), 2, "putting mends a row")
		db.Exec(t, fmt.Sprintf(`UPDATE needle.certificates SET %s WHERE id = '\x%s'`, damage, run(2).ID()))
		entries := find(t, s)
		require.Len(t, entries, 1, damage)
		assert.Equal(t, run(1), entries[0].Certificate)
	}
	require.NoError(t, put(t.Context(), s, storefixture.Certificate("other", "Run", 1)))
	db.Exec(t, "UPDATE needle.certificates SET topic = (SELECT topic FROM needle.certificates ORDER BY revision LIMIT 1)")
	assert.Len(t, find(t, s), 2, "a row of another repository was returned")
}

func testBounds(t *testing.T, db testpg.Database) {
	s := open(t, db.URL())
	var certs []*certificate.Certificate
	for i := range 300 {
		certs = append(certs, run(i))
	}
	require.NoError(t, put(t.Context(), s, certs...))
	entries := find(t, s)
	require.Len(t, entries, 256)
	assert.Equal(t, run(299), entries[0].Certificate)

	for _, cert := range certs[:30] {
		cert.Notes = []string{strings.Repeat("n", 200<<10)}
	}
	require.NoError(t, put(t.Context(), s, certs[:30]...))
	assert.Len(t, find(t, s), 20)
}

func testRoundTrips(t *testing.T, db testpg.Database) {
	require.NoError(t, put(t.Context(), open(t, db.URL()), run(1)))
	proxy := db.Proxy(t)
	s := open(t, proxy.URL("admin"))
	assert.Zero(t, proxy.Connections.Load())
	assert.Len(t, find(t, s), 1)
	assert.EqualValues(t, 2, proxy.RoundTrips.Load(), "one to log in, and one to ask")
}

func testSilence(t *testing.T, db testpg.Database) {
	proxy := db.Proxy(t)
	s := open(t, proxy.URL("admin"))
	find(t, s)
	proxy.Silent.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, put(ctx, s, run(1)), context.DeadlineExceeded)
	proxy.Silent.Store(false)
	assert.NoError(t, put(t.Context(), s, run(1)))
}

func testRights(t *testing.T, db testpg.Database) {
	proxy := db.Proxy(t)
	db.Exec(t, `CREATE USER writer PASSWORD 's3cret'; CREATE USER reader PASSWORD 's3cret'`)
	writer := open(t, proxy.URL("writer:s3cret"))
	assert.ErrorContains(t, put(t.Context(), writer, run(1)), "grant this role CREATE")
	db.Exec(t, "CREATE SCHEMA needle AUTHORIZATION writer")
	require.NoError(t, put(t.Context(), writer, run(1)))

	db.Exec(t, "GRANT USAGE ON SCHEMA needle TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA needle TO reader")
	t.Setenv("PGPASSWORD", "s3cret")
	reader := open(t, proxy.URL("reader"))
	assert.ErrorIs(t, put(t.Context(), reader, run(2)), store.ErrReadOnly)
	assert.Len(t, find(t, reader), 1)
	db.Exec(t, `GRANT USAGE ON ALL SEQUENCES IN SCHEMA needle TO reader;
		GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA needle TO reader`)
	assert.NoError(t, put(t.Context(), reader, run(2)))

	err := put(t.Context(), open(t, proxy.URL("writer:wr0ng")), run(1))
	require.ErrorContains(t, err, "password authentication failed")
	assert.NotContains(t, err.Error(), "wr0ng")
}

// Nothing here connects.
func TestThePasswordIsNeverShown(t *testing.T) {
	for url, shown := range map[string]string{
		"postgres://u:s3cret@h/d":                        "postgres://u@h/d",
		"postgresql://u:s3cret#1@h:1,i:2/d":              "postgresql://u@h:1,i:2/d",
		"postgres://h/d?pass%77ord=s3cret&sslmode=allow": "postgres://h/d?sslmode=allow",
		"postgres://h/d?password=a&s3cret":               "postgres://h/d",
		"postgres://u:s3cret%zz@h/d":                     "postgres://u@h/d",
		"postgres://u:s3cret@h:port/d":                   "postgres://u@h:port/d",
		"postgres://u:1/s3cret@h/d":                      "",
		"postgres://u:a@s3cret@h/d":                      "",
		"mysql://u:s3cret@h/d":                           "",
		"host=h password=s3cret":                         "",
	} {
		assert.Equal(t, shown, pgurl.WithoutPassword(url))
		s, err := postgres.Open(url)
		assert.NotContains(t, fmt.Sprint(s, err), "s3cret")
	}
}
