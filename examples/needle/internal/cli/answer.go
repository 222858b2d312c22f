package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/resolver"
)

// An answer is a result, with what it takes to show it to a person.
type answer struct {
	*resolver.Result
	app   *app
	paths paths
	// need is what was asked. It is zero for a replay.
	need claim.Need
	// success is what the command calls a complete result, if it has its own word.
	success string
}

func (a answer) report() report {
	return report{value: a.Result, incomplete: !a.Succeeded(), plain: func(p *page) {
		a.verdict(p)
		a.evidence(p)
		a.findings(p)
		a.leads(p)
		a.omitted(p)
		a.advise(p)
	}}
}

// verdict leads with how the command came out, since the resolution says only
// what the cache had before a worker ran.
func (a answer) verdict(p *page) {
	outcome, why := string(a.Resolution), "why"
	switch {
	case a.Kept() && a.Succeeded() && !a.Complete():
		outcome = "kept as a finding"
	case a.Kept() && !a.Complete():
		outcome = fmt.Sprintf("kept as a finding, which is not proved (%s)", a.Resolution)
	case a.Resolution == resolver.Derived && a.Complete():
		outcome = a.countUses()
	case a.Complete() && a.success != "":
		outcome = fmt.Sprintf("%s (%s)", a.success, a.Resolution)
	case slices.Contains(a.Satisfied, resolver.Executed) && a.Complete():
		outcome, why = fmt.Sprintf("%s (%s)", a.tally(), a.Resolution), "before"
	case slices.Equal(a.Missing, []string{resolver.Executed}):
		outcome = fmt.Sprintf("%s (%s)", a.tally(), a.Resolution)
	case a.Complete() && !a.Resolution.Hit():
		outcome, why = fmt.Sprintf("found and stored (was %s)", a.Resolution), "before"
	case !a.Complete() && len(a.Satisfied) > 0:
		outcome = fmt.Sprintf("has %s, lacks %s (%s)", lists.Join(a.Satisfied), lists.Join(a.Missing), a.Resolution)
	}
	if a.Proof != "" {
		outcome += ", proof " + a.Proof
	}
	if a.Subject.Name != "" {
		outcome = a.Subject.Name + ": " + outcome
	}
	p.line("%s", outcome)
	if a.Reason != "" && (!a.Complete() || a.Resolution != resolver.Miss) {
		p.line("%s: %s", why, a.Reason)
	}
}

func (a answer) countUses() string {
	proved := len(slices.DeleteFunc(slices.Clone(a.Evidence), func(e resolver.Evidence) bool { return e.Type != claim.Uses }))
	return fmt.Sprintf("%s, %s", count(proved+a.Omitted["uses"], "proved use"), count(len(a.Leads)+a.Omitted["leads"], "lead"))
}

// tally counts the tests by status.
func (a answer) tally() string {
	counts := map[claim.TestStatus]int{}
	for _, e := range a.Evidence {
		counts[e.Status]++
	}
	var words []string
	for _, status := range []claim.TestStatus{claim.Failed, claim.Passed, claim.Inconclusive, claim.Located} {
		if counts[status] > 0 {
			words = append(words, fmt.Sprintf("%d %s", counts[status], strings.Replace(string(status), string(claim.Located), "not run", 1)))
		}
	}
	return strings.Join(words, ", ")
}

func (a answer) evidence(p *page) {
	step := 0
	for i, e := range a.Evidence {
		if i == 0 || a.Evidence[i-1].ID != e.ID || a.Evidence[i-1].Type != e.Type {
			p.heading("%s", strings.TrimSpace(string(e.Type)+" "+e.ID))
			step = 0
		}
		if e.Type == claim.Uses {
			a.use(p, e, step > 0 && a.Evidence[i-1].Path == e.Path && a.Evidence[i-1].Symbol == e.Symbol)
			step++
			continue
		}
		margin := "  "
		if e.Type == claim.RuntimeFlow {
			step++
			margin = fmt.Sprintf("  %d. ", step)
		}
		a.citation(p, margin, e)
	}
	place := func(w resolver.Writer) string { return a.place(w.Path, w.Line, w.Symbol) }
	p.section("Other writers, which the flow does not cite:", each(a.OtherWriters, place)...)
	p.section("Other readers, which the flow does not cite:", each(a.OtherReaders, place)...)
	p.section("Certified absent:", a.Absent...)
	p.section("Gaps (unverified):", a.Gaps...)
}

