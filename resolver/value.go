package resolver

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
