package store

import (
	"context"

	"github.com/needle/needle/claim"
)

// Runs keeps what came of running tests on this machine. It is no part of a
// [ClaimStore], since runs are never shared with a team.
type Runs interface {
	// Version differs from every earlier one once anything has changed that Runs would report.
	Version(ctx context.Context) (uint64, error)
	// PutRuns replaces any run of the same plan on the same snapshot. It leaves
	// out those that are only [claim.Located].
	PutRuns(ctx context.Context, repository string, runs []claim.TestRun) error
	// Runs returns the runs of some plans, on the latest few snapshots that each was run on.
	Runs(ctx context.Context, repository string, plans []claim.PlanID) ([]claim.TestRun, error)
}
