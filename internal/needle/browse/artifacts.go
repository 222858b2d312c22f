// Package browse shows what is stored as it is now: to a person, and as a briefing to a model that writes a patch.
package browse

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// A Browser lets a person look through what is stored, and remove it. It serves nothing.
type Browser struct {
	gate     *gate.Gate
	findings *findings.Store
	// archive is nil if the store that replaced SQLite is not one.
	archive store.Archive
}

// New returns the browser of a gate's store.
func New(g *gate.Gate, archive store.Archive) *Browser {
	return &Browser{gate: g, findings: findings.New(g), archive: archive}
}

// inspect checks the archive's entries on one snapshot. It runs no worker and counts nothing.
func (b *Browser) inspect(ctx context.Context, entries []*store.Entry) ([]resolver.Inspection, error) {
	entries, err := b.gate.Reread(ctx, entries)
	if len(entries) == 0 {
		return nil, err
	}
	return gate.OnSnapshot(ctx, b.gate.Tree, func(snap *snapshot.Snapshot) (inspections []resolver.Inspection, err error) {
		inspections = make([]resolver.Inspection, len(entries))
		for i := 0; i < len(entries) && err == nil; i++ {
			inspections[i], err = b.examine(ctx, snap, entries[i])
		}
		return inspections, err
	})
}

func (b *Browser) examine(ctx context.Context, snap *snapshot.Snapshot, entry *store.Entry) (resolver.Inspection, error) {
	d, err := b.gate.DecideOn(ctx, snap, needOf(entry), nil)
	if err != nil {
		return resolver.Inspection{}, err
	}
	d.Candidates = lists.Filter(d.Candidates, func(c *gate.Candidate) bool { return c.Artifact == entry.Artifact })
	if len(d.Candidates) == 0 {
		verdict, err := b.gate.Check(ctx, d, entry.Certificate)
		if err != nil {
			return resolver.Inspection{}, err
		}
		d.Candidates = []*gate.Candidate{{Entry: entry, Verdict: verdict}}
	}
	offers, err := b.gate.Offers(ctx, d)
	if err != nil {
		return resolver.Inspection{}, err
	}
	// The best offer is the fresh certificate, or else the one with the most claims that are still true.
	best := &gate.Offer{Candidate: d.Candidates[0]}
	if len(offers) > 0 {
		best = offers[0]
	}
	inspection := resolver.Inspection{Candidate: candidateOf(best.Candidate), Gaps: slices.Clone(best.Certificate.Gaps), Reusable: len(best.Parts), Shadow: best.Shadow}
	if slices.Contains(d.Conflicts, inspection.ID) {
		inspection.Conflict = d.Reason
	}
	for i := range entry.Certificate.Artifact.Parts {
		inspection.Parts = append(inspection.Parts, partOf(best.Candidate, i))
	}
	for _, at := range best.Verdict.OtherWriters {
		inspection.OtherWriters = append(inspection.OtherWriters, resolver.Writer{Path: at.Path, Line: at.Line, Symbol: at.Symbol})
	}
	if !inspection.Fresh && inspection.Type == claim.RuntimeFlow {
		err = b.blameSteps(ctx, snap, best.Certificate, &inspection)
	}
	return inspection, err
}

