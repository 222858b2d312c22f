package claim

import (
	"strings"
)

// A Predicate is a type of evidence. Obligations, artifacts and claims each have one.
type Predicate string

// The types of evidence.
const (
	ImplementationLocation Predicate = "location"
	RuntimeFlow            Predicate = "flow"
	FocusedTests           Predicate = "tests"
	// Uses is worked out at each call. It is never proposed or stored.
	Uses Predicate = "uses"
)

// predicates lists them, in the order in which results show them.
var predicates = []Predicate{ImplementationLocation, RuntimeFlow, FocusedTests, Uses}

// least has what evidence of each type must provide.
var least = map[Predicate]Facets{ImplementationLocation: ExactPrimary, RuntimeFlow: ContractComplete, FocusedTests: Representative}

// Obligation returns the least that evidence of this type must provide.
func (p Predicate) Obligation() Obligation { return Obligation{p, least[p]} }

// Facets is a set of qualities that an obligation demands, or that a validator found.
type Facets uint16

// The facets.
const (
	// ExactPrimary: a location names the subject's own declaration.
	ExactPrimary Facets = 1 << iota
	// WithSupport: a location also names related code.
	WithSupport
	// ContractComplete: a flow runs, in order, from a producer to a consumer.
	ContractComplete
	// WithCarrier: a flow has a carrier step.
	WithCarrier
	// WithTransformation: a flow has a transformation step.
	WithTransformation
	// WithPrecedence: a flow has a precedence step.
	WithPrecedence
	// Representative: the tests use the subject. Others may too.
	Representative
	// InPackage: each test is in, or imports, the package of the subject.
	InPackage
	// Executed: the tests were run on this very snapshot.
	Executed
)

func (f Facets) names() string {
	var names []string
	for i, name := range []string{"exact primary", "support", "contract-complete", "carrier", "transformation",
		"precedence", "representative", "in package", "executed"} {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// An Obligation is one thing that an answer must provide. The same pair, when a
// validator derives it from an artifact, is that artifact's coverage.
type Obligation struct {
	Predicate Predicate
	Facets    Facets
}

// Satisfies reports whether o, as coverage, provides all that wanted demands.
func (o Obligation) Satisfies(wanted Obligation) bool {
	return o.Predicate == wanted.Predicate && wanted.Facets&^o.Facets == 0
}

// String returns the predicate, then any facets that a caller added to it.
func (o Obligation) String() string {
	if extra := o.Facets &^ (o.Predicate.Obligation().Facets | InPackage); extra != 0 {
		return string(o.Predicate) + " (" + extra.names() + ")"
	}
	return string(o.Predicate)
}
