package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/snapshot"
)

const (
	// besideAnswer is the room for other findings, where one answers the question and the asker gives no budget.
	besideAnswer = 700
	// fewLeads is how many leads follow such a finding, each with one line.
	fewLeads = 3
	// maxShownFindings bounds the findings of one reply.
	maxShownFindings = 4
	// slack is left of a budget for what a frontend adds to the view.
	slack = 200
)

// questions answers free text with the findings that fit it, and with leads.
type questions struct{ gate *Standard }

// A search is what one snapshot and the store have for a question.
type search struct {
	need     claim.Need
	question rank.Question
	snap     *snapshot.Snapshot
	leads    []claim.Lead
	found    []*recalled
}

// answer looks in the store, then asks the team, and then a model, until some finding answers the question.
func (qs questions) answer(ctx context.Context, need claim.Need) (*Result, error) {
	gate := qs.gate
	if err := (rank.Question{Text: need.Subject.Name, Words: need.Words}).Check(); err != nil {
		return nil, err
	}
	look := func(snap *snapshot.Snapshot) (search, error) { return qs.search(ctx, snap, need) }
	s, err := onSnapshot(ctx, gate.tree, look)
	if err == nil && gate.team != nil && !answered(s.found) {
		defer gate.Share(ctx)
		var taken bool
		if taken, err = gate.team.takeAnswers(ctx, s); taken && err == nil {
			s, err = onSnapshot(ctx, gate.tree, look)
		}
	}
	d := &decision{need: need, identity: &certificate.Identity{Subject: need.Subject}}
	if d.resolution, d.reason = resolutionOf(s.found); err == nil && !answered(s.found) && gate.work.canAnswer(need) {
		if err = gate.work.answer(ctx, s, d); err == nil {
			s, err = onSnapshot(ctx, gate.tree, look)
		}
	}
	var result *Result
	for tries := 1; err == nil; tries++ {
		if result, err = qs.result(ctx, s, d); !changedUnder(err, tries) {
			break
		}
		s, err = onSnapshot(ctx, gate.tree, look)
	}
	if wrong, ok := errors.AsType[*snapshot.PathError](err); ok {
		return refusal(need, Miss, wrong.Error()), nil
	}
	if err != nil {
		return bypass(need, err)
	}
	gate.counters.count(ctx, d)
	return result, nil
}

func (qs questions) search(ctx context.Context, snap *snapshot.Snapshot, need claim.Need) (s search, err error) {
	const heading = 80
	if need.Subject, err = qs.gate.subjects.respell(ctx, snap, need.Subject, need.World); err != nil {
		return s, err
	}
	s = search{need: need, snap: snap, question: rank.Question{
		Text: need.Subject.Name, Words: need.Words, Within: need.Subject.Within,
		Budget: max(cmp.Or(need.Budget, limits.DefaultBudget)-slack-heading, limits.MinBudget),
	}}
	if s.leads, err = rank.Ask(ctx, qs.gate.rules.Index.Source(ctx, snap, need.World), s.question); err == nil {
		s.found, err = qs.gate.findings.fitting(ctx, snap, s.question, s.leads)
	}
	return s, err
}

func resolutionOf(found []*recalled) (Resolution, string) {
	if answered(found) {
		return Answered, ""
	}
	if len(found) > 0 && found[0].close {
		return Stale, found[0].withheld()
	}
	return Miss, "no finding answers it"
}

