package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// A Browser lets a person look through what is stored, and remove it. It serves nothing.
type Browser struct{ gate *Standard }

// Browser returns the browser of the resolver's store.
func (r *Standard) Browser() *Browser { return &Browser{r} }

// An Inspection is a stored artifact as it stands now, part by part, for a person to read.
// It is no answer to a need: it shows what is stale too.
type Inspection struct {
	Candidate
	Parts        []Part   `json:"parts"`
	OtherWriters []Writer `json:"other_writers,omitempty"`
	Gaps         []string `json:"gaps,omitempty"`
	// Conflict says how fresh evidence contradicts this, so that neither is served.
	Conflict string `json:"conflict,omitempty"`
	// Reusable counts the claims of a stale artifact that may be served alone.
	Reusable int `json:"reusable"`
	// Shadow says that they are not served, since their kind is not promoted.
	Shadow bool `json:"shadow"`
}

// A Part is one location, step or test of an [Inspection]. It has today's lines only if it holds, or is untouched.
type Part struct {
	Evidence
	Holds bool `json:"holds"`
	// Untouched is set for a step that fell with its flow: its own code is as it was, and another step's is not.
	Untouched bool `json:"untouched,omitempty"`
	// Changes says what has changed of all that it rests on.
	Changes []string `json:"changes,omitempty"`
}

// Examine judges stored artifacts on one snapshot. It runs no worker and counts nothing.
func (b *Browser) Examine(ctx context.Context, entries []*store.Entry) ([]Inspection, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	return onSnapshot(ctx, b.gate.tree, func(snap *snapshot.Snapshot) (inspections []Inspection, err error) {
		inspections = make([]Inspection, len(entries))
		for i := 0; i < len(entries) && err == nil; i++ {
			inspections[i], err = b.examine(ctx, snap, entries[i])
		}
		return inspections, err
	})
}

func (b *Browser) examine(ctx context.Context, snap *snapshot.Snapshot, entry *store.Entry) (Inspection, error) {
	d, err := b.gate.decideOn(ctx, snap, needOf(entry), nil)
	if err != nil {
		return Inspection{}, err
	}
	d.candidates = filter(d.candidates, func(c *candidate) bool { return c.Artifact == entry.Artifact })
	if len(d.candidates) == 0 {
		verdict, err := b.gate.judge(ctx, d, entry.Certificate)
		if err != nil {
			return Inspection{}, err
		}
		d.candidates = []*candidate{{entry, verdict}}
	}
	offers, err := b.gate.offers(ctx, d)
	if err != nil {
		return Inspection{}, err
	}
	// The best offer is the fresh certificate, or else the one with the most claims that hold.
	best := &offer{candidate: d.candidates[0]}
	if len(offers) > 0 {
		best = offers[0]
	}
	inspection := Inspection{Candidate: best.report(), Gaps: slices.Clone(best.Certificate.Gaps), Reusable: len(best.parts), Shadow: best.shadow}
	if slices.Contains(d.conflicts, inspection.ID) {
		inspection.Conflict = d.reason
	}
	for i := range entry.Certificate.Artifact.Parts {
		inspection.Parts = append(inspection.Parts, best.part(i))
	}
	inspection.OtherWriters = best.appendWriters(nil)
	if !inspection.Fresh && inspection.Type == claim.RuntimeFlow {
		err = b.blameSteps(ctx, snap, best.Certificate, &inspection)
	}
	return inspection, err
}

// blameSteps narrows a stale flow's changes down to the steps whose own code changed, if any
// did. A validator stops at the first broken link, and so vouches for none of the others.
func (b *Browser) blameSteps(ctx context.Context, snap *snapshot.Snapshot, c *certificate.Certificate, flow *Inspection) error {
	cited, dependencies := &certificate.FindingRecord{World: c.Artifact.World}, []int(nil)
	for i, dependency := range c.Closure {
		if dependency.Question == certificate.Content && len(dependency.Answer) == 1 && dependency.Answer[0].Ref.Symbol != "" {
			cited.Pins = append(cited.Pins, certificate.Pin{Ref: dependency.Answer[0].Ref, Digest: dependency.Answer[0].Digest})
			dependencies = append(dependencies, i)
		}
	}
	now, err := b.gate.findings.rules.Recheck(ctx, snap, cited)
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

func (c *candidate) part(i int) Part {
	if i < len(c.verdict.Claims) && c.verdict.Claims[i] {
		var served Result
		served.add(&offer{candidate: c, parts: []int{i}})
		return Part{Evidence: served.Evidence[0], Holds: true}
	}
	artifact := c.Certificate.Artifact
	cited := artifact.Parts[i]
	part := Part{Evidence: Evidence{
		ID: c.Artifact.Short(), Type: artifact.Type, Role: cited.Role, Via: cited.Via, Path: cited.Ref.Path, Symbol: cited.Ref.Symbol,
	}}
	if i < len(c.Certificate.Notes) {
		part.Note = c.Certificate.Notes[i]
	}
	for j, change := range c.verdict.Changes {
		if change != "" && slices.Contains(c.Certificate.Claims[i].Closure, j) {
			part.Changes = append(part.Changes, change)
		}
	}
	return part
}

// listArtifacts returns up to limit stored artifacts, the latest first, whose subjects contain all of some words.
func (b *Browser) listArtifacts(ctx context.Context, words []string, limit int) ([]Candidate, error) {
	entries, err := b.gate.store.List(ctx, b.gate.repository, words, limit)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return []Candidate{}, nil
	}
	return onSnapshot(ctx, b.gate.tree, func(snap *snapshot.Snapshot) (listed []Candidate, _ error) {
		for _, entry := range entries {
			d, err := b.gate.decideOn(ctx, snap, needOf(entry), nil)
			if err != nil {
				return nil, err
			}
			for _, report := range d.report() {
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
	whole, err := b.gate.store.Forget(ctx, b.gate.repository, id)
	if errors.Is(err, store.ErrNotFound) {
		return whole, fmt.Errorf("evidence %s: %w in this repository", id, store.ErrNotFound)
	}
	return whole, err
}
