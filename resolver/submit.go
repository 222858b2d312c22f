package resolver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/resolver/work"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// Submit validates and stores a proposal.
func (r *Standard) Submit(ctx context.Context, proposal claim.Proposal) (*Result, error) {
	proposal = evidence.ProposalUnder(r.gate.Tree.Root(), proposal)
	normal, err := evidence.Normalize(proposal)
	if err != nil {
		return refusal(evidence.NeedOf(normal), Rejected, err.Error()), nil
	}
	var assessed work.Assessment
	snap, err := gate.OnSnapshot(ctx, r.gate.Tree, func(snap *snapshot.Snapshot) (_ *snapshot.Snapshot, err error) {
		assessed, err = r.intake.Assess(ctx, snap, proposal)
		return snap, err
	})
	var result *Result
	if rejection, ok := errors.AsType[*certificate.Rejection](err); ok {
		result, err = r.rejected(ctx, snap, normal, rejection)
	} else if err == nil {
		defer r.Share(ctx)
		result, err = r.keep(ctx, snap, normal, assessed)
	}
	if err != nil {
		return bypass(evidence.NeedOf(normal), err)
	}
	return result, nil
}

// rejected reports a refusal, with the candidates if it is for want of a choice among them.
func (r *Standard) rejected(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal, rejection *certificate.Rejection) (*Result, error) {
	need, err := evidence.NeedOf(p).Normalize()
	if err == nil && !need.IsQuestion() {
		d, err := r.gate.DecideAgain(ctx, snap, need)
		if err != nil {
			return nil, err
		}
		if d.Resolution == gate.Ambiguous && strings.Contains(rejection.Reason, d.Identity.Reason) {
			return r.report(ctx, &call{Request: gate.Request{Need: need}, d: d})
		}
	}
	return refusal(evidence.NeedOf(p), Rejected, rejection.Reason), nil
}

// keep stores what a submitted proposal was worth, and reports what that now gives.
func (r *Standard) keep(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal, assessed work.Assessment) (*Result, error) {
	if evidence.OnlyCites(p) {
		p.Locations = nil
		if slices.ContainsFunc(assessed.Certificates, work.IsLocation) {
			p.Locations = []claim.Citation{{}}
		}
	}
	need := evidence.NeedOf(p)
	attempt := claim.Attempt{Profile: claim.Profile{Worker: gate.Submitter}, Snapshot: snap.ID(), Started: r.gate.Now(), Outcome: claim.Accepted}
	entry, err := r.findings.Keep(ctx, assessed.Finding, attempt)
	if err != nil {
		return nil, err
	}
	if need.IsQuestion() || len(need.Obligations) == 0 {
		return gate.OnSnapshot(ctx, r.gate.Tree, func(snap *snapshot.Snapshot) (*Result, error) { return r.receipt(ctx, snap, entry) })
	}
	if need, err = need.Normalize(); err != nil {
		return nil, err
	}
	if assessed.Certificates != nil {
		if err := r.gate.Record(ctx, need, attempt, assessed.Certificates); err != nil {
			return nil, err
		}
	}
	d, err := r.gate.DecideAgain(ctx, snap, need)
	// A citation may have settled which subject was meant, or of which kind it is.
	if err == nil && assessed.Certificates != nil && d.Identity.Subject != assessed.Certificates[0].Artifact.Subject {
		need.Subject = assessed.Certificates[0].Artifact.Subject
		d, err = r.gate.DecideAgain(ctx, d.Snap, need)
	}
	if err != nil {
		return nil, err
	}
	unproved := entry != nil && len(entry.Finding.Unproved) > len(p.Gaps)
	if unproved && !d.Resolution.Hit() {
		d.Reason = "what was neither proved nor disproved is kept as a finding"
	}
	result, err := r.report(ctx, &call{Request: gate.Request{Need: need}, d: d, submitted: true})
	if err == nil {
		result.unproved = unproved
	}
	return result, err
}

// receipt is the result of submitting a finding alone. Its proposer has just read the code, so it has no excerpts.
func (r *Standard) receipt(ctx context.Context, snap *snapshot.Snapshot, entry *store.FindingEntry) (*Result, error) {
	kept, err := r.findings.Check(ctx, snap, entry)
	if err != nil {
		return nil, err
	}
	result := newResult(entry.Finding.Subject, Answered, "")
	if result.kept = true; kept.Fresh() {
		result.Findings = []Finding{findingOf(kept)}
	} else {
		result.Resolution, result.Reason = Stale, "it was kept, but "+kept.Change
	}
	result.View = result.view(maxView)
	return result, nil
}
