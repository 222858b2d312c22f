package worker_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/command"
)

// But for its fixture, this test uses only what a host can import.
func TestAHostsRoleWritesReadsAndRunsCommands(t *testing.T) {
	testrepo.Program(t, "bwrap")
	repo := testrepo.New(t, "-- a.txt --\nold\n")
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	defer func() { assert.NoError(t, tree.Close()) }()
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)

	var asked []string
	commands, err := command.New(repo.Dir, command.Options{Approver: approval.ApproverFunc(func(_ context.Context, r approval.Request) (approval.Decision, error) {
		asked = append(asked, r.Task+": "+r.Command)
		return approval.Accept, nil
	})})
	require.NoError(t, err)
	role := worker.Role{Task: "rewrite", Tools: func(s *worker.Session) []worker.Tool {
		return []worker.Tool{
			worker.NewTool("write", "", "{}", func(context.Context, worker.Call, struct{}) (string, error) {
				s.Edited("a.txt", []byte("new\n"))
				return "", os.WriteFile(filepath.Join(s.Checkout.Dir, "a.txt"), []byte("new\n"), 0o644)
			}),
			worker.NewTool("submit", "", "{}", func(context.Context, worker.Call, struct{}) (string, error) {
				s.Finish()
				return "", nil
			}),
		}
	}}
	model := player(func(call func(string, string) string) error {
		call("write", "{}")
		assert.Equal(t, "1\tnew\n", call("read", `{"path":"a.txt"}`))
		assert.Contains(t, call("run", `{"command":"sort a.txt"}`), "\nnew\n")
		call("submit", "{}")
		return nil
	})
	opts := &worker.Options{RunsDir: t.TempDir(), Commands: commands}
	_, err = worker.Perform(t.Context(), model, snap, role, opts)
	require.NoError(t, err)
	assert.Equal(t, []string{"rewrite: sort a.txt"}, asked)

	_, err = worker.Perform(t.Context(), model, snap, worker.Role{}, opts)
	assert.ErrorContains(t, err, "submit tool")
}
