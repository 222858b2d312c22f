package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
)

// maxTeamArtifacts bounds how many of the team's artifacts one call derives.
// Refusals are remembered, so the next call goes on to others.
const maxTeamArtifacts = 32

// askTeam takes from the team what a decision lacks, and decides again.
func (r *Standard) askTeam(ctx context.Context, d *decision) (*decision, error) {
	if !d.open() || d.plan.complete() {
		return d, nil
	}
	var entries []*store.Entry
	answered, err := r.exchange(ctx, false, func(ctx context.Context) (err error) {
		if finder, ok := r.team.Store.(store.Finder); ok {
			entries, err = finder.Find(ctx, r.repository, d.identity.Subject, d.need.World)
		} else {
			entries, err = r.team.Store.Candidates(ctx, r.repository, d.identity.Subject.Word())
		}
		return err
	})
	// The files may have changed during the wait.
	for looks := 0; err == nil && answered && len(entries) > 0 && looks < maxLooks; looks++ {
		if err = r.take(ctx, d, entries); !errors.Is(err, snapshot.ErrChanged) {
			break
		}
		d, err = r.decide(ctx, d.need, nil)
	}
	if err != nil {
		return nil, err
	}
	return r.decide(ctx, d.need, nil)
}

// A lead is a certificate of the team's, none of which is believed.
type lead struct {
	*certificate.Certificate
	artifact claim.ArtifactID
	// refusal names it, on this snapshot and under these rules.
	refusal [32]byte
}

// take stores the certificates that the local validator makes of the team's entries.
func (r *Standard) take(ctx context.Context, d *decision, entries []*store.Entry) error {
	leads, err := r.leads(ctx, d, entries)
	if err != nil {
		return err
	}
	var taken []*certificate.Certificate
	var refused [][32]byte
	for _, revisions := range leads[:min(len(leads), maxTeamArtifacts)] {
		own, err := r.rederive(ctx, d, revisions)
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
	if err := r.team.Local.Refuse(ctx, refused); err != nil || taken == nil {
		return err
	}
	attempt := claim.Attempt{Profile: claim.Profile{Worker: store.TeamWorker}, Snapshot: d.snap.ID(), Started: r.now(), Outcome: claim.Accepted}
	return r.record(ctx, d.need, attempt, taken)
}

// leads returns, by artifact, the entries that say they give something missing, and were neither forgotten nor refused.
func (r *Standard) leads(ctx context.Context, d *decision, entries []*store.Entry) ([][]lead, error) {
	judge := digest.New("needle refusal 1").ID(d.snap.ID()).ID(d.request).Text(string(r.edition()))
	var all []lead
	var keys [][32]byte
	missing := d.plan.missing()
	for _, entry := range entries {
		c := entry.Certificate
		if a := c.Artifact; a.Repository == r.repository && a.Subject == d.identity.Subject && a.World.Equal(d.need.World) &&
			c.Validator == r.validator.Definition() && slices.ContainsFunc(missing, c.Coverage.Satisfies) {
			l := lead{c, a.ID(), judge.ID(c.ID()).List(c.Gaps).Sum()}
			all, keys = append(all, l), append(keys, l.artifact, l.refusal)
		}
	}
	unwanted, err := r.team.Local.Unwanted(ctx, keys)
	var leads [][]lead
	position := map[claim.ArtifactID]int{}
	for _, l := range all {
		if unwanted[l.artifact] || unwanted[l.refusal] {
			continue
		}
		if _, seen := position[l.artifact]; !seen {
			position[l.artifact], leads = len(leads), append(leads, nil)
		}
		leads[position[l.artifact]] = append(leads[position[l.artifact]], l)
	}
	return leads, err
}

// rederive returns the local certificate of an artifact, if one of the team's is fresh here and agrees with it.
func (r *Standard) rederive(ctx context.Context, d *decision, revisions []lead) (*certificate.Certificate, error) {
	// Only Validate is made for untrusted input, so Replay sees no artifact that has not passed it.
	if own, err := r.propose(ctx, d, revisions[0]); own == nil {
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
			verdict, err := r.judge(ctx, d, l.Certificate)
			if err != nil {
				return nil, err
			}
			if tried[gaps] = verdict.Fresh; !verdict.Fresh {
				continue
			}
			if own, err := r.propose(ctx, d, l); err != nil || own != nil && own.Freshness == freshness {
				return own, err
			}
		}
	}
	return nil, nil
}

// propose has the validator certify a lead's artifact, and returns nil if it makes another or none.
func (r *Standard) propose(ctx context.Context, d *decision, l lead) (*certificate.Certificate, error) {
	p := l.proposal()
	// An artifact does not say how its subject was spelt, and a scope changes what is accepted.
	for _, subject := range slices.Compact([]claim.Subject{d.need.Subject, l.Artifact.Subject}) {
		if p.Subject = subject; len(p.Absent) > 0 {
			p.Subject.Within = l.Artifact.AbsentWithin
		}
		made, err := r.validator.Validate(ctx, d.snap, r.repository, p)
		if _, rejected := errors.AsType[*certificate.Rejection](err); rejected || errors.Is(err, snapshot.ErrTooLarge) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("checking the team's evidence: %w", err)
		}
		if i := slices.IndexFunc(made, func(c *certificate.Certificate) bool { return c.Artifact.ID() == l.artifact }); i >= 0 {
			// What the gate would not serve is not worth storing.
			if verdict, err := r.validator.Replay(ctx, d.snap, d.identity, made[i]); err != nil || !verdict.Fresh {
				return nil, err
			}
			return made[i], nil
		}
	}
	return nil, nil
}

// proposal returns the artifact with as much of its notes and gaps as a proposal may have.
// They are outside a certificate's identity, so nothing in them may spoil it.
func (l lead) proposal() claim.Proposal {
	p := l.Artifact.Proposal()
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

func (l lead) gaps() (gaps []string) {
	for _, gap := range l.Gaps[:min(len(l.Gaps), claim.MaxStatements)] {
		if gap = clipNote(gap); gap != "" && l.Freshness == certificate.SnapshotExact {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func clipNote(text string) string { return fmt.Sprintf("%.*s", claim.MaxNote, strings.TrimSpace(text)) }
