// Package work has a worker find what the store lacks, and sorts any proposal into certificates and a finding.
package work

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/counters"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
)

// A Dispatcher has a worker find what the store lacks, once for any number of callers, and stores what that is worth.
type Dispatcher struct {
	gate     *gate.Gate
	intake   *Intake
	findings *findings.Store
	counters *counters.Counters
	// supervisor may be nil.
	supervisor worker.Supervisor
	locks      requestLocks
}

// NewDispatcher returns the dispatcher of a supervisor, which may be nil. Processes that share lockDir do no work twice.
func NewDispatcher(g *gate.Gate, supervisor worker.Supervisor, counted *counters.Counters, lockDir string) *Dispatcher {
	return &Dispatcher{gate: g, intake: NewIntake(g), findings: findings.New(g), counters: counted, supervisor: supervisor, locks: requestLocks{dir: lockDir}}
}

// HasModel reports whether the worker may be a model, and so is costly to run again.
func (w *Dispatcher) HasModel() bool {
	return w.supervisor != nil && !w.supervisor.Describe().Mechanical()
}

// Lock waits until nobody else works on a decision's need. It reports whether somebody has done so since the decision was made.
func (w *Dispatcher) Lock(ctx context.Context, d *gate.Decision) (unlock func(), outdated bool, _ error) {
	shared := d.Need
	shared.Subject = d.Identity.Subject
	unlock, err := w.locks.lock(ctx, ids.Request(shared, w.gate.Repository()), func() { outdated = true })
	if err != nil {
		return nil, false, err
	}
	// Another caller may also have come and gone.
	entries, err := w.gate.Store.Candidates(ctx, w.gate.Repository(), shared.Subject.Word())
	if err != nil {
		unlock()
		return nil, false, err
	}
	return unlock, outdated || !slices.EqualFunc(entries, d.Entries, func(a, b *store.Entry) bool { return a.Revision == b.Revision }), nil
}

// Find has the worker look for what a decision lacks, and stores what that gives. The worker does not run
// if it is known to fail, or if its best answer is kept as a finding.
func (w *Dispatcher) Find(ctx context.Context, d *gate.Decision) (_ claim.Attempt, ran bool, _ error) {
	if kept, err := w.alreadyAnswered(ctx, d); kept || err != nil {
		return claim.Attempt{}, false, err
	}
	return w.run(ctx, w.task(d, w.obligationsFor(d)))
}

// CanImprove reports whether a worker could better a decision.
func (w *Dispatcher) CanImprove(d *gate.Decision) bool {
	return d.CanImprove() && len(w.obligationsFor(d)) > 0
}

// obligationsFor returns the obligations to give a worker: those that are missing. If none is, and
// a model has to meet a constraint, it is given the last, since it needs some evidence to meet it with.
func (w *Dispatcher) obligationsFor(d *gate.Decision) []claim.Obligation {
	if w.supervisor == nil || d.Need.CacheOnly {
		return nil
	}
	described, wanted := w.supervisor.Describe(), d.Plan.Missing()
	if all := d.Need.Obligations; len(wanted) == 0 && len(all) > 0 && d.Need.Constraint != "" && !described.Mechanical() {
		wanted = all[len(all)-1:]
	}
	return lists.Filter(wanted, func(o claim.Obligation) bool { return described.Offers(o.Predicate) })
}

// alreadyAnswered reports whether a model's best for this very need is kept as a finding that may still be shown.
func (w *Dispatcher) alreadyAnswered(ctx context.Context, d *gate.Decision) (bool, error) {
	if !w.HasModel() {
		return false, nil
	}
	found, err := w.findings.About(ctx, d.Snap, d.Need.Subject, d.Identity, false)
	return slices.ContainsFunc(found, func(r *findings.Checked) bool {
		return r.Fresh() && r.Request == d.Request && d.Need.Constraint == ""
	}), err
}

// CanAnswer reports whether there is a worker for free text.
func (w *Dispatcher) CanAnswer(need claim.Need) bool {
	return w.HasModel() && !need.CacheOnly
}

