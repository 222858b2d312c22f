package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
)

// respell returns a normalised subject with its paths as the snapshot spells them. PATH:LINE
// becomes the declaration that is there. A path with no one meaning gives a [*snapshot.PathError].
func (r *Standard) respell(ctx context.Context, snap *snapshot.Snapshot, s claim.Subject, world claim.World) (claim.Subject, error) {
	if s.Within != "" && s.Within != "." {
		at, err := snap.FindPath(s.Within)
		if err != nil {
			return s, err
		}
		s.Within = at.Path
	}
	if s.Kind != claim.File && s.Kind != claim.Module {
		return s, nil
	}
	at, err := snap.FindPath(s.Name)
	if err != nil || at.Path == "" {
		return s, err
	}
	if s.Name = at.Path; at.Line == 0 {
		return s, nil
	}
	pins, err := r.rules.Pin(ctx, snap, claim.Proposal{World: world, Locations: []claim.Citation{{Path: at.Path, Line: at.Line}}})
	if err == nil && pins[0].Ref.Symbol != "" {
		return claim.Subject{Kind: claim.Symbol, Name: pins[0].Ref.Symbol, Within: at.Path}, nil
	}
	if notProved(err) {
		err = nil // no declaration is there, so the file is meant
	}
	return s, err
}

// respelled decides again if one of the subject's paths has another spelling.
func (r *Standard) respelled(ctx context.Context, d *decision) (*decision, error) {
	need := d.need
	subject, err := r.respell(ctx, d.snap, need.Subject, need.World)
	if wrong, ok := errors.AsType[*snapshot.PathError](err); ok {
		if d.resolution == Miss && (len(wrong.Near) > 0 || wrong.Typed == need.Subject.Within) {
			d.reason = wrong.Error()
		}
		return d, nil
	}
	if err != nil || subject == need.Subject {
		return d, err
	}
	need.Subject = subject
	return r.reconsider(ctx, d.snap, need)
}

// respellCitations returns a normalised proposal with its paths as the snapshot spells them.
// One with no one meaning gives a [*certificate.Rejection].
func respellCitations(snap *snapshot.Snapshot, p claim.Proposal) (_ claim.Proposal, err error) {
	fix := func(field string, i int, path *string, line *int) {
		at, wrong := snap.FindPath(*path)
		if wrong != nil && err == nil {
			err = &certificate.Rejection{Reason: fmt.Sprintf("%s[%d]: %v", field, i, wrong)}
		} else if *path = at.Path; *line == 0 {
			*line = at.Line
		}
	}
	p.Locations, p.Flow, p.Tests = slices.Clone(p.Locations), slices.Clone(p.Flow), slices.Clone(p.Tests)
	for i := range p.Locations {
		fix("locations", i, &p.Locations[i].Path, &p.Locations[i].Line)
	}
	for i := range p.Flow {
		fix("flow", i, &p.Flow[i].Path, &p.Flow[i].Line)
	}
	for i := range p.Tests {
		fix("tests", i, &p.Tests[i].Path, &p.Tests[i].Line)
	}
	return p, err
}
