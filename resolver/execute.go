package resolver

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
)

// A TestRunner runs validated plans on an exact snapshot, and returns one run for each, in order.
type TestRunner interface {
	RunTests(ctx context.Context, snap *snapshot.Snapshot, repository string, plans []claim.TestPlan) ([]claim.TestRun, error)
}
