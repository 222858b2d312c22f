package resolver

import (
	"slices"

	"github.com/needle/needle/store"
)

// A Policy gives the net value of reusing a plan, in tokens. A plan whose value
// is not positive is advisory: the result is [Bypass], and satisfies nothing.
type Policy func(Reuse) int

// Reuse is what a policy knows of a plan. It has no wall time, so that a
// decision does not depend on how busy a machine was.
type Reuse struct {
	// Tokens is what the attempts behind the plan recorded.
	Tokens       int
	Dependencies int
}

// NetValue is the default policy. Finding anything again would cost at least
// one turn of a model; the view and each dependency are charged against that.
func NetValue(r Reuse) int {
	const turn, view, dependency = 4000, 300, 8
	return max(r.Tokens, turn) - view - dependency*r.Dependencies
}

func (p plan) reuse() Reuse {
	var reuse Reuse
	var counted []store.Origin
	for _, o := range p.offers {
		reuse.Dependencies += len(o.Certificate.Closure)
		var dearest store.Origin
		for _, origin := range o.Origins {
			if origin.Tokens > dearest.Tokens {
				dearest = origin
			}
		}
		// One attempt may have made several of the plan's artifacts.
		same := func(other store.Origin) bool { return other.Request == dearest.Request && other.At.Equal(dearest.At) }
		if dearest.Tokens > 0 && !slices.ContainsFunc(counted, same) {
			reuse.Tokens, counted = reuse.Tokens+dearest.Tokens, append(counted, dearest)
		}
	}
	return reuse
}