// Answer has the worker answer a question, and notes in a decision how that went.
func (w *Dispatcher) Answer(ctx context.Context, s findings.Search, d *gate.Decision) error {
	need := s.Need
	need.Obligations = []claim.Obligation{claim.ImplementationLocation.Obligation()}
	release, err := w.locks.lock(ctx, ids.Request(need, w.gate.Repository()), func() {})
	if err != nil {
		return err
	}
	defer release()
	s, err = gate.OnSnapshot(ctx, w.gate.Tree, func(snap *snapshot.Snapshot) (_ findings.Search, err error) {
		s.Snap = snap
		s.Found, err = w.findings.Fitting(ctx, snap, s.Question, s.Leads)
		return s, err
	})
	if d.Resolution, d.Reason = findings.ResolutionOf(s.Found); err != nil || findings.Answered(s.Found) {
		return err
	}
	task := worker.Task{Repository: w.gate.Repository(), Need: need, Missing: need.Obligations, Hints: s.Leads,
		Identity: &certificate.Identity{Subject: need.Subject}, Root: w.gate.Tree.Root()}
	var likely []snapshot.File
	for _, lead := range s.Leads {
		if file, ok := s.Snap.File(lead.Path); ok {
			likely = append(likely, file)
		}
	}
	task.Snapshot = public.Of(s.Snap.Retaining(likely...))
	attempt, ran, err := w.run(ctx, task)
	if ran {
		d.WorkerRuns = 1
	}
	if attempt.Outcome != claim.Accepted {
		d.Reason = cmp.Or(attempt.Reason, d.Reason)
	}
	return err
}

// run makes an attempt at a task and records it, unless the same attempt is known to fail.
func (w *Dispatcher) run(ctx context.Context, task worker.Task) (_ claim.Attempt, ran bool, _ error) {
	request := ids.Request(task.Need, w.gate.Repository())
	key := ids.Attempt(request, task.Missing, task.Snapshot.ID(), w.supervisor.Describe().Profile, w.gate.Checker.Version())
	attempt, err := w.gate.Store.Failure(ctx, key)
	if !errors.Is(err, store.ErrNotFound) {
		return attempt, false, err
	}
	attempt, assessed, fault := w.attempt(ctx, task)
	if fault != nil && !evidence.ByModel(attempt.Profile, attempt.Usage.Tokens()) {
		return attempt, true, fault
	}
	// With no key, an attempt is on record but is not remembered as a failure.
	if attempt.Snapshot, attempt.Request = task.Snapshot.ID(), request; fault == nil && attempt.Outcome != claim.Overtaken && assessed.Finding == nil {
		attempt.Key = key
	}
	if fault != nil {
		w.counters.CountFailedRun()
	}
	// What was paid for is kept, even if the caller has stopped waiting.
	ctx = context.WithoutCancel(ctx)
	// A finding stands in for another run only if it has what the evidence lacks.
	origin := attempt
	if assessed.Finding != nil && len(assessed.Certificates) > 0 && len(assessed.Finding.Unproved) == 0 {
		origin.Request = claim.RequestID{}
	}
	_, err = w.findings.Keep(ctx, assessed.Finding, origin)
	return attempt, true, errors.Join(fault, err, w.gate.Record(ctx, task.Need, attempt, assessed.Certificates))
}

