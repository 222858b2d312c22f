package findings

import (
	"cmp"
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
)

// Search is [findings.search] on the current snapshot.
func (f *Store) Search(ctx context.Context, need claim.Need) (Search, error) {
	return gate.OnSnapshot(ctx, f.gate.Tree, func(snap *snapshot.Snapshot) (Search, error) { return f.SearchIn(ctx, snap, need) })
}

// A Search is what one snapshot and the store have for a question.
type Search struct {
	Need     claim.Need
	Question rank.Question
	Snap     *snapshot.Snapshot
	Leads    []claim.Lead
	Found    []*Checked
}

// SearchIn ranks the code of a snapshot for a question, and then the stored findings.
func (f *Store) SearchIn(ctx context.Context, snap *snapshot.Snapshot, need claim.Need) (s Search, err error) {
	const heading = 80
	if need.Subject, err = f.gate.Respell(ctx, snap, need.Subject, need.World); err != nil {
		return s, err
	}
	s = Search{Need: need, Snap: snap, Question: rank.Question{
		Text: need.Subject.Name, Words: need.Words, Within: need.Subject.Within,
		Budget: max(cmp.Or(need.Budget, limits.DefaultBudget)-limits.ViewSlack-heading, limits.MinBudget),
	}}
	if s.Leads, err = rank.Ask(ctx, f.gate.Checker.Index.Source(ctx, snap, need.World), s.Question); err == nil {
		s.Found, err = f.Fitting(ctx, snap, s.Question, s.Leads)
	}
	return s, err
}

// ResolutionOf says what some findings, the best first, do for a question, and why if they do not answer it.
func ResolutionOf(found []*Checked) (gate.Resolution, string) {
	if Answered(found) {
		return gate.Answered, ""
	}
	if len(found) > 0 && found[0].Close {
		return gate.Stale, found[0].Withheld()
	}
	return gate.Miss, "no finding answers it"
}
