package gate

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/store"
)

// A Plan is a set of offers, and the obligations that they satisfy.
type Plan struct {
	obligations []claim.Obligation
	Offers      []*Offer
	// Satisfied has a bit for each obligation.
	Satisfied uint16
}

// BestPlan tries artifacts alone, then claims alone, then both. If none of
// those satisfies everything, it returns the first that satisfies the most.
func BestPlan(obligations []claim.Obligation, offers []*Offer) Plan {
	best := planWith(obligations, lists.Filter(offers, func(o *Offer) bool { return o.Parts == nil }))
	if best.Complete() {
		return best
	}
	if claims := planWith(obligations, lists.Filter(offers, func(o *Offer) bool { return o.Parts != nil })); claims.Complete() {
		return claims
	}
	if mixed := planWith(obligations, offers); mixed.Satisfied != best.Satisfied {
		return mixed
	}
	return best
}

func planWith(obligations []claim.Obligation, offers []*Offer) Plan {
	p := Plan{obligations: obligations}
	masks := make([]uint16, len(offers))
	for i, o := range offers {
		for bit, wanted := range obligations {
			if o.Coverage.Satisfies(wanted) {
				masks[i] |= 1 << bit
			}
		}
	}
	for _, i := range cover(masks) {
		p.Offers, p.Satisfied = append(p.Offers, offers[i]), p.Satisfied|masks[i]
	}
	return p
}

// Complete reports whether some evidence satisfies every obligation.
func (p Plan) Complete() bool {
	return int(p.Satisfied) == 1<<len(p.obligations)-1 && len(p.Offers) > 0
}

// Missing returns the obligations that no offer satisfies.
func (p Plan) Missing() []claim.Obligation {
	var missing []claim.Obligation
	for bit, o := range p.obligations {
		if p.Satisfied&(1<<bit) == 0 {
			missing = append(missing, o)
		}
	}
	return missing
}

// paths returns the files that the plan cites.
func (p Plan) paths() []string {
	var paths []string
	cite := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, o := range p.Offers {
		cite(o.Certificate.Artifact.Primary.Path)
		for _, anchor := range o.Verdict.Anchors {
			cite(anchor.Path)
		}
	}
	return paths
}

// Reuse returns the tokens that the attempts behind the plan recorded, and the number of its dependencies.
func (p Plan) Reuse() (tokens, dependencies int) {
	var counted []store.Origin
	for _, o := range p.Offers {
		dependencies += len(o.Certificate.Closure)
		var costliest store.Origin
		for _, origin := range o.Origins {
			if origin.Tokens > costliest.Tokens {
				costliest = origin
			}
		}
		// One attempt may have made several of the plan's artifacts.
		same := func(other store.Origin) bool {
			return other.Request == costliest.Request && other.At.Equal(costliest.At)
		}
		if costliest.Tokens > 0 && !slices.ContainsFunc(counted, same) {
			tokens, counted = tokens+costliest.Tokens, append(counted, costliest)
		}
	}
	return tokens, dependencies
}
