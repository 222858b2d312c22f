// Package resolver answers needs from stored evidence, and has a worker find what is missing.
// Beside the evidence it gives findings, which are not verified, and leads, which prove nothing.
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
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/resolver/counters"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/resolver/team"
	"github.com/needle/needle/internal/resolver/testruns"
	"github.com/needle/needle/internal/resolver/work"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/internal/store/storecache"
	hostsnapshot "github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
)

// A Resolver serves evidence that is true at the moment of the call. It must be
// safe for concurrent use. A miss or a refusal is a [Result]; an error is a
// malformed need or a fault.
type Resolver interface {
	Resolve(ctx context.Context, need claim.Need) (*Result, error)
	// Submit validates and stores what the caller found. What is proved becomes evidence, and
	// what is neither proved nor disproved a finding. The result is what the proposal's need now gives.
	Submit(ctx context.Context, proposal claim.Proposal) (*Result, error)
}

// Options adjusts a [Standard] resolver. The zero value of each field is its default.
type Options struct {
	// Repository names the repository in the store, in place of the tree's own name for it.
	Repository string
	// Validator defaults to the built-in one.
	Validator certificate.Validator
	// Languages are read in addition to Go, unless Validator is the built-in one, which has its own.
	Languages []outline.Language
	// Supervisor finds what is missing. With none, only stored evidence is served.
	Supervisor worker.Supervisor
	// RunTests runs the tests of a need made by [claim.Need.Run] on an exact snapshot,
	// and returns one run for each plan, in order. With none, they stay located.
	RunTests func(ctx context.Context, snap *public.Snapshot, repository string, plans []claim.TestPlan) ([]claim.TestRun, error)
	// Runs keeps what came of running tests. With none, a run counts only for the call that made it.
	Runs store.Runs
	// Team is a store that others write to. It is asked for what is missing before a worker is, is sent what is
	// accepted, and is trusted for nothing. It should be a [store.Finder], and a [fmt.Stringer] that tells it from
	// other teams' stores. It is used only with Sharing, which must belong to the resolver's own store.
	Team    store.ClaimStore
	Sharing store.Sharing
	// Policy defaults to [NetValue].
	Policy Policy
	// LockDir is a folder through which processes avoid doing the same work at once.
	LockDir string
	Logger  *slog.Logger
	// Now is the clock, by which promotions expire.
	Now func() time.Time
}

// Standard is the built-in [Resolver], for one worktree. It has the gate decide, and between
// decisions gives work to the team, a worker or the test runner. None of those decides anything.
type Standard struct {
	gate     *gate.Gate
	findings *findings.Store
	intake   *work.Intake
	workers  *work.Dispatcher
	tests    *testruns.Runs
	counters *counters.Counters
	// team is nil if there is none.
	team *team.Sync
}

// New returns a resolver. Options may be nil. Call [Standard.Flush] before closing the store.
func New(source *hostsnapshot.Tree, claims store.ClaimStore, opts *Options) *Standard {
	o, tree := *cmp.Or(opts, &Options{}), (*snapshot.Tree)(source)
	if o.Policy == nil {
		o.Policy = NetValue
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Runs != nil {
		o.Runs = storecache.Runs(o.Runs)
	}
	logger := cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	g := &gate.Gate{
		Tree: tree, Store: claims, Now: o.Now,
		Checker: checker.New(o.Validator, cmp.Or(o.Repository, tree.Repository()), o.Languages...),
		Policy:  func(tokens, dependencies int) int { return o.Policy(Reuse{tokens, dependencies}) },
	}
	r := &Standard{gate: g, findings: findings.New(g), intake: work.NewIntake(g), counters: counters.New(claims, g.Repository(), o.Now, logger)}
	r.workers, r.tests = work.NewDispatcher(g, o.Supervisor, r.counters, o.LockDir), testruns.New(g.Repository(), o.RunTests, o.Runs)
	if o.Team != nil && o.Sharing != nil {
		r.team = team.New(team.Remote{Store: o.Team, Local: o.Sharing}, g, logger)
	}
	return r
}

// Resolve answers a need.
func (r *Standard) Resolve(ctx context.Context, need claim.Need) (result *Result, _ error) {
	q, err := r.gate.Prepare(need)
	if err != nil {
		return nil, err
	}
	if q.Need.IsQuestion() {
		result, err = r.answer(ctx, q.Need)
	} else {
		result, err = r.resolve(ctx, q)
	}
	if err != nil {
		return bypass(q.Need, err)
	}
	return result, nil
}

// resolve answers a need about a name. A hit is one decision, and each step that works is followed by one more.
func (r *Standard) resolve(ctx context.Context, q gate.Request) (*Result, error) {
	d, err := r.gate.Lookup(ctx, q)
	if err != nil {
		return nil, err
	}
	if r.team != nil && !d.Resolution.Hit() && d.Resolution != gate.Derived {
		defer r.team.Send(ctx)
		if d, err = r.askTeam(ctx, d); err != nil {
			return nil, err
		}
	}
	if r.workers.CanImprove(d) {
		if d, err = r.askWorker(ctx, d); err != nil {
			return nil, err
		}
	}
	c := call{Request: q, d: d}
	if q.Run {
		if c.d, c.ran, err = r.runTests(ctx, d); err != nil {
			return nil, err
		}
	}
	result, err := r.report(ctx, &c)
	r.counters.Count(c.d, c.proof, c.shown)
	return result, err
}

// Flush writes the counters that are still in memory.
func (r *Standard) Flush(ctx context.Context) error { return r.counters.Flush(ctx) }

// Share sends the team, if there is one, what was accepted here and has not been sent.
// A miss and a submission do so themselves, and a hit does not. Faults are logged.
func (r *Standard) Share(ctx context.Context) {
	if r.team != nil {
		r.team.Send(ctx)
	}
}

// bypass turns what keeps the resolver from deciding safely into a result. Anything else is a fault.
func bypass(need claim.Need, err error) (*Result, error) {
	switch {
	case errors.Is(err, snapshot.ErrChanged):
		return refusal(need, Bypass, fmt.Sprintf("the source keeps changing (%v); ask again once the edits are done", err)), nil
	case errors.Is(err, snapshot.ErrTooLarge):
		return refusal(need, Bypass, fmt.Sprintf("%v, and it may contain the subject; narrow the scope, or have git ignore the file", err)), nil
	default:
		return nil, err
	}
}
