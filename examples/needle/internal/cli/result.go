package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/examples/needle/internal/shell"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/resolver"
)

// A resultView is a result, with the context needed to print it.
type resultView struct {
	*resolver.Result
	app   *app
	paths paths
	// need is what was asked. It is zero for a replay.
	need claim.Need
	// success is the command's own word for a complete result, if it has one.
	success string
}

func (v resultView) report() report {
	return report{value: v.Result, incomplete: !v.Succeeded(), plain: func(p *page) {
		v.summary(p)
		v.evidence(p)
		v.findings(p)
		v.leads(p)
		v.omitted(p)
		v.advise(p)
	}}
}

// summary writes the outcome first, since the resolution says only
// what the cache had before a worker ran.
func (v resultView) summary(p *page) {
	outcome, why := string(v.Resolution), "why"
	switch {
	case v.Kept() && v.Succeeded() && !v.Complete():
		outcome = "kept as a finding"
	case v.Kept() && !v.Succeeded(): // the resolution is left out, since other evidence may have made it a hit
		outcome = "kept as a finding, which is not proved"
	case v.Resolution == resolver.Derived && v.Complete():
		outcome = v.countUses()
	case v.Complete() && v.success != "":
		outcome = fmt.Sprintf("%s (%s)", v.success, v.Resolution)
	case slices.Contains(v.Satisfied, resolver.Executed) && v.Complete():
		outcome, why = fmt.Sprintf("%s (%s)", v.tally(), v.Resolution), "before"
	case slices.Equal(v.Missing, []string{resolver.Executed}):
		outcome = fmt.Sprintf("%s (%s)", v.tally(), v.Resolution)
	case v.Complete() && !v.Resolution.Hit():
		outcome, why = fmt.Sprintf("found and stored (was %s)", v.Resolution), "before"
	case !v.Complete() && len(v.Satisfied) > 0:
		outcome = fmt.Sprintf("has %s, lacks %s (%s)", lists.Join(v.Satisfied), lists.Join(v.Missing), v.Resolution)
	}
	if v.Proof != "" {
		outcome += ", proof " + v.Proof
	}
	if v.Subject.Name != "" {
		outcome = v.Subject.Name + ": " + outcome
	}
	p.line("%s", outcome)
	if v.Reason != "" && (!v.Complete() || v.Resolution != resolver.Miss) {
		p.line("%s: %s", why, v.Reason)
	}
}

func (v resultView) countUses() string {
	proved := len(slices.DeleteFunc(slices.Clone(v.Evidence), func(e resolver.Evidence) bool { return e.Type != claim.Uses }))
	return fmt.Sprintf("%s, %s", count(proved+v.Omitted["uses"], "proved use"), count(len(v.Leads)+v.Omitted["leads"], "lead"))
}

