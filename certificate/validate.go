package certificate

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot"
)

// Validate certifies each type of evidence in a proposal, or none.
func (v *structural) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*Certificate, error) {
	p, err := p.Normalize()
	if err != nil {
		return nil, &Rejection{err.Error()}
	}
	g := graph.New(v.index.Source(ctx, public.Unwrap(snap), p.World))
	drafts, unproved, err := proposeArtifacts(g, repository, &p)
	if err := cmp.Or(g.Err(), err); err != nil {
		return nil, err
	}
	subject, err := v.Identify(ctx, snap, p.Subject, p.World)
	if err != nil {
		return nil, err
	}
	var certificates []*Certificate
	for _, d := range drafts {
		derived, err := v.derive(ctx, snap, d.Artifact)
		if err == nil && d.complete(derived) {
			derived, err = v.derive(ctx, snap, d.Artifact)
		}
		if err == nil {
			err = d.judge(derived, unproved)
		}
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, v.certify(snap, subject, p, d, derived))
	}
	if len(unproved.Links) > 0 {
		unproved.Proved.Tests = slices.DeleteFunc(unproved.Proved.Tests, func(test claim.TestCitation) bool { return test.Path == "" })
		return nil, unproved
	}
	return certificates, nil
}

// complete gives a flow that is proved the vias that were found, and the steps that only pass the value on.
// It reports whether that changed it.
func (d *proposed) complete(derived *derivation) (changed bool) {
	if d.Type != claim.RuntimeFlow || slices.ContainsFunc(derived.Parts, func(p derivedPart) bool { return p.Failure != "" }) {
		return false
	}
	var parts []proposedPart
	room := claim.MaxSteps - len(d.parts)
	for i, part := range d.parts {
		for _, ref := range derived.Parts[i].Between {
			cites := func(other proposedPart) bool { return other.Ref == ref }
			if i > 0 && room > 0 && !slices.ContainsFunc(d.parts, cites) && !slices.ContainsFunc(parts, cites) {
				parts, room, changed = append(parts, proposedPart{Part: claim.Part{Role: claim.Carrier, Ref: ref}, label: part.label}), room-1, true
			}
		}
		if i > 0 && part.Via != derived.Parts[i].Via {
			part.Via, changed = derived.Parts[i].Via, true
		}
		parts = append(parts, part)
	}
	d.set(parts)
	return changed
}

// judge rejects a draft of which any part is false, and notes the parts that are only not proved.
func (d *proposed) judge(derived *derivation, unproved *Unproved) error {
	for i, part := range derived.Parts {
		switch {
		case part.Failure == "":
		case !part.Unproved:
			return reject("%s: %s", d.parts[i].label, part.Failure)
		case d.Type == claim.FocusedTests:
			unproved.note(d.parts[i].label, part.Failure)
			unproved.Proved.Tests[d.parts[i].index] = claim.TestCitation{}
		default:
			unproved.note(d.parts[i].label, part.Failure)
			unproved.Proved.Flow = nil // a flow that lacks a step is not a flow
		}
	}
	if derived.Failure != "" {
		return &Rejection{derived.Failure}
	}
	return nil
}

func (v *structural) certify(snap *snapshot.Snapshot, subject *Identity, p claim.Proposal, d *proposed, derived *derivation) *Certificate {
	c := &Certificate{Artifact: d.Artifact, Validator: v.Definition(), Freshness: WorktreeSemantic, Gaps: p.Gaps}
	if len(p.Gaps) > 0 {
		c.Freshness = SnapshotExact
	}
	if slices.ContainsFunc(d.parts, func(part proposedPart) bool { return part.note != "" }) {
		for _, part := range d.parts {
			c.Notes = append(c.Notes, part.note)
		}
	}
	c.Closure = derived.appendClosure(nil, snap, subject, c.Freshness)
	var shared []int
	for i := len(derived.Closure); i < len(c.Closure); i++ {
		shared = append(shared, i)
	}
	for i, made := range d.Claims() {
		part := derived.Parts[i]
		c.Claims = append(c.Claims, ClaimCertificate{Claim: made.ID(), Facets: part.Facets, Closure: slices.Concat(part.Closure, shared), After: part.After})
	}
	c.Coverage = c.CoverageOf(nil)
	return c
}
