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
	"slices"
	"time"

	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/internal/storecache"
	"github.com/needle/needle/snapshot/outline"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	isnapshot "github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot"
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

// Standard is the built-in [Resolver], for one worktree. It is the gate, and each other job is a type of its own.
type Standard struct {
	tree       *isnapshot.Tree
	store      store.ClaimStore
	repository string
	rules      *checker.Checker
	validator  certificate.Validator
	policy     Policy
	logger     *slog.Logger
	now        func() time.Time

	subjects  subjects
	intake    intake
	questions questions
	findings  *findings
	work      *dispatcher
	runs      *testRuns
	counters  *Counters
	// team is nil if there is none.
	team *teamSync
}

// New returns a resolver. Options may be nil. Call [Counters.Flush] before closing the store.
func New(source *snapshot.Tree, claims store.ClaimStore, opts *Options) *Standard {
	o, tree := *cmp.Or(opts, &Options{}), (*isnapshot.Tree)(source)
	rules := checker.New(o.Validator, cmp.Or(o.Repository, tree.Repository()), o.Languages...)
	if o.Policy == nil {
		o.Policy = NetValue
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Runs != nil {
		o.Runs = storecache.Runs(o.Runs)
	}
	r := &Standard{
		tree: tree, store: claims, repository: cmp.Or(o.Repository, tree.Repository()),
		validator: rules.Validator, rules: rules, policy: o.Policy, now: o.Now,

		logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	if o.Team != nil {
		r.team = &teamSync{o.Team, r}
	}
	r.work = &dispatcher{gate: r, supervisor: o.Supervisor, turns: turns{dir: o.LockDir}}
	r.findings = &findings{tree: tree, store: claims, repository: r.repository, rules: r.rules}
	r.subjects, r.intake, r.questions = subjects{r}, intake{r}, questions{r}
	r.runs = &testRuns{gate: r, repository: r.repository, runner: o.Tests, store: o.Runs}
	r.counters = &Counters{store: claims, repository: r.repository, now: r.now, logger: r.logger}
	return r
}

// Repository returns the name under which the worktree's records are stored.
func (r *Standard) Repository() string { return r.repository }

// Counters returns what counts the resolver's work.
func (r *Standard) Counters() *Counters { return r.counters }

// A request is a normalised need, less what no certificate covers.
type request struct {
	need claim.Need
	// uses and run are set if the need asked for uses, and for its tests to be run.
	uses, run bool
	// anyKind is set if the subject's kind was left for its shape to decide.
	anyKind bool
	// submitted is set if the need is that of a proposal which has just been kept.
	submitted bool
}

func (r *Standard) prepare(need claim.Need) (q request, err error) {
	need.Subject, q.anyKind = evidence.SubjectUnder(r.tree.Root(), need.Subject), need.Subject.Kind == ""
	need, q.run = withoutRun(need)
	if q.need, err = need.Normalize(); err == nil && !q.need.IsQuestion() && wants(q.need.Obligations, claim.Uses) {
		q.uses, q.need.Obligations = true, slices.DeleteFunc(q.need.Obligations, func(o claim.Obligation) bool { return o.Predicate == claim.Uses })
	}
	return q, err
}

// Resolve answers a need.
func (r *Standard) Resolve(ctx context.Context, need claim.Need) (*Result, error) {
	q, err := r.prepare(need)
	if err != nil {
		return nil, err
	}
	if q.need.IsQuestion() {
		return r.questions.answer(ctx, q.need)
	}
	d, err := r.subjects.decide(ctx, q)
	if err == nil && r.team != nil && !d.resolution.Hit() && d.resolution != Derived {
		defer r.Share(ctx)
		d, err = r.team.ask(ctx, d)
	}
	if err == nil && r.work.canWork(d) {
		d, err = r.work.fill(ctx, d)
	}
	if err == nil && q.run && q.need.All {
		err = r.withAllTests(ctx, d)
	}
	if err == nil && q.run {
		d, err = r.runs.execute(ctx, d)
	}
	var result *Result
	if err == nil {
		defer r.counters.count(ctx, d)
		result, err = r.reply(ctx, q, d)
	}
	if err != nil {
		return bypass(q.need, err)
	}
	return result, nil
}

// maxTries bounds how often a call starts again because a file changed under it.
const maxTries = 5

// onSnapshot runs f on the current snapshot, and again if a file that it read was being edited.
func onSnapshot[T any](ctx context.Context, tree *isnapshot.Tree, f func(*isnapshot.Snapshot) (T, error)) (result T, err error) {
	for range maxTries {
		var snap *isnapshot.Snapshot
		if snap, err = tree.Snapshot(ctx); err != nil {
			break
		}
		if result, err = f(snap); !errors.Is(err, isnapshot.ErrChanged) {
			break
		}
	}
	return result, err
}

// bypass turns what keeps the resolver from deciding safely into a result. Anything else is a fault.
func bypass(need claim.Need, err error) (*Result, error) {
	switch {
	case errors.Is(err, isnapshot.ErrChanged):
		return refusal(need, Bypass, fmt.Sprintf("the source keeps changing (%v); ask again when it is still", err)), nil
	case errors.Is(err, isnapshot.ErrTooLarge):
		return refusal(need, Bypass, fmt.Sprintf("%v, and it may hold the subject; narrow the scope, or have git ignore the file", err)), nil
	default:
		return nil, err
	}
}
