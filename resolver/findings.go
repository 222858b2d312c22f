package resolver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/store"
)

const (
	// maxRanked is how many findings the store narrows a question down to.
	maxRanked = 128
	// maxRecalled is how many of those that fit have their citations checked.
	maxRecalled = 6
)

// findings keeps answers, and recalls those that bear on a name or a question.
type findings struct {
	tree       *snapshot.Tree
	store      store.ClaimStore
	repository string
	rules      *checker.Checker
}

// A recalled is a stored finding, with its citations as they are now.
type recalled struct {
	*store.FindingEntry
	now []checker.Pinned
	// change is the first change to what it cites. With any, the answer is withheld.
	change string
	// close is set if it very likely answers what was asked.
	close bool
}

func (r *recalled) fresh() bool { return r.change == "" }

// keep stores a finding, if there is one.
func (f *findings) keep(ctx context.Context, finding *certificate.FindingRecord, attempt claim.Attempt) (*store.FindingEntry, error) {
	if finding == nil {
		return nil, nil
	}
	entry := store.FindingEntry{ID: finding.ID(), Finding: finding, Request: attempt.Request,
		Worker: attempt.Profile.Worker, Tokens: attempt.Usage.Tokens(), At: attempt.Started}
	return &entry, f.store.PutFinding(ctx, entry)
}

// receipt is the result of submitting a finding alone. Its proposer has just read the code, so it has no excerpts.
func (f *findings) receipt(ctx context.Context, snap *snapshot.Snapshot, entry *store.FindingEntry) (*Result, error) {
	kept, err := f.recall(ctx, snap, entry)
	if err != nil {
		return nil, err
	}
	result := newResult(entry.Finding.Subject, Answered, "")
	if result.kept = true; kept.fresh() {
		result.Findings = []Finding{kept.report()}
	} else {
		result.Resolution, result.Reason = Stale, "it was kept, but "+kept.change
	}
	result.View = result.view(maxView)
	return result, nil
}

// recall checks a finding's citations.
func (f *findings) recall(ctx context.Context, snap *snapshot.Snapshot, entry *store.FindingEntry) (*recalled, error) {
	now, err := f.rules.Recheck(ctx, snap, entry.Finding)
	if err != nil {
		return nil, err
	}
	r := &recalled{FindingEntry: entry, now: now}
	for _, at := range now {
		// A write through a memory map or a hard link raises no event.
		if r.change = cmp.Or(r.change, at.Change); !f.tree.Confirm(snap, at.Path) {
			return nil, fmt.Errorf("%s: %w", at.Path, snapshot.ErrChanged)
		}
	}
	return r, nil
}

func (f *findings) recallAll(ctx context.Context, snap *snapshot.Snapshot, entries []*store.FindingEntry) (found []*recalled, _ error) {
	for _, entry := range entries {
		r, err := f.recall(ctx, snap, entry)
		if err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

// about returns the findings that were given under a name or for what it means, and then, if asked, those that cite it.
func (f *findings) about(ctx context.Context, snap *snapshot.Snapshot, asked claim.Subject, identity *certificate.Identity, citing bool) (found []*recalled, _ error) {
	entries, err := f.store.FindingsAbout(ctx, f.repository, cmp.Or(identity.Subject, asked).Key())
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	named := filter(entries, func(e *store.FindingEntry) bool { return isAbout(e.Finding, asked, identity.Subject) })
	all := slices.Clone(named)
	for _, entry := range entries {
		if citing && !slices.Contains(named, entry) && citesAny(entry.Finding, identity.Holders) {
			all = append(all, entry)
		}
	}
	found, err = f.recallAll(ctx, snap, all[:min(len(all), maxRecalled)])
	for i, r := range found {
		r.close = i < len(named)
	}
	return found, err
}

// isAbout reports whether a finding was given under a name, with any kind or scope, or under another name for the same thing.
func isAbout(f *certificate.FindingRecord, asked, meant claim.Subject) bool {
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

// like narrows a store's findings down to those that may fit a question, which has some leads.
func like(ctx context.Context, from store.Findings, repository string, q rank.Question, leads []claim.Lead, limit int) ([]*store.FindingEntry, error) {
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

// fitting returns the stored findings that fit a question, the best first.
func (f *findings) fitting(ctx context.Context, snap *snapshot.Snapshot, q rank.Question, leads []claim.Lead) ([]*recalled, error) {
	entries, err := like(ctx, f.store, f.repository, q, leads, maxRanked)
	if err != nil {
		return nil, err
	}
	return f.choose(ctx, snap, q, leads, entries)
}

// choose ranks findings for a question. One that was given for the same words comes first.
func (f *findings) choose(ctx context.Context, snap *snapshot.Snapshot, q rank.Question, leads []claim.Lead, entries []*store.FindingEntry) (found []*recalled, _ error) {
	entries = filter(entries, func(e *store.FindingEntry) bool { return citesWithin(e.Finding, claim.Subject{Within: q.Within}) })
	if len(entries) == 0 {
		return nil, nil
	}
	var fits []rank.Fit
	var failed error
	text, wording := &excerpts{snap: snap}, words.Wording(q.Text)
	texts := make([]rank.Finding, len(entries))
	for i, entry := range entries {
		texts[i] = rankable(entry.Finding)
		texts[i].Source = func() []byte {
			now, err := f.rules.Recheck(ctx, snap, entry.Finding)
			failed = cmp.Or(failed, err)
			return text.cited(now)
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
	if err := cmp.Or(failed, text.err); err != nil {
		return nil, err
	}
	for _, fit := range fits[:min(len(fits), maxRecalled)] {
		r, err := f.recall(ctx, snap, entries[fit.Index])
		if err != nil {
			return nil, err
		}
		r.close, found = fit.Close, append(found, r)
	}
	return found, nil
}

func rankable(f *certificate.FindingRecord) rank.Finding {
	text := rank.Finding{Question: f.Subject.Name, Answer: f.Answer}
	for _, pin := range f.Pins {
		if pin.Note != "" {
			text.Answer += "\n" + pin.Note
		}
		text.Citations = append(text.Citations, claim.Lead{Path: pin.Ref.Path, Symbol: pin.Ref.Symbol, StartLine: pin.Ref.Line, EndLine: pin.Ref.Line})
	}
	return text
}

// answered reports whether the best finding that may be shown very likely answers what was asked.
func answered(found []*recalled) bool {
	i := slices.IndexFunc(found, (*recalled).fresh)
	return i >= 0 && found[i].close
}

// report returns the finding without excerpts.
func (r *recalled) report() Finding {
	f := r.Finding
	report := Finding{ID: r.ID.Short(), Question: f.Subject.String(), Answer: f.Answer, Unproved: slices.Clone(f.Unproved)}
	for i, pin := range f.Pins {
		at := r.now[i]
		report.Citations = append(report.Citations, Citation{
			Path: at.Path, Symbol: at.Symbol, StartLine: at.StartLine, EndLine: at.EndLine, Line: at.Line, Role: pin.Role, Via: pin.Via, Note: pin.Note,
		})
	}
	return report
}

// leads returns what is left of a finding whose answer is withheld: its citations, the changed ones first.
func (r *recalled) leads() (leads []claim.Lead) {
	for _, changed := range []bool{true, false} {
		for _, at := range r.now {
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

// withheld says why the answer is not shown.
func (r *recalled) withheld() string {
	return fmt.Sprintf("the answer to %.120q (finding %s) is withheld, since %s", r.Finding.Subject.Name, r.ID.Short(), r.change)
}
