package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"
)

const defaultPatience = 120 * time.Second

// pollInterval is how often the inbox is read for another process's answer.
const pollInterval = 100 * time.Millisecond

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

// A Gate decides requests. The zero value accepts inspections, and declines the rest.
type Gate struct {
	Approver Approver
	Inbox    Inbox
	// TrustTests accepts declared tests without asking.
	TrustTests bool
	// Patience is how long a person has to answer. It defaults to 120 seconds.
	Patience time.Duration
}

// Decide records and decides a request that a [Policy] classified. One that is
// not within its asker's budget is declined.
func (g Gate) Decide(ctx context.Context, r Request, withinBudget bool) (*Ruling, error) {
	r.ID, r.Digest, r.Asked = rand.Text(), r.Sum(), time.Now()
	r.Expires = r.Asked.Add(cmp.Or(g.Patience, defaultPatience))
	r.Decision, r.Source = g.byRule(r.Class, withinBudget)
	if r.Decision == "" {
		attended, err := g.attended(ctx, r.Repository)
		if err != nil {
			return nil, err
		}
		if !attended {
			r.Decision, r.Source = Decline, ByAbsence
		}
	}
	if g.Inbox != nil {
		if err := g.Inbox.PutRequest(ctx, r); err != nil {
			return nil, err
		}
	}
	if r.Decision != "" {
		return &Ruling{request: r}, nil
	}
	decision, source, fault := g.await(ctx, r)
	r, err := g.settle(context.WithoutCancel(ctx), r, decision, source)
	if err = cmp.Or(fault, err); err != nil {
		return nil, err
	}
	return &Ruling{request: r}, nil
}

// byRule returns no decision where a person has to make it.
func (g Gate) byRule(class Class, withinBudget bool) (Decision, Source) {
	switch {
	case class != Inspection && class != Test && class != Unrecognized:
		return Decline, ByPolicy
	case !withinBudget:
		return Decline, ByBudget
	case class == Inspection:
		return Accept, ByPolicy
	case class == Test && g.TrustTests:
		return Accept, ByTrust
	default:
		return "", ""
	}
}

func (g Gate) attended(ctx context.Context, repository string) (bool, error) {
	if g.Approver != nil || g.Inbox == nil {
		return g.Approver != nil, nil
	}
	return g.Inbox.Watched(ctx, repository)
}

// await returns the first answer. With a fault it still returns a decision to record.
func (g Gate) await(ctx context.Context, r Request) (Decision, Source, error) {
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
				return reply.decision, ByApprover, reply.err
			}
		case <-poll.C:
			if decision, source, err := g.look(context.WithoutCancel(ctx), r); decision != "" {
				return decision, source, err
			}
		}
	}
	if ctx.Err() != nil {
		return Cancel, ByCaller, context.Cause(ctx)
	}
	return Decline, ByExpiry, nil
}

type reply struct {
	decision Decision
	err      error
}

// ask runs the approver aside, so that one which ignores its context cannot hold off the expiry.
func (g Gate) ask(ctx context.Context, r Request) <-chan reply {
	if g.Approver == nil {
		return nil
	}
	replies := make(chan reply, 1)
	r.Argv = slices.Clone(r.Argv)
	go func() {
		switch decision, err := g.Approver.Approve(ctx, r); {
		case err != nil:
			replies <- reply{Decline, fmt.Errorf("asking for approval: %w", err)}
		case !decision.Valid():
			replies <- reply{Decline, fmt.Errorf("the approver answered %q; a decision is accept, decline or cancel", decision)}
		default:
			replies <- reply{decision, nil}
		}
	}()
	return replies
}

// look returns the inbox's answer, or a decline if its last watcher has gone.
func (g Gate) look(ctx context.Context, r Request) (Decision, Source, error) {
	if g.Inbox == nil {
		return "", "", nil
	}
	stored, err := g.Inbox.Request(ctx, r.ID)
	if err != nil {
		return Decline, ByInbox, err
	}
	if stored.Decision != "" {
		return stored.Decision, stored.Source, nil
	}
	if attended, err := g.attended(ctx, r.Repository); !attended {
		return Decline, ByAbsence, err
	}
	return "", "", nil
}

// settle records a decision. An answer that reached the inbox first stands.
func (g Gate) settle(ctx context.Context, r Request, decision Decision, source Source) (Request, error) {
	r.Decision, r.Source = decision, source
	if g.Inbox == nil {
		return r, nil
	}
	err := g.Inbox.Answer(ctx, r.ID, r.Digest, decision, source)
	if errors.Is(err, ErrSettled) {
		var first Request
		first, err = g.Inbox.Request(ctx, r.ID)
		r.Decision, r.Source = first.Decision, first.Source
	}
	return r, err
}
