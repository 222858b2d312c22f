//go:build unix

package sqlite_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/store/storefixture"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

const roleVariable = "NEEDLE_STORE_TEST_ROLE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := play(role, os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// play is a child process. Once its input ends, it puts pairs of certificates,
// and prints the word of each pair that the store acknowledges.
func play(role, path, name string) error {
	rounds, err := 25, error(nil)
	switch role {
	case "endless":
		rounds = 1 << 30
	case "cramped":
		rounds, err = 1<<30, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 400 << 10, Max: 400 << 10})
	case "unprivileged":
		if os.Geteuid() == 0 {
			err = syscall.Setuid(65534)
		}
	}
	if _, waitErr := io.ReadAll(os.Stdin); err != nil || waitErr != nil {
		return errors.Join(err, waitErr)
	}
	ctx := context.Background()
	s, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	for round := range rounds {
		word := fmt.Sprint(name, "x", round)
		pair := []*certificate.Certificate{storefixture.Certificate(repository, word, 1), storefixture.Certificate(repository, word, 2)}
		if role == "stalling" && round == 3 {
			// Enough that SQLite spills uncommitted pages to the WAL before the stall.
			pair[0].Notes = []string{strings.Repeat("n", 4<<20)}
			ctx = stalling{ctx, path + "-wal"}
		}
		if err := s.Put(ctx, storefixture.Attempt(repository, word), pair); err != nil {
			return errors.Join(err, s.Close())
		}
		fmt.Println(word)
		if err := hit(ctx, s, word); err != nil {
			return errors.Join(err, s.Close())
		}
		if role == "restarting" {
			if err := s.Close(); err != nil {
				return err
			}
			if s, err = sqlite.Open(ctx, path); err != nil {
				return err
			}
		}
	}
	return s.Close()
}

// stalling stops its process in the middle of a large write, as the store polls its context.
type stalling struct {
	context.Context
	wal string
}

func (s stalling) Err() error {
	if wal, _ := os.ReadFile(s.wal); strings.Contains(string(wal), strings.Repeat("n", 1000)) {
		fmt.Println("stalled")
		time.Sleep(time.Minute)
	}
	return nil
}

type child struct {
	*exec.Cmd
	release io.Closer
	lines   *bufio.Scanner
	stderr  strings.Builder
}

func start(t *testing.T, role, path, name string) *child {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	c := &child{Cmd: exec.CommandContext(t.Context(), self, path, name)}
	c.Env, c.Stderr = append(os.Environ(), roleVariable+"="+role), &c.stderr
	c.release, err = c.StdinPipe()
	require.NoError(t, err)
	stdout, err := c.StdoutPipe()
	require.NoError(t, err)
	c.lines = bufio.NewScanner(stdout)
	require.NoError(t, c.Start())
	return c
}

// readUntil returns the lines before one that is the last.
func (c *child) readUntil(last string) (words []string) {
	for c.lines.Scan() && c.lines.Text() != last {
		words = append(words, c.lines.Text())
	}
	return words
}

// finish returns the words that remain, and the child's complaint if it failed.
func (c *child) finish() ([]string, error) {
	_ = c.release.Close()
	words := c.readUntil("")
	if err := c.Wait(); err != nil {
		return words, fmt.Errorf("%w: %s", err, &c.stderr)
	}
	return words, nil
}

// requireWhole asserts that the store is sound, has each word's pair, and has no half of any other.
func requireWhole(t *testing.T, path string, words []string) store.Stats {
	t.Helper()
	s := open(t, path)
	require.NoError(t, s.Check(t.Context()))
	for _, word := range words {
		entries, err := s.Candidates(t.Context(), repository, word)
		require.NoError(t, err)
		require.Len(t, entries, 2, word)
	}
	stats, err := s.Stats(t.Context(), repository)
	require.NoError(t, err)
	require.Equal(t, 2*stats.Artifacts, stats.Certificates)
	require.Equal(t, stats.Artifacts, stats.Attempts)
	return stats
}

func TestEightProcessesOnANewStore(t *testing.T) {
	for _, role := range []string{"stalling", "endless"} {
		t.Run("one is killed while "+role, func(t *testing.T) {
			path := newPath(t)
			victim := start(t, role, path, "victim")
			others := []*child{}
			for i := range 7 {
				others = append(others, start(t, []string{"resident", "restarting"}[i%2], path, fmt.Sprint("p", i)))
			}
			for _, c := range append(others, victim) {
				require.NoError(t, c.release.Close())
			}
			words := victim.readUntil(map[string]string{"stalling": "stalled", "endless": "victimx9"}[role])
			require.NoError(t, victim.Process.Kill())
			rest, err := victim.finish()
			require.ErrorContains(t, err, "killed")
			words = append(words, rest...)
			for _, c := range others {
				acknowledged, err := c.finish()
				require.NoError(t, err)
				require.Len(t, acknowledged, 25)
				words = append(words, acknowledged...)
			}

			stats := requireWhole(t, path, words)
			assert.GreaterOrEqual(t, stats.Counters["hit"], int64(7*25))
			if role == "stalling" {
				assert.Equal(t, 7*25+3, stats.Artifacts, "the write that was cut short must leave nothing")
			}
		})
	}
}

func TestFileSizeLimit(t *testing.T) {
	path := newPath(t)
	words, err := start(t, "cramped", path, "p").finish()
	require.ErrorContains(t, err, "file size limit is reached")
	require.ErrorContains(t, err, path)
	require.NotEmpty(t, words)
	assert.Equal(t, len(words), requireWhole(t, path, words).Artifacts)
}

func TestReadOnlyStateFolder(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T, path string){
		"no store yet": func(*testing.T, string) {},
		"a read-only store": func(t *testing.T, path string) {
			require.NoError(t, open(t, path).Close())
			require.NoError(t, os.Chmod(path, 0o444))
		},
		"a writable store without its WAL": func(t *testing.T, path string) {
			require.NoError(t, open(t, path).Close())
			tamper(t, path, "PRAGMA wal_checkpoint")
			require.NoError(t, os.Chmod(path, 0o666))
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			path := filepath.Join(folder, "needle.db")
			prepare(t, path)
			require.NoError(t, os.Chmod(filepath.Dir(folder), 0o755))
			require.NoError(t, os.Chmod(folder, 0o555))
			t.Cleanup(func() { require.NoError(t, os.Chmod(folder, 0o700)) })

			words, err := start(t, "unprivileged", path, "p").finish()
			assert.Empty(t, words)
			assert.ErrorContains(t, err, path+" or its folder is read-only")
		})
	}
}

func TestFilesArePrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	path := newPath(t)
	put(t, open(t, path), storefixture.Certificate(repository, "Run", 1))
	for name, want := range map[string]os.FileMode{filepath.Dir(path): 0o700, path: 0o600, path + "-wal": 0o600, path + "-shm": 0o600} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestDeletedWhileOpen(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	require.NoError(t, os.RemoveAll(filepath.Dir(path)))
	write := func() error { return s.Put(t.Context(), storefixture.Attempt(repository, "Run"), nil) }
	assert.ErrorContains(t, write(), "deleted or replaced")
	open(t, path)
	assert.ErrorContains(t, write(), "deleted or replaced")
}
