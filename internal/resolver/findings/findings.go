// Package findings keeps answers, recalls those that bear on a name or a question, and checks their citations.
package findings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/excerpt"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/store"
)

const (
	// MaxRanked is how many findings the store narrows a question down to.
	MaxRanked = 128
	// MaxChecked is how many of those that fit have their citations checked.
	MaxChecked = 6
)

// Store keeps answers, and recalls those that bear on a name or a question.
type Store struct{ gate *gate.Gate }

// New returns the findings in a gate's store.
func New(g *gate.Gate) *Store { return &Store{g} }

// A Checked is a stored finding, with its citations as they are now.
type Checked struct {
	*store.FindingEntry
	Citations []checker.Pinned
	// Change is the first change to what it cites. With any, the answer is withheld.
	Change string
	// Close is set if it very likely answers what was asked.
	Close bool
}

// Fresh reports whether the answer may be shown.
func (r *Checked) Fresh() bool { return r.Change == "" }

// Keep stores a finding, if there is one.
func (f *Store) Keep(ctx context.Context, finding *certificate.FindingRecord, attempt claim.Attempt) (*store.FindingEntry, error) {
	if finding == nil {
		return nil, nil
	}
	entry := store.FindingEntry{ID: finding.ID(), Finding: finding, Request: attempt.Request,
		Worker: attempt.Profile.Worker, Tokens: attempt.Usage.Tokens(), At: attempt.Started}
	return &entry, f.gate.Store.PutFinding(ctx, entry)
}

// Check checks a finding's citations.
func (f *Store) Check(ctx context.Context, snap *snapshot.Snapshot, entry *store.FindingEntry) (*Checked, error) {
	now, err := f.gate.Checker.Recheck(ctx, snap, entry.Finding)
	if err != nil {
		return nil, err
	}
	r := &Checked{FindingEntry: entry, Citations: now}
	for _, at := range now {
		// A write through a memory map or a hard link raises no event.
		if r.Change = cmp.Or(r.Change, at.Change); !f.gate.Tree.Confirm(snap, at.Path) {
			return nil, fmt.Errorf("%s: %w", at.Path, snapshot.ErrChanged)
		}
	}
	return r, nil
}

