package browse

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// The bounds of the search for a task's evidence, and of what a model is given.
const (
	maxTaskWords     = 256
	maxRecent        = 2000
	maxSubjects      = 32
	maxEvidenceBytes = 12 << 10
)

// A Briefing is the stored evidence and findings that bear on a task, and are still true.
type Briefing struct {
	View  string
	Tests []claim.Part
	// shown has the subjects whose evidence is in the view.
	shown []claim.Subject
}

// A Briefer gathers what is stored about a task that is put in prose.
type Briefer struct {
	*Browser
	// Resolver serves the evidence, so that any wrapper of it is obeyed.
	Resolver resolver.Resolver
}

// Brief returns the fresh evidence whose subject a task names, then that which cites
// a file in scope, and then the findings that bear on the task. It runs no worker.
func (b Briefer) Brief(ctx context.Context, task string, inScope func(path string) bool) (Briefing, error) {
	briefing, err := b.evidence(ctx, task, inScope)
	if err != nil {
		return briefing, err
	}
	answers, err := gate.OnSnapshot(ctx, b.gate.Tree, func(snap *snapshot.Snapshot) (string, error) {
		return b.answers(ctx, snap, task, inScope, briefing)
	})
	briefing.View = strings.TrimSpace(briefing.View + "\n\n" + answers)
	return briefing, err
}

// answers returns the view of the findings that fit a task, then of those that cite a file in scope, less any that a briefing has already.
func (b Briefer) answers(ctx context.Context, snap *snapshot.Snapshot, task string, inScope func(string) bool, briefing Briefing) (string, error) {
	question := rank.Question{Text: task}
	entries, err := findings.Like(ctx, b.gate.Store, b.gate.Repository(), question, nil, findings.MaxRanked)
	if err != nil {
		return "", err
	}
	fitting, err := b.findings.Rank(ctx, snap, question, nil, entries)
	if err != nil {
		return "", err
	}
	entries = lists.Filter(entries, func(e *store.FindingEntry) bool {
		return slices.ContainsFunc(e.Finding.Pins, func(p certificate.Pin) bool { return inScope(p.Ref.Path) })
	})
	citing, err := b.findings.CheckAll(ctx, snap, entries[:min(len(entries), findings.MaxChecked)])
	result := &resolver.Result{Subject: claim.Subject{Kind: claim.Behavior}, Resolution: resolver.Answered}
	for _, r := range slices.Concat(fitting, citing) {
		id := r.ID.Short()
		// Unproved links are shown with their subject's evidence, unless that supersedes them.
		seen := strings.Contains(briefing.View, id) || r.Finding.Answer == "" && slices.Contains(briefing.shown, r.Finding.About)
		if r.Fresh() && !seen && !slices.ContainsFunc(result.Findings, func(f resolver.Finding) bool { return f.ID == id }) {
			result.Findings = append(result.Findings, storedFinding(r).Finding)
		}
	}
	if err != nil || result.Findings == nil {
		return "", err
	}
	result.Render(0)
	return result.View, nil
}

func (b Briefer) evidence(ctx context.Context, task string, inScope func(path string) bool) (Briefing, error) {
	entries, err := b.entriesFor(ctx, task, inScope)
	if err != nil {
		return Briefing{}, err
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
	var evidence Briefing
	for _, need := range needs {
		result, err := b.resolveFresh(ctx, need)
		if err != nil {
			return evidence, err
		}
		if len(result.Evidence) > 0 && len(evidence.View)+len(result.View) < maxEvidenceBytes {
			evidence.View += result.View + "\n\n"
			evidence.shown = append(evidence.shown, result.Subject)
		}
		evidence.Tests = append(evidence.Tests, certifiedTests(result, artifacts)...)
	}
	evidence.View = strings.TrimSpace(evidence.View)
	return evidence, nil
}

// resolveFresh asks only for the types of evidence that are fresh, so that the view says nothing of the rest.
func (b Briefer) resolveFresh(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	explained, err := b.explainArtifacts(ctx, gate.Request{Need: need.With(claim.ImplementationLocation)})
	if err != nil {
		return nil, err
	}
	for _, kind := range evidence.Predicates() {
		if slices.ContainsFunc(explained.Candidates, func(c resolver.Candidate) bool { return c.Fresh && c.Type == kind }) {
			need = need.With(kind)
		}
	}
	if len(need.Obligations) == 0 {
		return &resolver.Result{}, nil
	}
	return b.Resolver.Resolve(ctx, need)
}

// entriesFor returns what is stored about a task, fresh or not.
func (b Briefer) entriesFor(ctx context.Context, task string, contains func(string) bool) (entries []*store.Entry, err error) {
	words := namesIn(task)
	recent, err := b.gate.Store.List(ctx, b.gate.Repository(), nil, maxRecent)
	if err != nil {
		return nil, err
	}
	var inScope []claim.Subject
	for _, entry := range recent {
		a := entry.Certificate.Artifact
		cites := contains(a.Primary.Path) || slices.ContainsFunc(a.Parts, func(p claim.Part) bool { return contains(p.Ref.Path) })
		if cites && len(inScope) < maxSubjects && !slices.Contains(inScope, a.Subject) {
			inScope = append(inScope, a.Subject)
		}
	}
	gather := func(word string, wanted func(claim.Subject) bool) error {
		candidates, err := b.gate.Store.Candidates(ctx, b.gate.Repository(), word)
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
func certifiedTests(result *resolver.Result, artifacts map[string]claim.Artifact) (tests []claim.Part) {
	for _, e := range result.Evidence {
		for _, part := range artifacts[e.ID].Parts {
			if e.Argv != nil && part.Plan.Cwd == e.Cwd && slices.Equal(part.Plan.Argv, e.Argv) {
				tests = append(tests, part)
			}
		}
	}
	return tests
}
