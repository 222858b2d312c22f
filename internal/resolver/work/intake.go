package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
)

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

// An Intake validates proposals, whoever made them.
type Intake struct{ gate *gate.Gate }

// NewIntake returns the intake of a gate's validator.
func NewIntake(g *gate.Gate) *Intake { return &Intake{g} }

// An Assessment is what a proposal is worth: certificates for what is proved,
// and a finding if it has an answer, or links that are neither proved nor disproved.
type Assessment struct {
	Certificates []*certificate.Certificate
	Finding      *certificate.FindingRecord
}

// IsLocation reports whether a certificate is of a location.
func IsLocation(c *certificate.Certificate) bool {
	return c.Artifact.Type == claim.ImplementationLocation
}

// Assess gives a proposal one of its three outcomes. If any of it is disproved, the error is a [*certificate.Rejection].
func (in Intake) Assess(ctx context.Context, snap *snapshot.Snapshot, proposal claim.Proposal) (a Assessment, _ error) {
	p, err := evidence.Normalize(proposal)
	if err != nil {
		return a, &certificate.Rejection{Reason: err.Error()}
	}
	if p, err = respellCitations(snap, p); err != nil {
		return a, err
	}
	// The validator says what is wrong with a path that has no other spelling.
	if subject, err := in.gate.Respell(ctx, snap, p.Subject, p.World); err == nil {
		p.Subject = subject
	}
	finding := &certificate.FindingRecord{Repository: in.gate.Repository(), Subject: p.Subject, World: p.World,
		Answer: strings.ReplaceAll(p.Answer, in.gate.Tree.Root()+"/", "")}
	if p.Subject.Kind == claim.Behavior {
		if err := (rank.Question{Text: p.Subject.Name}).Check(); err != nil {
			return a, &certificate.Rejection{Reason: err.Error()}
		}
	} else {
		claims := p
		if proposal.Subject.Kind == "" && p.Subject.Kind == claim.Symbol {
			claims.Subject.Kind = "" // the validator tries another kind only if none was stated
		}
		if a.Certificates, finding.Unproved, err = in.certify(ctx, snap, claims); err != nil || p.Answer == "" && finding.Unproved == nil {
			return a, err
		}
		identity, err := in.gate.Checker.Identify(ctx, public.Of(snap), p.Subject, p.World)
		if err != nil {
			return a, err
		}
		if finding.About = identity.Subject; a.Certificates != nil {
			finding.About = a.Certificates[0].Artifact.Subject
		}
	}
	if finding.Pins, err = in.gate.Checker.Pin(ctx, snap, p); err != nil {
		return Assessment{}, err
	}
	finding.Unproved, a.Finding = append(finding.Unproved, p.Gaps...), finding
	return a, nil
}

// certify returns certificates for what is proved of a proposal about a name, and the links that are not.
func (in Intake) certify(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) (_ []*certificate.Certificate, unproved []string, _ error) {
	cited, onlyCites := p.Locations, evidence.OnlyCites(p)
	if p.Answer = ""; onlyCites {
		p.Locations = nil
	}
	if onlyCites && len(p.Flow)+len(p.Tests) == 0 {
		certificates, err := in.certifyPrimary(ctx, snap, p, cited)
		return certificates, nil, err
	}
	certificates, err := in.gate.Checker.Validate(ctx, public.Of(snap), in.gate.Repository(), p)
	doubt, ok := errors.AsType[*certificate.Unproved](err)
	if !ok {
		return certificates, nil, err
	}
	if unproved = slices.Clone(doubt.Links); len(unproved) == 0 {
		unproved = []string{"the validator could neither prove nor disprove it"}
	}
	certificates, err = in.gate.CertifyIfTrue(ctx, snap, doubt.Proved)
	return certificates, unproved, err
}

// certifyPrimary certifies the subject's location, if that happens to be among an answer's citations.
func (in Intake) certifyPrimary(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal, cited []claim.Citation) ([]*certificate.Certificate, error) {
	p.Gaps, p.Absent = nil, nil
	for _, c := range cited {
		c.Role, c.Note = claim.Primary, ""
		p.Locations = []claim.Citation{c}
		if certificates, err := in.gate.CertifyIfTrue(ctx, snap, p); certificates != nil || err != nil {
			return certificates, err
		}
	}
	return nil, nil
}
