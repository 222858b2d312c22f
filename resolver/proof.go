package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// engine must change with any change to what a proof means.
const engine claim.Definition = "cover/1"

func (d *decision) proof(repository string) *certificate.Proof {
	proof := &certificate.Proof{
		Engine: engine, Repository: repository, Need: d.need, Subject: d.identity.Subject,
		Uncontradicted: d.conflicts == nil, Residual: d.need.Constraint != "" && !d.answered,
	}
	proof.Need.CacheOnly = true
	if d.answered {
		proof.Snapshot = d.snap.ID()
	}
	for _, o := range filter(d.plan.offers, (*offer).stored) {
		proof.Selected = append(proof.Selected, certificate.Selection{
			Certificate: o.ID, Artifact: o.Artifact, Freshness: o.Certificate.Freshness, Claims: o.parts,
		})
	}
	for _, wanted := range d.need.Obligations {
		proof.Steps = append(proof.Steps, slices.IndexFunc(d.plan.offers, func(o *offer) bool { return o.coverage.Satisfies(wanted) }))
	}
	return proof
}

// Replay checks a proof again, by a prefix of its ID, against the files as they
// are now. It uses no other evidence, and runs no worker.
func (r *Standard) Replay(ctx context.Context, id string) (*Result, error) {
	proof, err := r.store.Proof(ctx, r.repository, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("proof %s: %w in this repository", id, store.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	d, err := r.decide(ctx, proof.Need, proof)
	if err != nil {
		return bypass(proof.Need, err)
	}
	if d.refused() || d.proof(r.repository).ID() == proof.ID() {
		return r.reply(ctx, request{need: d.need}, d)
	}
	reason := "what it selected was forgotten, is no longer promoted, or answered a constraint on another snapshot"
	for _, c := range d.candidates {
		if !c.verdict.Fresh && slices.ContainsFunc(proof.Selected, func(s certificate.Selection) bool { return s.Certificate == c.ID }) {
			reason = c.verdict.Reason
		}
	}
	return refusal(proof.Need, Stale, reason), nil
}