// attempt runs the worker once. It returns certificates only if they satisfy something that was missing.
func (w *Dispatcher) attempt(ctx context.Context, task worker.Task) (claim.Attempt, Assessment, error) {
	var a Assessment
	overtaken := false
	attempt, err := w.supervisor.Run(ctx, task, func(ctx context.Context, seen *public.Snapshot, p claim.Proposal) (err error) {
		p = evidence.ProposalUnder(w.gate.Tree.Root(), p)
		// A proposal is checked by the source that its worker saw. The gate then
		// decides whether an edit made since has touched the closure.
		a, err = w.intake.Assess(ctx, public.Unwrap(seen), p)
		if overtaken = errors.Is(err, snapshot.ErrChanged); overtaken {
			a, err = w.assessUntouched(ctx, public.Unwrap(task.Snapshot), p)
		}
		return err
	})
	if err != nil {
		return attempt, Assessment{}, err
	}
	if !w.HasModel() {
		a.Finding = nil // what it could not prove, it can work out again
	}
	// Only what was asked for is kept. A location says which definition the rest is about.
	a.Certificates = lists.Filter(a.Certificates, func(c *certificate.Certificate) bool { return task.Wants(c.Artifact.Type) || IsLocation(c) })
	useful := slices.ContainsFunc(a.Certificates, func(c *certificate.Certificate) bool {
		return slices.ContainsFunc(task.Missing, c.Coverage.Satisfies)
	})
	switch {
	case useful || a.Finding != nil && task.Need.IsQuestion():
		return attempt, a, nil
	case a.Finding != nil:
		attempt.Outcome, attempt.Reason = claim.Declined, "what the worker found could not be proved, and is kept as a finding"
	case overtaken:
		attempt.Outcome = claim.Overtaken
	case attempt.Outcome != claim.Refused:
		attempt.Outcome = claim.Declined
		attempt.Reason = cmp.Or(attempt.Reason, "the worker found nothing for: "+lists.Join(evidence.Names(task.Missing)))
	}
	return attempt, Assessment{Finding: a.Finding}, nil
}

// assessUntouched checks a proposal when some file's old content is gone.
// Today's will do for what rests wholly on files that did not change.
func (w *Dispatcher) assessUntouched(ctx context.Context, start *snapshot.Snapshot, p claim.Proposal) (Assessment, error) {
	return gate.OnSnapshot(ctx, w.gate.Tree, func(now *snapshot.Snapshot) (Assessment, error) {
		a, err := w.intake.Assess(ctx, now, p)
		if checker.IsRefusal(err) {
			return Assessment{}, nil // it may have been true when it was made
		}
		a.Certificates = slices.DeleteFunc(a.Certificates, func(c *certificate.Certificate) bool { return !untouched(c, start, now) })
		if a.Finding != nil && slices.ContainsFunc(a.Finding.Pins, func(pin certificate.Pin) bool {
			was, _ := start.File(pin.Ref.Path)
			is, _ := now.File(pin.Ref.Path)
			return is != was
		}) {
			a.Finding = nil
		}
		return a, err
	})
}

// untouched reports whether every file in a certificate's closure is the same in two snapshots.
func untouched(c *certificate.Certificate, before, after *snapshot.Snapshot) bool {
	for _, dependency := range c.Closure {
		for _, fact := range dependency.Answer {
			was, _ := before.File(fact.Ref.Path)
			if is, _ := after.File(fact.Ref.Path); is != was {
				return false
			}
		}
	}
	return c.Freshness == certificate.WorktreeSemantic || before.ID() == after.ID()
}

func (w *Dispatcher) task(d *gate.Decision, missing []claim.Obligation) worker.Task {
	task := worker.Task{Repository: w.gate.Repository(), Need: d.Need, Missing: missing, Identity: d.Identity, Snapshot: public.Of(d.Snap), Root: w.gate.Tree.Root()}
	if w.HasModel() {
		// The files that the work is likeliest to depend on are kept, to tell later whether an edit touched it.
		task.Snapshot = public.Of(d.Snap.Retaining(d.Snap.FilesIn(d.Need.Subject.Within, d.Identity.Subject.Word())...))
	}
	for _, o := range d.Plan.Offers {
		covered := o.Certificate.Artifact
		covered.Parts = nil
		for i, part := range o.Certificate.Artifact.Parts {
			if o.Serves(i) {
				covered.Parts = append(covered.Parts, part)
			}
		}
		task.Covered = append(task.Covered, evidence.ProposalOf(covered))
	}
	for _, c := range d.Candidates {
		if artifact := c.Certificate.Artifact; c.Verdict.Fresh && artifact.Type == claim.FocusedTests {
			for _, part := range artifact.Parts {
				task.Tests = append(task.Tests, part.Plan)
			}
		}
	}
	for _, c := range d.StaleFor(missing) {
		task.Leads = append(task.Leads, worker.Lead{Proposal: evidence.ProposalOf(c.Certificate.Artifact), Reason: c.Verdict.Reason})
	}
	return task
}
