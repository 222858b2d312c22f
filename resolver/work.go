package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/internal/ids"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/static"
)

// A dispatcher has a worker find what the store lacks, once for any number of callers, and stores what that is worth.
type dispatcher struct {
	gate *Standard
	// supervisor may be nil.
	supervisor worker.Supervisor
	turns      turns
}

// canWork reports whether a worker could better a decision.
func (w *dispatcher) canWork(d *decision) bool { return d.open() && len(w.operators(d)) > 0 }

// operators returns the obligations to give a worker: those that are missing. If none is, and
// a model has to meet a constraint, it is given the last, since it needs some evidence to meet it with.
func (w *dispatcher) operators(d *decision) []claim.Obligation {
	if w.supervisor == nil || d.need.CacheOnly {
		return nil
	}
	described, wanted := w.supervisor.Describe(), d.plan.missing()
	if all := d.need.Obligations; len(wanted) == 0 && len(all) > 0 && d.need.Constraint != "" && !described.Mechanical() {
		wanted = all[len(all)-1:]
	}
	return filter(wanted, func(o claim.Obligation) bool { return described.Offers(o.Predicate) })
}

// fill has the worker find what a decision lacks, unless another caller just did, or just failed to.
func (w *dispatcher) fill(ctx context.Context, d *decision) (*decision, error) {
	shared := d.need
	shared.Subject = d.identity.Subject
	outdated := false
	release, err := w.turns.take(ctx, ids.Request(shared, w.gate.repository), func() { outdated = true })
	if err != nil {
		return nil, err
	}
	defer release()

	// Another caller may also have come and gone since the decision was made.
	entries, err := w.gate.store.Candidates(ctx, w.gate.repository, shared.Subject.Word())
	if err != nil {
		return nil, err
	}
	outdated = outdated || !slices.EqualFunc(entries, d.entries, func(a, b *store.Entry) bool { return a.Revision == b.Revision })
	for tries := 1; ; tries, outdated = tries+1, true {
		if outdated {
			if d, err = w.gate.decide(ctx, d.need, nil); err != nil || !w.canWork(d) {
				return d, err
			}
		}
		now, err := w.fillAlone(ctx, d)
		if !changedUnder(err, tries) || !w.supervisor.Describe().Mechanical() {
			return now, err
		}
	}
}

func (w *dispatcher) fillAlone(ctx context.Context, before *decision) (*decision, error) {
	missing := w.operators(before)
	if kept, err := w.alreadyAnswered(ctx, before); kept || err != nil {
		return before, err
	}
	attempt, ran, err := w.run(ctx, w.task(before, missing))
	if err != nil || !ran {
		return before.after(before, attempt), err
	}
	now, err := w.gate.decide(ctx, before.need, nil)
	if err != nil {
		return nil, err
	}
	now.workerRuns = 1
	return now.after(before, attempt), nil
}

// alreadyAnswered reports whether a model's best for this very need is kept as a finding that may still be shown.
func (w *dispatcher) alreadyAnswered(ctx context.Context, d *decision) (bool, error) {
	if w.supervisor.Describe().Mechanical() {
		return false, nil
	}
	found, err := w.gate.findings.about(ctx, d.snap, d.need.Subject, d.identity, false)
	return slices.ContainsFunc(found, func(r *recalled) bool {
		return r.fresh() && r.Request == d.request && d.need.Constraint == ""
	}), err
}

// canAnswer reports whether there is a worker for free text.
func (w *dispatcher) canAnswer(need claim.Need) bool {
	return w.supervisor != nil && !need.CacheOnly && !w.supervisor.Describe().Mechanical()
}