// result puts findings first, and fills what is left of the budget with leads.
func (qs questions) result(ctx context.Context, s search, d *decision) (*Result, error) {
	result := newResult(s.need.Subject, d.resolution, d.reason)
	result.route, result.WorkerRuns, result.Missing = s.need.Route, d.workerRuns, names(s.need.Obligations)
	// If a better fit is withheld, its citations are wanted as leads.
	brief := s.need.Budget == 0 && answered(s.found) && s.found[0].fresh()
	limit := cmp.Or(s.need.Budget, limits.DefaultBudget) - slack
	text := &excerpts{snap: s.snap}

	// The findings after the first may fit as well, but must leave room for its source or for leads.
	others := limit / 4
	if brief {
		others = besideAnswer
	}
	d.findings = nil
	// One with no answer only points at code, as leads do better, so it is shown only if it fits best.
	for _, r := range filter(s.found, func(r *recalled) bool {
		return r.fresh() && (r.close || r.Finding.Answer != "" || !brief && r == s.found[0])
	}) {
		finding := r.report()
		if text.cite(&finding, s.leads, 0); len(result.Findings) > 0 && (len(result.Findings) == maxShownFindings || finding.size() > others) {
			result.omit("findings", 1)
			continue
		}
		others -= finding.size() * bit(len(result.Findings) > 0)
		result.Findings, d.findings = append(result.Findings, finding), append(d.findings, r.ID)
	}
	if answered(s.found) {
		// Source that stops short of the deciding line costs the reader another call, which is dearer than the bytes.
		text.cite(&result.Findings[0], s.leads, min(limit/2, limit-2*result.Findings[0].size()))
	} else if len(result.Findings) > 0 && result.Findings[0].Answer != "" {
		text.cite(&result.Findings[0], s.leads, limit/5)
	}

	result.Leads = slices.Clone(s.leads)
	if brief {
		result.Leads = uncited(result.Leads, result.Findings)
		result.omit("leads", len(result.Leads)-fewLeads)
		result.Leads = result.Leads[:min(len(result.Leads), fewLeads)]
		for i := range result.Leads {
			oneLine(&result.Leads[i])
		}
	} else if len(s.found) > 0 && !s.found[0].fresh() {
		cited := s.found[0].leads()
		text.expand(cited, limit/4)
		result.Leads = merge(cited, result.Leads)
	}
	if len(result.Findings)+len(result.Leads) == 0 && result.Resolution == Miss {
		result.Reason += ", and no file has its words"
	}
	if !answered(s.found) {
		if err := qs.gate.addRelated(ctx, d, result); err != nil {
			return nil, err
		}
	}
	result.View = result.view(limit)
	return result, text.err
}

// size is about what a view takes to show a finding.
func (f *Finding) size() int {
	const heading = 80
	size := heading + len(f.Question) + len(f.Answer) + f.sourceSize()
	for _, c := range f.Citations {
		size += len(c.Path) + len(c.Symbol) + len(c.Note) + 2*lineOverhead
	}
	return size
}

func (f *Finding) sourceSize() (size int) {
	for _, c := range f.Citations {
		size += sizeOf(c.Excerpt)
	}
	return size
}

func uncited(leads []claim.Lead, findings []Finding) []claim.Lead {
	return slices.DeleteFunc(leads, func(lead claim.Lead) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool {
			return slices.ContainsFunc(f.Citations, func(c Citation) bool {
				return c.Path == lead.Path && c.StartLine <= lead.Line && lead.Line <= c.EndLine
			})
		})
	})
}

func oneLine(lead *claim.Lead) {
	if i := lead.Line - cmp.Or(lead.ExcerptLine, lead.Line); i >= 0 && i < len(lead.Excerpt) {
		lead.Excerpt, lead.ExcerptLine = lead.Excerpt[i:i+1], 0
	}
}

// merge adds leads to a list. One for a declaration that is listed only lends its excerpt, if that is longer.
func merge(list, more []claim.Lead) []claim.Lead {
	listed := len(list)
	for _, lead := range more {
		i := slices.IndexFunc(list[:listed], func(other claim.Lead) bool {
			return other.Path == lead.Path && other.StartLine == lead.StartLine && other.EndLine == lead.EndLine
		})
		if i < 0 {
			list = append(list, lead)
		} else if len(lead.Excerpt) > len(list[i].Excerpt) {
			lead.Why = list[i].Why
			list[i] = lead
		}
	}
	return list
}
