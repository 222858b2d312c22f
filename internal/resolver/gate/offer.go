package gate

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// An Offer is what a candidate can add to a plan: its artifact, or its claims that are still fresh.
type Offer struct {
	*Candidate
	// Parts lists the claims, and is nil for the whole artifact.
	Parts    []int
	Coverage claim.Obligation
	// exact marks an artifact that was made for this very request.
	exact bool
	// Shadow marks claims that are counted, and not served.
	Shadow bool
}

// unstored returns the offer of a certificate that was made at this call, and has no ID.
func unstored(c *certificate.Certificate, verdict certificate.Verdict) *Offer {
	return &Offer{Candidate: &Candidate{&store.Entry{Certificate: c}, verdict}, Coverage: c.Coverage}
}

// Stored reports whether the certificate is in the store, and was not made at this call.
func (o *Offer) Stored() bool { return o.Artifact != claim.ArtifactID{} }

func (o *Offer) in(proof *certificate.Proof) bool {
	return slices.ContainsFunc(proof.Selected, func(s certificate.Selection) bool {
		return s.Certificate == o.ID && slices.Equal(s.Claims, o.Parts)
	})
}

// Offers returns what the candidates can give, the most preferred first.
func (g *Gate) Offers(ctx context.Context, d *Decision) ([]*Offer, error) {
	var offers []*Offer
	var promoted []store.Promotion
	for _, c := range d.Candidates {
		o := &Offer{Candidate: c, Coverage: c.Certificate.Coverage}
		if c.Verdict.Fresh {
			o.exact = slices.ContainsFunc(c.Origins, func(origin store.Origin) bool { return origin.Request == d.Request })
			offers = append(offers, o)
			continue
		}
		if o.Parts = standaloneClaims(c); o.Parts == nil {
			continue
		}
		if promoted == nil {
			var err error
			if promoted, err = g.Promotions(ctx); err != nil {
				return nil, err
			}
		}
		o.Coverage = c.Certificate.CoverageOf(o.Parts)
		o.Shadow = !slices.ContainsFunc(promoted, func(p store.Promotion) bool { return p.Kind == o.Coverage.Predicate })
		offers = append(offers, o)
	}
	slices.SortStableFunc(offers, comparePreference)
	return offers, nil
}

// standaloneClaims returns the fresh claims of a stale artifact that may
// be served alone: a primary location, a whole flow, or any tests.
func standaloneClaims(c *Candidate) []int {
	var parts []int
	for i, fresh := range c.Verdict.Claims {
		if fresh && c.Certificate.Artifact.Parts[i].Role != claim.Supporting {
			parts = append(parts, i)
		}
	}
	if parts == nil || !c.Certificate.CoverageOf(parts).Satisfies(c.Certificate.Artifact.Type.Obligation()) {
		return nil
	}
	return parts
}

// comparePreference breaks ties without regard to when or in what order things
// were stored: an artifact before claims, then a flow that somebody chose before
// the static worker's, then one made for this request, then one that outlasts this snapshot, then the fuller one, then the lower ID.
func comparePreference(a, b *Offer) int {
	first := func(a, b bool) int {
		switch {
		case a == b:
			return 0
		case a:
			return -1
		default:
			return 1
		}
	}
	return cmp.Or(
		first(a.Parts == nil, b.Parts == nil),
		first(!a.staticFlow(), !b.staticFlow()),
		first(a.exact, b.exact),
		first(len(a.Certificate.Gaps) == 0, len(b.Certificate.Gaps) == 0),
		b.size()-a.size(),
		bytes.Compare(a.Artifact[:], b.Artifact[:]),
	)
}

func (o *Offer) staticFlow() bool {
	return o.Coverage.Predicate == claim.RuntimeFlow && !slices.ContainsFunc(o.Origins, func(origin store.Origin) bool { return origin.Profile.Worker != "static" })
}

func (o *Offer) size() int { return cmp.Or(len(o.Parts), len(o.Certificate.Artifact.Parts)) }

// Cites reports whether the offer is of some type, and serves a declaration.
func (o *Offer) Cites(p claim.Predicate, ref claim.Ref) bool {
	i := slices.IndexFunc(o.Certificate.Artifact.Parts, func(part claim.Part) bool { return part.Ref == ref })
	return o.Coverage.Predicate == p && i >= 0 && o.Serves(i)
}

// Serves reports whether a part of the artifact is in the offer.
func (o *Offer) Serves(part int) bool { return o.Parts == nil || slices.Contains(o.Parts, part) }
