package resolver

import (
	"slices"

	"github.com/needle/needle/claim"
)

// A plan is a set of offers, and the obligations that they satisfy.
type plan struct {
	obligations []claim.Obligation
	offers      []*offer
	// satisfied has a bit for each obligation.
	satisfied uint16
}

// bestPlan tries artifacts alone, then claims alone, then both. If none of
// those satisfies everything, it returns the first that satisfies the most.
func bestPlan(obligations []claim.Obligation, offers []*offer) plan {
	best := planWith(obligations, filter(offers, func(o *offer) bool { return o.parts == nil }))
	if best.complete() {
		return best
	}
	if claims := planWith(obligations, filter(offers, func(o *offer) bool { return o.parts != nil })); claims.complete() {
		return claims
	}
	if mixed := planWith(obligations, offers); mixed.satisfied != best.satisfied {
		return mixed
	}
	return best
}

func planWith(obligations []claim.Obligation, offers []*offer) plan {
	p := plan{obligations: obligations}
	masks := make([]uint16, len(offers))
	for i, o := range offers {
		for bit, wanted := range obligations {
			if o.coverage.Satisfies(wanted) {
				masks[i] |= 1 << bit
			}
		}
	}
	for _, i := range cover(masks) {
		p.offers, p.satisfied = append(p.offers, offers[i]), p.satisfied|masks[i]
	}
	return p
}

func (p plan) complete() bool {
	return int(p.satisfied) == 1<<len(p.obligations)-1 && len(p.offers) > 0
}

func (p plan) missing() []claim.Obligation {
	var missing []claim.Obligation
	for bit, o := range p.obligations {
		if p.satisfied&(1<<bit) == 0 {
			missing = append(missing, o)
		}
	}
	return missing
}

// paths returns the files that the plan cites.
func (p plan) paths() []string {
	var paths []string
	cite := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, o := range p.offers {
		cite(o.Certificate.Artifact.Primary.Path)
		for _, anchor := range o.verdict.Anchors {
			cite(anchor.Path)
		}
	}
	return paths
}
