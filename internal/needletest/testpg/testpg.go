// Package testpg runs throwaway PostgreSQL servers for tests.
package testpg

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
)

// A Server is a cluster that listens only on a Unix socket in a private folder,
// and lasts as long as its test. The user admin needs no password, and all others do.
type Server struct {
	dir       string
	databases atomic.Int32
}

// Start makes a cluster, and waits until it answers.
func Start(t testing.TB) *Server {
	t.Helper()
	// The folder of t.TempDir is closed to other users, and may be too long for a socket.
	dir, err := os.MkdirTemp("", "needle-pg")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	if os.Getuid() == 0 {
		require.NoError(t, os.Chown(dir, nobody, nobody))
	}
	s, data := &Server{dir: dir}, filepath.Join(dir, "data")
	output, err := s.command(t, "initdb", "--pgdata", data, "--username=admin", "--no-sync", "--no-locale", "--encoding=UTF8").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.WriteFile(filepath.Join(data, "pg_hba.conf"), []byte("local all admin trust\nlocal all all scram-sha-256\n"), 0o600))

	server := s.command(t, "postgres", "-D", data, "-k", dir, "-p", port, "-h", "", "-F", "-c", "max_connections=250")
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		require.NoError(t, server.Process.Signal(os.Interrupt))
		require.NoError(t, server.Wait())
	})
	require.Eventually(t, func() bool {
		conn, err := pgx.Connect(t.Context(), Database{s, "postgres"}.URL())
		return err == nil && conn.Close(t.Context()) == nil
	}, time.Minute, 10*time.Millisecond, "PostgreSQL did not start")
	return s
}

const (
	nobody = 65534
	// port is only part of the socket's name.
	port = "5432"
)

// command prepares one of the server's programs, which refuse to run as root.
func (s *Server) command(t testing.TB, name string, args ...string) *exec.Cmd {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(debian) > 0 {
		name = debian[len(debian)-1]
	}
	argv := append([]string{testrepo.Program(t, name)}, args...)
	if os.Getuid() == 0 {
		id := fmt.Sprint(nobody)
		argv = append([]string{testrepo.Program(t, "setpriv"), "--reuid", id, "--regid", id, "--clear-groups", "--pdeathsig", "INT"}, argv...)
	}
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), argv[0], argv[1:]...)
	cmd.Dir = s.dir
	return cmd
}

// A Database is one of a server's.
type Database struct {
	server *Server
	name   string
}

// Database makes an empty one.
func (s *Server) Database(t testing.TB) Database {
	name := fmt.Sprint("team", s.databases.Add(1))
	Database{s, "postgres"}.Exec(t, "CREATE DATABASE "+name)
	return Database{s, name}
}

// URL reaches the database as admin.
func (d Database) URL() string {
	return "postgres://admin@/" + d.name + "?port=" + port + "&host=" + url.QueryEscape(d.server.dir)
}

// Exec runs statements as admin, and returns the first column of the last row, as text.
func (d Database) Exec(t testing.TB, sql string) (last string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), d.URL())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	require.NoError(t, err)
	for _, result := range results {
		for _, row := range result.Rows {
			last = string(row[0])
		}
	}
	return last
}
