package resolver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// subjects finds what an asker meant, where the subject as it was typed gives no hit.
type subjects struct{ gate *Standard }

// decide takes a query through the gate: as it was typed, then with its paths respelled, then as another kind.
func (ss subjects) decide(ctx context.Context, q request) (*decision, error) {
	d, err := ss.gate.decide(ctx, q.need, nil)
	if err != nil || d.refused() {
		return d, err
	}
	if asked := q.need.Subject; !d.identity.Known() || asked.Kind == claim.File && d.identity.Subject.Name != asked.Name {
		if d, err = ss.respelled(ctx, d); err != nil {
			return nil, err
		}
	}
	if !q.anyKind || d.resolution.Hit() || d.refused() {
		return d, nil
	}
	return ss.otherKind(ctx, d, q.uses || d.need.Route == claim.ContextRoute)
}

// respell returns a normalised subject with its paths as the snapshot spells them. PATH:LINE
// becomes the declaration that is there. A path with no one meaning gives a [*snapshot.PathError].
func (ss subjects) respell(ctx context.Context, snap *snapshot.Snapshot, s claim.Subject, world claim.World) (claim.Subject, error) {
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
	pins, err := ss.gate.rules.Pin(ctx, snap, claim.Proposal{World: world, Locations: []claim.Citation{{Path: at.Path, Line: at.Line}}})
	if err == nil && pins[0].Ref.Symbol != "" {
		return claim.Subject{Kind: claim.Symbol, Name: pins[0].Ref.Symbol, Within: at.Path}, nil
	}
	if checker.IsRefusal(err) {
		err = nil // no declaration is there, so the file is meant
	}
	return s, err
}

// respelled decides again if one of the subject's paths has another spelling.
func (ss subjects) respelled(ctx context.Context, d *decision) (*decision, error) {
	need := d.need
	subject, err := ss.respell(ctx, d.snap, need.Subject, need.World)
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
	return ss.gate.reconsider(ctx, d.snap, need)
}

// otherKind returns a better decision than d for a name whose kind was not stated, if there is one:
// for what was submitted under that name as another kind or, where it names no symbol, for an option.
func (ss subjects) otherKind(ctx context.Context, d *decision, orOption bool) (*decision, error) {
	others, err := ss.submittedAs(ctx, d.need)
	if err != nil {
		return nil, err
	}
	submitted := len(others)
	if asked := d.need.Subject; orOption && asked.Kind == claim.Symbol && !d.identity.Known() {
		if option, err := (claim.Subject{Kind: claim.CLIOption, Name: asked.Name, Within: asked.Within}).Normalize(); err == nil {
			others = append(others, option)
		}
	}
	for i, subject := range others {
		need := d.need
		if need.Subject = subject; subject.Kind == d.need.Subject.Kind {
			continue
		}
		other, err := ss.gate.reconsider(ctx, d.snap, need)
		if err != nil {
			return nil, err
		}
		if len(other.plan.missing()) < len(d.plan.missing()) && i < submitted || !d.identity.Known() && (other.identity.Known() || other.resolution == Ambiguous) {
			return other, nil
		}
	}
	return d, nil
}

// submittedAs returns the subjects of the evidence that was submitted under a need's name, with whatever kind or scope.
func (ss subjects) submittedAs(ctx context.Context, need claim.Need) (others []claim.Subject, _ error) {
	const most = 4
	name := strings.TrimLeft(need.Subject.Name, "-")
	named := func(o store.Origin) bool {
		return o.Profile.Worker == submitter && strings.TrimLeft(o.Subject.Name, "-") == name
	}
	for _, word := range slices.Compact([]string{need.Subject.Word(), name}) {
		entries, err := ss.gate.store.Candidates(ctx, ss.gate.repository, word)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			a := entry.Certificate.Artifact
			if len(others) < most && a.World.Equal(need.World) && need.Subject.Covers(cmp.Or(a.Primary.Path, a.Subject.Within)) &&
				slices.ContainsFunc(entry.Origins, named) && !slices.Contains(others, a.Subject) {
				others = append(others, a.Subject)
			}
		}
	}
	return others, nil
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
