package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
)

// canWork reports whether a worker could better a decision.
func (r *Standard) canWork(d *decision) bool {
	open := d.resolution == Miss || d.resolution == Stale || d.resolution == PartialHit
	return open && d.identity.Known() && len(r.operators(d)) > 0
}

// operators returns the obligations to give a worker: those that are missing,
// or all of them if a model has to answer a constraint.
func (r *Standard) operators(d *decision) []claim.Obligation {
	if r.supervisor == nil || d.need.CacheOnly {
		return nil
	}
	described, wanted := r.supervisor.Describe(), d.plan.missing()
	if d.need.Constraint != "" && (described.Model != "" || described.Finds == nil) {
		wanted = d.need.Obligations
	}
	return filter(wanted, func(o claim.Obligation) bool { return described.Offers(o.Predicate) })
}

// work has a worker find what is missing, unless another caller just did, or just failed to.
func (r *Standard) work(ctx context.Context, first *decision) (*decision, error) {
	shared := first.need
	shared.Subject = first.identity.Subject
	land, err := r.flights.takeOff(ctx, shared.ID(r.repository))
	if err != nil {
		return nil, err
	}
	defer land()

	before, err := r.decide(ctx, first.need, nil)
	if err != nil || !r.canWork(before) {
		return before, err
	}
	missing := r.operators(before)
	key := claim.NewAttemptKey(before.request, missing, before.snap.ID(), r.supervisor.Describe().Profile, r.validator.Definition())
	attempt, err := r.store.Failure(ctx, key)
	if err == nil {
		return before.after(before, attempt), nil
	}
	if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	attempt, certificates, err := r.attempt(ctx, before, missing)
	if err != nil {
		return nil, err
	}
	attempt.Key, attempt.Snapshot = key, before.snap.ID()
	// What was paid for is kept, even if the caller has stopped waiting.
	if err := r.record(context.WithoutCancel(ctx), before.need, attempt, certificates); err != nil {
		return nil, err
	}
	now, err := r.decide(ctx, before.need, nil)
	if err != nil {
		return nil, err
	}
	now.workerRuns = 1
	return now.after(before, attempt), nil
}

// after keeps the resolution that the cache gave before a worker ran, with the evidence that there is now.
func (d *decision) after(before *decision, attempt claim.Attempt) *decision {
	switch {
	case d.resolution == Ambiguous || d.resolution == Contradicted || d.resolution == Bypass:
	case attempt.Outcome == claim.Refused:
		d.resolution, d.reason = Rejected, "the worker's proposal was refused: "+attempt.Reason
	case attempt.Outcome == claim.Accepted && d.plan.satisfied == before.plan.satisfied && !d.answered && d.snap.ID() != before.snap.ID():
		d.resolution, d.reason = Stale, "the code was edited while the worker ran; ask again"
		if len(d.plan.offers) > 0 {
			d.resolution = PartialHit
		}
	case attempt.Reason == "" || d.plan.complete():
		d.resolution, d.reason, d.shadow = before.resolution, before.reason, before.shadow
	case before.resolution == Miss:
		d.resolution, d.reason, d.shadow = Miss, attempt.Reason, before.shadow
	default:
		d.resolution, d.reason, d.shadow = before.resolution, before.reason+"; "+attempt.Reason, before.shadow
	}
	return d
}

func (r *Standard) attempt(ctx context.Context, d *decision, missing []claim.Obligation) (claim.Attempt, []*certificate.Certificate, error) {
	// The files that the work is likeliest to rest on are kept, to tell later whether an edit touched it.
	start := d.snap.Retaining(d.snap.Holding(d.need.Subject.Within, d.identity.Subject.Word())...)
	task := worker.Task{Need: d.need, Missing: missing, Identity: d.identity, Snapshot: start, Root: r.tree.Root()}
	for _, o := range d.plan.offers {
		covered := o.Certificate.Artifact
		covered.Parts = nil
		for i, part := range o.Certificate.Artifact.Parts {
			if o.serves(i) {
				covered.Parts = append(covered.Parts, part)
			}
		}
		task.Covered = append(task.Covered, covered.Proposal())
	}
	for _, c := range d.stale(missing) {
		task.Leads = append(task.Leads, worker.Lead{Proposal: c.Certificate.Artifact.Proposal(), Reason: c.verdict.Reason})
	}
	var certificates []*certificate.Certificate
	attempt, err := r.supervisor.Run(ctx, task, func(ctx context.Context, p claim.Proposal) (err error) {
		certificates, err = r.certify(ctx, start, p.Under(r.tree.Root()))
		return err
	})
	if err != nil {
		return attempt, nil, err
	}
	attempt.Outcome = cmp.Or(attempt.Outcome, claim.Declined)
	return attempt, certificates, nil
}

// certify judges a proposal by the source that its worker saw. The gate then
// decides whether an edit made since has touched the closure.
func (r *Standard) certify(ctx context.Context, start *snapshot.Snapshot, p claim.Proposal) ([]*certificate.Certificate, error) {
	certificates, err := r.validator.Validate(ctx, start, r.repository, p)
	if !errors.Is(err, snapshot.ErrChanged) {
		return certificates, err
	}
	// Some file's old content is gone. Today's will do if the closure lies wholly in files that did not change.
	return steadily(ctx, r.tree, func(now *snapshot.Snapshot) ([]*certificate.Certificate, error) {
		certificates, err := r.validator.Validate(ctx, now, r.repository, p)
		if _, rejected := errors.AsType[*certificate.Rejection](err); rejected {
			return nil, fmt.Errorf("the worker's source: %w", snapshot.ErrChanged)
		}
		return slices.DeleteFunc(certificates, func(c *certificate.Certificate) bool { return !c.Untouched(start, now) }), err
	})
}
