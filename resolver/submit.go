package resolver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/internal/ids"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/snapshot"
)

// submitter is the worker of what a caller submits.
const submitter = "submit"

// An intake judges proposals, whoever made them, and stores what they are worth.
type intake struct{ gate *Standard }

// An assessment is what a proposal is worth: certificates for what is proved,
// and a finding if it has an answer, or links that are neither proved nor disproved.
type assessment struct {
	certificates []*certificate.Certificate
	finding      *certificate.FindingRecord
}

// Submit validates and stores a proposal.
func (r *Standard) Submit(ctx context.Context, proposal claim.Proposal) (*Result, error) {
	proposal = evidence.ProposalUnder(r.tree.Root(), proposal)
	normal, err := evidence.Normalize(proposal)
	if err != nil {
		return refusal(evidence.NeedOf(normal), Rejected, err.Error()), nil
	}
	var assessed assessment
	snap, err := onSnapshot(ctx, r.tree, func(snap *snapshot.Snapshot) (_ *snapshot.Snapshot, err error) {
		assessed, err = r.intake.assess(ctx, snap, proposal)
		return snap, err
	})
	var result *Result
	if rejection, ok := errors.AsType[*certificate.Rejection](err); ok {
		result, err = r.intake.rejected(ctx, snap, normal, rejection)
	} else if err == nil {
		defer r.Share(ctx)
		result, err = r.intake.keep(ctx, snap, normal, assessed)
	}
	if err != nil {
		return bypass(evidence.NeedOf(normal), err)
	}
	return result, nil
}

// rejected reports a refusal, with the candidates if it is for want of a choice among them.
func (in intake) rejected(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal, rejection *certificate.Rejection) (*Result, error) {
	need, err := evidence.NeedOf(p).Normalize()
	if err == nil && !need.IsQuestion() {
		d, err := in.gate.reconsider(ctx, snap, need)
		if err != nil {
			return nil, err
		}
		if d.resolution == Ambiguous && strings.Contains(rejection.Reason, d.identity.Reason) {
			return in.gate.reply(ctx, request{need: need}, d)
		}
	}
	return refusal(evidence.NeedOf(p), Rejected, rejection.Reason), nil
}

// keep stores what a submitted proposal was worth, and reports what that now gives.
func (in intake) keep(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal, assessed assessment) (*Result, error) {
	if evidence.OnlyCites(p) {
		p.Locations = nil
		if slices.ContainsFunc(assessed.certificates, isLocation) {
			p.Locations = []claim.Citation{{}}
		}
	}
	need := evidence.NeedOf(p)
	attempt := claim.Attempt{Profile: claim.Profile{Worker: submitter}, Snapshot: snap.ID(), Started: in.gate.now(), Outcome: claim.Accepted}
	entry, err := in.gate.findings.keep(ctx, assessed.finding, attempt)
	if err != nil {
		return nil, err
	}
	if need.IsQuestion() || len(need.Obligations) == 0 {
		return onSnapshot(ctx, in.gate.tree, func(snap *snapshot.Snapshot) (*Result, error) { return in.gate.findings.receipt(ctx, snap, entry) })
	}
	if need, err = need.Normalize(); err != nil {
		return nil, err
	}
	if assessed.certificates != nil {
		if err := in.record(ctx, need, attempt, assessed.certificates); err != nil {
			return nil, err
		}
	}
	d, err := in.gate.reconsider(ctx, snap, need)
	// A citation may have settled which subject was meant, or of which kind it is.
	if err == nil && assessed.certificates != nil && d.identity.Subject != assessed.certificates[0].Artifact.Subject {
		need.Subject = assessed.certificates[0].Artifact.Subject
		d, err = in.gate.reconsider(ctx, d.snap, need)
	}
	if err != nil {
		return nil, err
	}
	if entry != nil && len(entry.Finding.Unproved) > len(p.Gaps) && !d.resolution.Hit() {
		d.reason = "what was neither proved nor disproved is kept as a finding"
	}
	return in.gate.reply(ctx, request{need: need, submitted: true}, d)
}

func isLocation(c *certificate.Certificate) bool {
	return c.Artifact.Type == claim.ImplementationLocation
}

