package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/store"
)

// Replay checks a proof again, by a prefix of its ID, against the files as they
// are now. It uses no other evidence, and runs no worker.
func (r *Standard) Replay(ctx context.Context, id string) (*Result, error) {
	proof, err := r.gate.Store.Proof(ctx, r.gate.Repository(), id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("proof %s: %w in this repository", id, store.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	d, err := r.gate.Decide(ctx, proof.Need, proof)
	if err != nil {
		return bypass(proof.Need, err)
	}
	if d.Refused() || d.Proof(r.gate.Repository()).ID() == proof.ID() {
		return r.report(ctx, &call{Request: gate.Request{Need: d.Need}, d: d})
	}
	reason := "its evidence was forgotten, its claims are no longer promoted, or its constraint was answered for other files"
	for _, c := range d.Candidates {
		if !c.Verdict.Fresh && slices.ContainsFunc(proof.Selected, func(s certificate.Selection) bool { return s.Certificate == c.ID }) {
			reason = c.Verdict.Reason
		}
	}
	return refusal(proof.Need, Stale, reason), nil
}
