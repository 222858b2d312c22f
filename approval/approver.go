package approval

import "context"

// An Approver asks a person about a request. Its context ends when the request
// expires, or is answered elsewhere. It must be safe for concurrent use.
type Approver interface {
	Approve(ctx context.Context, request Request) (Decision, error)
}

// ApproverFunc makes a function an [Approver].
type ApproverFunc func(ctx context.Context, request Request) (Decision, error)

// Approve calls f.
func (f ApproverFunc) Approve(ctx context.Context, request Request) (Decision, error) {
	return f(ctx, request)
}
