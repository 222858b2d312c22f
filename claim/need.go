package claim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
)

// A Route is a kind of question.
type Route string

// The routes.
const (
	LocateRoute Route = "locate"
	TraceRoute  Route = "trace"
	TestsRoute  Route = "tests"
	UsesRoute   Route = "uses"
	// AskRoute takes its subject as free text, whatever its shape. It has no obligations.
	AskRoute Route = "ask"
	// ContextRoute gives the whole answer for a name: its source, main uses, tests and findings,
	// and a setting's flow. Only the location is an obligation. Free text is taken as by [AskRoute].
	ContextRoute Route = "context"
)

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

	// The rest shapes the reply, and is no part of the need's identity.

	// Words are the asker's guesses at identifiers. They help to rank findings and leads.
	Words []string `cbor:"-"`
	// Budget is about the most bytes that the view may have. Zero means 8,000.
	Budget int `cbor:"-"`
	// All lists every test, where a reply would have only the first few.
	All bool `cbor:"-"`
}

// Guessing returns the need with the asker's guesses at identifiers.
func (n Need) Guessing(words ...string) Need {
	n.Words = append(slices.Clip(n.Words), words...)
	return n
}

// IsQuestion reports whether a normalised need is free text, which findings and leads answer.
func (n Need) IsQuestion() bool { return n.Subject.Kind == Behavior }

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
	if n.Route == AskRoute {
		if n.Subject.Kind = Behavior; strings.TrimSpace(n.Subject.Name) == "" {
			return n, errors.New("the question is empty")
		}
	}
	typed := n.Subject
	if n.Subject, err = typed.Normalize(); err != nil && n.Route == ContextRoute && typed.Kind == "" {
		typed.Kind = Behavior // text that can be no name is a question
		n.Subject, err = typed.Normalize()
	}
	if err != nil {
		return n, err
	}
	if err := n.checkReply(); err != nil {
		return n, err
	}
	if n.IsQuestion() && n.Route == ContextRoute {
		n.Route, n.Obligations = AskRoute, nil
	}
	if n.World, err = n.World.Normalize(); err != nil {
		return n, err
	}
	if n.Constraint = strings.TrimSpace(n.Constraint); len(n.Constraint) > limits.MaxText {
		return n, fmt.Errorf("the constraint has %d bytes; the limit is %d", len(n.Constraint), limits.MaxText)
	}
	n.Obligations = slices.Clone(n.Obligations)
	for i := range n.Obligations {
		o := &n.Obligations[i]
		if o.Predicate, err = lists.OneOf("type of evidence", o.Predicate, predicates); err != nil {
			return n, err
		}
		o.Facets |= o.Predicate.Obligation().Facets
	}
	slices.SortFunc(n.Obligations, func(a, b Obligation) int {
		return cmp.Or(slices.Index(predicates, a.Predicate)-slices.Index(predicates, b.Predicate), cmp.Compare(a.Facets, b.Facets))
	})
	n.Obligations = slices.Compact(n.Obligations)
	switch count := len(n.Obligations); {
	case count == 0 && n.Route != AskRoute:
		return n, errors.New("the need asks for nothing: ask for a location, a flow, tests or uses")
	case count > limits.MaxObligations:
		return n, fmt.Errorf("the need has %d obligations; the limit is %d", count, limits.MaxObligations)
	}
	return n, nil
}

func (n Need) checkReply() error {
	switch {
	case n.Budget != 0 && (n.Budget < limits.MinBudget || n.Budget > limits.MaxBudget):
		return fmt.Errorf("a budget is from %d to %d bytes, not %d", limits.MinBudget, limits.MaxBudget, n.Budget)
	case len(n.Words) > limits.MaxWords:
		return fmt.Errorf("%d words were given; the limit is %d", len(n.Words), limits.MaxWords)
	case slices.ContainsFunc(n.Words, func(word string) bool { return len(word) > limits.MaxText }):
		return fmt.Errorf("one of the words is longer than the limit of %d bytes", limits.MaxText)
	}
	return nil
}

// RequestID names a need in a repository, as it was asked.
type RequestID = digest.ID[Need]
