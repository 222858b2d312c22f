package claim

import (
	"strings"

	"github.com/needle/needle/internal/digest"
)

// A Predicate is a type of evidence. Obligations, artifacts and claims each have one.
type Predicate string

// The three types of evidence.
const (
	ImplementationLocation Predicate = "location"
	RuntimeFlow            Predicate = "flow"
	FocusedTests           Predicate = "tests"
)

// Uses is evidence that is worked out at each call. It is never proposed or stored.
const Uses Predicate = "uses"

// Predicates lists the types of evidence that are stored, in the order in which results show them.
func Predicates() []Predicate { return []Predicate{ImplementationLocation, RuntimeFlow, FocusedTests} }

// ParsePredicate reads location, flow or tests.
func ParsePredicate(word string) (Predicate, error) {
	return oneOf("type of evidence", Predicate(word), Predicates())
}

// Wants lists what a need may ask for: the stored types of evidence, then [Uses].
func Wants() []Predicate { return []Predicate{ImplementationLocation, RuntimeFlow, FocusedTests, Uses} }

// ParseWant reads one of [Wants].
func ParseWant(word string) (Predicate, error) {
	return oneOf("type of evidence", Predicate(word), Wants())
}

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
	// Representative: the tests use the subject. The world is open: others may too.
	Representative
	// InPackage: each test is in, or imports, the package of the subject.
	InPackage
	// Executed: the tests were run on this very snapshot.
	Executed
)

// String names the facets.
func (f Facets) String() string {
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

// Obligation returns the least that evidence of this type must provide.
func (p Predicate) Obligation() Obligation {
	switch p {
	case ImplementationLocation:
		return Obligation{p, ExactPrimary}
	case RuntimeFlow:
		return Obligation{p, ContractComplete}
	case FocusedTests:
		return Obligation{p, Representative}
	default:
		return Obligation{Predicate: p} // another spelling, which Need.Normalize reads or refuses
	}
}

// Satisfies reports whether o, as coverage, provides all that wanted demands.
func (o Obligation) Satisfies(wanted Obligation) bool {
	return o.Predicate == wanted.Predicate && wanted.Facets&^o.Facets == 0
}

// String returns the predicate, then any facets that a caller added to it.
func (o Obligation) String() string {
	if extra := o.Facets &^ (o.Predicate.Obligation().Facets | InPackage); extra != 0 {
		return string(o.Predicate) + " (" + extra.String() + ")"
	}
	return string(o.Predicate)
}

// Fields adds the obligation to an identity.
func (o Obligation) Fields(f digest.Fields) digest.Fields {
	return f.Text(string(o.Predicate)).Int(int(o.Facets))
}
