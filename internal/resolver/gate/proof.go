package gate

import (
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
)

// engine must change with any change to what a proof means.
const engine claim.Definition = "cover/1"

// Proof returns the record of which stored certificates satisfy which obligations.
func (d *Decision) Proof(repository string) *certificate.Proof {
	proof := &certificate.Proof{
		Engine: engine, Repository: repository, Need: d.Need, Subject: d.Identity.Subject,
		Uncontradicted: d.Conflicts == nil, Residual: d.Need.Constraint != "" && !d.Answered,
	}
	proof.Need.CacheOnly = true
	if d.Answered {
		proof.Snapshot = d.Snap.ID()
	}
	for _, o := range lists.Filter(d.Plan.Offers, (*Offer).Stored) {
		proof.Selected = append(proof.Selected, certificate.Selection{
			Certificate: o.ID, Artifact: o.Artifact, Freshness: o.Certificate.Freshness, Claims: o.Parts,
		})
	}
	for _, wanted := range d.Need.Obligations {
		proof.Steps = append(proof.Steps, slices.IndexFunc(d.Plan.Offers, func(o *Offer) bool { return o.Coverage.Satisfies(wanted) }))
	}
	return proof
}
