package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// FindingType is the [Candidate.Type] of a finding, where one is listed beside artifacts.
const FindingType claim.Predicate = "finding"

// A StoredFinding is a finding as it stands now, for a person to read. Unless it is fresh, its answer is withheld.
type StoredFinding struct {
	Finding
	Fresh bool `json:"fresh"`
	// Reason says why it is not fresh. Changed has, for each citation, how it has changed, or "".
	Reason  string    `json:"reason,omitempty"`
	Changed []string  `json:"changed"`
	Worker  string    `json:"worker"`
	Kept    time.Time `json:"kept"`
}

// A FindingPage is some of the stored findings, the latest first.
type FindingPage struct {
	Findings []StoredFinding `json:"findings"`
	// Total counts those on all pages.
	Total int `json:"total"`
	// Next is the Before of the query for the next page, or 0 if there is none.
	Next uint64 `json:"next,omitempty"`
}

// Findings returns a page of findings, without excerpts.
func (b *Browser) Findings(ctx context.Context, query store.Query) (page FindingPage, _ error) {
	limit := query.Limit
	if query.Limit++; limit < 1 {
		return page, fmt.Errorf("a page has at least 1 finding, not %d", limit)
	}
	entries, total, err := b.gate.store.ListFindings(ctx, b.gate.repository, query)
	if err != nil {
		return page, err
	}
	if page.Total, page.Findings = total, []StoredFinding{}; len(entries) > limit {
		entries, page.Next = entries[:limit], entries[limit-1].Revision
	}
	found, err := b.recallAll(ctx, entries)
	for _, r := range found {
		page.Findings = append(page.Findings, r.stored())
	}
	return page, err
}

// Finding returns one finding with the source that it cites, by a prefix of its ID.
func (b *Browser) Finding(ctx context.Context, id string) (*StoredFinding, error) {
	const mostLines = 40
	entry, err := b.gate.store.Finding(ctx, b.gate.repository, id)
	if err != nil {
		return nil, err
	}
	return onSnapshot(ctx, b.gate.tree, func(snap *snapshot.Snapshot) (*StoredFinding, error) {
		r, err := b.gate.findings.recall(ctx, snap, entry)
		if err != nil {
			return nil, err
		}
		stored, text := r.stored(), &excerpts{snap: snap}
		for i := range stored.Citations {
			c := &stored.Citations[i]
			c.Excerpt, c.ExcerptLine = text.round(c.Path, c.StartLine, c.EndLine, c.Line, mostLines*maxLine/2)
		}
		return &stored, text.err
	})
}

func (b *Browser) recallAll(ctx context.Context, entries []*store.FindingEntry) ([]*recalled, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	return onSnapshot(ctx, b.gate.tree, func(snap *snapshot.Snapshot) ([]*recalled, error) {
		return b.gate.findings.recallAll(ctx, snap, entries)
	})
}

func (r *recalled) stored() StoredFinding {
	stored := StoredFinding{Finding: r.report(), Fresh: r.fresh(), Reason: r.change, Worker: r.Worker, Kept: r.At}
	if !stored.Fresh {
		stored.Answer = ""
	}
	for i, at := range r.now {
		if stored.Changed = append(stored.Changed, at.Change); !stored.Fresh {
			stored.Citations[i].Note = ""
		}
	}
	return stored
}

func (r *recalled) candidate(withDependencies bool) Candidate {
	f := r.Finding
	c := Candidate{ID: r.ID.Short(), Type: FindingType, Subject: f.Subject, World: f.World, Fresh: r.fresh(), Reason: r.change,
		Freshness: certificate.WorktreeSemantic, Workers: []string{r.Worker}, Answer: r.stored().Answer}
	c.World.Tags = slices.Clone(c.World.Tags)
	for i, pin := range f.Pins {
		if c.Cites = append(c.Cites, pin.Ref); r.now[i].Change == "" {
			c.FreshClaims++
		}
		if withDependencies {
			c.Dependencies = append(c.Dependencies, Dependency{On: pin.Ref.String(), Change: r.now[i].Change})
		}
	}
	return c
}

// List returns up to limit stored findings and then artifacts, the latest first, that contain
// all of some words. If there are too many, each sort has half of the places.
func (b *Browser) List(ctx context.Context, words []string, limit int) ([]Candidate, error) {
	artifacts, err := b.listArtifacts(ctx, words, limit)
	if err != nil {
		return nil, err
	}
	entries, _, err := b.gate.store.ListFindings(ctx, b.gate.repository, store.Query{Words: words, Limit: max(limit-len(artifacts), limit/2)})
	if err != nil {
		return nil, err
	}
	found, err := b.recallAll(ctx, entries)
	listed := []Candidate{}
	for _, r := range found {
		listed = append(listed, r.candidate(false))
	}
	return append(listed, artifacts[:min(len(artifacts), max(0, limit-len(listed)))]...), err
}

// Explain reports on each stored artifact about a need's subject, and on the findings
// that the need would recall. It runs no worker and counts nothing.
func (b *Browser) Explain(ctx context.Context, need claim.Need) (*Explanation, error) {
	gate := b.gate
	q, err := gate.prepare(need)
	if err != nil {
		return nil, err
	}
	explained := &Explanation{Subject: q.need.Subject, Candidates: []Candidate{}}
	if !q.need.IsQuestion() {
		if len(q.need.Obligations) == 0 {
			q.need = q.need.With(claim.ImplementationLocation)
		}
		if explained, err = b.explainArtifacts(ctx, q); err != nil {
			return nil, err
		}
	}
	found, err := onSnapshot(ctx, gate.tree, func(snap *snapshot.Snapshot) ([]*recalled, error) {
		if q.need.IsQuestion() {
			s, err := gate.questions.search(ctx, snap, q.need)
			return s.found, err
		}
		identity, err := gate.validator.Identify(ctx, public.Of(snap), q.need.Subject, q.need.World)
		if err != nil {
			return nil, err
		}
		return gate.findings.about(ctx, snap, q.need.Subject, identity, true)
	})
	if err != nil {
		return nil, err
	}
	if q.need.IsQuestion() {
		explained.Resolution, explained.Reason = resolutionOf(found)
		explained.Reason = cmp.Or(explained.Reason, "a finding fits the question; its answer is not verified")
	}
	for _, r := range found {
		explained.Candidates = append(explained.Candidates, r.candidate(true))
	}
	return explained, nil
}

// Forget removes the artifact or the finding whose ID starts with a prefix, and returns the whole ID.
func (b *Browser) Forget(ctx context.Context, id string) (claim.ArtifactID, error) {
	entry, err := b.gate.store.Finding(ctx, b.gate.repository, id)
	if errors.Is(err, store.ErrNotFound) {
		return b.forgetArtifact(ctx, id)
	}
	if err != nil {
		return claim.ArtifactID{}, err
	}
	// Results show enough digits to tell IDs apart. Fewer may start an artifact's too.
	if len(id) < len(entry.ID.Short()) {
		artifacts, err := b.gate.store.List(ctx, b.gate.repository, nil, math.MaxInt32)
		if err != nil {
			return claim.ArtifactID{}, err
		}
		if slices.ContainsFunc(artifacts, func(e *store.Entry) bool { return strings.HasPrefix(e.Artifact.String(), strings.ToLower(id)) }) {
			return claim.ArtifactID{}, fmt.Errorf("%s: %w: give more digits", id, store.ErrAmbiguousID)
		}
	}
	return claim.ArtifactID(entry.ID), b.gate.store.ForgetFinding(ctx, entry.ID)
}
