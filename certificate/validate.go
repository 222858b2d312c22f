package certificate

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot"
)

// Validate certifies each type of evidence in a proposal, or none.
func (v *structural) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*Certificate, error) {
	p, err := evidence.Normalize(p)
	if err != nil {
		return nil, &Rejection{err.Error()}
	}
	g := graph.New(v.index.Source(ctx, public.Unwrap(snap), p.World))
	doubted := &doubts{indexes: map[*rule][]int{}}
	artifacts, err := proposeArtifacts(g, repository, &p, doubted)
	if err := cmp.Or(g.Err(), err); err != nil {
		return nil, err
	}
	subject, err := v.Identify(ctx, snap, p.Subject, p.World)
	if err != nil {
		return nil, err
	}
	var certificates []*Certificate
	for _, d := range artifacts {
		derived, err := v.derive(ctx, snap, d.Artifact)
		if err == nil && d.rule.complete != nil && d.rule.complete(d, derived) {
			derived, err = v.derive(ctx, snap, d.Artifact)
		}
		if err == nil {
			err = d.check(derived, doubted)
		}
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, v.certify(snap, subject, p, d, derived))
	}
	if len(doubted.links) > 0 {
		return nil, doubted.outcome(p)
	}
	return certificates, nil
}

// check rejects an artifact of which any part is false, and notes the parts that are only not proved.
func (d *proposed) check(derived *derivation, doubted *doubts) error {
	for i, part := range derived.Parts {
		switch {
		case part.Failure == "":
		case part.Unproved:
			doubted.add(d.rule, d.parts[i], part.Failure)
		default:
			return reject("%s: %s", d.parts[i].label, part.Failure)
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
		c.Claims = append(c.Claims, ClaimCertificate{Claim: made, Facets: part.Facets, Closure: slices.Concat(part.Closure, shared), After: part.After})
	}
	c.Coverage = c.CoverageOf(nil)
	return c
}
