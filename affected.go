package needle

import (
	"context"

	"github.com/needle/needle/worker/change"
)

// Affected returns the tests that the edits since a git revision can reach, committed
// or not, and a few commands that run them all. The revision defaults to HEAD; one that
// git does not know is a [change.ErrBadRequest]. With run, the commands are run in the
// sandbox where that is allowed. A change's tests are chosen in the same way.
func (n *Needle) Affected(ctx context.Context, base string, run bool) (*change.Affected, error) {
	return n.changes.Affected(ctx, base, run)
}
