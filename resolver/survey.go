package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// A candidate is a stored certificate that is about a need's subject, and whether it holds.
type candidate struct {
	*store.Entry
	verdict certificate.Verdict
}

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

func (o *offer) in(proof *certificate.Proof) bool {
	return slices.ContainsFunc(proof.Selected, func(s certificate.Selection) bool {
		return s.Certificate == o.ID && slices.Equal(s.Claims, o.parts)
	})
}

// survey identifies the subject, and judges what is stored about it. Of an
// artifact's certificates, one for each revision, it stops at the first that is fresh.
func (r *Standard) survey(ctx context.Context, d *decision, proof *certificate.Proof) (err error) {
	if d.identity, err = r.validator.Identify(ctx, d.snap, d.need.Subject, d.need.World); err != nil {
		return err
	}
	word := d.need.Subject.Word()
	if d.identity.Known() {
		word = d.identity.Subject.Word()
	}
	entries, err := r.store.Candidates(ctx, r.repository, word)
	if err != nil {
		return err
	}
	var settled []claim.ArtifactID
	for _, entry := range entries {
		// A replayed proof, or an answer to a constraint, is about one certificate in particular.
		if !d.concerns(entry) || proof == nil && d.need.Constraint == "" && slices.Contains(settled, entry.Artifact) {
			continue
		}
		c := &candidate{Entry: entry}
		if c.verdict, err = r.judge(ctx, d, entry.Certificate); err != nil {
			return err
		}
		if d.candidates = append(d.candidates, c); c.verdict.Fresh {
			settled = append(settled, entry.Artifact)
		}
	}
	return nil
}

// concerns reports whether an entry is about what the need means, or what it used to.
func (d *decision) concerns(entry *store.Entry) bool {
	asked, stored := d.need.Subject, entry.Certificate.Artifact.Subject
	switch {
	case !entry.Certificate.Artifact.World.Equal(d.need.World):
		return false
	case stored == d.identity.Subject || slices.ContainsFunc(entry.Origins, func(o store.Origin) bool { return o.Subject == asked }):
		return true
	case stored.Kind != asked.Kind || asked.Kind == claim.Behavior || !asked.Covers(stored.Within):
		return false
	case d.identity.Known():
		// It has moved, unless the question named a package, or only has a wider scope.
		now := d.identity.Subject
		return stored.Name == now.Name && len(asked.Name) <= len(stored.Name) && !now.Covers(stored.Within)
	default:
		return strings.HasSuffix("."+stored.Name, "."+asked.Name)
	}
}

// judge checks a certificate's definitions, then its freshness.
func (r *Standard) judge(ctx context.Context, d *decision, c *certificate.Certificate) (certificate.Verdict, error) {
	if current := r.validator.Definition(); c.Validator != current || c.Artifact.Contract != claim.Contract || c.Artifact.Repository != r.repository {
		return certificate.Verdict{Reason: fmt.Sprintf("it was certified under %s and %s, and the rules are now %s and %s",
			c.Validator, c.Artifact.Contract, current, claim.Contract)}, nil
	}
	return r.validator.Replay(ctx, d.snap, d.identity, c)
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
