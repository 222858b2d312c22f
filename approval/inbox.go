package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// Errors of [Inbox.Answer].
var (
	ErrUnknown  = errors.New("no such request")
	ErrSettled  = errors.New("the request has been answered, or has expired")
	ErrGone     = errors.New("the process that asked has ended")
	ErrMismatch = errors.New("the decision is for another argv, cwd or permissions")
)

// An Inbox records every request, and lets another process answer those that are pending.
type Inbox interface {
	// PutRequest records a new request, pending or decided.
	PutRequest(ctx context.Context, request Request) error
	// Request returns a request in its current state, or ErrUnknown.
	Request(ctx context.Context, id string) (Request, error)
	// Requests returns up to limit requests of a repository in their current state:
	// the pending ones, then the latest.
	Requests(ctx context.Context, repository string, limit int) ([]Request, error)
	// Answer applies [Request.Answered] to a request, atomically.
	Answer(ctx context.Context, id string, digest Digest, decision Decision, source Source) error
	// PutWatcher says until when a watcher counts as looking at a repository's requests.
	PutWatcher(ctx context.Context, repository, watcher string, until time.Time) error
	// Watched reports whether anybody is looking now.
	Watched(ctx context.Context, repository string) (bool, error)
}

// Answered returns the request with a decision, given for the digest that was
// shown. Only the first answer before the expiry counts.
func (r Request) Answered(digest Digest, decision Decision, source Source, now time.Time) (Request, error) {
	switch {
	case !decision.Valid():
		return r, errors.New("a decision is accept, decline or cancel")
	case digest != r.Digest || digest != r.Sum():
		return r, ErrMismatch
	case r.At(now).Decision != "":
		return r, ErrSettled
	}
	r.Decision, r.Source = decision, source
	return r, nil
}

// watchLease is how long a watcher that was killed still counts.
const watchLease = 6 * time.Second

// Watch makes a repository's requests wait for an answer from the inbox, until
// ctx is done. Call it only while a person can see them.
func Watch(ctx context.Context, inbox Inbox, repository string) error {
	watcher := rand.Text()
	ticker := time.NewTicker(watchLease / 3)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if err := inbox.PutWatcher(ctx, repository, watcher, time.Now().Add(watchLease)); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	return inbox.PutWatcher(context.WithoutCancel(ctx), repository, watcher, time.Unix(0, 0))
}
