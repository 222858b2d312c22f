package resolver

import (
	"context"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
)

// A Finding is a stored artifact as it stands now, part by part, for a person to read.
// It is no answer to a need: it shows what is stale too.
type Finding struct {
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

// A Part is one location, step or test of a [Finding]. It has today's lines only if it holds.
type Part struct {
	Evidence
	Holds bool `json:"holds"`
	// Changes says what has changed of all that it rests on.
	Changes []string `json:"changes,omitempty"`
}

// Repository returns the name under which the worktree's records are stored.
func (r *Standard) Repository() string { return r.repository }

// Examine judges stored artifacts on one snapshot. It runs no worker and counts nothing.
func (r *Standard) Examine(ctx context.Context, entries []*store.Entry) ([]Finding, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	return steadily(ctx, r.tree, func(snap *snapshot.Snapshot) (findings []Finding, err error) {
		findings = make([]Finding, len(entries))
		for i := 0; i < len(entries) && err == nil; i++ {
			findings[i], err = r.examine(ctx, snap, entries[i])
		}
		return findings, err
	})
}

func (r *Standard) examine(ctx context.Context, snap *snapshot.Snapshot, entry *store.Entry) (Finding, error) {
	artifact := entry.Certificate.Artifact
	d, err := r.decideOn(ctx, snap, claim.Need{Subject: artifact.Subject, World: artifact.World}.With(artifact.Type), nil)
	if err != nil {
		return Finding{}, err
	}
	d.candidates = filter(d.candidates, func(c *candidate) bool { return c.Artifact == entry.Artifact })
	if len(d.candidates) == 0 {
		verdict, err := r.judge(ctx, d, entry.Certificate)
		if err != nil {
			return Finding{}, err
		}
		d.candidates = []*candidate{{entry, verdict}}
	}
	offers, err := r.offers(ctx, d)
	if err != nil {
		return Finding{}, err
	}
	// The best offer is the fresh certificate, or else the one with the most claims that hold.
	best := &offer{candidate: d.candidates[0]}
	if len(offers) > 0 {
		best = offers[0]
	}
	finding := Finding{Candidate: best.report(), Gaps: slices.Clone(best.Certificate.Gaps), Reusable: len(best.parts), Shadow: best.shadow}
	if slices.Contains(d.conflicts, finding.ID) {
		finding.Conflict = d.reason
	}
	for i := range artifact.Parts {
		finding.Parts = append(finding.Parts, best.part(i))
	}
	for _, at := range best.verdict.OtherWriters {
		finding.OtherWriters = append(finding.OtherWriters, Writer{Path: at.Path, Line: at.Line, Symbol: at.Symbol})
	}
	return finding, nil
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