// assess gives a proposal one of its three outcomes. If any of it is disproved, the error is a [*certificate.Rejection].
func (in intake) assess(ctx context.Context, snap *snapshot.Snapshot, proposal claim.Proposal) (a assessment, _ error) {
	p, err := evidence.Normalize(proposal)
	if err != nil {
		return a, &certificate.Rejection{Reason: err.Error()}
	}
	if p, err = respellCitations(snap, p); err != nil {
		return a, err
	}
	// The validator says what is wrong with a path that has no other spelling.
	if subject, err := in.gate.subjects.respell(ctx, snap, p.Subject, p.World); err == nil {
		p.Subject = subject
	}
	finding := &certificate.FindingRecord{Repository: in.gate.repository, Subject: p.Subject, World: p.World,
		Answer: strings.ReplaceAll(p.Answer, in.gate.tree.Root()+"/", "")}
	if p.Subject.Kind == claim.Behavior {
		if err := (rank.Question{Text: p.Subject.Name}).Check(); err != nil {
			return a, &certificate.Rejection{Reason: err.Error()}
		}
	} else {
		claims := p
		if proposal.Subject.Kind == "" && p.Subject.Kind == claim.Symbol {
			claims.Subject.Kind = "" // the validator tries another kind only if none was stated
		}
		if a.certificates, finding.Unproved, err = in.certify(ctx, snap, claims); err != nil || p.Answer == "" && finding.Unproved == nil {
			return a, err
		}
		identity, err := in.gate.validator.Identify(ctx, public.Of(snap), p.Subject, p.World)
		if err != nil {
			return a, err
		}
		if finding.About = identity.Subject; a.certificates != nil {
			finding.About = a.certificates[0].Artifact.Subject
		}
	}
	if finding.Pins, err = in.gate.rules.Pin(ctx, snap, p); err != nil {
		return assessment{}, err
	}
	finding.Unproved, a.finding = append(finding.Unproved, p.Gaps...), finding
	return a, nil
}

// certify returns certificates for what is proved of a proposal about a name, and the links that are not.
func (in intake) certify(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) (_ []*certificate.Certificate, unproved []string, _ error) {
	cited, onlyCites := p.Locations, evidence.OnlyCites(p)
	if p.Answer = ""; onlyCites {
		p.Locations = nil
	}
	if onlyCites && len(p.Flow)+len(p.Tests) == 0 {
		certificates, err := in.certifyPrimary(ctx, snap, p, cited)
		return certificates, nil, err
	}
	certificates, err := in.gate.validator.Validate(ctx, public.Of(snap), in.gate.repository, p)
	doubt, ok := errors.AsType[*certificate.Unproved](err)
	if !ok {
		return certificates, nil, err
	}
	if unproved = slices.Clone(doubt.Links); len(unproved) == 0 {
		unproved = []string{"the validator could neither prove nor disprove it"}
	}
	certificates, err = in.certifyIfTrue(ctx, snap, doubt.Proved)
	return certificates, unproved, err
}

// certifyPrimary certifies the subject's location, if that happens to be among an answer's citations.
func (in intake) certifyPrimary(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal, cited []claim.Citation) ([]*certificate.Certificate, error) {
	p.Gaps, p.Absent = nil, nil
	for _, c := range cited {
		c.Role, c.Note = claim.Primary, ""
		p.Locations = []claim.Citation{c}
		if certificates, err := in.certifyIfTrue(ctx, snap, p); certificates != nil || err != nil {
			return certificates, err
		}
	}
	return nil, nil
}

// certifyIfTrue returns no certificates, and no error, for a proposal that is not wholly proved.
func (in intake) certifyIfTrue(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) ([]*certificate.Certificate, error) {
	if len(evidence.NeedOf(p).Obligations) == 0 {
		return nil, nil
	}
	certificates, err := in.gate.validator.Validate(ctx, public.Of(snap), in.gate.repository, p)
	if checker.IsRefusal(err) {
		return nil, nil
	}
	return certificates, err
}

func (in intake) record(ctx context.Context, need claim.Need, attempt claim.Attempt, certificates []*certificate.Certificate) error {
	attempt.Repository, attempt.Request = in.gate.repository, ids.Request(need, in.gate.repository)
	attempt.Route, attempt.Subject = need.Route, need.Subject
	// A validator that wraps another has its certificates made by the inner one.
	for i, c := range certificates {
		certificates[i] = new(*c)
		certificates[i].Validator = in.gate.validator.Definition()
	}
	return in.gate.store.Put(ctx, attempt, certificates)
}
