package certificate

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
)

// Validate certifies each type of evidence in a proposal, or none.
func (v *Structural) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*Certificate, error) {
	p, err := p.Normalize()
	if err != nil {
		return nil, &Rejection{err.Error()}
	}
	subject, err := v.Identify(ctx, snap, p.Subject, p.World)
	if err != nil {
		return nil, err
	}
	if !subject.Known() {
		return nil, &Rejection{subject.Reason}
	}
	source := v.Source(ctx, snap, p.World)
	drafts, err := draftArtifacts(source, repository, subject.Subject, p)
	if err := cmp.Or(source.Err(), err); err != nil {
		return nil, err
	}
	var certificates []*Certificate
	for _, d := range drafts {
		derived, err := v.derive(ctx, snap, d.Artifact)
		if err != nil {
			return nil, err
		}
		c, err := v.certify(snap, subject, p, d, derived)
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, c)
	}
	return certificates, nil
}

func (v *Structural) certify(snap *snapshot.Snapshot, subject *Identity, p claim.Proposal, d draft, derived *derivation) (*Certificate, error) {
	c := &Certificate{Artifact: d.Artifact, Validator: v.Definition(), Freshness: WorktreeSemantic, Gaps: p.Gaps}
	if len(p.Gaps) > 0 || p.Subject.Kind == claim.Behavior {
		c.Freshness = SnapshotExact
	}
	if slices.ContainsFunc(d.notes, func(note string) bool { return note != "" }) {
		c.Notes = d.notes
	}
	c.Closure = derived.appendClosure(nil, snap, subject, c.Freshness)
	var shared []int
	for i := len(derived.Closure); i < len(c.Closure); i++ {
		shared = append(shared, i)
	}
	for i, made := range d.Claims() {
		part := derived.Parts[i]
		if part.Failure != "" {
			return nil, reject("%s: %s", d.labels[i], part.Failure)
		}
		if d.Type == claim.FocusedTests && p.Subject.Within != "" && part.Facets&claim.InPackage == 0 {
			return nil, reject("%s: the subject is scoped, so its tests must be in the package of %s, or import it",
				d.labels[i], d.Subject)
		}
		c.Claims = append(c.Claims, ClaimCertificate{
			Claim: made.ID(), Facets: part.Facets, Closure: slices.Concat(part.Closure, shared), After: part.After,
		})
	}
	if derived.Failure != "" {
		return nil, &Rejection{derived.Failure}
	}
	c.Coverage = c.CoverageOf(nil)
	return c, nil
}
