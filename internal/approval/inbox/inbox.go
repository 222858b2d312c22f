// Package inbox has a repository's requests to run a command, for a person in any process to answer.
package inbox

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/lockfile"
)

// Attend records that somebody is watching, from when it returns until leave is called or ctx is done. A fault in between goes to failed.
func (i *Live) Attend(ctx context.Context, failed func(error)) (leave func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	inbox := announcingInbox{i, make(chan struct{}, 1)}
	ended, left := make(chan error, 1), make(chan struct{})
	go func() { ended <- approval.Watch(ctx, inbox, i.repository) }()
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

// Decide records a person's decision on a pending request of the repository.
func (i *Live) Decide(ctx context.Context, id string, digest approval.Digest, decision approval.Decision) error {
	request, err := i.Request(ctx, id)
	if err != nil {
		return err
	}
	if request.Repository != i.repository {
		return approval.ErrUnknown
	}
	if request.Source == approval.ByExit {
		return approval.ErrGone
	}
	return i.Answer(ctx, id, digest, decision, approval.ByInbox)
}

// A Live inbox notices that the process which waits for an answer has died. That
// process holds a lock for as long as it waits, and the system releases it on any exit.
type Live struct {
	approval.Inbox
	repository, lockDir, worktree string
	// held has the lock of each request of this process that is pending, by its ID.
	held sync.Map
}

// New returns the inbox of one worktree of a repository. The processes that share it must share lockDir.
func New(inbox approval.Inbox, repository, lockDir, worktree string) *Live {
	return &Live{Inbox: inbox, repository: repository, lockDir: lockDir, worktree: worktree}
}

func (i *Live) lockPath(id string) string { return filepath.Join(i.lockDir, "request-"+id) }

// PutRequest holds the request's lock until it is settled.
func (i *Live) PutRequest(ctx context.Context, request approval.Request) error {
	if request.Worktree = i.worktree; request.Decision == "" {
		lock, err := lockfile.Wait(ctx, i.lockPath(request.ID))
		if err != nil {
			return err
		}
		i.held.Store(request.ID, lock)
	}
	err := i.Inbox.PutRequest(ctx, request)
	if err != nil {
		i.release(request.ID)
	}
	return err
}

// Answer is called by the process that asked too, whoever decided.
func (i *Live) Answer(ctx context.Context, id string, digest approval.Digest, decision approval.Decision, source approval.Source) error {
	err := i.Inbox.Answer(ctx, id, digest, decision, source)
	if source != approval.ByInbox || err == nil || errors.Is(err, approval.ErrSettled) {
		i.release(id)
	}
	return err
}

func (i *Live) release(id string) {
	if lock, ok := i.held.LoadAndDelete(id); ok {
		_ = lock.(*lockfile.Lock).Remove() // the request is settled, so nobody looks at it again
	}
}

// Request returns a request, which it first cancels if the process that made it has died.
func (i *Live) Request(ctx context.Context, id string) (approval.Request, error) {
	request, err := i.Inbox.Request(ctx, id)
	if err != nil {
		return request, err
	}
	return i.cancelIfAbandoned(ctx, request)
}

// Requests does as [Live.Request] does for each.
func (i *Live) Requests(ctx context.Context, repository string, limit int) ([]approval.Request, error) {
	requests, err := i.Inbox.Requests(ctx, repository, limit)
	for j := 0; j < len(requests) && err == nil; j++ {
		requests[j], err = i.cancelIfAbandoned(ctx, requests[j])
	}
	return requests, err
}

func (i *Live) cancelIfAbandoned(ctx context.Context, request approval.Request) (approval.Request, error) {
	// A request with no worktree was not made through this type, and has no lock.
	if _, own := i.held.Load(request.ID); own || request.Decision != "" || request.Worktree == "" {
		return request, nil
	}
	lock, err := lockfile.Try(i.lockPath(request.ID))
	if lock == nil {
		return request, err
	}
	err = i.Inbox.Answer(ctx, request.ID, request.Digest, approval.Cancel, approval.ByExit)
	if errors.Is(err, approval.ErrSettled) {
		err = nil
	}
	if err := errors.Join(err, lock.Remove()); err != nil {
		return request, err
	}
	return i.Inbox.Request(ctx, request.ID)
}
