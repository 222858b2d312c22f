// Package evidence has one value for each type of evidence, and by them converts among
// needs, proposals and artifacts, checks a proposal's form, and writes the schemas of tools.
//
// The layers above add one value each: certificate how a type is validated and replayed,
// worker/static how it is found, and resolver how it is shown.
package evidence

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
)

// A Type says how one type of evidence is asked for and proposed.
type Type struct {
	Predicate claim.Predicate
	// Route is that of a need in which this is the chief type.
	Route claim.Route
	// Field names its list in a proposal. It is empty for a type that is never proposed or stored, as are the rest.
	Field string
	// Cited returns a copy of that list, and Set replaces it.
	Cited func(claim.Proposal) []claim.Citation
	Set   func(*claim.Proposal, []claim.Citation)

	// normalize cleans the list, and checks each citation by itself.
	normalize func(*claim.Proposal) error
	schema    schema
}

// Location is where a subject is implemented.
var Location = &Type{
	Predicate: claim.ImplementationLocation, Route: claim.LocateRoute, Field: "locations",
	Cited: func(p claim.Proposal) []claim.Citation { return slices.Clone(p.Locations) },
	Set:   func(p *claim.Proposal, cited []claim.Citation) { p.Locations = cited },
	normalize: func(p *claim.Proposal) (err error) {
		p.Locations, err = normalList("locations", p.Locations, normalLocation)
		return err
	},
	schema: listSchema("Each a path from the root, and a symbol (Name or Type.Name) or a line. For a name, its declaration first", limits.MaxCitations,
		objectSchema(map[string]schema{"role": enumSchema(claim.Primary, claim.Supporting), "path": text, "symbol": text, "line": integer}, "path")),
}

// Flow is the declarations that a subject's value passes, in order.
var Flow = &Type{
	Predicate: claim.RuntimeFlow, Route: claim.TraceRoute, Field: "flow",
	Cited: func(p claim.Proposal) []claim.Citation { return slices.Clone(p.Flow) },
	Set:   func(p *claim.Proposal, cited []claim.Citation) { p.Flow = cited },
	normalize: func(p *claim.Proposal) (err error) {
		p.Flow, err = normalList("flow", p.Flow, normalStep)
		return err
	},
	schema: listSchema("The declarations that the value passes, in order, each by path and symbol or line", limits.MaxSteps,
		objectSchema(map[string]schema{
			"role": enumSchema(flowRoles...), "path": text, "symbol": text, "line": integer,
			"via": textSchema("The name that carries it here"), "note": text,
		}, "path")),
}

var flowRoles = []claim.Role{claim.Producer, claim.Carrier, claim.Transformation, claim.Precedence, claim.Consumer}

// Tests is the tests that use a subject.
var Tests = &Type{
	Predicate: claim.FocusedTests, Route: claim.TestsRoute, Field: "tests",
	Cited: func(p claim.Proposal) (cited []claim.Citation) {
		for _, c := range (claim.Proposal{Tests: p.Tests}).Citations() {
			cited = append(cited, c)
		}
		return cited
	},
	Set: func(p *claim.Proposal, cited []claim.Citation) {
		p.Tests = nil
		for _, c := range cited {
			p.Tests = append(p.Tests, claim.TestCitation{Path: c.Path, Name: c.Symbol, Line: c.Line, Note: c.Note})
		}
	},
	normalize: func(p *claim.Proposal) (err error) {
		p.Tests, err = normalList("tests", p.Tests, normalTest)
		return err
	},
	schema: listSchema("Tests that use the subject", limits.MaxTests,
		objectSchema(map[string]schema{"path": text, "name": text, "line": integer}, "path")),
}

// Uses is the code that uses a subject. It is worked out at each call.
var Uses = &Type{Predicate: claim.Uses, Route: claim.UsesRoute}

// Stored lists the types that are proposed and stored, in the order in which results show them.
var Stored = []*Type{Location, Flow, Tests}

// byRank lists all the types. Of those that a need asks for, the last gives its route.
var byRank = []*Type{Uses, Tests, Location, Flow}

// Of returns the stored type that has a predicate, or nil.
func Of(p claim.Predicate) *Type {
	if i := slices.IndexFunc(Stored, func(t *Type) bool { return t.Predicate == p }); i >= 0 {
		return Stored[i]
	}
	return nil
}

// Predicates lists those of the [Stored] types.
func Predicates() (predicates []claim.Predicate) {
	for _, t := range Stored {
		predicates = append(predicates, t.Predicate)
	}
	return predicates
}

// Wants lists what a need may ask for.
func Wants() []claim.Predicate { return append(Predicates(), Uses.Predicate) }

// ParsePredicate reads one of [Predicates].
func ParsePredicate(word string) (claim.Predicate, error) {
	return lists.OneOf("type of evidence", claim.Predicate(word), Predicates())
}

// ParseWant reads one of [Wants].
func ParseWant(word string) (claim.Predicate, error) {
	return lists.OneOf("type of evidence", claim.Predicate(word), Wants())
}
