package sqlite_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/store/storecache"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

// A sample is a closed database, all in its main file, with a row of each kind.
type sample struct {
	path  string
	reads map[string]func(context.Context, *sqlite.Store) (any, error)
}

func newSample(t *testing.T) sample {
	path, cert := newPath(t), storefixture.Certificate(repository, "Run", 1)
	cert.Notes = []string{"starts it"}
	failed, proof := storefixture.Attempt(repository, "Missing"), storefixture.Proof(cert)
	failed.Reason = "not declared"
	s := open(t, path)
	put(t, s, cert, storefixture.Certificate(repository, "Stop", 1))
	require.NoError(t, errors.Join(
		s.Put(t.Context(), failed, nil),
		s.PutProof(t.Context(), proof),
		s.Promote(t.Context(), store.Promotion{Repository: repository, Kind: claim.RuntimeFlow, Validator: "v/1", Expires: time.Now()}),
		s.Close(),
	))
	tamper(t, path, "PRAGMA wal_checkpoint")
	return sample{path, map[string]func(context.Context, *sqlite.Store) (any, error){
		"Candidates": func(ctx context.Context, s *sqlite.Store) (any, error) { return s.Candidates(ctx, repository, "Run") },
		"List": func(ctx context.Context, s *sqlite.Store) (any, error) {
			return s.List(ctx, repository, []string{"run"}, 9)
		},
		"Failure": func(ctx context.Context, s *sqlite.Store) (any, error) { return s.Failure(ctx, failed.Key) },
		"Proof": func(ctx context.Context, s *sqlite.Store) (any, error) {
			return s.Proof(ctx, repository, proof.ID().Short())
		},
		"Promotions": func(ctx context.Context, s *sqlite.Store) (any, error) { return s.Promotions(ctx, repository) },
	}}
}

func assertDamaged(t *testing.T, err error, path string) {
	t.Helper()
	assert.ErrorContains(t, err, path+" is damaged")
	assert.ErrorContains(t, err, "delete it")
}

func TestAlteredRows(t *testing.T) {
	edit := func(table, from, to string) string {
		return "UPDATE " + table + " SET body = CAST(replace(body, '" + from + "', '" + to + "') AS BLOB)"
	}
	for name, test := range map[string]struct{ sql, read string }{
		"a cited path":         {edit("certificates", "source.go", "sourcf.go"), "Candidates"},
		"a note":               {edit("certificates", "starts it", "stops it."), "Candidates"},
		"an origin":            {edit("certificates", "static", "statik"), "List"},
		"a body cut short":     {"UPDATE certificates SET body = substr(body, 1, 50)", "Candidates"},
		"a certificate's ID":   {"UPDATE certificates SET id = randomblob(32)", "Candidates"},
		"another row's body":   {"UPDATE certificates SET (checksum, body) = (SELECT checksum, body FROM certificates WHERE n = 2)", "Candidates"},
		"an artifact's word":   {"UPDATE artifacts SET word = CAST('Run' AS BLOB)", "Candidates"},
		"a failure's reason":   {edit("attempts", "not declared", "was declared"), "Failure"},
		"a proof's route":      {edit("proofs", "locate", "locatf"), "Proof"},
		"a promotion's rules":  {edit("promotions", "v/1", "v/2"), "Promotions"},
		"a promotion's kind":   {"UPDATE promotions SET kind = CAST('tests' AS BLOB)", "Promotions"},
		"a table that is gone": {"DROP TABLE promotions", "Promotions"},
		"a lost artifact":      {"PRAGMA foreign_keys = OFF; DELETE FROM artifacts", ""},
		"a lost clock":         {"DELETE FROM clock", ""},
	} {
		t.Run(name, func(t *testing.T) {
			sample := newSample(t)
			tamper(t, sample.path, test.sql)
			s := open(t, sample.path)
			if test.read != "" {
				_, err := sample.reads[test.read](t.Context(), s)
				assertDamaged(t, err, sample.path)
			}
			assertDamaged(t, s.Check(t.Context()), sample.path)
		})
	}
}

