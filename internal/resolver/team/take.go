package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/store"
)

// maxTeamArtifacts bounds how many of the team's artifacts one call derives.
// Refusals are remembered, so the next call goes on to others.
const maxTeamArtifacts = 32

// Take stores what the team has of all that a decision lacks. It asks for findings
// only if the team's evidence leaves something missing, or the whole answer is wanted.
func (t *Sync) Take(ctx context.Context, d *gate.Decision) error {
	repository, subject := t.gate.Repository(), d.Identity.Subject
	var entries []*store.Entry
	reached, err := t.exchange(ctx, reading, func(ctx context.Context) (err error) {
		if finder, ok := t.Store.(store.Finder); ok {
			entries, err = finder.Find(ctx, repository, subject, d.Need.World)
		} else {
			entries, err = t.Store.Candidates(ctx, repository, subject.Word())
		}
		return err
	})
	if !reached {
		return err
	}
	taken, err := t.take(ctx, d, entries)
	stillMissing := slices.ContainsFunc(d.Plan.Missing(), func(o claim.Obligation) bool {
		return !slices.ContainsFunc(taken, func(c *certificate.Certificate) bool { return c.Coverage.Satisfies(o) })
	})
	if err != nil || !stillMissing && d.Need.Route != claim.ContextRoute {
		return err
	}
	var answers []*store.FindingEntry
	if reached, err = t.exchange(ctx, reading, func(ctx context.Context) (err error) {
		answers, err = t.Store.FindingsAbout(ctx, repository, subject.Key())
		return err
	}); !reached {
		return err
	}
	return t.takeAbout(ctx, d, answers)
}

// A foreignCertificate is one of the team's, none of which is believed.
type foreignCertificate struct {
	*certificate.Certificate
	artifact claim.ArtifactID
	// refusal names it, on this snapshot and under these rules.
	refusal [32]byte
}

// take stores the certificates that the local validator makes of the team's entries.
func (t *Sync) take(ctx context.Context, d *gate.Decision, entries []*store.Entry) (taken []*certificate.Certificate, _ error) {
	if len(entries) == 0 {
		return nil, nil
	}
	foreign, err := t.wanted(ctx, d, entries)
	if err != nil {
		return nil, err
	}
	var refused [][32]byte
	for _, revisions := range foreign[:min(len(foreign), maxTeamArtifacts)] {
		own, err := t.rederive(ctx, d, revisions)
		if err != nil {
			return nil, err
		}
		if own != nil {
			taken = append(taken, own)
			continue
		}
		for _, l := range revisions {
			refused = append(refused, l.refusal)
		}
	}
	if err := t.Local.Refuse(ctx, refused); err != nil || taken == nil {
		return nil, err
	}
	attempt := claim.Attempt{Profile: claim.Profile{Worker: store.TeamWorker}, Snapshot: d.Snap.ID(), Started: t.gate.Now(), Outcome: claim.Accepted}
	return taken, t.gate.Record(ctx, d.Need, attempt, taken)
}

// wanted returns, by artifact, the entries that say they give something missing, and were neither forgotten nor refused.
func (t *Sync) wanted(ctx context.Context, d *gate.Decision, entries []*store.Entry) ([][]foreignCertificate, error) {
	refusedAs := digest.New("needle refusal 1").ID(d.Snap.ID()).ID(d.Request).Text(string(t.gate.Checker.Version()))
	var all []foreignCertificate
	var keys [][32]byte
	missing := d.Plan.Missing()
	for _, entry := range entries {
		c := entry.Certificate
		if a := c.Artifact; a.Repository == t.gate.Repository() && a.Subject == d.Identity.Subject && a.World.Equal(d.Need.World) &&
			c.Validator == t.gate.Checker.Definition() && slices.ContainsFunc(missing, c.Coverage.Satisfies) {
			l := foreignCertificate{c, a.ID(), refusedAs.ID(c.ID()).List(c.Gaps).Sum()}
			all, keys = append(all, l), append(keys, l.artifact, l.refusal)
		}
	}
	unwanted, err := t.Local.Unwanted(ctx, keys)
	var foreign [][]foreignCertificate
	position := map[claim.ArtifactID]int{}
	for _, l := range all {
		if unwanted[l.artifact] || unwanted[l.refusal] {
			continue
		}
		if _, seen := position[l.artifact]; !seen {
			position[l.artifact], foreign = len(foreign), append(foreign, nil)
		}
		foreign[position[l.artifact]] = append(foreign[position[l.artifact]], l)
	}
	return foreign, err
}

