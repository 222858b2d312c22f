package needle

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker/change"
)

// The bounds of the search for a change's evidence, and of what a model is given.
const (
	maxTaskWords     = 256
	maxRecent        = 2000
	maxSubjects      = 32
	maxEvidenceBytes = 12 << 10
)

// evidenceFor returns the fresh evidence whose subject a request names, then that which cites a file in its scopes.
func (n *Needle) evidenceFor(ctx context.Context, repository string, r change.Request) (change.Evidence, error) {
	entries, err := n.entriesFor(ctx, repository, r)
	if err != nil {
		return change.Evidence{}, err
	}
	var needs []claim.Need
	artifacts := map[string]claim.Artifact{}
	for _, entry := range entries {
		a := entry.Certificate.Artifact
		artifacts[entry.Artifact.Short()] = a
		if len(needs) < maxSubjects && !slices.ContainsFunc(needs, func(need claim.Need) bool { return need.Subject == a.Subject && need.World.Equal(a.World) }) {
			needs = append(needs, claim.Need{Subject: a.Subject, World: a.World, CacheOnly: true})
		}
	}
	var evidence change.Evidence
	for _, need := range needs {
		result, err := n.resolveFresh(ctx, need)
		if err != nil {
			return evidence, err
		}
		if len(result.Evidence) > 0 && len(evidence.View)+len(result.View) < maxEvidenceBytes {
			evidence.View += result.View + "\n\n"
		}
		evidence.Tests = append(evidence.Tests, certifiedTests(result, artifacts)...)
	}
	evidence.View = strings.TrimSpace(evidence.View)
	return evidence, nil
}

// resolveFresh asks only for the types of evidence that are fresh, so that the view says nothing of the rest.
func (n *Needle) resolveFresh(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	explained, err := n.Explain(ctx, need.With(claim.ImplementationLocation))
	if err != nil {
		return nil, err
	}
	for _, kind := range claim.Predicates() {
		if slices.ContainsFunc(explained.Candidates, func(c resolver.Candidate) bool { return c.Fresh && c.Type == kind }) {
			need = need.With(kind)
		}
	}
	if len(need.Obligations) == 0 {
		return &resolver.Result{}, nil
	}
	return n.Resolve(ctx, need)
}

// entriesFor returns what is stored about a request, fresh or not.
func (n *Needle) entriesFor(ctx context.Context, repository string, r change.Request) (entries []*store.Entry, err error) {
	words := namesIn(r.Task + " " + strings.Join(r.Criteria, " "))
	recent, err := n.store.List(ctx, repository, nil, maxRecent)
	if err != nil {
		return nil, err
	}
	scopes := patch.Scopes(r.Scopes)
	var inScope []claim.Subject
	for _, entry := range recent {
		a := entry.Certificate.Artifact
		cites := scopes.Contain(a.Primary.Path) || slices.ContainsFunc(a.Parts, func(p claim.Part) bool { return scopes.Contain(p.Ref.Path) })
		if cites && len(inScope) < maxSubjects && !slices.Contains(inScope, a.Subject) {
			inScope = append(inScope, a.Subject)
		}
	}
	gather := func(word string, wanted func(claim.Subject) bool) error {
		candidates, err := n.store.Candidates(ctx, repository, word)
		for _, entry := range candidates {
			if wanted(entry.Certificate.Artifact.Subject) {
				entries = append(entries, entry)
			}
		}
		return err
	}
	for _, word := range words {
		if err := gather(word, func(claim.Subject) bool { return true }); err != nil {
			return nil, err
		}
	}
	// All that is known of a subject in scope matters, wherever its tests are.
	for _, subject := range inScope {
		if err := gather(subject.Word(), func(s claim.Subject) bool { return s == subject }); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// namesIn returns the words by which some prose could name a subject.
func namesIn(text string) (words []string) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}) {
		field = strings.Trim(field, "-.")
		for _, word := range []string{field, field[strings.LastIndexByte(field, '.')+1:]} {
			if word != "" && len(words) < maxTaskWords && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

// certifiedTests returns the tests that a result serves, with their plans.
func certifiedTests(result *resolver.Result, artifacts map[string]claim.Artifact) (tests []change.Test) {
	for _, e := range result.Evidence {
		for _, part := range artifacts[e.ID].Parts {
			if e.Type == claim.FocusedTests && part.Plan.Cwd == e.Cwd && slices.Equal(part.Plan.Argv, e.Argv) {
				tests = append(tests, change.Test{Path: part.Ref.Path, Name: part.Ref.Symbol, TestPlan: part.Plan, Source: change.Certified, Status: claim.Located})
			}
		}
	}
	return tests
}