func (a answer) citation(p *page, margin string, e resolver.Evidence) {
	facts := string(e.Role) + string(e.Status)
	if e.Via != "" {
		facts += " via " + e.Via
	}
	if e.EndLine > e.StartLine {
		facts += fmt.Sprintf(", lines %d-%d", e.StartLine, e.EndLine)
	}
	p.line("%s%s:%d  %s", margin, a.paths.open(e.Path), e.Line, strings.TrimSpace(e.Symbol+" ("+facts+")"))
	margin = strings.Repeat(" ", len(margin)+2)
	for _, line := range e.Excerpt {
		p.line("%s| %s", margin, line)
	}
	if e.Caveat != "" {
		p.line("%scaveat: this step %s", margin, e.Caveat)
	}
	if e.Note != "" {
		p.line("%snote (unverified): %s", margin, e.Note)
	}
	if len(e.Argv) > 0 {
		p.line("%srun: %s", margin, a.testCommand(e.Argv, e.Cwd))
	}
	if e.Status == claim.Inconclusive {
		p.line("%swhy: %s", margin, e.Reason)
	}
	for _, line := range e.Failure {
		p.line("%s! %s", margin, line)
	}
}

// use shows one line, under the declaration that it shares with the one before or begins.
func (a answer) use(p *page, e resolver.Evidence, sameDeclaration bool) {
	if !sameDeclaration {
		p.line("  %s", a.place(e.Path, e.Line, e.Symbol))
	}
	p.line("    %d %s| %s", e.Line, e.Role, strings.TrimSpace(strings.Join(e.Excerpt[:min(len(e.Excerpt), 1)], "")))
}

func (a answer) findings(p *page) {
	p.section("Withheld:", a.Withheld...)
	for _, f := range a.Findings {
		p.heading("finding %s (unverified; the code that it cites is unchanged)", f.ID)
		p.line("  Q: %s", f.Question)
		showAnswer(p, f.Answer)
		for _, link := range f.Unproved {
			p.line("  not proved: %s", link)
		}
		for _, c := range f.Citations {
			line := cmp.Or(c.Line, c.StartLine)
			p.line("  %s", a.place(c.Path, line, c.Symbol))
			numbered(p, cmp.Or(c.ExcerptLine, line), c.Excerpt)
			if c.Note != "" {
				p.line("    note (unverified): %s", c.Note)
			}
		}
	}
}

// showAnswer marks each line, so that none can pass for Needle's own.
func showAnswer(p *page, text string) {
	for line := range strings.Lines(text) {
		p.line("  A: %s", strings.TrimRight(line, "\r\n"))
	}
}

func (a answer) leads(p *page) {
	if a.Namesakes > 0 {
		p.heading("Others that have this name: %d. To choose one, give its owner or its file.", a.Namesakes)
	}
	if len(a.Leads) > 0 {
		p.heading("leads (not proved)")
	}
	for _, lead := range a.Leads {
		p.line("  %s: %s", a.place(lead.Path, lead.Line, lead.Symbol), lead.Why)
		numbered(p, cmp.Or(lead.ExcerptLine, lead.Line), lead.Excerpt)
		if len(lead.Argv) > 0 {
			p.line("    run: %s", a.testCommand(lead.Argv, lead.Cwd))
		}
	}
	p.section("To run a whole file or package:", each(a.Commands, func(plan claim.TestPlan) string { return a.testCommand(plan.Argv, plan.Cwd) })...)
}

// omitted says what was cut, and how to get the rest.
func (a answer) omitted(p *page) {
	var cut []string
	for _, list := range slices.Sorted(maps.Keys(a.Omitted)) {
		if a.Omitted[list] > 0 {
			cut = append(cut, fmt.Sprintf("%d more of the %s", a.Omitted[list], list))
		}
	}
	switch {
	case len(cut) == 0:
	case !a.need.All && (a.Omitted["tests"] > 0 || a.need.Route == claim.TestsRoute && a.Omitted["candidates"] == 0):
		p.section("Not shown: "+lists.Join(cut)+". To list the tests:", a.app.suggestAbout("tests", a.Subject, "--all"))
	case a.Omitted["candidates"] > 0:
		p.heading("Not shown: %s. Narrow it with --within PATH.", lists.Join(cut))
	default:
		p.heading("Not shown: %s. A larger --budget shows more.", lists.Join(cut))
	}
}

func (a answer) place(path string, line int, symbol string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d  %s", a.paths.open(path), line, symbol), "  ")
}

func numbered(p *page, first int, lines []string) {
	for i, line := range lines {
		p.line("    %d| %s", first+i, line)
	}
}

// testCommand runs a test from the working folder, and leaves the shell there.
func (a answer) testCommand(argv []string, cwd string) string {
	command := resolver.Evidence{Argv: argv}.Command()
	if folder := a.paths.open(cwd); folder != "." {
		return fmt.Sprintf("(cd %s && %s)", quote(folder), command)
	}
	return command
}
