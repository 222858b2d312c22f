package evidence

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/folders"
)

// asked has the types of evidence that each route asks for.
var asked = map[claim.Route][]claim.Predicate{
	claim.LocateRoute:  {claim.ImplementationLocation},
	claim.ContextRoute: {claim.ImplementationLocation},
	claim.TraceRoute:   {claim.ImplementationLocation, claim.RuntimeFlow},
	claim.TestsRoute:   {claim.FocusedTests},
	claim.UsesRoute:    {claim.Uses},
}

// NeedFor returns a route's question about a subject, whose kind follows from its shape.
func NeedFor(route claim.Route, subject string) claim.Need {
	return claim.Need{Route: route, Subject: claim.Subject{Name: subject}}.With(asked[route]...)
}

// RouteFor returns the route of a need for some types of evidence. With none, all that is known is wanted.
func RouteFor(wanted []claim.Predicate) claim.Route {
	route := claim.ContextRoute
	for _, t := range byRank {
		if slices.Contains(wanted, t.Predicate) {
			route = t.Route
		}
	}
	return route
}

// NeedOf returns the question that a proposal answers.
func NeedOf(p claim.Proposal) claim.Need {
	need := claim.Need{Route: Tests.Route, Subject: p.Subject, World: p.World}
	for _, t := range byRank {
		if t.Cited != nil && len(t.Cited(p)) > 0 {
			need = need.With(t.Predicate)
			need.Route = t.Route
		}
	}
	return need
}

// Asks reports whether a type of evidence is among some obligations.
func Asks(obligations []claim.Obligation, p claim.Predicate) bool {
	return slices.ContainsFunc(obligations, func(o claim.Obligation) bool { return o.Predicate == p })
}

// Names spells obligations as results list them.
func Names(obligations []claim.Obligation) []string {
	names := make([]string, len(obligations))
	for i, o := range obligations {
		names[i] = o.String()
	}
	return names
}

// ProposalOf returns what a proposer would submit to make an artifact again, with any notes on its first parts.
func ProposalOf(a claim.Artifact, notes ...string) claim.Proposal {
	p := claim.Proposal{Subject: a.Subject, World: a.World, Absent: a.Absent}
	if a.Primary != (claim.Ref{}) {
		p.Locations = []claim.Citation{{Role: claim.Primary, Path: a.Primary.Path, Symbol: a.Primary.Symbol, Line: a.Primary.Line}}
	}
	var cited []claim.Citation
	for i, part := range a.Parts {
		cited = append(cited, claim.Citation{Role: part.Role, Path: part.Ref.Path, Symbol: part.Ref.Symbol, Line: part.Ref.Line, Via: part.Via})
		if i < len(notes) {
			cited[i].Note = notes[i]
		}
	}
	if t := Of(a.Type); t != nil {
		t.Set(&p, cited)
	}
	return p
}

// SubjectUnder returns a subject with any absolute path inside root written from root instead.
func SubjectUnder(root string, s claim.Subject) claim.Subject {
	s.Within = folders.Under(root, s.Within)
	if s.Kind != claim.Behavior {
		s.Name = folders.Under(root, s.Name)
	}
	return s
}

// ProposalUnder returns a proposal with every absolute path inside root written from root instead.
func ProposalUnder(root string, p claim.Proposal) claim.Proposal {
	p.Subject = SubjectUnder(root, p.Subject)
	p.Locations, p.Flow, p.Tests = slices.Clone(p.Locations), slices.Clone(p.Flow), slices.Clone(p.Tests)
	for _, citations := range [][]claim.Citation{p.Locations, p.Flow} {
		for i := range citations {
			citations[i].Path = filepath.ToSlash(folders.Under(root, citations[i].Path))
		}
	}
	for i := range p.Tests {
		p.Tests[i].Path = filepath.ToSlash(folders.Under(root, p.Tests[i].Path))
	}
	return p
}

// CompareRefs orders refs by path, then symbol, then line.
func CompareRefs(a, b claim.Ref) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Symbol, b.Symbol), a.Line-b.Line)
}

// ByModel reports whether a worker of some profile, having used so many tokens, is a model.
func ByModel(p claim.Profile, tokens int) bool { return p.Model != "" || tokens > 0 }
