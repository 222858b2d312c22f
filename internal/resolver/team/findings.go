package team

import (
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// maxTeamFindings is how many of the team's findings are read for one question.
const maxTeamFindings = 64

// TakeAnswers stores the team's findings that fit a question, and whose citations are unchanged here. It reports whether there were any.
func (t *Sync) TakeAnswers(ctx context.Context, s findings.Search) (bool, error) {
	var entries []*store.FindingEntry
	reached, err := t.exchange(ctx, reading, func(ctx context.Context) (err error) {
		entries, err = findings.Like(ctx, t.Store, t.gate.Repository(), s.Question, s.Leads, maxTeamFindings)
		return err
	})
	if entries = t.withinLimits(entries); !reached || len(entries) == 0 {
		return false, err
	}
	return gate.OnSnapshot(ctx, t.gate.Tree, func(snap *snapshot.Snapshot) (bool, error) {
		theirs, err := t.findings.Rank(ctx, snap, s.Question, s.Leads, entries)
		if err != nil {
			return false, err
		}
		return t.takeFindings(ctx, snap, theirs)
	})
}

// takeAbout stores those of some findings of the team's that are about a decision's subject.
func (t *Sync) takeAbout(ctx context.Context, d *gate.Decision, entries []*store.FindingEntry) error {
	entries = lists.Filter(t.withinLimits(entries), func(e *store.FindingEntry) bool {
		return findings.IsAbout(e.Finding, d.Need.Subject, d.Identity.Subject)
	})
	theirs, err := t.findings.CheckAll(ctx, d.Snap, entries[:min(len(entries), findings.MaxChecked)])
	if err == nil {
		_, err = t.takeFindings(ctx, d.Snap, theirs)
	}
	return err
}

// takeFindings stores the fresh ones. None replaces a local answer that may still be shown.
func (t *Sync) takeFindings(ctx context.Context, snap *snapshot.Snapshot, theirs []*findings.Checked) (taken bool, _ error) {
	for _, r := range lists.Filter(theirs, (*findings.Checked).Fresh) {
		local, err := t.gate.Store.FindingsAbout(ctx, t.gate.Repository(), r.Finding.Subject.Key())
		if err != nil {
			return false, err
		}
		ours, err := t.findings.CheckAll(ctx, snap, lists.Filter(local, func(e *store.FindingEntry) bool { return e.Finding.Topic() == r.Finding.Topic() }))
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc(ours, (*findings.Checked).Fresh) {
			if err := t.gate.Store.PutFinding(ctx, store.FindingEntry{Finding: r.Finding, Worker: store.TeamWorker, At: t.gate.Now()}); err != nil {
				return false, err
			}
			taken = true
		}
	}
	return taken, nil
}

// withinLimits returns the findings that a proposal within the limits could have made.
func (t *Sync) withinLimits(entries []*store.FindingEntry) []*store.FindingEntry {
	const mostPins = 4 * limits.MaxCitations
	return lists.Filter(entries, func(e *store.FindingEntry) bool {
		f := e.Finding
		world, err := f.World.Normalize()
		return err == nil && world.Equal(f.World) && f.Repository == t.gate.Repository() && len(f.Subject.Name) <= limits.MaxText &&
			utf8.RuneCountInString(f.Answer) <= limits.MaxAnswer && len(f.Pins) > 0 && len(f.Pins) <= mostPins && len(f.Unproved) <= mostPins &&
			rank.Question{Text: f.Subject.Name + " " + f.Answer}.Check() == nil &&
			!slices.ContainsFunc(f.Unproved, func(link string) bool { return len(link) > limits.MaxText }) &&
			!slices.ContainsFunc(f.Pins, func(p certificate.Pin) bool {
				return utf8.RuneCountInString(p.Note) > limits.MaxNote || len(p.Via)+len(p.Role) > limits.MaxText
			})
	})
}

// sendFindings sends one batch. Two processes may send the same, which does no harm.
func (t *Sync) sendFindings(ctx context.Context) (more bool, _ error) {
	mark := t.String() + "\x00findings"
	entries, err := t.Local.UnsentFindings(ctx, mark, t.gate.Repository(), sendBatch)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	last := uint64(0)
	for _, entry := range entries {
		// It is read again, since a wrapper of the store has not seen the list.
		visible, failed := t.gate.Store.Finding(ctx, t.gate.Repository(), entry.ID.String())
		if failed != nil && !errors.Is(failed, store.ErrNotFound) {
			return false, failed
		}
		if failed == nil && visible.Worker != store.TeamWorker {
			shared := t.shareableFinding(visible)
			if more, err = t.exchange(ctx, sendingFindings, func(ctx context.Context) error { return t.Store.PutFinding(ctx, shared) }); !more {
				break
			}
		}
		last, more = entry.Revision, true
	}
	if err == nil && last > 0 {
		err = t.Local.MarkSent(ctx, mark, t.gate.Repository(), last)
	}
	return err == nil && more && len(entries) == sendBatch, err
}

// shareableFinding returns a finding without the paths of this machine, its worker or its cost.
func (t *Sync) shareableFinding(entry *store.FindingEntry) store.FindingEntry {
	f := *entry.Finding
	f.Subject.Name, f.Answer = t.hide(f.Subject.Name), t.hide(f.Answer)
	f.Pins, f.Unproved = slices.Clone(f.Pins), slices.Clone(f.Unproved)
	for i := range f.Pins {
		f.Pins[i].Note = t.hide(f.Pins[i].Note)
	}
	for i := range f.Unproved {
		f.Unproved[i] = t.hide(f.Unproved[i])
	}
	return store.FindingEntry{Finding: &f, Worker: store.TeamWorker, At: entry.At}
}
