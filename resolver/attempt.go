package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/worker"
)

// attempt runs the worker once. It returns certificates only if they satisfy something that was missing.
func (r *Standard) attempt(ctx context.Context, d *decision, missing []claim.Obligation) (claim.Attempt, []*certificate.Certificate, error) {
	task := r.task(d, missing)
	var certificates []*certificate.Certificate
	overtaken := false
	attempt, err := r.supervisor.Run(ctx, task, func(ctx context.Context, seen *snapshot.Snapshot, p claim.Proposal) (err error) {
		p = p.Under(r.tree.Root())
		// A proposal is judged by the source that its worker saw. The gate then
		// decides whether an edit made since has touched the closure.
		certificates, err = r.validator.Validate(ctx, seen, r.repository, p)
		if overtaken = errors.Is(err, snapshot.ErrChanged); overtaken {
			certificates, err = r.certifyUntouched(ctx, task.Snapshot, p)
		}
		return err
	})
	if err != nil {
		return attempt, nil, err
	}
	// A plan runs only its own operators. A location says which holder the rest is about.
	certificates = filter(certificates, func(c *certificate.Certificate) bool {
		return task.Wants(c.Artifact.Type) || c.Artifact.Type == claim.ImplementationLocation
	})
	useful := slices.ContainsFunc(certificates, func(c *certificate.Certificate) bool {
		return slices.ContainsFunc(missing, c.Coverage.Satisfies)
	})
	switch {
	case useful:
		return attempt, certificates, nil
	case overtaken:
		attempt.Outcome = claim.Overtaken
	case attempt.Outcome != claim.Refused:
		attempt.Outcome = claim.Declined
		attempt.Reason = cmp.Or(attempt.Reason, "the worker found nothing that gives "+claim.Join(names(missing)))
	}
	return attempt, nil, nil
}

// certifyUntouched judges a proposal when some file's old content is gone.
// Today's will do for a closure that lies wholly in files that did not change.
func (r *Standard) certifyUntouched(ctx context.Context, start *snapshot.Snapshot, p claim.Proposal) ([]*certificate.Certificate, error) {
	return steadily(ctx, r.tree, func(now *snapshot.Snapshot) ([]*certificate.Certificate, error) {
		certificates, err := r.validator.Validate(ctx, now, r.repository, p)
		if _, rejected := errors.AsType[*certificate.Rejection](err); rejected {
			return nil, nil // it may have been true when it was made
		}
		return slices.DeleteFunc(certificates, func(c *certificate.Certificate) bool { return !c.Untouched(start, now) }), err
	})
}

func (r *Standard) task(d *decision, missing []claim.Obligation) worker.Task {
	task := worker.Task{Repository: r.repository, Need: d.need, Missing: missing, Identity: d.identity, Snapshot: d.snap, Root: r.tree.Root()}
	if !r.supervisor.Describe().Mechanical() {
		// The files that the work is likeliest to rest on are kept, to tell later whether an edit touched it.
		task.Snapshot = d.snap.Retaining(d.snap.Holding(d.need.Subject.Within, d.identity.Subject.Word())...)
	}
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
	for _, c := range d.candidates {
		if artifact := c.Certificate.Artifact; c.verdict.Fresh && artifact.Type == claim.FocusedTests {
			for _, part := range artifact.Parts {
				task.Tests = append(task.Tests, part.Plan)
			}
		}
	}
	for _, c := range d.stale(missing) {
		task.Leads = append(task.Leads, worker.Lead{Proposal: c.Certificate.Artifact.Proposal(), Reason: c.verdict.Reason})
	}
	return task
}