// answer has the worker answer a question, and notes in a decision how that went.
func (w *dispatcher) answer(ctx context.Context, s search, d *decision) error {
	gate, need := w.gate, s.need
	need.Obligations = []claim.Obligation{claim.ImplementationLocation.Obligation()}
	release, err := w.turns.take(ctx, ids.Request(need, gate.repository), func() {})
	if err != nil {
		return err
	}
	defer release()
	s, err = onSnapshot(ctx, gate.tree, func(snap *snapshot.Snapshot) (_ search, err error) {
		s.snap = snap
		s.found, err = gate.findings.fitting(ctx, snap, s.question, s.leads)
		return s, err
	})
	if d.resolution, d.reason = resolutionOf(s.found); err != nil || answered(s.found) {
		return err
	}
	task := worker.Task{Repository: gate.repository, Need: need, Missing: need.Obligations, Hints: s.leads,
		Identity: &certificate.Identity{Subject: need.Subject}, Root: gate.tree.Root()}
	var likely []snapshot.File
	for _, lead := range s.leads {
		if file, ok := s.snap.File(lead.Path); ok {
			likely = append(likely, file)
		}
	}
	task.Snapshot = public.Of(s.snap.Retaining(likely...))
	attempt, ran, err := w.run(ctx, task)
	if d.workerRuns = bit(ran); attempt.Outcome != claim.Accepted {
		d.reason = cmp.Or(attempt.Reason, d.reason)
	}
	return err
}

// run makes an attempt at a task and records it, unless the same attempt is known to fail.
func (w *dispatcher) run(ctx context.Context, task worker.Task) (_ claim.Attempt, ran bool, _ error) {
	gate := w.gate
	request := ids.Request(task.Need, gate.repository)
	key := ids.Attempt(request, task.Missing, task.Snapshot.ID(), w.supervisor.Describe().Profile, gate.rules.Version())
	attempt, err := gate.store.Failure(ctx, key)
	if !errors.Is(err, store.ErrNotFound) {
		return attempt, false, err
	}
	attempt, assessed, fault := w.attempt(ctx, task)
	if fault != nil && !evidence.ByModel(attempt.Profile, attempt.Usage.Tokens()) {
		return attempt, true, fault
	}
	// With no key, an attempt is on record but is not remembered as a failure.
	if attempt.Snapshot, attempt.Request = task.Snapshot.ID(), request; fault == nil && attempt.Outcome != claim.Overtaken && assessed.finding == nil {
		attempt.Key = key
	}
	if fault != nil {
		gate.counters.countFault()
	}
	// What was paid for is kept, even if the caller has stopped waiting.
	ctx = context.WithoutCancel(ctx)
	// A finding stands in for another run only if it has what the evidence lacks.
	origin := attempt
	if assessed.finding != nil && len(assessed.certificates) > 0 && len(assessed.finding.Unproved) == 0 {
		origin.Request = claim.RequestID{}
	}
	_, err = gate.findings.keep(ctx, assessed.finding, origin)
	return attempt, true, errors.Join(fault, err, gate.intake.record(ctx, task.Need, attempt, assessed.certificates))
}

// attempt runs the worker once. It returns certificates only if they satisfy something that was missing.
func (w *dispatcher) attempt(ctx context.Context, task worker.Task) (claim.Attempt, assessment, error) {
	var a assessment
	overtaken := false
	attempt, err := w.supervisor.Run(ctx, task, func(ctx context.Context, seen *public.Snapshot, p claim.Proposal) (err error) {
		p = evidence.ProposalUnder(w.gate.tree.Root(), p)
		// A proposal is judged by the source that its worker saw. The gate then
		// decides whether an edit made since has touched the closure.
		a, err = w.gate.intake.assess(ctx, public.Unwrap(seen), p)
		if overtaken = errors.Is(err, snapshot.ErrChanged); overtaken {
			a, err = w.assessUntouched(ctx, public.Unwrap(task.Snapshot), p)
		}
		return err
	})
	if err != nil {
		return attempt, assessment{}, err
	}
	if w.supervisor.Describe().Mechanical() {
		a.finding = nil // what it could not prove, it can work out again
	}
	// A plan runs only its own operators. A location says which holder the rest is about.
	a.certificates = filter(a.certificates, func(c *certificate.Certificate) bool { return task.Wants(c.Artifact.Type) || isLocation(c) })
	useful := slices.ContainsFunc(a.certificates, func(c *certificate.Certificate) bool {
		return slices.ContainsFunc(task.Missing, c.Coverage.Satisfies)
	})
	switch {
	case useful || a.finding != nil && task.Need.IsQuestion():
		return attempt, a, nil
	case a.finding != nil:
		attempt.Outcome, attempt.Reason = claim.Declined, "what the worker found could not be proved, and is kept as a finding"
	case overtaken:
		attempt.Outcome = claim.Overtaken
	case attempt.Outcome != claim.Refused:
		attempt.Outcome = claim.Declined
		attempt.Reason = cmp.Or(attempt.Reason, "the worker found nothing that gives "+lists.Join(names(task.Missing)))
	}
	return attempt, assessment{finding: a.finding}, nil
}

