package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/internal/ids"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// A decision is what the stored evidence does for a need, on one snapshot.
type decision struct {
	need     claim.Need
	request  claim.RequestID
	snap     *snapshot.Snapshot
	identity *certificate.Identity
	// entries is what the store had under the subject's word.
	entries []*store.Entry
	// candidates has every stored certificate that was looked at, fresh or not.
	candidates []*candidate
	// servable is what they can give, the most preferred first.
	servable []*offer

	resolution Resolution
	reason     string
	conflicts  []string
	plan       plan
	// answered is set when a model answered the need's constraint on this snapshot.
	answered bool
	// advisory marks a plan that is valid, but is not worth reusing.
	advisory bool
	// shadow is what the resolution would be if every kind of claim were promoted, where that is better.
	shadow Resolution

	workerRuns int
	// execution is set if the tests were to be run too.
	execution *execution
	// proofID is set once the decision has been reported.
	proofID certificate.ProofID
	// findings are those that were shown with it.
	findings []certificate.FindingID
}

// decide takes a need through the gate. With a proof, it may use only what that selected.
func (r *Standard) decide(ctx context.Context, need claim.Need, proof *certificate.Proof) (*decision, error) {
	return onSnapshot(ctx, r.tree, func(snap *snapshot.Snapshot) (*decision, error) { return r.decideOn(ctx, snap, need, proof) })
}

// reconsider decides again after the store may have changed. A call that has not
// waited since it took a snapshot passes that, and is spared a second sweep.
func (r *Standard) reconsider(ctx context.Context, snap *snapshot.Snapshot, need claim.Need) (*decision, error) {
	if snap != nil {
		if d, err := r.decideOn(ctx, snap, need, nil); !errors.Is(err, snapshot.ErrChanged) {
			return d, err
		}
	}
	return r.decide(ctx, need, nil)
}

func (r *Standard) decideOn(ctx context.Context, snap *snapshot.Snapshot, need claim.Need, proof *certificate.Proof) (*decision, error) {
	d := &decision{need: need, request: ids.Request(need, r.repository), snap: snap}
	if err := r.survey(ctx, d, proof); err != nil {
		return nil, err
	}
	offers, err := r.offers(ctx, d)
	if err != nil {
		return nil, err
	}
	r.choose(d, offers, proof)
	// A write through a memory map or a hard link raises no event.
	if paths := d.plan.paths(); !r.tree.Confirm(snap, paths...) {
		return nil, fmt.Errorf("%s: %w", lists.Join(paths), snapshot.ErrChanged)
	}
	return d, nil
}

// choose follows the order of precedence among resolutions.
func (r *Standard) choose(d *decision, offers []*offer, proof *certificate.Proof) {
	if len(d.identity.Candidates) > 0 {
		d.resolution, d.reason = Ambiguous, d.identity.Reason
		return
	}
	servable := filter(offers, func(o *offer) bool { return !o.shadow })
	if d.conflicts, d.reason = contradictions(d.identity, servable); d.conflicts != nil {
		d.resolution = Contradicted
		return
	}
	if proof != nil {
		servable = filter(servable, func(o *offer) bool { return o.in(proof) })
	}
	d.servable, d.plan = servable, bestPlan(d.need.Obligations, servable)
	if d.need.Constraint != "" {
		// The model was shown what was covered, and found only the rest.
		answer := bestPlan(d.need.Obligations, slices.Concat(filter(servable, d.answers), servable))
		if answer.complete() && slices.ContainsFunc(answer.offers, d.answers) {
			d.plan, d.answered = answer, true
		}
	}
	d.resolution, d.reason = d.classify(d.plan)
	if len(d.plan.offers) > 0 && r.policy(d.plan.reuse()) <= 0 {
		d.resolution, d.advisory = Bypass, true
		d.reason = "the evidence is valid, but reusing it has no net value under the policy, so it is only advisory"
	}
	if !d.plan.complete() && len(servable) < len(offers) {
		conflicts, _ := contradictions(d.identity, offers)
		if would := bestPlan(d.need.Obligations, offers); conflicts == nil && len(would.missing()) < len(d.plan.missing()) {
			d.shadow, _ = d.classify(would)
		}
	}
}

// classify names what a plan does for the need.
func (d *decision) classify(p plan) (Resolution, string) {
	claims := slices.ContainsFunc(p.offers, func(o *offer) bool { return o.parts != nil })
	switch stale := d.stale(p.missing()); {
	case len(p.obligations) == 0 && d.identity.Known():
		return Derived, ""
	case len(p.offers) == 0 && len(stale) > 0:
		return Stale, stale[0].verdict.Reason
	case len(p.offers) == 0:
		return Miss, cmp.Or(d.identity.Reason, "nothing is stored for "+d.need.Subject.Name)
	case len(stale) > 0:
		return PartialHit, fmt.Sprintf("the stored %s evidence is stale: %s", stale[0].Certificate.Artifact.Type, stale[0].verdict.Reason)
	case !p.complete():
		return PartialHit, "nothing stored gives " + lists.Join(names(p.missing()))
	case d.need.Constraint != "" && !d.answered:
		return PartialHit, "the evidence is about the subject, but nothing shows that it meets the constraint"
	case claims && len(p.offers) > 1:
		return ClaimCompositeHit, ""
	case claims:
		return ClaimHit, ""
	case len(p.offers) > 1:
		return CompositeHit, ""
	case p.offers[0].exact:
		return ExactHit, ""
	default:
		return CoverageHit, ""
	}
}

// refused reports whether the gate serves nothing, however fresh the evidence is.
func (d *decision) refused() bool {
	return d.resolution == Ambiguous || d.resolution == Contradicted || d.resolution == Bypass
}

// open reports whether more evidence about the subject could better the decision.
func (d *decision) open() bool {
	return d.identity.Known() && (d.resolution == Miss || d.resolution == Stale || d.resolution == PartialHit)
}

// stale returns, for each obligation, the latest certificate that would have satisfied it.
func (d *decision) stale(missing []claim.Obligation) []*candidate {
	var stale []*candidate
	for _, o := range missing {
		i := slices.IndexFunc(d.candidates, func(c *candidate) bool { return !c.verdict.Fresh && c.Certificate.Coverage.Satisfies(o) })
		if i >= 0 && !slices.Contains(stale, d.candidates[i]) {
			stale = append(stale, d.candidates[i])
		}
	}
	return stale
}

// answers reports whether a model made an offer for this very request, on this very snapshot.
func (d *decision) answers(o *offer) bool {
	for _, origin := range o.Origins {
		if origin.Request == d.request && evidence.ByModel(origin.Profile, origin.Tokens) && origin.Snapshot == d.snap.ID() {
			return o.parts == nil
		}
	}
	return false
}

// contradictions returns the artifacts whose primaries conflict, and why.
func contradictions(identity *certificate.Identity, offers []*offer) (ids []string, reason string) {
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

func filter[T any](items []T, keep func(T) bool) []T {
	if !slices.ContainsFunc(items, func(item T) bool { return !keep(item) }) {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func names(obligations []claim.Obligation) []string {
	words := make([]string, len(obligations))
	for i, o := range obligations {
		words[i] = o.String()
	}
	return words
}

// conflict reports whether two primaries are different definitions of a subject.
func conflict(id *certificate.Identity, a, b claim.Ref) bool {
	i := slices.IndexFunc(id.Holders, func(h certificate.Holder) bool { return h.Ref == a })
	j := slices.IndexFunc(id.Holders, func(h certificate.Holder) bool { return h.Ref == b })
	return i >= 0 && j >= 0 && id.Holders[i].Group != id.Holders[j].Group
}