// blameSteps narrows a stale flow's changes down to the steps whose own code changed, if any
// did. A validator stops at the first broken link, and so vouches for none of the others.
func (b *Browser) blameSteps(ctx context.Context, snap *snapshot.Snapshot, c *certificate.Certificate, flow *resolver.Inspection) error {
	cited, dependencies := &certificate.FindingRecord{World: c.Artifact.World}, []int(nil)
	for i, dependency := range c.Closure {
		if dependency.Question == certificate.Content && len(dependency.Answer) == 1 && dependency.Answer[0].Ref.Symbol != "" {
			cited.Pins = append(cited.Pins, certificate.Pin{Ref: dependency.Answer[0].Ref, Digest: dependency.Answer[0].Digest})
			dependencies = append(dependencies, i)
		}
	}
	now, err := b.gate.Checker.Recheck(ctx, snap, cited)
	if err != nil {
		return err
	}
	byRef := map[claim.Ref]checker.Pinned{}
	for i, pin := range cited.Pins {
		byRef[pin.Ref], flow.Dependencies[dependencies[i]].Change = now[i], now[i].Change
	}
	if !slices.ContainsFunc(c.Artifact.Parts, func(step claim.Part) bool { return byRef[step.Ref].Change != "" }) {
		return nil
	}
	for i, step := range c.Artifact.Parts {
		switch at, known := byRef[step.Ref]; {
		case !known || flow.Parts[i].Holds:
		case at.Change != "":
			flow.Parts[i].Changes = []string{at.Change}
		default:
			part := &flow.Parts[i]
			part.Untouched, part.Changes, part.StartLine, part.EndLine, part.Line = true, nil, at.StartLine, at.EndLine, at.Line
		}
	}
	return nil
}

// needOf returns the need that a stored artifact answers.
func needOf(entry *store.Entry) claim.Need {
	artifact := entry.Certificate.Artifact
	return claim.Need{Subject: artifact.Subject, World: artifact.World}.With(artifact.Type)
}

func partOf(c *gate.Candidate, i int) resolver.Part {
	artifact := c.Certificate.Artifact
	cited := artifact.Parts[i]
	part := resolver.Part{Evidence: resolver.Evidence{
		ID: c.Artifact.Short(), Type: artifact.Type, Role: cited.Role, Via: cited.Via, Path: cited.Ref.Path, Symbol: cited.Ref.Symbol,
	}}
	if i < len(c.Certificate.Notes) {
		part.Note = c.Certificate.Notes[i]
	}
	if part.Holds = i < len(c.Verdict.Claims) && c.Verdict.Claims[i]; part.Holds {
		at := c.Verdict.Anchors[i]
		part.Symbol, part.StartLine, part.EndLine, part.Line, part.Caveat = at.Symbol, at.Start, at.End, at.Line, at.Caveat
		if part.Excerpt, part.Argv, part.Cwd = slices.Clone(at.Excerpt), slices.Clone(cited.Plan.Argv), cited.Plan.Cwd; part.Argv != nil {
			part.Status = claim.Located
		}
		return part
	}
	for j, change := range c.Verdict.Changes {
		if change != "" && slices.Contains(c.Certificate.Claims[i].Closure, j) {
			part.Changes = append(part.Changes, change)
		}
	}
	return part
}

// listArtifacts returns up to limit stored artifacts, the latest first, whose subjects contain all of some words.
func (b *Browser) listArtifacts(ctx context.Context, words []string, limit int) ([]resolver.Candidate, error) {
	entries, err := b.gate.Store.List(ctx, b.gate.Repository(), words, limit)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return []resolver.Candidate{}, nil
	}
	return gate.OnSnapshot(ctx, b.gate.Tree, func(snap *snapshot.Snapshot) (listed []resolver.Candidate, _ error) {
		for _, entry := range entries {
			d, err := b.gate.DecideOn(ctx, snap, needOf(entry), nil)
			if err != nil {
				return nil, err
			}
			for _, report := range candidatesOf(d) {
				if report.ID == entry.Artifact.Short() {
					report.Selected, report.Dependencies = false, nil
					listed = append(listed, report)
				}
			}
		}
		return listed, nil
	})
}

// forgetArtifact removes an artifact and its claims, by a prefix of its ID.
func (b *Browser) forgetArtifact(ctx context.Context, id string) (claim.ArtifactID, error) {
	whole, err := b.gate.Store.Forget(ctx, b.gate.Repository(), id)
	if errors.Is(err, store.ErrNotFound) {
		return whole, fmt.Errorf("evidence %s: %w in this repository", id, store.ErrNotFound)
	}
	return whole, err
}
