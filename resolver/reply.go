package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/resolver/excerpt"
	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot"
)

// How many of each thing a reply has, unless the need asks for more.
const (
	fewTests     = 3
	fewTestLeads = 5
	mainUses     = 12
	mainCallees  = 10
	// bytesPerLead is the least that a view takes for a lead, by which a budget says how many to look for.
	bytesPerLead = 100
)

// A reply adds to what is stored all that is worked out at each call: uses, further tests, source and leads.
type reply struct {
	*Result
	call
	ctx      context.Context
	resolver *Standard
	gate     *gate.Gate
	text     excerpt.Reader
	// derived has any flow that was proved at this call.
	derived []*gate.Offer
	// limit is the size of the view.
	limit int
}

// complete fills in a result whose stored evidence is in place. Every hit comes here, so it allocates nothing of its own.
func (r *reply) complete() error {
	d := r.d
	whole := d.Need.Route == claim.ContextRoute
	known := d.Identity.Known() && !d.Refused() && !r.submitted
	unknown := !d.Identity.Known() && !d.Refused() && !r.submitted
	var err error
	if d.Resolution == gate.Ambiguous {
		err = r.candidates()
	}
	if known && whole {
		r.source()
		err = cmp.Or(r.flow(), r.callees())
	}
	if err == nil {
		err = r.findings()
	}
	if err == nil && unknown {
		err = r.occurrences()
	}
	if err == nil && unknown && whole {
		err = r.asQuestion()
	}
	if err == nil && known && (whole || r.wants(claim.FocusedTests)) {
		err = r.tests()
	}
	if err == nil && known && (whole || r.Uses) {
		err = r.uses()
	}
	if err == nil && known {
		if r.namesakes(); len(r.Missing) > 0 {
			err = r.leadsToMissing()
		}
	}
	return cmp.Or(err, r.text.Err)
}

func (r *reply) wants(p claim.Predicate) bool { return evidence.Asks(r.d.Need.Obligations, p) }

// roomFor is how many items of a list a reply has: a few, or all that may fit if the need asks for more.
func (r *reply) roomFor(few int) int {
	switch need := r.d.Need; {
	case need.All:
		return query.MaxUses
	case need.Budget > 0:
		return max(few, few*need.Budget/limits.DefaultBudget, need.Budget/bytesPerLead*bit(need.Route != claim.ContextRoute))
	default:
		return few
	}
}

// addLeads copies up to most leads, since the caller must share nothing with the caches, and counts the rest.
func (r *reply) addLeads(leads []claim.Lead, most int) {
	r.omit("leads", len(leads)-most)
	r.Leads = append(r.Leads, cloneLeads(leads[:min(len(leads), most)])...)
}

// prepend puts some leads before others, and allocates only if there are any.
func prepend(first, rest []claim.Lead) []claim.Lead {
	if len(first) == 0 {
		return rest
	}
	return slices.Concat(first, rest)
}

func cloneLeads(leads []claim.Lead) []claim.Lead {
	leads = slices.Clone(leads)
	for i := range leads {
		leads[i].Excerpt, leads[i].Argv = slices.Clone(leads[i].Excerpt), slices.Clone(leads[i].Argv)
	}
	return leads
}

// candidates shows each meaning of an ambiguous subject, and what was submitted for any of them.
func (r *reply) candidates() error {
	identity := r.d.Identity
	r.omit("candidates", identity.Meanings-len(identity.Candidates))
	if r.addLeads(identity.Leads, len(identity.Leads)); r.d.Need.Route == claim.ContextRoute {
		r.text.Expand(r.Leads, r.limit*2/3)
	}
	subjects, err := r.gate.SubmittedAs(r.ctx, r.d.Need)
	for _, subject := range subjects {
		need := r.d.Need
		need.Subject = subject
		d, err := r.gate.DecideOn(r.ctx, r.d.Snap, need, nil)
		if err != nil {
			return err
		}
		for _, o := range gate.BestPlan(r.allTypes(), d.Servable).Offers {
			if need.Route == claim.ContextRoute && o.Coverage.Predicate != claim.ImplementationLocation || evidence.Asks(need.Obligations, o.Coverage.Predicate) {
				r.Findings = append(r.Findings, asFinding(o))
			}
		}
	}
	return err
}

func (*reply) allTypes() []claim.Obligation {
	return claim.Need{}.With(evidence.Predicates()...).Obligations
}

