// Package resolver answers needs from stored evidence, and has a worker find what is missing.
//
// Evidence leaves through one gate, whether it came from memory, from the store
// or just now from a worker. The gate checks its definitions, its world, its
// freshness, contradictions, the mode of its claims and the plan's net value.
// Whatever cannot be shown is not served.
package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
)

// A Resolver serves evidence that holds at the moment of the call. It must be
// safe for concurrent use. A miss or a refusal is a [Result]; an error is a
// malformed need or a fault.
type Resolver interface {
	Resolve(ctx context.Context, need claim.Need) (*Result, error)
	// Submit validates and stores evidence that the caller found. If it is
	// accepted, the result is what resolving the proposal's need now gives.
	Submit(ctx context.Context, proposal claim.Proposal) (*Result, error)
}

// Options adjusts a [Standard] resolver. The zero value of each field is its default.
type Options struct {
	// Repository names the repository in the store, in place of the tree's own name for it.
	Repository string
	// Validator defaults to one that reads Go.
	Validator certificate.Validator
	// Supervisor finds what is missing. With none, only stored evidence is served.
	Supervisor worker.Supervisor
	// Tests runs the tests of a need made by [claim.Need.Run]. With none, they stay located.
	Tests TestRunner
	// Runs keeps what came of running tests. With none, a run counts only for the call that made it.
	Runs store.Runs
	// Team is asked for what is missing before a worker is, and is sent what is accepted.
	Team *Team
	// Policy defaults to [NetValue].
	Policy Policy
	// LockDir is a folder through which processes avoid doing the same work at once.
	LockDir string
	Logger  *slog.Logger
	// Now is the clock, by which promotions expire.
	Now func() time.Time
}

// Standard is the built-in [Resolver], for one worktree.
type Standard struct {
	tree       *snapshot.Tree
	store      store.ClaimStore
	repository string
	validator  certificate.Validator
	supervisor worker.Supervisor
	runs       *testRuns
	team       *Team
	policy     Policy
	logger     *slog.Logger
	now        func() time.Time
	flights    flights
	counters   *Counters
}

// New returns a resolver. Options may be nil. Call [Counters.Flush] before closing the store.
func New(tree *snapshot.Tree, claims store.ClaimStore, opts *Options) *Standard {
	o := *cmp.Or(opts, &Options{})
	if o.Validator == nil {
		o.Validator = certificate.New()
	}
	if o.Policy == nil {
		o.Policy = NetValue
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Runs != nil {
		o.Runs = store.CacheRuns(o.Runs)
	}
	r := &Standard{
		tree: tree, store: claims, repository: cmp.Or(o.Repository, tree.Repository()),
		validator: o.Validator, supervisor: o.Supervisor, policy: o.Policy, now: o.Now,
		team:   o.Team,
		logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), flights: flights{dir: o.LockDir},
	}
	r.runs = &testRuns{gate: r, repository: r.repository, runner: o.Tests, store: o.Runs}
	r.counters = &Counters{store: claims, repository: r.repository, now: r.now, logger: r.logger}
	return r
}

// Repository returns the name under which the worktree's records are stored.
func (r *Standard) Repository() string { return r.repository }

// Counters returns what counts the resolver's work.
func (r *Standard) Counters() *Counters { return r.counters }

// Resolve answers a need.
func (r *Standard) Resolve(ctx context.Context, need claim.Need) (*Result, error) {
	need.Subject = need.Subject.Under(r.tree.Root())
	need, run := withoutRun(need)
	need, err := need.Normalize()
	if err != nil {
		return nil, err
	}
	d, err := r.decide(ctx, need, nil)
	if err == nil && r.team != nil && !d.resolution.Hit() {
		defer r.Share(ctx)
		d, err = r.askTeam(ctx, d)
	}
	if err == nil && r.canWork(d) {
		d, err = r.work(ctx, d)
	}
	if err == nil && run {
		d, err = r.runs.execute(ctx, d)
	}
	if err != nil {
		return bypass(need, err)
	}
	defer r.counters.count(ctx, d)
	return r.result(ctx, d)
}

// Submit validates and stores a proposal.
func (r *Standard) Submit(ctx context.Context, proposal claim.Proposal) (*Result, error) {
	proposal, err := proposal.Under(r.tree.Root()).Normalize()
	if err != nil {
		return refusal(proposal.Need(), Rejected, err.Error()), nil
	}
	need, err := proposal.Need().Normalize()
	if err != nil {
		return nil, err
	}
	attempt := claim.Attempt{Profile: claim.Profile{Worker: "submit"}, Started: r.now(), Outcome: claim.Accepted}
	var d *decision
	certificates, err := steadily(ctx, r.tree, func(snap *snapshot.Snapshot) (_ []*certificate.Certificate, err error) {
		if d, err = r.decideOn(ctx, snap, need, nil); err != nil || d.resolution == Ambiguous {
			return nil, err
		}
		attempt.Snapshot = snap.ID()
		return r.validator.Validate(ctx, snap, r.repository, proposal)
	})
	if rejection, ok := errors.AsType[*certificate.Rejection](err); ok {
		return refusal(need, Rejected, rejection.Reason), nil
	}
	if err == nil && d.resolution != Ambiguous {
		defer r.Share(ctx)
		if err = r.record(ctx, need, attempt, certificates); err == nil {
			d, err = r.reconsider(ctx, d.snap, need)
		}
	}
	if err != nil {
		return bypass(need, err)
	}
	return r.result(ctx, d)
}

func (r *Standard) record(ctx context.Context, need claim.Need, attempt claim.Attempt, certificates []*certificate.Certificate) error {
	attempt.Repository, attempt.Request = r.repository, need.ID(r.repository)
	attempt.Route, attempt.Subject = need.Route, need.Subject
	// A validator that wraps another has its certificates made by the inner one.
	for i, c := range certificates {
		certificates[i] = new(*c)
		certificates[i].Validator = r.validator.Definition()
	}
	return r.store.Put(ctx, attempt, certificates)
}

// maxLooks bounds how often a call starts again because a file changed under it.
const maxLooks = 5

// steadily runs f on the current snapshot, and again if a file that it read was being edited.
func steadily[T any](ctx context.Context, tree *snapshot.Tree, f func(*snapshot.Snapshot) (T, error)) (result T, err error) {
	for range maxLooks {
		var snap *snapshot.Snapshot
		if snap, err = tree.Snapshot(ctx); err != nil {
			break
		}
		if result, err = f(snap); !errors.Is(err, snapshot.ErrChanged) {
			break
		}
	}
	return result, err
}

// bypass turns what keeps the resolver from deciding safely into a result. Anything else is a fault.
func bypass(need claim.Need, err error) (*Result, error) {
	switch {
	case errors.Is(err, snapshot.ErrChanged):
		return refusal(need, Bypass, fmt.Sprintf("the source keeps changing (%v); ask again when it is still", err)), nil
	case errors.Is(err, snapshot.ErrTooLarge):
		return refusal(need, Bypass, fmt.Sprintf("%v, and it may hold the subject; narrow the scope, or have git ignore the file", err)), nil
	default:
		return nil, err
	}
}
