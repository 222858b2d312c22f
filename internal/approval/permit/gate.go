// Package permit decides whether a command may run. A [Policy] parses a command line to one argv, and
// classifies it. A [Gate] decides: by the policy where that suffices, and else by asking a person.
package permit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/needle/needle/approval"
)

const defaultAnswerTimeout = 120 * time.Second

// pollInterval is how often the inbox is read for another process's answer.
const pollInterval = 100 * time.Millisecond

// A Gate decides requests. The zero value accepts inspections, and declines the rest.
type Gate struct {
	Approver approval.Approver
	Inbox    approval.Inbox
	// TrustTests accepts declared tests without asking.
	TrustTests bool
	// AnswerTimeout is how long a person has to answer. It defaults to 120 seconds.
	AnswerTimeout time.Duration
}

// Decide records and decides a request that a [Policy] classified. One that is
// not within its asker's budget is declined.
func (g Gate) Decide(ctx context.Context, r approval.Request, withinBudget bool) (*Result, error) {
	r.ID, r.Digest, r.Asked = rand.Text(), r.Sum(), time.Now()
	r.Expires = r.Asked.Add(cmp.Or(g.AnswerTimeout, defaultAnswerTimeout))
	r.Decision, r.Source = g.byRule(r.Class, withinBudget)
	if r.Decision == "" {
		canAsk, err := g.canAsk(ctx, r.Repository)
		if err != nil {
			return nil, err
		}
		if !canAsk {
			r.Decision, r.Source = approval.Decline, approval.ByAbsence
		}
	}
	if g.Inbox != nil {
		if err := g.Inbox.PutRequest(ctx, r); err != nil {
			return nil, err
		}
	}
	if r.Decision != "" {
		return &Result{request: r}, nil
	}
	decision, source, fault := g.await(ctx, r)
	r, err := g.record(context.WithoutCancel(ctx), r, decision, source)
	if err = cmp.Or(fault, err); err != nil {
		return nil, err
	}
	return &Result{request: r}, nil
}

// byRule returns no decision where a person has to make it.
func (g Gate) byRule(class approval.Class, withinBudget bool) (approval.Decision, approval.Source) {
	switch {
	case class != approval.Inspection && class != approval.Test && class != approval.Unrecognized:
		return approval.Decline, approval.ByPolicy
	case !withinBudget:
		return approval.Decline, approval.ByBudget
	case class == approval.Inspection:
		return approval.Accept, approval.ByPolicy
	case class == approval.Test && g.TrustTests:
		return approval.Accept, approval.ByTrust
	default:
		return "", ""
	}
}

func (g Gate) canAsk(ctx context.Context, repository string) (bool, error) {
	if g.Approver != nil || g.Inbox == nil {
		return g.Approver != nil, nil
	}
	return g.Inbox.Watched(ctx, repository)
}

// await returns the first answer. With a fault it still returns a decision to record.
func (g Gate) await(ctx context.Context, r approval.Request) (approval.Decision, approval.Source, error) {
	asking, stop := context.WithDeadline(ctx, r.Expires)
	defer stop()
	replies := g.ask(asking, r)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for asking.Err() == nil {
		select {
		case <-asking.Done():
		case reply := <-replies:
			if asking.Err() == nil {
				return reply.decision, approval.ByApprover, reply.err
			}
		case <-poll.C:
			if decision, source, err := g.pollInbox(context.WithoutCancel(ctx), r); decision != "" {
				return decision, source, err
			}
		}
	}
	if ctx.Err() != nil {
		return approval.Cancel, approval.ByCaller, context.Cause(ctx)
	}
	return approval.Decline, approval.ByExpiry, nil
}

type reply struct {
	decision approval.Decision
	err      error
}

// ask calls the approver in a goroutine, so that one which ignores its context cannot delay the expiry.
func (g Gate) ask(ctx context.Context, r approval.Request) <-chan reply {
	if g.Approver == nil {
		return nil
	}
	replies := make(chan reply, 1)
	r.Argv = slices.Clone(r.Argv)
	go func() {
		switch decision, err := g.Approver.Approve(ctx, r); {
		case err != nil:
			replies <- reply{approval.Decline, fmt.Errorf("asking for approval: %w", err)}
		case !decision.Valid():
			replies <- reply{approval.Decline, fmt.Errorf("the approver answered %q; a decision is accept, decline or cancel", decision)}
		default:
			replies <- reply{decision, nil}
		}
	}()
	return replies
}

// pollInbox returns the inbox's answer, or a decline if its last watcher has gone.
func (g Gate) pollInbox(ctx context.Context, r approval.Request) (approval.Decision, approval.Source, error) {
	if g.Inbox == nil {
		return "", "", nil
	}
	stored, err := g.Inbox.Request(ctx, r.ID)
	if err != nil {
		return approval.Decline, approval.ByInbox, err
	}
	if stored.Decision != "" {
		return stored.Decision, stored.Source, nil
	}
	if canAsk, err := g.canAsk(ctx, r.Repository); !canAsk {
		return approval.Decline, approval.ByAbsence, err
	}
	return "", "", nil
}

// record stores a decision. An answer that reached the inbox first wins.
func (g Gate) record(ctx context.Context, r approval.Request, decision approval.Decision, source approval.Source) (approval.Request, error) {
	r.Decision, r.Source = decision, source
	if g.Inbox == nil {
		return r, nil
	}
	err := g.Inbox.Answer(ctx, r.ID, r.Digest, decision, source)
	if errors.Is(err, approval.ErrSettled) {
		var first approval.Request
		first, err = g.Inbox.Request(ctx, r.ID)
		r.Decision, r.Source = first.Decision, first.Source
	}
	return r, err
}

// Errors of [Result.Use], besides [approval.ErrMismatch].
var (
	ErrUsed    = errors.New("the decision has been used")
	ErrRefused = errors.New("the command was not accepted")
)

// A Result is a decided request.
type Result struct {
	request approval.Request
	used    atomic.Bool
}

// Request returns the record, with its decision and source.
func (r *Result) Request() approval.Request { return r.request }

// Use spends an acceptance on the payload that is about to run.
func (r *Result) Use(payload approval.Payload) error {
	switch {
	case r.request.Decision != approval.Accept:
		return ErrRefused
	case payload.Sum() != r.request.Digest:
		return approval.ErrMismatch
	case r.used.Swap(true):
		return ErrUsed
	}
	return nil
}
