package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/excerpt"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
)

const (
	// besideAnswer is the room for other findings, where one answers the question and the asker gives no budget.
	besideAnswer = 700
	// fewLeads is how many leads follow such a finding, each with one line.
	fewLeads = 3
	// maxShownFindings bounds the findings of one reply.
	maxShownFindings = 4
)

// answer looks in the store, then asks the team, and then a model, until some finding answers a question.
func (r *Standard) answer(ctx context.Context, need claim.Need) (*Result, error) {
	if err := (rank.Question{Text: need.Subject.Name, Words: need.Words}).Check(); err != nil {
		return nil, err
	}
	s, err := r.findings.Search(ctx, need)
	if err == nil && r.team != nil && !findings.Answered(s.Found) {
		defer r.team.Send(ctx)
		var taken bool
		if taken, err = r.team.TakeAnswers(ctx, s); taken && err == nil {
			s, err = r.findings.Search(ctx, need)
		}
	}
	c := call{d: &gate.Decision{Need: need, Identity: &certificate.Identity{Subject: need.Subject}}}
	if c.d.Resolution, c.d.Reason = findings.ResolutionOf(s.Found); err == nil && !findings.Answered(s.Found) && r.workers.CanAnswer(need) {
		if err = r.workers.Answer(ctx, s, c.d); err == nil {
			s, err = r.findings.Search(ctx, need)
		}
	}
	var result *Result
	for tries := 1; err == nil; tries++ {
		if result, err = r.reportAnswer(ctx, s, &c); !gate.ShouldRetry(err, tries) {
			break
		}
		s, err = r.findings.Search(ctx, need)
	}
	if wrong, ok := errors.AsType[*snapshot.PathError](err); ok {
		return refusal(need, Miss, wrong.Error()), nil
	}
	if err == nil {
		r.counters.Count(c.d, c.proof, c.shown)
	}
	return result, err
}

// reportAnswer puts findings first, and fills what is left of the budget with leads.
func (r *Standard) reportAnswer(ctx context.Context, s findings.Search, c *call) (*Result, error) {
	d := c.d
	result := newResult(s.Need.Subject, Resolution(d.Resolution), d.Reason)
	result.route, result.WorkerRuns, result.Missing = s.Need.Route, d.WorkerRuns, evidence.Names(s.Need.Obligations)
	// If a better fit is withheld, its citations are wanted as leads.
	brief := s.Need.Budget == 0 && findings.Answered(s.Found) && s.Found[0].Fresh()
	limit := cmp.Or(s.Need.Budget, limits.DefaultBudget) - limits.ViewSlack
	text := &excerpt.Reader{Snap: s.Snap}

	// The findings after the first may fit as well, but must leave room for its source or for leads.
	others := limit / 4
	if brief {
		others = besideAnswer
	}
	c.shown = nil
	// One with no answer only points at code, as leads do better, so it is shown only if it fits best.
	for _, one := range lists.Filter(s.Found, func(r *findings.Checked) bool {
		return r.Fresh() && (r.Close || r.Finding.Answer != "" || !brief && r == s.Found[0])
	}) {
		finding := findingOf(one)
		if finding.cite(text, s.Leads, 0); len(result.Findings) > 0 && (len(result.Findings) == maxShownFindings || finding.size() > others) {
			result.omit("findings", 1)
			continue
		}
		others -= finding.size() * bit(len(result.Findings) > 0)
		result.Findings, c.shown = append(result.Findings, finding), append(c.shown, one.ID)
	}
	if findings.Answered(s.Found) {
		// Source that stops short of the deciding line costs the reader another call, which is dearer than the bytes.
		result.Findings[0].cite(text, s.Leads, min(limit/2, limit-2*result.Findings[0].size()))
	} else if len(result.Findings) > 0 && result.Findings[0].Answer != "" {
		result.Findings[0].cite(text, s.Leads, limit/5)
	}

	result.Leads = slices.Clone(s.Leads)
	if brief {
		result.Leads = uncited(result.Leads, result.Findings)
		result.omit("leads", len(result.Leads)-fewLeads)
		result.Leads = result.Leads[:min(len(result.Leads), fewLeads)]
		for i := range result.Leads {
			oneLine(&result.Leads[i])
		}
	} else if len(s.Found) > 0 && !s.Found[0].Fresh() {
		cited := s.Found[0].Leads()
		text.Expand(cited, limit/4)
		result.Leads = merge(cited, result.Leads)
	}
	for i := range result.Leads {
		if repeats(result.Leads[i], result.Findings) {
			oneLine(&result.Leads[i])
		}
	}
	if len(result.Findings)+len(result.Leads) == 0 && result.Resolution == Miss {
		result.Reason += ", and no file has its words"
	}
	if !findings.Answered(s.Found) {
		if err := addRelated(ctx, r.gate, d, result); err != nil {
			return nil, err
		}
	}
	result.View = result.view(limit)
	return result, text.Err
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

// repeats reports whether a finding already shows all but a few of a lead's lines.
func repeats(lead claim.Lead, findings []Finding) bool {
	first := cmp.Or(lead.ExcerptLine, lead.Line)
	for _, f := range findings {
		for _, c := range f.Citations {
			start := cmp.Or(c.ExcerptLine, c.Line)
			shared := min(first+len(lead.Excerpt), start+len(c.Excerpt)) - max(first, start)
			if c.Path == lead.Path && 5*shared >= 4*len(lead.Excerpt) {
				return true
			}
		}
	}
	return false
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
