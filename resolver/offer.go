package resolver

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// An offer is what a candidate can add to a plan: its artifact, or its claims that are still fresh.
type offer struct {
	*candidate
	// parts lists the claims, and is nil for the whole artifact.
	parts    []int
	coverage claim.Obligation
	// exact marks an artifact that was made for this very request.
	exact bool
	// shadow marks claims that are counted, and not served.
	shadow bool
}

// unstored returns the offer of a certificate that was made at this call, and has no ID.
func unstored(c *certificate.Certificate, verdict certificate.Verdict) *offer {
	return &offer{candidate: &candidate{&store.Entry{Certificate: c}, verdict}, coverage: c.Coverage}
}

func (o *offer) stored() bool { return o.Artifact != claim.ArtifactID{} }

func (o *offer) in(proof *certificate.Proof) bool {
	return slices.ContainsFunc(proof.Selected, func(s certificate.Selection) bool {
		return s.Certificate == o.ID && slices.Equal(s.Claims, o.parts)
	})
}

// offers returns what the candidates can give, the most preferred first.
func (r *Standard) offers(ctx context.Context, d *decision) ([]*offer, error) {
	var offers []*offer
	var promoted []store.Promotion
	for _, c := range d.candidates {
		o := &offer{candidate: c, coverage: c.Certificate.Coverage}
		if c.verdict.Fresh {
			o.exact = slices.ContainsFunc(c.Origins, func(origin store.Origin) bool { return origin.Request == d.request })
			offers = append(offers, o)
			continue
		}
		if o.parts = authoritativeClaims(c); o.parts == nil {
			continue
		}
		if promoted == nil {
			var err error
			if promoted, err = r.Promotions(ctx); err != nil {
				return nil, err
			}
		}
		o.coverage = c.Certificate.CoverageOf(o.parts)
		o.shadow = !slices.ContainsFunc(promoted, func(p store.Promotion) bool { return p.Kind == o.coverage.Predicate })
		offers = append(offers, o)
	}
	slices.SortStableFunc(offers, comparePreference)
	return offers, nil
}

// authoritativeClaims returns the fresh claims of a stale artifact that may
// stand alone: a primary location, a whole flow, or any tests.
func authoritativeClaims(c *candidate) []int {
	var parts []int
	for i, fresh := range c.verdict.Claims {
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
func comparePreference(a, b *offer) int {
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
		first(a.parts == nil, b.parts == nil),
		first(!a.staticFlow(), !b.staticFlow()),
		first(a.exact, b.exact),
		first(len(a.Certificate.Gaps) == 0, len(b.Certificate.Gaps) == 0),
		b.size()-a.size(),
		bytes.Compare(a.Artifact[:], b.Artifact[:]),
	)
}

func (o *offer) staticFlow() bool {
	return o.coverage.Predicate == claim.RuntimeFlow && !slices.ContainsFunc(o.Origins, func(origin store.Origin) bool { return origin.Profile.Worker != "static" })
}

func (o *offer) size() int { return cmp.Or(len(o.parts), len(o.Certificate.Artifact.Parts)) }

// serves reports whether a part of the artifact is in the offer.
func (o *offer) serves(part int) bool { return o.parts == nil || slices.Contains(o.parts, part) }
