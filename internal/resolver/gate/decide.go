package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// A Decision is what the stored evidence does for a need, on one snapshot.
type Decision struct {
	Need     claim.Need
	Request  claim.RequestID
	Snap     *snapshot.Snapshot
	Identity *certificate.Identity
	// Entries is what the store had under the subject's word.
	Entries []*store.Entry
	// Candidates has every stored certificate that was looked at, fresh or not.
	Candidates []*Candidate
	// Servable is what they can give, the most preferred first.
	Servable []*Offer

	Resolution Resolution
	Reason     string
	Conflicts  []string
	Plan       Plan
	// Answered is set when a model answered the need's constraint on this snapshot.
	Answered bool
	// Advisory marks a plan that is valid, but is not worth reusing.
	Advisory bool
	// Shadow is what the resolution would be if every kind of claim were promoted, where that is better.
	Shadow Resolution

	// WorkerRuns counts the runs that this call made before the decision.
	WorkerRuns int
}

// Decide takes a need through the gate. With a proof, it may use only what that selected.
func (g *Gate) Decide(ctx context.Context, need claim.Need, proof *certificate.Proof) (*Decision, error) {
	return OnSnapshot(ctx, g.Tree, func(snap *snapshot.Snapshot) (*Decision, error) { return g.DecideOn(ctx, snap, need, proof) })
}

// DecideAgain decides again after the store may have changed. A call that has not
// waited since it took a snapshot passes that, and is spared a second sweep.
func (g *Gate) DecideAgain(ctx context.Context, snap *snapshot.Snapshot, need claim.Need) (*Decision, error) {
	if snap != nil {
		if d, err := g.DecideOn(ctx, snap, need, nil); !errors.Is(err, snapshot.ErrChanged) {
			return d, err
		}
	}
	return g.Decide(ctx, need, nil)
}

// DecideOn is [Gate.Decide] on one snapshot. It fails with [snapshot.ErrChanged] if a cited file has been edited since.
func (g *Gate) DecideOn(ctx context.Context, snap *snapshot.Snapshot, need claim.Need, proof *certificate.Proof) (*Decision, error) {
	d := &Decision{Need: need, Request: ids.Request(need, g.Repository()), Snap: snap}
	if err := g.loadCandidates(ctx, d, proof); err != nil {
		return nil, err
	}
	offers, err := g.Offers(ctx, d)
	if err != nil {
		return nil, err
	}
	g.choose(d, offers, proof)
	// A write through a memory map or a hard link raises no event.
	if paths := d.Plan.paths(); !g.Tree.Confirm(snap, paths...) {
		return nil, fmt.Errorf("%s: %w", lists.Join(paths), snapshot.ErrChanged)
	}
	return d, nil
}

// choose follows the order of precedence among resolutions.
func (g *Gate) choose(d *Decision, offers []*Offer, proof *certificate.Proof) {
	if len(d.Identity.Candidates) > 0 {
		d.Resolution, d.Reason = Ambiguous, d.Identity.Reason
		return
	}
	servable := lists.Filter(offers, func(o *Offer) bool { return !o.Shadow })
	if d.Conflicts, d.Reason = contradictions(d.Identity, servable); d.Conflicts != nil {
		d.Resolution = Contradicted
		return
	}
	if proof != nil {
		servable = lists.Filter(servable, func(o *Offer) bool { return o.in(proof) })
	}
	d.Servable, d.Plan = servable, BestPlan(d.Need.Obligations, servable)
	if d.Need.Constraint != "" {
		// The model was shown what was covered, and found only the rest.
		answer := BestPlan(d.Need.Obligations, slices.Concat(lists.Filter(servable, d.answersConstraint), servable))
		if answer.Complete() && slices.ContainsFunc(answer.Offers, d.answersConstraint) {
			d.Plan, d.Answered = answer, true
		}
	}
	d.Resolution, d.Reason = d.classify(d.Plan)
	if len(d.Plan.Offers) > 0 && g.Policy(d.Plan.Reuse()) <= 0 {
		d.Resolution, d.Advisory = Bypass, true
		d.Reason = "the evidence is valid, but the policy finds that reusing it saves nothing, so it is shown only as advice"
	}
	if !d.Plan.Complete() && len(servable) < len(offers) {
		conflicts, _ := contradictions(d.Identity, offers)
		if would := BestPlan(d.Need.Obligations, offers); conflicts == nil && len(would.Missing()) < len(d.Plan.Missing()) {
			d.Shadow, _ = d.classify(would)
		}
	}
}

