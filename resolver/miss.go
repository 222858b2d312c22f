package resolver

import (
	"context"
	"errors"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
)

// afterWork keeps the resolution that the cache gave before a worker ran, with the evidence that there is now.
func afterWork(d, before *gate.Decision, attempt claim.Attempt) *gate.Decision {
	switch {
	case d.Refused():
	case attempt.Outcome == claim.Refused:
		d.Resolution, d.Reason = gate.Rejected, "the worker's proposal was refused: "+attempt.Reason
	case attempt.Outcome != claim.Declined && d.Plan.Satisfied == before.Plan.Satisfied && !d.Answered && d.Snap.ID() != before.Snap.ID():
		d.Resolution, d.Reason = gate.Stale, "the code was edited while the worker ran; ask again"
		if len(d.Plan.Offers) > 0 {
			d.Resolution = gate.PartialHit
		}
	case d.Resolution.Hit():
		d.Resolution, d.Reason, d.Shadow = before.Resolution, before.Reason, before.Shadow
	case attempt.Reason == "" || d.Plan.Complete():
		d.Resolution, d.Shadow = before.Resolution, before.Shadow // the reason names what is still missing
	case before.Resolution == gate.Miss:
		d.Resolution, d.Reason, d.Shadow = gate.Miss, attempt.Reason, before.Shadow
	default:
		d.Resolution, d.Reason, d.Shadow = before.Resolution, before.Reason+"; "+attempt.Reason, before.Shadow
	}
	return d
}

// askTeam takes from the team what a decision lacks, and decides again: even if the team had nothing, since files may have changed during the wait.
func (r *Standard) askTeam(ctx context.Context, d *gate.Decision) (*gate.Decision, error) {
	for tries := 1; d.CanImprove() && len(d.Plan.Missing()) > 0; tries++ {
		failed := r.team.Take(ctx, d)
		if failed != nil && !errors.Is(failed, snapshot.ErrChanged) {
			return nil, failed
		}
		var err error
		if d, err = r.gate.Decide(ctx, d.Need, nil); err != nil || !gate.ShouldRetry(failed, tries) {
			return d, err
		}
	}
	return d, nil
}

// askWorker has the worker find what a decision lacks, and decides again. If another caller has
// worked on the need meanwhile, or an edit has interrupted the static worker's try, it first looks at what is still missing.
func (r *Standard) askWorker(ctx context.Context, before *gate.Decision) (*gate.Decision, error) {
	unlock, outdated, err := r.workers.Lock(ctx, before)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for tries := 1; ; tries, outdated = tries+1, true {
		if outdated {
			if before, err = r.gate.Decide(ctx, before.Need, nil); err != nil || !r.workers.CanImprove(before) {
				return before, err
			}
		}
		attempt, ran, err := r.workers.Find(ctx, before)
		if gate.ShouldRetry(err, tries) && !r.workers.HasModel() {
			continue
		}
		if err != nil || !ran {
			return afterWork(before, before, attempt), err
		}
		d, err := r.gate.Decide(ctx, before.Need, nil)
		if err != nil {
			return nil, err
		}
		d.WorkerRuns = 1
		return afterWork(d, before, attempt), nil
	}
}
