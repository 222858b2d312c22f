package resolver

import (
	"context"
	"errors"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
)

// canWork reports whether a worker could better a decision.
func (r *Standard) canWork(d *decision) bool {
	return d.open() && len(r.operators(d)) > 0
}

// operators returns the obligations to give a worker: those that are missing,
// or all of them if a model has to answer a constraint.
func (r *Standard) operators(d *decision) []claim.Obligation {
	if r.supervisor == nil || d.need.CacheOnly {
		return nil
	}
	described, wanted := r.supervisor.Describe(), d.plan.missing()
	if d.need.Constraint != "" && !described.Mechanical() {
		wanted = d.need.Obligations
	}
	return filter(wanted, func(o claim.Obligation) bool { return described.Offers(o.Predicate) })
}

// work has a worker find what is missing, unless another caller just did, or just failed to.
func (r *Standard) work(ctx context.Context, first *decision) (*decision, error) {
	shared := first.need
	shared.Subject = first.identity.Subject
	snap := first.snap
	land, err := r.flights.takeOff(ctx, shared.ID(r.repository), func() { snap = nil })
	if err != nil {
		return nil, err
	}
	defer land()

	for looks := 1; ; looks++ {
		d, err := r.workAlone(ctx, snap, first.need)
		if snap = nil; !errors.Is(err, snapshot.ErrChanged) || looks == maxLooks || !r.supervisor.Describe().Mechanical() {
			return d, err
		}
	}
}

func (r *Standard) workAlone(ctx context.Context, snap *snapshot.Snapshot, need claim.Need) (*decision, error) {
	before, err := r.reconsider(ctx, snap, need)
	if err != nil || !r.canWork(before) {
		return before, err
	}
	missing := r.operators(before)
	key := claim.NewAttemptKey(before.request, missing, before.snap.ID(), r.supervisor.Describe().Profile, r.edition())
	attempt, err := r.store.Failure(ctx, key)
	if err == nil {
		return before.after(before, attempt), nil
	}
	if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	attempt, certificates, fault := r.attempt(ctx, before, missing)
	if fault != nil && !attempt.Profile.IsModel(attempt.Usage.Tokens()) {
		return nil, fault
	}
	// With no key, an attempt is on record but is not remembered as a failure.
	if attempt.Snapshot = before.snap.ID(); fault == nil && attempt.Outcome != claim.Overtaken {
		attempt.Key = key
	}
	if fault != nil {
		r.counters.countFault()
	}
	// What was paid for is kept, even if the caller has stopped waiting.
	if err := errors.Join(fault, r.record(context.WithoutCancel(ctx), need, attempt, certificates)); err != nil {
		return nil, err
	}
	now, err := r.decide(ctx, need, nil)
	if err != nil {
		return nil, err
	}
	now.workerRuns = 1
	return now.after(before, attempt), nil
}

// edition names the rules more closely than their definition does, since later ones may accept what these refuse.
func (r *Standard) edition() claim.Definition {
	if v, ok := r.validator.(interface{ Edition() string }); ok {
		return r.validator.Definition() + " " + claim.Definition(v.Edition())
	}
	return r.validator.Definition()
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
