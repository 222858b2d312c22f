package gate

import (
	"context"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
)

// Derive takes a proposal through the validator and the gate, without storing it.
func (g *Gate) Derive(ctx context.Context, d *Decision, p claim.Proposal, wanted claim.Predicate) (offers []*Offer, _ error) {
	p.Subject, p.World = d.Need.Subject, d.Need.World
	certificates, err := g.CertifyIfTrue(ctx, d.Snap, p)
	if err != nil {
		return nil, err
	}
	for _, c := range lists.Filter(certificates, func(c *certificate.Certificate) bool { return c.Artifact.Type == wanted }) {
		verdict, err := g.Checker.Replay(ctx, public.Of(d.Snap), d.Identity, c)
		if err != nil {
			return nil, err
		}
		if verdict.Fresh {
			offers = append(offers, unstored(c, verdict))
		}
	}
	return offers, nil
}

// CertifyIfTrue returns no certificates, and no error, for a proposal that is not wholly proved.
func (g *Gate) CertifyIfTrue(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) ([]*certificate.Certificate, error) {
	if len(evidence.NeedOf(p).Obligations) == 0 {
		return nil, nil
	}
	certificates, err := g.Checker.Validate(ctx, public.Of(snap), g.Repository(), p)
	if checker.IsRefusal(err) {
		return nil, nil
	}
	return certificates, err
}
