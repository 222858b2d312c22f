package claim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/digest"
)

// MaxObligations is the most obligations that one need may have.
const MaxObligations = 16

// A Route is a kind of question. Its plan has one operator for each obligation,
// and a worker may run no others.
type Route string

// The routes.
const (
	LocateRoute Route = "locate"
	TraceRoute  Route = "trace"
	TestsRoute  Route = "tests"
)

// Need returns the route's question about a subject, whose kind follows from its shape.
func (r Route) Need(subject string) Need {
	need := Need{Route: r, Subject: Subject{Name: subject}}
	switch r {
	case LocateRoute:
		return need.With(ImplementationLocation)
	case TraceRoute:
		return need.With(ImplementationLocation, RuntimeFlow)
	case TestsRoute:
		return need.With(FocusedTests)
	default:
		return need
	}
}

// A Need is a question, as a list of obligations about one subject.
type Need struct {
	// Route is provenance: needs with equal obligations share their evidence.
	Route       Route
	Subject     Subject
	World       World
	Obligations []Obligation
	// Constraint is free text. No validator can check it, so it stays missing
	// unless a model answered this very need on this very snapshot.
	Constraint string
	// CacheOnly forbids running a worker.
	CacheOnly bool
}

// With returns the need with more types of evidence asked for.
func (n Need) With(predicates ...Predicate) Need {
	n.Obligations = slices.Grow(slices.Clip(n.Obligations), len(predicates))
	for _, p := range predicates {
		n.Obligations = append(n.Obligations, p.Obligation())
	}
	return n
}

// Run returns the need with its tests to be run as well as found.
func (n Need) Run() Need {
	n.Obligations = append(slices.Clip(n.Obligations), FocusedTests.Obligation(), Obligation{FocusedTests, Executed})
	return n
}

// Within returns the need with its subject scoped to a file or folder.
func (n Need) Within(scope string) Need {
	n.Subject.Within = scope
	return n
}

// OfKind returns the need with its subject's kind stated.
func (n Need) OfKind(kind Kind) Need {
	n.Subject.Kind = kind
	return n
}

// Normalize returns the one spelling of n that identities use, or says what is wrong with it.
func (n Need) Normalize() (Need, error) {
	var err error
	if n.Subject, err = n.Subject.Normalize(); err != nil {
		return n, err
	}
	if n.World, err = n.World.Normalize(); err != nil {
		return n, err
	}
	if n.Constraint = strings.TrimSpace(n.Constraint); len(n.Constraint) > MaxText {
		return n, fmt.Errorf("the constraint has %d bytes; the limit is %d", len(n.Constraint), MaxText)
	}
	n.Obligations = slices.Clone(n.Obligations)
	for i := range n.Obligations {
		o := &n.Obligations[i]
		if o.Predicate, err = ParsePredicate(string(o.Predicate)); err != nil {
			return n, err
		}
		o.Facets |= o.Predicate.Obligation().Facets
		if o.Predicate == FocusedTests && n.Subject.Within != "" {
			o.Facets |= InPackage
		}
	}
	slices.SortFunc(n.Obligations, func(a, b Obligation) int {
		order := Predicates()
		return cmp.Or(slices.Index(order, a.Predicate)-slices.Index(order, b.Predicate), cmp.Compare(a.Facets, b.Facets))
	})
	n.Obligations = slices.Compact(n.Obligations)
	switch count := len(n.Obligations); {
	case count == 0:
		return n, errors.New("the need asks for nothing: give it a location, flow or tests obligation")
	case count > MaxObligations:
		return n, fmt.Errorf("the need has %d obligations; the limit is %d", count, MaxObligations)
	}
	return n, nil
}

// RequestID names a need in a repository, as it was asked.
type RequestID = digest.ID[Need]

// ID returns the identity of a normalised need.
func (n Need) ID(repository string) RequestID {
	f := n.World.Fields(n.Subject.Fields(digest.New("needle request 1").Text(repository, n.Constraint)))
	for _, o := range n.Obligations {
		f = o.Fields(f)
	}
	return f.Sum()
}
