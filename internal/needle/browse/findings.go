package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/resolver/excerpt"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// Findings returns a page of findings, without excerpts.
func (b *Browser) Findings(ctx context.Context, query store.Query) (page resolver.Page, _ error) {
	limit := query.Limit
	if query.Limit++; limit < 1 {
		return page, fmt.Errorf("a page has at least 1 finding, not %d", limit)
	}
	entries, total, err := b.gate.Store.ListFindings(ctx, b.gate.Repository(), query)
	if err != nil {
		return page, err
	}
	if page.Total, page.Findings = total, []resolver.StoredFinding{}; len(entries) > limit {
		entries, page.Next = entries[:limit], entries[limit-1].Revision
	}
	found, err := b.recallAll(ctx, entries)
	for _, r := range found {
		page.Findings = append(page.Findings, storedFinding(r))
	}
	return page, err
}

// Finding returns one finding with the source that it cites, by a prefix of its ID.
func (b *Browser) Finding(ctx context.Context, id string) (*resolver.StoredFinding, error) {
	const mostLines = 40
	entry, err := b.gate.Store.Finding(ctx, b.gate.Repository(), id)
	if err != nil {
		return nil, err
	}
	return gate.OnSnapshot(ctx, b.gate.Tree, func(snap *snapshot.Snapshot) (*resolver.StoredFinding, error) {
		r, err := b.findings.Check(ctx, snap, entry)
		if err != nil {
			return nil, err
		}
		stored, text := storedFinding(r), &excerpt.Reader{Snap: snap}
		for i := range stored.Citations {
			c := &stored.Citations[i]
			c.Excerpt, c.ExcerptLine = text.Around(c.Path, c.StartLine, c.EndLine, c.Line, mostLines*excerpt.MaxLine/2)
		}
		return &stored, text.Err
	})
}

func (b *Browser) recallAll(ctx context.Context, entries []*store.FindingEntry) ([]*findings.Checked, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	return gate.OnSnapshot(ctx, b.gate.Tree, func(snap *snapshot.Snapshot) ([]*findings.Checked, error) {
		return b.findings.CheckAll(ctx, snap, entries)
	})
}

// storedFinding withholds the answer and the notes of a finding that is not fresh.
func storedFinding(r *findings.Checked) resolver.StoredFinding {
	f := r.Finding
	stored := resolver.StoredFinding{Fresh: r.Fresh(), Reason: r.Change, Worker: r.Worker, Kept: r.At}
	if stored.ID, stored.Question, stored.Unproved = r.ID.Short(), f.Subject.String(), slices.Clone(f.Unproved); stored.Fresh {
		stored.Answer = f.Answer
	}
	for i, at := range r.Citations {
		c := resolver.Citation{Path: at.Path, Symbol: at.Symbol, StartLine: at.StartLine, EndLine: at.EndLine, Line: at.Line, Role: f.Pins[i].Role, Via: f.Pins[i].Via}
		if stored.Fresh {
			c.Note = f.Pins[i].Note
		}
		stored.Citations, stored.Changed = append(stored.Citations, c), append(stored.Changed, at.Change)
	}
	return stored
}

func findingCandidate(r *findings.Checked, withDependencies bool) resolver.Candidate {
	f := r.Finding
	c := resolver.Candidate{ID: r.ID.Short(), Type: resolver.FindingType, Subject: f.Subject, World: f.World, Fresh: r.Fresh(), Reason: r.Change,
		Freshness: certificate.WorktreeSemantic, Workers: []string{r.Worker}, Answer: storedFinding(r).Answer}
	c.World.Tags = slices.Clone(c.World.Tags)
	for i, pin := range f.Pins {
		if c.Cites = append(c.Cites, pin.Ref); r.Citations[i].Change == "" {
			c.FreshClaims++
		}
		if withDependencies {
			c.Dependencies = append(c.Dependencies, resolver.Dependency{On: pin.Ref.String(), Change: r.Citations[i].Change})
		}
	}
	return c
}

// List returns up to limit stored findings and then artifacts, the latest first, that contain
// all of some words. If there are too many, each sort has half of the places.
func (b *Browser) List(ctx context.Context, words []string, limit int) ([]resolver.Candidate, error) {
	artifacts, err := b.listArtifacts(ctx, words, limit)
	if err != nil {
		return nil, err
	}
	entries, _, err := b.gate.Store.ListFindings(ctx, b.gate.Repository(), store.Query{Words: words, Limit: max(limit-len(artifacts), limit/2)})
	if err != nil {
		return nil, err
	}
	found, err := b.recallAll(ctx, entries)
	listed := []resolver.Candidate{}
	for _, r := range found {
		listed = append(listed, findingCandidate(r, false))
	}
	return append(listed, artifacts[:min(len(artifacts), max(0, limit-len(listed)))]...), err
}

// Explain reports on each stored artifact about a need's subject, and on the findings
// that the need would recall. It runs no worker and counts nothing.
func (b *Browser) Explain(ctx context.Context, need claim.Need) (*resolver.Explanation, error) {
	q, err := b.gate.Prepare(need)
	if err != nil {
		return nil, err
	}
	explained := &resolver.Explanation{Subject: q.Need.Subject, Candidates: []resolver.Candidate{}}
	if !q.Need.IsQuestion() {
		if len(q.Need.Obligations) == 0 {
			q.Need = q.Need.With(claim.ImplementationLocation)
		}
		if explained, err = b.explainArtifacts(ctx, q); err != nil {
			return nil, err
		}
	}
	found, err := gate.OnSnapshot(ctx, b.gate.Tree, func(snap *snapshot.Snapshot) ([]*findings.Checked, error) {
		if q.Need.IsQuestion() {
			s, err := b.findings.SearchIn(ctx, snap, q.Need)
			return s.Found, err
		}
		identity, err := b.gate.Checker.Identify(ctx, public.Of(snap), q.Need.Subject, q.Need.World)
		if err != nil {
			return nil, err
		}
		return b.findings.About(ctx, snap, q.Need.Subject, identity, true)
	})
	if err != nil {
		return nil, err
	}
	if q.Need.IsQuestion() {
		resolution, reason := findings.ResolutionOf(found)
		explained.Resolution, explained.Reason = resolver.Resolution(resolution), cmp.Or(reason, "a finding fits the question; its answer is not verified")
	}
	for _, r := range found {
		explained.Candidates = append(explained.Candidates, findingCandidate(r, true))
	}
	return explained, nil
}

// Forget removes the artifact or the finding whose ID starts with a prefix, and returns the whole ID.
func (b *Browser) Forget(ctx context.Context, id string) (claim.ArtifactID, error) {
	entry, err := b.gate.Store.Finding(ctx, b.gate.Repository(), id)
	if errors.Is(err, store.ErrNotFound) {
		return b.forgetArtifact(ctx, id)
	}
	if err != nil {
		return claim.ArtifactID{}, err
	}
	// Results show enough digits to tell IDs apart. Fewer may start an artifact's too.
	if len(id) < len(entry.ID.Short()) {
		artifacts, err := b.gate.Store.List(ctx, b.gate.Repository(), nil, math.MaxInt32)
		if err != nil {
			return claim.ArtifactID{}, err
		}
		if slices.ContainsFunc(artifacts, func(e *store.Entry) bool { return strings.HasPrefix(e.Artifact.String(), strings.ToLower(id)) }) {
			return claim.ArtifactID{}, fmt.Errorf("%s: %w: give more digits", id, store.ErrAmbiguousID)
		}
	}
	return claim.ArtifactID(entry.ID), b.gate.Store.ForgetFinding(ctx, entry.ID)
}
