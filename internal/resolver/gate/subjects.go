package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// Lookup decides for a request as it was typed. Unless that is a hit, it tries its paths as the snapshot spells them, and then another kind of subject.
func (g *Gate) Lookup(ctx context.Context, q Request) (*Decision, error) {
	d, err := g.Decide(ctx, q.Need, nil)
	if err != nil || d.Refused() {
		return d, err
	}
	if asked := q.Need.Subject; !d.Identity.Known() || asked.Kind == claim.File && d.Identity.Subject.Name != asked.Name {
		if d, err = g.respelled(ctx, d); err != nil {
			return nil, err
		}
	}
	if !q.anyKind || d.Resolution.Hit() || d.Refused() {
		return d, nil
	}
	return g.otherKind(ctx, d, q.Uses || d.Need.Route == claim.ContextRoute)
}

// Respell returns a normalised subject with its paths as the snapshot spells them. PATH:LINE
// becomes the declaration that is there. A path with no one meaning gives a [*snapshot.PathError].
func (g *Gate) Respell(ctx context.Context, snap *snapshot.Snapshot, s claim.Subject, world claim.World) (claim.Subject, error) {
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
	if at.Line == 0 {
		s.Name = at.Path
		return s, nil
	}
	pins, err := g.Checker.Pin(ctx, snap, claim.Proposal{World: world, Locations: []claim.Citation{{Path: at.Path, Line: at.Line}}})
	if err == nil && pins[0].Ref.Symbol != "" {
		return claim.Subject{Kind: claim.Symbol, Name: pins[0].Ref.Symbol, Within: at.Path}, nil
	}
	if checker.IsRefusal(err) {
		return s, nil // it stays as typed, so that a line past the end of the file is reported
	}
	s.Name = at.Path // no declaration is there, so the file is meant
	return s, err
}

// respelled decides again if one of the subject's paths has another spelling.
func (g *Gate) respelled(ctx context.Context, d *Decision) (*Decision, error) {
	need := d.Need
	subject, err := g.Respell(ctx, d.Snap, need.Subject, need.World)
	if wrong, ok := errors.AsType[*snapshot.PathError](err); ok {
		if d.Resolution == Miss && (len(wrong.Near) > 0 || wrong.Typed == need.Subject.Within) {
			d.Reason = wrong.Error()
		}
		return d, nil
	}
	if err != nil || subject == need.Subject {
		return d, err
	}
	need.Subject = subject
	return g.DecideAgain(ctx, d.Snap, need)
}

// otherKind returns a better decision than d for a name whose kind was not stated, if there is one:
// for what was submitted under that name as another kind or, where it names no symbol, for an option.
func (g *Gate) otherKind(ctx context.Context, d *Decision, orOption bool) (*Decision, error) {
	others, err := g.SubmittedAs(ctx, d.Need)
	if err != nil {
		return nil, err
	}
	submitted := len(others)
	if asked := d.Need.Subject; orOption && asked.Kind == claim.Symbol && !d.Identity.Known() {
		if option, err := (claim.Subject{Kind: claim.CLIOption, Name: asked.Name, Within: asked.Within}).Normalize(); err == nil {
			others = append(others, option)
		}
	}
	for i, subject := range others {
		need := d.Need
		if need.Subject = subject; subject.Kind == d.Need.Subject.Kind {
			continue
		}
		other, err := g.DecideAgain(ctx, d.Snap, need)
		if err != nil {
			return nil, err
		}
		if len(other.Plan.Missing()) < len(d.Plan.Missing()) && i < submitted || !d.Identity.Known() && (other.Identity.Known() || other.Resolution == Ambiguous) {
			return other, nil
		}
	}
	return d, nil
}

// SubmittedAs returns the subjects of the evidence that was submitted under a need's name, with whatever kind or scope.
func (g *Gate) SubmittedAs(ctx context.Context, need claim.Need) (others []claim.Subject, _ error) {
	const most = 4
	name := strings.TrimLeft(need.Subject.Name, "-")
	named := func(o store.Origin) bool {
		return o.Profile.Worker == Submitter && strings.TrimLeft(o.Subject.Name, "-") == name
	}
	for _, word := range slices.Compact([]string{need.Subject.Word(), name}) {
		entries, err := g.Store.Candidates(ctx, g.Repository(), word)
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

// Submitter is the worker of what a caller submits.
const Submitter = "submit"
