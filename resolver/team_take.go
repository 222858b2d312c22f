package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// maxTeamArtifacts bounds how many of the team's artifacts one call derives.
// Refusals are remembered, so the next call goes on to others.
const maxTeamArtifacts = 32

// ask takes from the team what a decision lacks, and decides again. It asks for
// findings only if the team's evidence leaves something missing, or the whole answer is wanted.
func (t *teamSync) ask(ctx context.Context, d *decision) (*decision, error) {
	if !d.open() || len(d.plan.missing()) == 0 {
		return d, nil
	}
	repository, subject := t.gate.repository, d.identity.Subject
	var entries []*store.Entry
	d, err := t.fetch(ctx, d, func(ctx context.Context) (_ int, err error) {
		if finder, ok := t.Store.(store.Finder); ok {
			entries, err = finder.Find(ctx, repository, subject, d.need.World)
		} else {
			entries, err = t.Store.Candidates(ctx, repository, subject.Word())
		}
		return len(entries), err
	}, func(d *decision) error { return t.take(ctx, d, entries) })
	if err != nil || d.plan.complete() && d.need.Route != claim.ContextRoute {
		return d, err
	}
	var findings []*store.FindingEntry
	return t.fetch(ctx, d, func(ctx context.Context) (_ int, err error) {
		findings, err = t.Store.FindingsAbout(ctx, repository, subject.Key())
		return len(findings), err
	}, func(d *decision) error { return t.takeAbout(ctx, d, findings) })
}

// fetch reads some rows from the team's store, has take store what is true of them, and decides again.
func (t *teamSync) fetch(ctx context.Context, d *decision, read func(context.Context) (rows int, err error), take func(*decision) error) (*decision, error) {
	rows := 0
	reached, err := t.exchange(ctx, false, func(ctx context.Context) (err error) {
		rows, err = read(ctx)
		return err
	})
	// The files may have changed during the wait.
	for tries := 0; err == nil && reached && rows > 0 && tries < maxTries; tries++ {
		if err = take(d); !errors.Is(err, snapshot.ErrChanged) {
			break
		}
		d, err = t.gate.decide(ctx, d.need, nil)
	}
	if err != nil {
		return nil, err
	}
	return t.gate.decide(ctx, d.need, nil)
}

// A foreignCertificate is one of the team's, none of which is believed.
type foreignCertificate struct {
	*certificate.Certificate
	artifact claim.ArtifactID
	// refusal names it, on this snapshot and under these rules.
	refusal [32]byte
}

// take stores the certificates that the local validator makes of the team's entries.
func (t *teamSync) take(ctx context.Context, d *decision, entries []*store.Entry) error {
	foreign, err := t.wanted(ctx, d, entries)
	if err != nil {
		return err
	}
	var taken []*certificate.Certificate
	var refused [][32]byte
	for _, revisions := range foreign[:min(len(foreign), maxTeamArtifacts)] {
		own, err := t.rederive(ctx, d, revisions)
		if err != nil {
			return err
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
		return err
	}
	attempt := claim.Attempt{Profile: claim.Profile{Worker: store.TeamWorker}, Snapshot: d.snap.ID(), Started: t.gate.now(), Outcome: claim.Accepted}
	return t.gate.intake.record(ctx, d.need, attempt, taken)
}

// wanted returns, by artifact, the entries that say they give something missing, and were neither forgotten nor refused.
func (t *teamSync) wanted(ctx context.Context, d *decision, entries []*store.Entry) ([][]foreignCertificate, error) {
	judge := digest.New("needle refusal 1").ID(d.snap.ID()).ID(d.request).Text(string(t.gate.rules.Version()))
	var all []foreignCertificate
	var keys [][32]byte
	missing := d.plan.missing()
	for _, entry := range entries {
		c := entry.Certificate
		if a := c.Artifact; a.Repository == t.gate.repository && a.Subject == d.identity.Subject && a.World.Equal(d.need.World) &&
			c.Validator == t.gate.validator.Definition() && slices.ContainsFunc(missing, c.Coverage.Satisfies) {
			l := foreignCertificate{c, a.ID(), judge.ID(c.ID()).List(c.Gaps).Sum()}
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
func (t *teamSync) rederive(ctx context.Context, d *decision, revisions []foreignCertificate) (*certificate.Certificate, error) {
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
			verdict, err := t.gate.judge(ctx, d, l.Certificate)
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
func (t *teamSync) propose(ctx context.Context, d *decision, l foreignCertificate) (*certificate.Certificate, error) {
	p := l.proposal()
	// An artifact does not say how its subject was spelt, and a scope changes what is accepted.
	for _, subject := range slices.Compact([]claim.Subject{d.need.Subject, l.Artifact.Subject}) {
		if p.Subject = subject; len(p.Absent) > 0 {
			p.Subject.Within = l.Artifact.AbsentWithin
		}
		made, err := t.gate.validator.Validate(ctx, public.Of(d.snap), t.gate.repository, p)
		if checker.IsRefusal(err) || errors.Is(err, snapshot.ErrTooLarge) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("checking the team's evidence: %w", err)
		}
		if i := slices.IndexFunc(made, func(c *certificate.Certificate) bool { return c.Artifact.ID() == l.artifact }); i >= 0 {
			// What the gate would not serve is not worth storing.
			if verdict, err := t.gate.validator.Replay(ctx, public.Of(d.snap), d.identity, made[i]); err != nil || !verdict.Fresh {
				return nil, err
			}
			return made[i], nil
		}
	}
	return nil, nil
}

// proposal returns the artifact with as much of its notes and gaps as a proposal may have.
// They are outside a certificate's identity, so nothing in them may spoil it.
func (l foreignCertificate) proposal() claim.Proposal {
	p := evidence.ProposalOf(l.Artifact)
	p.Gaps = l.gaps()
	for i, note := range l.Notes[:min(len(l.Notes), len(l.Artifact.Parts))] {
		switch l.Artifact.Type {
		case claim.ImplementationLocation:
			p.Locations[i].Note = clipNote(note)
		case claim.RuntimeFlow:
			p.Flow[i].Note = clipNote(note)
		case claim.FocusedTests:
			p.Tests[i].Note = clipNote(note)
		}
	}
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