func TestForgetRemovesADamagedCertificate(t *testing.T) {
	sample := newSample(t)
	tamper(t, sample.path, "UPDATE certificates SET body = x'00' WHERE n = 1")
	s := open(t, sample.path)
	_, err := s.Forget(t.Context(), repository, storefixture.Certificate(repository, "Run", 1).Artifact.ID().Short())
	require.NoError(t, err)
	assert.NoError(t, s.Check(t.Context()))
}

// Damage to an index can hide a row, which is a miss. It must never change one.
func TestFlippedBitsGiveNoWrongAnswer(t *testing.T) {
	sample := newSample(t)
	sound, err := os.ReadFile(sample.path)
	require.NoError(t, err)
	want, s := map[string]any{}, open(t, sample.path)
	for name, read := range sample.reads {
		want[name], err = read(t.Context(), s)
		require.NoError(t, err)
	}
	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		data, path := append([]byte(nil), sound...), filepath.Join(t.TempDir(), "needle.db")
		at := random.IntN(len(data))
		for data[at] == 0 {
			at = random.IntN(len(data))
		}
		data[at] ^= 1 << random.IntN(8)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		s, err := sqlite.Open(t.Context(), path)
		if err != nil {
			assert.ErrorContains(t, err, path)
			continue
		}
		for name, read := range sample.reads {
			got, err := read(t.Context(), s)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				assertDamaged(t, err, path)
				noticed++
			}
			if entries, ok := got.([]*store.Entry); ok && len(entries) == 1 {
				entries[0].Revision = want[name].([]*store.Entry)[0].Revision
			}
			if err == nil && !assert.ObjectsAreEqual(want[name], got) {
				assert.Empty(t, got, "%s, after a flip at %d", name, at)
			}
		}
		require.NoError(t, s.Close())
	}
	assert.Positive(t, noticed)
}

func TestRefusedFiles(t *testing.T) {
	overwrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, change(data), 0o600))
		}
	}
	run := func(sql string) func(*testing.T, string) {
		return func(t *testing.T, path string) { tamper(t, path, sql) }
	}
	for name, test := range map[string]struct {
		spoil func(*testing.T, string)
		want  string
	}{
		"text":           {overwrite(func([]byte) []byte { return []byte("these are my notes\n") }), "is damaged"},
		"half of a file": {overwrite(func(data []byte) []byte { return data[:len(data)/2] }), "is damaged"},
		"a newer schema": {run("PRAGMA user_version = 99"), "schema version 99, which is newer than this Needle's 2: upgrade Needle"},
		"another's ID":   {run("PRAGMA application_id = 7"), "another program's database"},
		"another's tables": {
			run("PRAGMA application_id = 0; PRAGMA user_version = 0; PRAGMA journal_mode = DELETE"), "another program's database",
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := newSample(t).path
			test.spoil(t, path)
			before, err := os.ReadFile(path)
			require.NoError(t, err)
			_, err = sqlite.Open(t.Context(), path)
			assert.ErrorContains(t, err, test.want)
			assert.ErrorContains(t, err, path)
			after, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, before, after, "a refused file was changed")
		})
	}
}

func TestUpgradedWhileOpen(t *testing.T) {
	path := newPath(t)
	s := storecache.Claims(open(t, path))
	put(t, s, revisions("Run", 1)...)
	require.NoError(t, hit(t.Context(), s, "Run"))
	tamper(t, path, "PRAGMA user_version = 99")
	for range 2 {
		_, err := s.Candidates(t.Context(), repository, "Run")
		assert.ErrorContains(t, err, "schema version 99")
	}
	assert.ErrorContains(t, s.Put(t.Context(), claim.Attempt{}, []*certificate.Certificate{}), "schema version 99")
}

func TestUnusablePaths(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, path := range []string{folder, filepath.Join(file, "needle.db")} {
		_, err := sqlite.Open(t.Context(), path)
		assert.ErrorContains(t, err, path+" cannot be used")
	}
}
