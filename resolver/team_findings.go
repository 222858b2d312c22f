package resolver

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// maxTeamFindings is how many of the team's findings are read for one question.
const maxTeamFindings = 64

// takeAnswers stores the team's findings that fit a question, and whose citations are unchanged here. It reports whether there were any.
func (t *teamSync) takeAnswers(ctx context.Context, s search) (bool, error) {
	var entries []*store.FindingEntry
	reached, err := t.exchange(ctx, false, func(ctx context.Context) (err error) {
		entries, err = like(ctx, t.Store, t.gate.repository, s.question, s.leads, maxTeamFindings)
		return err
	})
	if entries = t.plausible(entries); !reached || len(entries) == 0 {
		return false, err
	}
	return onSnapshot(ctx, t.gate.tree, func(snap *snapshot.Snapshot) (bool, error) {
		theirs, err := t.gate.findings.choose(ctx, snap, s.question, s.leads, entries)
		if err != nil {
			return false, err
		}
		return t.takeFindings(ctx, snap, theirs)
	})
}

// takeAbout stores those of some findings of the team's that are about a decision's subject.
func (t *teamSync) takeAbout(ctx context.Context, d *decision, entries []*store.FindingEntry) error {
	entries = filter(t.plausible(entries), func(e *store.FindingEntry) bool { return isAbout(e.Finding, d.need.Subject, d.identity.Subject) })
	theirs, err := t.gate.findings.recallAll(ctx, d.snap, entries[:min(len(entries), maxRecalled)])
	if err == nil {
		_, err = t.takeFindings(ctx, d.snap, theirs)
	}
	return err
}

// takeFindings stores the fresh ones. None replaces a local answer that may still be shown.
func (t *teamSync) takeFindings(ctx context.Context, snap *snapshot.Snapshot, theirs []*recalled) (taken bool, _ error) {
	gate := t.gate
	for _, r := range filter(theirs, (*recalled).fresh) {
		local, err := gate.store.FindingsAbout(ctx, gate.repository, r.Finding.Subject.Key())
		if err != nil {
			return false, err
		}
		ours, err := gate.findings.recallAll(ctx, snap, filter(local, func(e *store.FindingEntry) bool { return e.Finding.Topic() == r.Finding.Topic() }))
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc(ours, (*recalled).fresh) {
			if err := gate.store.PutFinding(ctx, store.FindingEntry{Finding: r.Finding, Worker: store.TeamWorker, At: gate.now()}); err != nil {
				return false, err
			}
			taken = true
		}
	}
	return taken, nil
}

// plausible returns the findings that a proposal within the limits could have made.
func (t *teamSync) plausible(entries []*store.FindingEntry) []*store.FindingEntry {
	const mostPins = 4 * limits.MaxCitations
	return filter(entries, func(e *store.FindingEntry) bool {
		f := e.Finding
		world, err := f.World.Normalize()
		return err == nil && world.Equal(f.World) && f.Repository == t.gate.repository && len(f.Subject.Name) <= limits.MaxText &&
			utf8.RuneCountInString(f.Answer) <= limits.MaxAnswer && len(f.Pins) > 0 && len(f.Pins) <= mostPins && len(f.Unproved) <= mostPins &&
			rank.Question{Text: f.Subject.Name + " " + f.Answer}.Check() == nil &&
			!slices.ContainsFunc(f.Unproved, func(link string) bool { return len(link) > limits.MaxText }) &&
			!slices.ContainsFunc(f.Pins, func(p certificate.Pin) bool {
				return utf8.RuneCountInString(p.Note) > limits.MaxNote || len(p.Via)+len(p.Role) > limits.MaxText
			})
	})
}

// sendFindings sends one batch. Two processes may send the same, which does no harm.
func (t *teamSync) sendFindings(ctx context.Context) (more bool, _ error) {
	mark := t.String() + "\x00findings"
	entries, err := t.Local.UnsentFindings(ctx, mark, t.gate.repository, sendBatch)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	last := uint64(0)
	for _, entry := range entries {
		if shared, ok := t.shareableFinding(entry); ok {
			if more, err = t.exchange(ctx, true, func(ctx context.Context) error { return t.Store.PutFinding(ctx, shared) }); !more {
				break
			}
		}
		last, more = entry.Revision, true
	}
	if err == nil && last > 0 {
		err = t.Local.MarkSent(ctx, mark, t.gate.repository, last)
	}
	return err == nil && more && len(entries) == sendBatch, err
}

// shareableFinding returns a finding that was made here, without the paths of this machine, its worker or its cost.
func (t *teamSync) shareableFinding(entry *store.FindingEntry) (store.FindingEntry, bool) {
	f := *entry.Finding
	f.Subject.Name, f.Answer = t.hide(f.Subject.Name), t.hide(f.Answer)
	f.Pins, f.Unproved = slices.Clone(f.Pins), slices.Clone(f.Unproved)
	for i := range f.Pins {
		f.Pins[i].Note = t.hide(f.Pins[i].Note)
	}
	for i := range f.Unproved {
		f.Unproved[i] = t.hide(f.Unproved[i])
	}
	return store.FindingEntry{Finding: &f, Worker: store.TeamWorker, At: entry.At}, entry.Worker != store.TeamWorker
}