// classify names what a plan does for the need.
func (d *Decision) classify(p Plan) (Resolution, string) {
	claims := slices.ContainsFunc(p.Offers, func(o *Offer) bool { return o.Parts != nil })
	switch stale := d.StaleFor(p.Missing()); {
	case len(p.obligations) == 0 && d.Identity.Known():
		return Derived, ""
	case len(p.Offers) == 0 && len(stale) > 0:
		return Stale, stale[0].Verdict.Reason
	case len(p.Offers) == 0:
		return Miss, cmp.Or(d.Identity.Reason, "nothing is stored for "+d.Need.Subject.Name)
	case len(stale) > 0:
		return PartialHit, fmt.Sprintf("the stored %s evidence is stale: %s", stale[0].Certificate.Artifact.Type, stale[0].Verdict.Reason)
	case !p.Complete():
		return PartialHit, "nothing is stored for: " + lists.Join(evidence.Names(p.Missing()))
	case d.Need.Constraint != "" && !d.Answered:
		return PartialHit, "the evidence is about the subject, but nothing shows that it meets the constraint"
	case claims && len(p.Offers) > 1:
		return ClaimCompositeHit, ""
	case claims:
		return ClaimHit, ""
	case len(p.Offers) > 1:
		return CompositeHit, ""
	case p.Offers[0].exact:
		return ExactHit, ""
	default:
		return CoverageHit, ""
	}
}

// Refused reports whether the gate serves nothing, however fresh the evidence is.
func (d *Decision) Refused() bool {
	return d.Resolution == Ambiguous || d.Resolution == Contradicted || d.Resolution == Bypass
}

// CanImprove reports whether more evidence about the subject could better the decision.
func (d *Decision) CanImprove() bool {
	return d.Identity.Known() && (d.Resolution == Miss || d.Resolution == Stale || d.Resolution == PartialHit)
}

// StaleFor returns, for each obligation, the latest certificate that would have satisfied it.
func (d *Decision) StaleFor(missing []claim.Obligation) []*Candidate {
	var stale []*Candidate
	for _, o := range missing {
		i := slices.IndexFunc(d.Candidates, func(c *Candidate) bool { return !c.Verdict.Fresh && c.Certificate.Coverage.Satisfies(o) })
		if i >= 0 && !slices.Contains(stale, d.Candidates[i]) {
			stale = append(stale, d.Candidates[i])
		}
	}
	return stale
}

// answersConstraint reports whether a model made an offer for this very request, on this very snapshot.
func (d *Decision) answersConstraint(o *Offer) bool {
	for _, origin := range o.Origins {
		if origin.Request == d.Request && evidence.ByModel(origin.Profile, origin.Tokens) && origin.Snapshot == d.Snap.ID() {
			return o.Parts == nil
		}
	}
	return false
}

// contradictions returns the artifacts whose primaries conflict, and why.
func contradictions(identity *certificate.Identity, offers []*Offer) (ids []string, reason string) {
	for i, a := range offers {
		for _, b := range offers[:i] {
			first, second := a.Certificate.Artifact.Primary, b.Certificate.Artifact.Primary
			if conflict(identity, first, second) {
				ids = append(ids, a.Artifact.Short(), b.Artifact.Short())
				reason = fmt.Sprintf("%s puts %s at %s, and %s puts it at %s; forget the wrong one, or narrow the scope to one file",
					a.Artifact.Short(), identity.Subject.Name, first, b.Artifact.Short(), second)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), reason
}

// conflict reports whether two primaries are different definitions of a subject.
func conflict(id *certificate.Identity, a, b claim.Ref) bool {
	i := slices.IndexFunc(id.Holders, func(h certificate.Holder) bool { return h.Ref == a })
	j := slices.IndexFunc(id.Holders, func(h certificate.Holder) bool { return h.Ref == b })
	return i >= 0 && j >= 0 && id.Holders[i].Group != id.Holders[j].Group
}
