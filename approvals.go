package needle

import (
	"context"

	"github.com/needle/needle/approval"
)

// Attend makes the repository's workers, in any process, wait for [Needle.Answer]
// where they would be declined since there is nobody to ask. They do from when it
// returns until leave is called, or ctx is done. A fault in between goes to failed.
func (n *Needle) Attend(ctx context.Context, failed func(error)) (leave func(), err error) {
	return n.inbox.Attend(ctx, failed)
}

// Requests returns up to limit of the repository's requests to run a command: the pending ones, then the latest.
func (n *Needle) Requests(ctx context.Context, limit int) ([]approval.Request, error) {
	return n.inbox.Requests(ctx, n.gate.Repository(), limit)
}

// Answer records a person's decision on a pending request of the repository.
// The digest is that of the request as it was shown to them.
func (n *Needle) Answer(ctx context.Context, id string, digest approval.Digest, decision approval.Decision) error {
	return n.inbox.Decide(ctx, id, digest, decision)
}
