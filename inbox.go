package needle

import (
	"context"
	"errors"
	"time"

	"github.com/needle/needle/approval"
)

// Attend makes the repository's workers, in any process, wait for [Needle.Answer]
// where they would be declined for want of anybody to ask. They do from when it
// returns until leave is called, or ctx is done. A fault in between goes to failed.
func (n *Needle) Attend(ctx context.Context, failed func(error)) (leave func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	inbox := announcingInbox{n.inbox, make(chan struct{}, 1)}
	ended, left := make(chan error, 1), make(chan struct{})
	go func() { ended <- approval.Watch(ctx, inbox, n.standard.Repository()) }()
	select {
	case <-inbox.watching:
	case err := <-ended:
		defer cancel()
		return nil, errors.Join(err, ctx.Err())
	}
	go func() {
		defer close(left)
		if err := <-ended; err != nil {
			failed(err)
		}
	}()
	return func() { cancel(); <-left }, nil
}

// An announcingInbox says when a watcher has been recorded.
type announcingInbox struct {
	approval.Inbox
	watching chan struct{}
}

func (i announcingInbox) PutWatcher(ctx context.Context, repository, watcher string, until time.Time) error {
	err := i.Inbox.PutWatcher(ctx, repository, watcher, until)
	if err == nil && len(i.watching) == 0 {
		i.watching <- struct{}{}
	}
	return err
}

// Requests returns up to limit of the repository's requests to run a command: the pending ones, then the latest.
func (n *Needle) Requests(ctx context.Context, limit int) ([]approval.Request, error) {
	return n.inbox.Requests(ctx, n.standard.Repository(), limit)
}

// Answer records a person's decision on a pending request of the repository.
// The digest is that of the request as it was shown to them.
func (n *Needle) Answer(ctx context.Context, id string, digest approval.Digest, decision approval.Decision) error {
	request, err := n.inbox.Request(ctx, id)
	if err != nil {
		return err
	}
	if request.Repository != n.standard.Repository() {
		return approval.ErrUnknown
	}
	return n.inbox.Answer(ctx, id, digest, decision, approval.ByInbox)
}