// CheckAll is [Store.Check] for each of some findings.
func (f *Store) CheckAll(ctx context.Context, snap *snapshot.Snapshot, entries []*store.FindingEntry) (found []*Checked, _ error) {
	for _, entry := range entries {
		r, err := f.Check(ctx, snap, entry)
		if err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

// About returns the findings that were given under a name or for what it means, and then, if asked, those that cite it.
func (f *Store) About(ctx context.Context, snap *snapshot.Snapshot, asked claim.Subject, identity *certificate.Identity, citing bool) (found []*Checked, _ error) {
	entries, err := f.gate.Store.FindingsAbout(ctx, f.gate.Repository(), cmp.Or(identity.Subject, asked).Key())
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	named := lists.Filter(entries, func(e *store.FindingEntry) bool { return IsAbout(e.Finding, asked, identity.Subject) })
	all := slices.Clone(named)
	for _, entry := range entries {
		if citing && !slices.Contains(named, entry) && citesAny(entry.Finding, identity.Holders) {
			all = append(all, entry)
		}
	}
	found, err = f.CheckAll(ctx, snap, all[:min(len(all), MaxChecked)])
	for i, r := range found {
		r.Close = i < len(named)
	}
	return found, err
}

// IsAbout reports whether a finding was given under a name, with any kind or scope, or under another name for the same thing.
func IsAbout(f *certificate.FindingRecord, asked, meant claim.Subject) bool {
	if f.About.Name != "" && f.About.Kind == meant.Kind && f.About.Name == meant.Name {
		return f.About.Covers(meant.Within) || meant.Covers(f.About.Within)
	}
	return strings.EqualFold(strings.TrimLeft(f.Subject.Name, "-"), strings.TrimLeft(asked.Name, "-")) && citesWithin(f, asked)
}

func citesWithin(f *certificate.FindingRecord, scope claim.Subject) bool {
	return f.Subject.Within == scope.Within || slices.ContainsFunc(f.Pins, func(p certificate.Pin) bool { return scope.Covers(p.Ref.Path) })
}

func citesAny(f *certificate.FindingRecord, holders []certificate.Holder) bool {
	return slices.ContainsFunc(f.Pins, func(p certificate.Pin) bool {
		return slices.ContainsFunc(holders, func(h certificate.Holder) bool { return h.Ref == p.Ref })
	})
}

// Like narrows a store's findings down to those that may fit a question, which has some leads.
func Like(ctx context.Context, from store.Findings, repository string, q rank.Question, leads []claim.Lead, limit int) ([]*store.FindingEntry, error) {
	const bestLeads = 3
	var paths []string
	for _, lead := range leads[:min(len(leads), bestLeads)] {
		paths = append(paths, lead.Path)
	}
	entries, err := from.FindingsLike(ctx, repository, q.Text+" "+strings.Join(q.Words, " "), paths, limit)
	if err != nil || len(entries) < limit {
		return entries, err
	}
	// One that was given for these very words must not be crowded out.
	same, err := from.FindingsAbout(ctx, repository, words.Wording(q.Text))
	for _, entry := range same {
		if !slices.ContainsFunc(entries, func(other *store.FindingEntry) bool { return other.ID == entry.ID }) {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// Fitting returns the stored findings that fit a question, the best first.
func (f *Store) Fitting(ctx context.Context, snap *snapshot.Snapshot, q rank.Question, leads []claim.Lead) ([]*Checked, error) {
	entries, err := Like(ctx, f.gate.Store, f.gate.Repository(), q, leads, MaxRanked)
	if err != nil {
		return nil, err
	}
	return f.Rank(ctx, snap, q, leads, entries)
}

// Rank ranks findings for a question. One that was given for the same words comes first.
func (f *Store) Rank(ctx context.Context, snap *snapshot.Snapshot, q rank.Question, leads []claim.Lead, entries []*store.FindingEntry) (found []*Checked, _ error) {
	entries = lists.Filter(entries, func(e *store.FindingEntry) bool { return citesWithin(e.Finding, claim.Subject{Within: q.Within}) })
	if len(entries) == 0 {
		return nil, nil
	}
	var fits []rank.Fit
	var failed error
	text, wording := &excerpt.Reader{Snap: snap}, words.Wording(q.Text)
	texts := make([]rank.Stored, len(entries))
	for i, entry := range entries {
		texts[i] = rankable(entry.Finding)
		texts[i].Source = func() []byte {
			now, err := f.gate.Checker.Recheck(ctx, snap, entry.Finding)
			failed = cmp.Or(failed, err)
			return text.Cited(now)
		}
		if words.Wording(entry.Finding.Subject.Name) == wording {
			fits = append(fits, rank.Fit{Index: i, Close: true})
		}
	}
	same := len(fits)
	for _, fit := range rank.Match(q, texts, leads) {
		if !slices.ContainsFunc(fits[:same], func(other rank.Fit) bool { return other.Index == fit.Index }) {
			// A flow that was not proved, or notes with no answer, may help but settle nothing.
			fit.Close = fit.Close && same == 0 && entries[fit.Index].Finding.Answer != ""
			fits = append(fits, fit)
		}
	}
	if err := cmp.Or(failed, text.Err); err != nil {
		return nil, err
	}
	for _, fit := range fits[:min(len(fits), MaxChecked)] {
		r, err := f.Check(ctx, snap, entries[fit.Index])
		if err != nil {
			return nil, err
		}
		r.Close, found = fit.Close, append(found, r)
	}
	return found, nil
}

func rankable(f *certificate.FindingRecord) rank.Stored {
	text := rank.Stored{Question: f.Subject.Name, Answer: f.Answer}
	for _, pin := range f.Pins {
		if pin.Note != "" {
			text.Answer += "\n" + pin.Note
		}
		text.Citations = append(text.Citations, claim.Lead{Path: pin.Ref.Path, Symbol: pin.Ref.Symbol, StartLine: pin.Ref.Line, EndLine: pin.Ref.Line})
	}
	return text
}

// Answered reports whether the best finding that may be shown very likely answers what was asked.
func Answered(found []*Checked) bool {
	i := slices.IndexFunc(found, (*Checked).Fresh)
	return i >= 0 && found[i].Close
}

// Leads returns what is left of a finding whose answer is withheld: its citations, the changed ones first.
func (r *Checked) Leads() (leads []claim.Lead) {
	for _, changed := range []bool{true, false} {
		for _, at := range r.Citations {
			if at.StartLine > 0 && changed == (at.Change != "") {
				why := "cited by a withheld answer"
				if changed {
					why += ", and changed since"
				}
				leads = append(leads, claim.Lead{Path: at.Path, Symbol: at.Symbol, StartLine: at.StartLine, EndLine: at.EndLine, Line: at.Line, Why: why})
			}
		}
	}
	return leads
}

// Withheld says why the answer is not shown.
func (r *Checked) Withheld() string {
	return fmt.Sprintf("the answer to %.120q (finding %s) is withheld, since %s", r.Finding.Subject.Name, r.ID.Short(), r.Change)
}