// rederive returns the local certificate of an artifact, if one of the team's is fresh here and agrees with it.
func (t *Sync) rederive(ctx context.Context, d *gate.Decision, revisions []foreignCertificate) (*certificate.Certificate, error) {
	// Only Validate is made for untrusted input, so Replay sees no artifact that has not passed it.
	if own, err := t.propose(ctx, d, revisions[0]); own == nil {
		return nil, err
	}
	for _, freshness := range []certificate.Freshness{certificate.WorktreeSemantic, certificate.SnapshotExact} {
		// Only whether a proposal has gaps bears on its freshness, so one of each sort decides for all.
		tried := map[bool]bool{}
		for _, l := range revisions {
			gaps := len(l.gaps()) > 0
			if l.Freshness != freshness || tried[gaps] {
				continue
			}
			verdict, err := t.gate.Check(ctx, d, l.Certificate)
			if err != nil {
				return nil, err
			}
			if tried[gaps] = verdict.Fresh; !verdict.Fresh {
				continue
			}
			if own, err := t.propose(ctx, d, l); err != nil || own != nil && own.Freshness == freshness {
				return own, err
			}
		}
	}
	return nil, nil
}

// propose has the validator certify the artifact of one of the team's certificates, and returns nil if it makes another or none.
func (t *Sync) propose(ctx context.Context, d *gate.Decision, l foreignCertificate) (*certificate.Certificate, error) {
	p := l.proposal()
	// An artifact does not say how its subject was spelt, and a scope changes what is accepted.
	for _, subject := range slices.Compact([]claim.Subject{d.Need.Subject, l.Artifact.Subject}) {
		if p.Subject = subject; len(p.Absent) > 0 {
			p.Subject.Within = l.Artifact.AbsentWithin
		}
		made, err := t.gate.Checker.Validate(ctx, public.Of(d.Snap), t.gate.Repository(), p)
		if checker.IsRefusal(err) || errors.Is(err, snapshot.ErrTooLarge) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("checking the team's evidence: %w", err)
		}
		if i := slices.IndexFunc(made, func(c *certificate.Certificate) bool { return c.Artifact.ID() == l.artifact }); i >= 0 {
			// What the gate would not serve is not worth storing.
			if verdict, err := t.gate.Checker.Replay(ctx, public.Of(d.Snap), d.Identity, made[i]); err != nil || !verdict.Fresh {
				return nil, err
			}
			return made[i], nil
		}
	}
	return nil, nil
}

// proposal returns the artifact with as much of its notes and gaps as a proposal may have.
// They are outside a certificate's identity, so nothing in them may make it invalid.
func (l foreignCertificate) proposal() claim.Proposal {
	var notes []string
	for _, note := range lists.First(l.Notes, len(l.Artifact.Parts)) {
		notes = append(notes, clipNote(note))
	}
	p := evidence.ProposalOf(l.Artifact, notes...)
	p.Gaps = l.gaps()
	return p
}

func (l foreignCertificate) gaps() (gaps []string) {
	for _, gap := range l.Gaps[:min(len(l.Gaps), limits.MaxStatements)] {
		if gap = clipNote(gap); gap != "" && l.Freshness == certificate.SnapshotExact {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func clipNote(text string) string {
	return fmt.Sprintf("%.*s", limits.MaxNote, strings.TrimSpace(text))
}
