package changes

import (
	"context"
	"errors"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/worker/change"
)

// Affected finds the tests that the worktree's edits since a git revision can
// reach, and with run has their commands run where that is allowed.
func (w *Workflow) Affected(ctx context.Context, revision string, run bool) (*change.Affected, error) {
	snap, err := w.tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	before, err := snap.ChangedSince(ctx, revision)
	if errors.Is(err, snapshot.ErrRevision) {
		return nil, badRequest{err}
	} else if err != nil {
		return nil, err
	}
	found, err := w.affectedTests(ctx, snap, before)
	if err != nil {
		return nil, err
	}
	a := &change.Affected{
		Changed: len(before), Tests: append([]claim.Lead{}, found.Tests...),
		Commands: make([]change.Command, len(found.Commands)), Unmapped: append([]string{}, found.Unmapped...),
	}
	if commands := w.opts.Supervision.Commands; run && commands != nil {
		runs, err := commands.RunTests(ctx, snap, w.opts.Repository, found.Commands)
		if err != nil {
			return nil, err
		}
		for i, r := range runs {
			a.Commands[i] = change.Command{Status: r.Status, Reason: r.Reason, FailedTests: r.FailedTests, Failure: r.Failure, Skipped: r.Skipped}
		}
	}
	for i, plan := range found.Commands {
		plan.Argv = runner.Local(w.tree.Root(), plan.Cwd, plan.Argv)
		a.Commands[i].TestPlan = plan
	}
	for i, test := range a.Tests {
		a.Tests[i].Argv = runner.Local(w.tree.Root(), test.Cwd, test.Argv)
	}
	return a, nil
}

// affectedTests chooses the tests for some edits, whether they are the user's or a patch's. Before has each changed file's earlier content.
func (w *Workflow) affectedTests(ctx context.Context, now *snapshot.Snapshot, before map[string][]byte) (*query.Affected, error) {
	world, err := claim.World{}.Normalize()
	if err != nil {
		return nil, err
	}
	return w.opts.Validator.Affected(ctx, now, world, before)
}
