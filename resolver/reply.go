package resolver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/query"
	"github.com/needle/needle/internal/rank"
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
	ctx  context.Context
	gate *Standard
	q    request
	d    *decision
	text excerpts
	// limit is the size of the view.
	limit int
}

// complete fills in a result whose stored evidence is in place. Every hit comes here, so it allocates nothing of its own.
func (r *reply) complete() error {
	d := r.d
	whole := d.need.Route == claim.ContextRoute
	known := d.identity.Known() && !d.refused() && !r.q.submitted
	unknown := !d.identity.Known() && !d.refused() && !r.q.submitted
	var err error
	if d.resolution == Ambiguous {
		err = r.candidates()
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
	if err == nil && known && whole {
		r.source()
		err = cmp.Or(r.flow(), r.callees())
	}
	if err == nil && known && (whole || r.wants(claim.FocusedTests)) {
		err = r.tests()
	}
	if err == nil && known && (whole || r.q.uses) {
		err = r.uses()
	}
	if err == nil && known {
		if r.namesakes(); len(r.Missing) > 0 {
			err = r.towardsMissing()
		}
	}
	return cmp.Or(err, r.text.err)
}

func (r *reply) wants(p claim.Predicate) bool { return wants(r.d.need.Obligations, p) }

func wants(obligations []claim.Obligation, p claim.Predicate) bool {
	return slices.ContainsFunc(obligations, func(o claim.Obligation) bool { return o.Predicate == p })
}

// roomFor is how many items of a list a reply has: a few, or all that may fit if the need asks for more.
func (r *reply) roomFor(few int) int {
	switch need := r.d.need; {
	case need.All:
		return query.MaxUses
	case need.Budget > 0:
		return max(few, few*need.Budget/limits.DefaultBudget, need.Budget/bytesPerLead*bit(need.Route != claim.ContextRoute))
	default:
		return few
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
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
	identity := r.d.identity
	r.omit("candidates", identity.Meanings-len(identity.Candidates))
	if r.addLeads(identity.Leads, len(identity.Leads)); r.d.need.Route == claim.ContextRoute {
		r.text.expand(r.Leads, r.limit*2/3)
	}
	subjects, err := r.gate.subjects.submittedAs(r.ctx, r.d.need)
	for _, subject := range subjects {
		need := r.d.need
		need.Subject = subject
		d, err := r.gate.decideOn(r.ctx, r.d.snap, need, nil)
		if err != nil {
			return err
		}
		for _, o := range bestPlan(r.allTypes(), d.servable).offers {
			if need.Route == claim.ContextRoute && o.coverage.Predicate != claim.ImplementationLocation || wants(need.Obligations, o.coverage.Predicate) {
				r.Findings = append(r.Findings, o.asFinding())
			}
		}
	}
	return err
}

// namesakes gives the other meanings of a subject that has one which comes first.
func (r *reply) namesakes() {
	const few = 5
	if identity := r.d.identity; identity.Meanings > 1 || len(identity.Leads) > 0 {
		others := filter(identity.Leads, func(lead claim.Lead) bool {
			return !slices.ContainsFunc(r.Evidence, func(e Evidence) bool {
				return e.Role == claim.Primary && e.Path == lead.Path && e.StartLine == lead.StartLine
			})
		})
		r.Namesakes, r.open = max(0, identity.Meanings-1), true
		r.addLeads(others, r.roomFor(few))
		r.omit("leads", r.Namesakes-len(others))
	}
}

func (*reply) allTypes() []claim.Obligation {
	return claim.Need{}.With(evidence.Predicates()...).Obligations
}

// asFinding shows evidence about one meaning of a name, which nothing says is the one that was asked for.
func (o *offer) asFinding() Finding {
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
	found, err := r.gate.findings.about(r.ctx, r.d.snap, r.q.need.Subject, r.d.identity, r.d.need.Route == claim.ContextRoute)
	r.addFindings(found)
	return err
}

func (r *reply) addFindings(found []*recalled) {
	for _, one := range found {
		switch {
		case slices.Contains(r.d.findings, one.ID):
		case one.fresh() && len(r.Findings) >= r.roomFor(maxShownFindings):
			r.omit("findings", 1)
		case one.fresh():
			finding := one.report()
			if !r.q.submitted {
				r.text.cite(&finding, nil, 0)
			}
			r.Findings, r.d.findings = append(r.Findings, finding), append(r.d.findings, one.ID)
		case one.close && len(r.Withheld) < maxShownFindings && !slices.Contains(r.Withheld, one.withheld()):
			cited := one.leads()
			r.text.expand(cited, 0)
			r.Withheld, r.Leads = append(r.Withheld, one.withheld()), merge(r.Leads, cited)
		}
	}
}

// occurrences gives what a search for the name would, ranked, and the names that resemble it.
func (r *reply) occurrences() error {
	d := r.d
	most := r.roomFor(r.limit / bytesPerLead / 2)
	leads, total, near, err := rank.Name(r.ctx, r.gate.rules.Index.Source(r.ctx, d.snap, d.need.World), d.need.Subject, most)
	if !d.identity.Known() {
		r.Near = near
	}
	r.Leads = merge(merge(cloneLeads(d.identity.Leads), r.Leads), leads)
	r.omit("leads", total-len(leads))
	return err
}

// asQuestion takes a word that names nothing, such as a rule's code or a variable of the environment, as free text too.
func (r *reply) asQuestion() error {
	need := r.d.need
	need.Subject.Kind = claim.Behavior
	s, err := r.gate.questions.search(r.ctx, r.d.snap, need)
	if _, wrongPath := errors.AsType[*snapshot.PathError](err); wrongPath || errors.Is(err, rank.ErrNoWords) {
		return nil
	}
	const best = 6
	r.addFindings(filter(s.found, func(one *recalled) bool { return one.close }))
	if len(r.Leads) < best && len(r.Findings) == 0 {
		r.Leads = merge(r.Leads, s.leads)
	}
	r.text.expand(r.Leads[:min(len(r.Leads), best)], r.limit/2)
	return err
}

// towardsMissing gives the leads from which to find what is missing of a subject that is known.
func (r *reply) towardsMissing() error {
	d := r.d
	if wants(d.plan.missing(), claim.RuntimeFlow) && !r.q.uses && len(r.Findings) == 0 {
		uses, err := r.gate.rules.Index.Uses(r.ctx, d.snap, d.identity.Subject, d.need.World)
		if err != nil {
			return err
		}
		leads := r.mainFirst(slices.Concat(uses.Certain, uses.Possible))
		for i := range leads {
			leads[i].Why = cmp.Or(leads[i].Why, "uses it")
		}
		r.addLeads(leads, r.roomFor(mainUses))
	}
	if len(r.Leads)+len(r.Findings) == 0 && len(d.plan.missing()) > 0 {
		return r.occurrences()
	}
	return nil
}

// source shows the whole of a symbol, or as much as a share of the budget takes, and the lines round a setting's definition.
func (r *reply) source() {
	const settingBytes = 700
	room := r.limit * 45 / 100
	if isSetting(r.Subject) {
		room = min(room, settingBytes)
	}
	for i := range r.Evidence {
		if e := &r.Evidence[i]; e.Role == claim.Primary {
			focus := e.StartLine
			if isSetting(r.Subject) {
				focus = e.Line
			}
			e.Excerpt, e.ExcerptLine = r.text.round(e.Path, e.StartLine, e.EndLine, focus, room)
			r.omit("lines", (e.EndLine-e.StartLine+1-len(e.Excerpt))*bit(!isSetting(r.Subject)))
		}
	}
}

func isSetting(s claim.Subject) bool {
	return s.Kind == claim.CLIOption || s.Kind == claim.ConfigurationKey
}

// stored adds the stored evidence of a type that the need did not ask for, and reports whether there is any.
func (r *reply) stored(p claim.Predicate) bool {
	offers := bestPlan([]claim.Obligation{p.Obligation()}, r.d.servable).offers
	for _, o := range offers {
		r.add(o)
	}
	return len(offers) > 0
}

// flow adds one that is stored or, for a setting, one that the static worker can prove.
func (r *reply) flow() error {
	d := r.d
	if r.wants(claim.RuntimeFlow) || r.stored(claim.RuntimeFlow) || !isSetting(r.Subject) {
		return nil
	}
	proposal, err := r.gate.work.staticFlow(r.ctx, d)
	if err != nil {
		return err
	}
	offers, err := r.gate.derive(r.ctx, d, proposal, claim.RuntimeFlow)
	for _, o := range offers {
		r.add(o)
	}
	return err
}

// derive takes a proposal through the validator and the gate, without storing it.
func (r *Standard) derive(ctx context.Context, d *decision, p claim.Proposal, wanted claim.Predicate) (offers []*offer, _ error) {
	p.Subject, p.World = d.need.Subject, d.need.World
	certificates, err := r.intake.certifyIfTrue(ctx, d.snap, p)
	if err != nil {
		return nil, err
	}
	for _, c := range filter(certificates, func(c *certificate.Certificate) bool { return c.Artifact.Type == wanted }) {
		verdict, err := r.validator.Replay(ctx, public.Of(d.snap), d.identity, c)
		if err != nil {
			return nil, err
		}
		if verdict.Fresh {
			offers = append(offers, unstored(c, verdict))
		}
	}
	return offers, nil
}

// withAllTests adds to a decision the other tests that are proved, so that they are run too.
func (r *Standard) withAllTests(ctx context.Context, d *decision) error {
	if !d.identity.Known() || d.refused() {
		return nil
	}
	all, err := r.rules.Index.Tests(ctx, d.snap, d.identity.Subject, d.need.World)
	if err != nil {
		return err
	}
	var served Result
	for _, o := range d.plan.offers {
		served.add(o)
	}
	for _, test := range filter(all.Proved, served.lacksTest) {
		cited := claim.TestCitation{Path: test.Path, Name: test.Symbol, Line: test.StartLine}
		offers, err := r.derive(ctx, d, claim.Proposal{Tests: []claim.TestCitation{cited}}, claim.FocusedTests)
		if err != nil {
			return err
		}
		d.plan.offers = append(d.plan.offers, offers...)
	}
	return nil
}

func (r *Result) count(p claim.Predicate) (n int) {
	for i := range r.Evidence {
		n += bit(r.Evidence[i].Type == p)
	}
	return n
}

func (r *Result) lacksTest(test claim.Lead) bool {
	return !slices.ContainsFunc(r.Evidence, func(e Evidence) bool {
		return e.Type == claim.FocusedTests && e.Path == test.Path && (e.StartLine == test.StartLine || e.Symbol == test.Symbol && slices.Equal(e.Argv, test.Argv))
	})
}

// tests counts the proved tests that are not stored, or lists them, and gives the tests that only reach the subject as leads.
func (r *reply) tests() error {
	d, asked := r.d, r.wants(claim.FocusedTests)
	all, err := r.gate.rules.Index.Tests(r.ctx, d.snap, d.identity.Subject, d.need.World)
	if err != nil {
		return err
	}
	if !asked {
		r.stored(claim.FocusedTests)
	}
	shown := r.count(claim.FocusedTests)
	proved, leads := filter(all.Proved, r.lacksTest), filter(all.Leads, r.lacksTest)
	// A test that is not stored satisfies no obligation.
	if asked && shown == 0 {
		proved, leads = nil, slices.Concat(proved, leads)
	}
	room := max(0, r.roomFor(fewTests*bit(!asked))-shown)
	accepted, refused, err := r.gate.rules.AcceptedTests(r.ctx, d.snap, d.identity.Subject, d.need.World, proved, room)
	if err != nil {
		return err
	}
	leads = prepend(refused, leads)
	for _, test := range accepted {
		e := evidenceOf(test, claim.FocusedTests)
		e.Role, e.Status = "", Located
		r.Evidence, shown = append(r.Evidence, e), shown+1
	}
	r.omit("tests", len(proved)-len(accepted)-len(refused))
	if !asked {
		r.addLeads(leads[:len(leads)*bit(shown < fewTests)], max(0, fewTests-shown))
		return nil
	}
	r.addLeads(leads, r.roomFor(fewTestLeads))
	for _, command := range all.Commands {
		command.Argv = slices.Clone(command.Argv)
		r.Commands = append(r.Commands, command)
	}
	return nil
}

func evidenceOf(lead claim.Lead, p claim.Predicate) Evidence {
	return Evidence{Type: p, Role: lead.Role, Path: lead.Path, Symbol: lead.Symbol, StartLine: lead.StartLine, EndLine: lead.EndLine,
		Line: lead.Line, Excerpt: slices.Clone(lead.Excerpt), ExcerptLine: lead.ExcerptLine, Argv: slices.Clone(lead.Argv), Cwd: lead.Cwd}
}

// uses lists all uses if they were asked for, and else the main ones.
func (r *reply) uses() error {
	const fewPossible = 3
	d := r.d
	uses, err := r.gate.rules.Index.Uses(r.ctx, d.snap, d.identity.Subject, d.need.World)
	if err != nil {
		return err
	}
	certain, refused, err := r.gate.rules.Accepted(r.ctx, d.snap, d.need.World, uses.Certain, len(uses.Certain))
	if err != nil {
		return err
	}
	possible, total, totalPossible := prepend(refused, uses.Possible), uses.Total-len(refused), uses.TotalPossible+len(refused)
	if r.q.uses {
		r.Satisfied = append(r.Satisfied, string(claim.Uses))
	} else {
		certain, possible = r.mainFirst(certain), r.mainFirst(possible)
		certain, possible = certain[:min(len(certain), r.roomFor(mainUses))], possible[:min(len(possible), r.roomFor(fewPossible))]
	}
	r.Evidence = slices.Grow(r.Evidence, len(certain))
	for _, use := range certain {
		r.Evidence = append(r.Evidence, evidenceOf(use, claim.Uses))
	}
	r.addLeads(possible, len(possible))
	r.omit("uses", total-len(certain))
	r.omit("leads", totalPossible-len(possible))
	r.usesListed, r.open = true, r.open || !uses.Complete || len(refused) > 0
	return nil
}

// mainFirst returns uses with the program's own before those of tests and vendored code, and the first of each file before its others.
func (r *reply) mainFirst(uses []claim.Lead) []claim.Lead {
	const perFile, tiers = 3, 4
	source := r.gate.rules.Index.Source(r.ctx, r.d.snap, r.d.need.World)
	var byTier [tiers][]claim.Lead
	inFile, aside := 0, false
	for i, use := range uses {
		if inFile++; i == 0 || use.Path != uses[i-1].Path {
			inFile, aside = 0, false
			if file, ok := r.d.snap.File(use.Path); ok {
				unit := source.Describe(file)
				aside = unit.Test || unit.Foreign
			}
		}
		tier := 2*bit(aside) + bit(inFile >= perFile && use.Role != claim.Write)
		byTier[tier] = append(byTier[tier], use)
	}
	return slices.Concat(byTier[:]...)
}

func (r *reply) callees() error {
	if r.Subject.Kind != claim.Symbol && r.Subject.Kind != claim.Test {
		return nil
	}
	callees, err := r.gate.rules.Index.Callees(r.ctx, r.d.snap, r.d.identity.Subject, r.d.need.World)
	if err != nil {
		return err
	}
	accepted, refused, err := r.gate.rules.Accepted(r.ctx, r.d.snap, r.d.need.World, callees, r.roomFor(mainCallees))
	r.Callees = cloneLeads(accepted)
	r.omit("callees", len(callees)-len(accepted)-len(refused))
	return err
}

// changedUnder reports whether a try failed because a file was edited as it was read, and another may be made.
func changedUnder(err error, tries int) bool {
	return errors.Is(err, snapshot.ErrChanged) && tries < maxTries
}