// asFinding shows evidence about one meaning of a name, which nothing says is the one that was asked for.
func asFinding(o *gate.Offer) Finding {
	var served Result
	served.add(o)
	a := o.Certificate.Artifact
	finding := Finding{ID: o.Artifact.Short(), Question: a.Subject.String(),
		Answer: "This " + string(a.Type) + " was submitted under the name that you asked for. Ask for " + a.Subject.String() + " to get it as evidence."}
	for _, e := range served.Evidence {
		finding.Citations = append(finding.Citations, Citation{Path: e.Path, Symbol: e.Symbol, StartLine: e.StartLine, EndLine: e.EndLine,
			Line: e.Line, Role: e.Role, Via: e.Via, Note: e.Note})
	}
	return finding
}

func (r *reply) findings() error {
	found, err := r.resolver.findings.About(r.ctx, r.d.Snap, r.Need.Subject, r.d.Identity, r.d.Need.Route == claim.ContextRoute)
	r.addFindings(found)
	return err
}

func (r *reply) addFindings(found []*findings.Checked) {
	for _, one := range found {
		switch {
		case slices.Contains(r.shown, one.ID), r.supersedes(one.Finding):
		case one.Fresh() && len(r.Findings) >= r.roomFor(maxShownFindings):
			r.omit("findings", 1)
		case one.Fresh():
			finding := findingOf(one)
			if !r.submitted {
				finding.cite(&r.text, nil, 0)
			}
			r.Findings, r.shown = append(r.Findings, finding), append(r.shown, one.ID)
		case one.Close && len(r.Withheld) < maxShownFindings && !slices.Contains(r.Withheld, one.Withheld()):
			cited := one.Leads()
			r.text.Expand(cited, 0)
			r.Withheld, r.Leads = append(r.Withheld, one.Withheld()), merge(r.Leads, cited)
		}
	}
}

// occurrences gives what a search for the name would, ranked, and the names that resemble it.
func (r *reply) occurrences() error {
	d := r.d
	most := r.roomFor(r.limit / bytesPerLead / 2)
	leads, total, near, err := rank.Name(r.ctx, r.gate.Checker.Index.Source(r.ctx, d.Snap, d.Need.World), d.Need.Subject, d.Identity.Known(), most)
	if !d.Identity.Known() {
		r.Near = near
	}
	r.Leads = merge(merge(cloneLeads(d.Identity.Leads), r.Leads), leads)
	r.omit("leads", total-len(leads))
	return err
}

// asQuestion takes a word that names nothing, such as a rule's code or a variable of the environment, as free text too.
func (r *reply) asQuestion() error {
	need := r.d.Need
	need.Subject.Kind = claim.Behavior
	s, err := r.resolver.findings.SearchIn(r.ctx, r.d.Snap, need)
	if _, wrongPath := errors.AsType[*snapshot.PathError](err); wrongPath || errors.Is(err, rank.ErrNoWords) {
		return nil
	}
	const best = 6
	r.addFindings(lists.Filter(s.Found, func(one *findings.Checked) bool { return one.Close }))
	if len(r.Leads) < best && len(r.Findings) == 0 {
		r.Leads = merge(r.Leads, s.Leads)
	}
	r.text.Expand(r.Leads[:min(len(r.Leads), best)], r.limit/2)
	return err
}

// leadsToMissing gives the leads from which to find what is missing of a subject that is known.
func (r *reply) leadsToMissing() error {
	d := r.d
	if evidence.Asks(d.Plan.Missing(), claim.RuntimeFlow) && !r.Uses && len(r.Findings) == 0 {
		uses, err := r.gate.Checker.Index.Uses(r.ctx, d.Snap, d.Identity.Subject, d.Need.World)
		if err != nil {
			return err
		}
		leads := r.mainFirst(slices.Concat(uses.Certain, uses.Possible))
		for i := range leads {
			leads[i].Why = cmp.Or(leads[i].Why, "uses it")
		}
		r.addLeads(leads, r.roomFor(mainUses))
	}
	if len(r.Leads)+len(r.Findings) == 0 && len(d.Plan.Missing()) > 0 {
		return r.occurrences()
	}
	return nil
}

// stored adds the stored evidence of a type that the need did not ask for, and reports whether there is any.
func (r *reply) stored(p claim.Predicate) bool {
	offers := gate.BestPlan([]claim.Obligation{p.Obligation()}, r.d.Servable).Offers
	r.add(offers...)
	return len(offers) > 0
}

func (r *Result) count(p claim.Predicate) (n int) {
	for i := range r.Evidence {
		n += bit(r.Evidence[i].Type == p)
	}
	return n
}

func evidenceOf(lead claim.Lead, p claim.Predicate) Evidence {
	return Evidence{Type: p, Role: lead.Role, Path: lead.Path, Symbol: lead.Symbol, StartLine: lead.StartLine, EndLine: lead.EndLine,
		Line: lead.Line, Excerpt: slices.Clone(lead.Excerpt), ExcerptLine: lead.ExcerptLine, Argv: slices.Clone(lead.Argv), Cwd: lead.Cwd}
}