// tally counts the tests by status.
func (v resultView) tally() string {
	counts := map[claim.TestStatus]int{}
	for _, e := range v.Evidence {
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

func (v resultView) evidence(p *page) {
	step, roleWidth := 0, 0
	for _, e := range v.Evidence {
		if e.Type == claim.Uses {
			roleWidth = max(roleWidth, len(e.Role))
		}
	}
	for i, e := range v.Evidence {
		if i == 0 || v.Evidence[i-1].ID != e.ID || v.Evidence[i-1].Type != e.Type {
			p.heading("%s", strings.TrimSpace(string(e.Type)+" "+e.ID))
			step = 0
		}
		if e.Type == claim.Uses {
			v.use(p, e, roleWidth, step > 0 && v.Evidence[i-1].Path == e.Path && v.Evidence[i-1].Symbol == e.Symbol)
			step++
			continue
		}
		margin := "  "
		if e.Type == claim.RuntimeFlow {
			step++
			margin = fmt.Sprintf("  %d. ", step)
		}
		v.citation(p, margin, e)
	}
	place := func(w resolver.Writer) string { return v.place(w.Path, w.Line, w.Symbol) }
	p.section("Other writers, which the flow does not cite:", each(v.OtherWriters, place)...)
	p.section("Other readers, which the flow does not cite:", each(v.OtherReaders, place)...)
	p.section("Proved not to occur:", v.Absent...)
	p.section("What the proposer could not establish (unverified):", v.Gaps...)
}

func (v resultView) citation(p *page, margin string, e resolver.Evidence) {
	facts := string(e.Role) + string(e.Status)
	if e.Via != "" {
		facts += " via " + e.Via
	}
	if e.EndLine > e.StartLine {
		facts += fmt.Sprintf(", lines %d-%d", e.StartLine, e.EndLine)
	}
	p.line("%s%s:%d  %s", margin, v.paths.open(e.Path), e.Line, strings.TrimSpace(e.Symbol+" ("+facts+")"))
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
		p.line("%srun: %s", margin, v.testCommand(e.Argv, e.Cwd))
	}
	if e.Status == claim.Inconclusive {
		p.line("%swhy: %s", margin, e.Reason)
	}
	for _, line := range e.Failure {
		p.line("%s! %s", margin, line)
	}
}

// use writes the line of a use. The first use in a declaration is preceded by the declaration's name.
func (v resultView) use(p *page, e resolver.Evidence, roleWidth int, sameDeclaration bool) {
	if !sameDeclaration {
		p.line("  %s", v.place(e.Path, e.Line, e.Symbol))
	}
	p.line("    %d %-*s| %s", e.Line, roleWidth, e.Role, strings.TrimSpace(strings.Join(e.Excerpt[:min(len(e.Excerpt), 1)], "")))
}

func (v resultView) findings(p *page) {
	p.section("Withheld:", v.Withheld...)
	for _, f := range v.Findings {
		p.heading("finding %s (unverified; the code that it cites is unchanged)", f.ID)
		p.line("  Q: %s", f.Question)
		showAnswer(p, f.Answer)
		for _, link := range f.Unproved {
			p.line("  not proved: %s", link)
		}
		for _, c := range f.Citations {
			line := cmp.Or(c.Line, c.StartLine)
			p.line("  %s", v.place(c.Path, line, c.Symbol))
			numbered(p, cmp.Or(c.ExcerptLine, line), c.Excerpt)
			if c.Note != "" {
				p.line("    note (unverified): %s", c.Note)
			}
		}
	}
}

// showAnswer prefixes each line, so that none can be mistaken for Needle's own output.
func showAnswer(p *page, text string) {
	for line := range strings.Lines(text) {
		p.line("  A: %s", strings.TrimRight(line, "\r\n"))
	}
}

func (v resultView) leads(p *page) {
	if v.Namesakes > 0 {
		p.heading("This name also matches %s. To select one, write Type.Name or PATH:Name.", count(v.Namesakes, "other declaration"))
	}
	if len(v.Leads) > 0 {
		p.heading("leads (not proved)")
	}
	for _, lead := range v.Leads {
		if strings.HasPrefix(lead.Why, lead.Symbol+" → ") { // a chain of calls starts with the symbol
			p.line("  %s", v.place(lead.Path, lead.Line, lead.Why))
		} else {
			p.line("  %s: %s", v.place(lead.Path, lead.Line, lead.Symbol), lead.Why)
		}
		numbered(p, cmp.Or(lead.ExcerptLine, lead.Line), lead.Excerpt)
		if len(lead.Argv) > 0 {
			p.line("    run: %s", v.testCommand(lead.Argv, lead.Cwd))
		}
	}
	p.section("To run a whole file or package:", each(v.Commands, func(plan claim.TestPlan) string { return v.testCommand(plan.Argv, plan.Cwd) })...)
}

// omitted says what was cut, and how to get the rest.
func (v resultView) omitted(p *page) {
	var cut []string
	for _, list := range slices.Sorted(maps.Keys(v.Omitted)) {
		if n := v.Omitted[list]; n > 0 {
			cut = append(cut, count(n, "more "+strings.TrimSuffix(list, "s")))
		}
	}
	switch {
	case len(cut) == 0:
	case !v.need.All && (v.Omitted["tests"] > 0 || v.need.Route == claim.TestsRoute && v.Omitted["candidates"] == 0):
		p.section("Not shown: "+lists.Join(cut)+". To list them all:", v.app.suggestAbout("tests", v.Subject, "--all"))
	case v.Omitted["candidates"] > 0:
		p.heading("Not shown: %s. Narrow it with --within PATH.", lists.Join(cut))
	default:
		p.heading("Not shown: %s. A larger --budget shows more.", lists.Join(cut))
	}
}

func (v resultView) place(path string, line int, symbol string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d  %s", v.paths.open(path), line, symbol), "  ")
}

func numbered(p *page, first int, lines []string) {
	for i, line := range lines {
		p.line("    %d| %s", first+i, line)
	}
}

// testCommand returns a command that runs a test from the working folder, without changing the shell's folder.
func (v resultView) testCommand(argv []string, cwd string) string {
	return shell.LineIn(v.paths.open(cwd), argv)
}