// assessUntouched judges a proposal when some file's old content is gone.
// Today's will do for what rests wholly on files that did not change.
func (w *dispatcher) assessUntouched(ctx context.Context, start *snapshot.Snapshot, p claim.Proposal) (assessment, error) {
	return onSnapshot(ctx, w.gate.tree, func(now *snapshot.Snapshot) (assessment, error) {
		a, err := w.gate.intake.assess(ctx, now, p)
		if checker.IsRefusal(err) {
			return assessment{}, nil // it may have been true when it was made
		}
		a.certificates = slices.DeleteFunc(a.certificates, func(c *certificate.Certificate) bool { return !c.Untouched(public.Of(start), public.Of(now)) })
		if a.finding != nil && slices.ContainsFunc(a.finding.Pins, func(pin certificate.Pin) bool {
			was, _ := start.File(pin.Ref.Path)
			is, _ := now.File(pin.Ref.Path)
			return is != was
		}) {
			a.finding = nil
		}
		return a, err
	})
}

func (w *dispatcher) task(d *decision, missing []claim.Obligation) worker.Task {
	task := worker.Task{Repository: w.gate.repository, Need: d.need, Missing: missing, Identity: d.identity, Snapshot: public.Of(d.snap), Root: w.gate.tree.Root()}
	if w.supervisor != nil && !w.supervisor.Describe().Mechanical() {
		// The files that the work is likeliest to rest on are kept, to tell later whether an edit touched it.
		task.Snapshot = public.Of(d.snap.Retaining(d.snap.FilesIn(d.need.Subject.Within, d.identity.Subject.Word())...))
	}
	for _, o := range d.plan.offers {
		covered := o.Certificate.Artifact
		covered.Parts = nil
		for i, part := range o.Certificate.Artifact.Parts {
			if o.serves(i) {
				covered.Parts = append(covered.Parts, part)
			}
		}
		task.Covered = append(task.Covered, evidence.ProposalOf(covered))
	}
	for _, c := range d.candidates {
		if artifact := c.Certificate.Artifact; c.verdict.Fresh && artifact.Type == claim.FocusedTests {
			for _, part := range artifact.Parts {
				task.Tests = append(task.Tests, part.Plan)
			}
		}
	}
	for _, c := range d.stale(missing) {
		task.Leads = append(task.Leads, worker.Lead{Proposal: evidence.ProposalOf(c.Certificate.Artifact), Reason: c.verdict.Reason})
	}
	return task
}

// staticFlow returns the flow that the graph gives for a decision's subject, if any. It runs no model, whatever the worker is.
func (w *dispatcher) staticFlow(ctx context.Context, d *decision) (claim.Proposal, error) {
	report, err := static.New(w.gate.rules).Work(ctx, worker.Task{Repository: w.gate.repository, Need: d.need, Identity: d.identity,
		Missing: []claim.Obligation{claim.RuntimeFlow.Obligation()}, Snapshot: public.Of(d.snap), Root: w.gate.tree.Root()})
	return report.Proposal, err
}

// after keeps the resolution that the cache gave before a worker ran, with the evidence that there is now.
func (d *decision) after(before *decision, attempt claim.Attempt) *decision {
	switch {
	case d.refused():
	case attempt.Outcome == claim.Refused:
		d.resolution, d.reason = Rejected, "the worker's proposal was refused: "+attempt.Reason
	case attempt.Outcome != claim.Declined && d.plan.satisfied == before.plan.satisfied && !d.answered && d.snap.ID() != before.snap.ID():
		d.resolution, d.reason = Stale, "the code was edited while the worker ran; ask again"
		if len(d.plan.offers) > 0 {
			d.resolution = PartialHit
		}
	case d.resolution.Hit():
		d.resolution, d.reason, d.shadow = before.resolution, before.reason, before.shadow
	case attempt.Reason == "" || d.plan.complete():
		d.resolution, d.shadow = before.resolution, before.shadow // the reason names what is still missing
	case before.resolution == Miss:
		d.resolution, d.reason, d.shadow = Miss, attempt.Reason, before.shadow
	default:
		d.resolution, d.reason, d.shadow = before.resolution, before.reason+"; "+attempt.Reason, before.shadow
	}
	return d
}
