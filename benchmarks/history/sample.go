package main

import (
	"math/rand/v2"
	"slices"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// tries is how many questions are sampled for each that is wanted, since many have no answer.
const tries = 6

// sample draws questions about functions outside tests, with a fixed seed. No
// model writes the flows: each runs from a function that writes a field to
// another that reads it.
func sample(source *facts.Source, limit int) map[claim.Predicate][]*question {
	var functions []parsed.Site
	for unit := range source.Search(facts.Query{Keep: func(u *parsed.Unit) bool { return !u.Aside() }}) {
		for site := range unit.Sites() {
			if site.Kind == outline.Function && !site.Node().Has(outline.Abstract) && !site.Test {
				functions = append(functions, site)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(functions), func(i, j int) { functions[i], functions[j] = functions[j], functions[i] })

	questions := map[claim.Predicate][]*question{claim.RuntimeFlow: flows(source, functions, tries*limit)}
	for _, function := range functions[:min(len(functions), tries*limit)] {
		for predicate, need := range map[claim.Predicate]claim.Need{
			claim.ImplementationLocation: needle.Locate(function.Symbol()), claim.FocusedTests: needle.Tests(function.Symbol()),
		} {
			questions[predicate] = append(questions[predicate], &question{need: need.OfKind(claim.Symbol).Within(function.Unit.Path)})
		}
	}
	return questions
}

func flows(source *facts.Source, functions []parsed.Site, limit int) []*question {
	var fields []claim.Ref
	g := graph.New(source)
	writers, readers := map[claim.Ref]claim.Ref{}, map[claim.Ref]claim.Ref{}
	for _, function := range functions {
		for use := range function.Node().Walk() {
			field := g.Target(use).Site()
			if field.Decl == nil || field.Kind != outline.Variable || field.Owner == "" || field.Unit.Aside() || use.Parent().Op() == outline.Select {
				continue
			}
			first := readers
			if graph.Writes(use) {
				first = writers
			}
			if _, ok := first[field.Ref()]; !ok && writers[field.Ref()] != function.Ref() && readers[field.Ref()] != function.Ref() {
				if first[field.Ref()] = function.Ref(); graph.Writes(use) {
					fields = append(fields, field.Ref())
				}
			}
		}
	}
	fields = slices.DeleteFunc(fields, func(field claim.Ref) bool { return readers[field] == claim.Ref{} })
	// Without this, the fields of the first few constructors would be the whole sample.
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	var questions []*question
	for _, field := range fields[:min(len(fields), limit)] {
		subject := claim.Subject{Kind: claim.Symbol, Name: field.Symbol, Within: field.Path}
		flow := claim.Proposal{Subject: subject, Flow: []claim.Citation{
			{Role: claim.Producer, Path: writers[field].Path, Symbol: writers[field].Symbol},
			{Role: claim.Consumer, Path: readers[field].Path, Symbol: readers[field].Symbol, Via: subject.Word()},
		}}
		questions = append(questions, &question{need: evidence.NeedOf(flow), flow: flow})
	}
	return questions
}
