package command_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/command"
)

func TestMain(m *testing.M) { os.Exit(testrepo.WithGoCache(m).Run()) }

// A project is a repository, and a runner for it.
type project struct {
	*testrepo.Repo
	t    *testing.T
	opts command.Options
}

func newProject(t *testing.T, archive string) *project {
	repo := testrepo.New(t, archive)
	testrepo.Program(t, "bwrap")
	return &project{Repo: repo, t: t, opts: command.Options{Root: repo.Dir, RunsDir: filepath.Join(t.TempDir(), "runs")}}
}

func (p *project) snapshot() *snapshot.Snapshot {
	tree, err := snapshot.Open(p.t.Context(), p.Dir, &snapshot.Options{Sweep: true})
	require.NoError(p.t, err)
	p.t.Cleanup(func() { assert.NoError(p.t, tree.Close()) })
	snap, err := tree.Snapshot(p.t.Context())
	require.NoError(p.t, err)
	return snap
}

func (p *project) begin(plans ...claim.TestPlan) (*command.Session, *snapshot.Checkout) {
	checkout, err := p.snapshot().Checkout(p.t.Context(), p.opts.RunsDir)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { assert.NoError(p.t, checkout.Close()) })
	return command.New(p.opts).Begin(checkout, command.Scope{Repository: "repo", Route: "trace", Tests: plans}), checkout
}

func (p *project) run(s *command.Session, line string) command.Outcome {
	p.t.Helper()
	outcome, err := s.Run(p.t.Context(), command.Request{Command: line})
	require.NoError(p.t, err)
	return outcome
}

func always(decision approval.Decision) approval.Approver {
	return approval.ApproverFunc(func(context.Context, approval.Request) (approval.Decision, error) { return decision, nil })
}

// An expectation is a plan's argv, its status, and a part of its reason or its failure.
type expectation struct {
	argv   []string
	status claim.TestStatus
	reason string
}

// expect runs tests with trust, and checks that they leave nothing behind.
func (p *project) expect(runner string, expected ...expectation) {
	p.t.Helper()
	var plans []claim.TestPlan
	for _, e := range expected {
		plans = append(plans, claim.TestPlan{Runner: runner, Argv: e.argv, Cwd: "."})
	}
	p.opts.TrustTests = true
	snap, before := p.snapshot(), p.Git("status", "--porcelain", "--ignored")
	runs, err := command.New(p.opts).RunTests(p.t.Context(), snap, "repo", plans)
	require.NoError(p.t, err)
	for i, e := range expected {
		assert.Equal(p.t, e.status, runs[i].Status, "%v: %s", e.argv, runs[i].Reason)
		assert.Contains(p.t, runs[i].Reason+"\n"+strings.Join(runs[i].Failure, "\n"), e.reason, "%v", e.argv)
		assert.LessOrEqual(p.t, len(runs[i].Failure), 8)
		assert.EqualValues(p.t, snap.ID(), runs[i].Snapshot)
	}
	assert.Equal(p.t, before, p.Git("status", "--porcelain", "--ignored"))
	entries, err := os.ReadDir(p.opts.RunsDir)
	require.NoError(p.t, err)
	for _, entry := range entries {
		assert.False(p.t, entry.IsDir(), "%s is left", entry.Name())
	}
}
