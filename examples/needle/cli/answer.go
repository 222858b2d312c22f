package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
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
	return report{value: a.Result, incomplete: !a.Complete(), plain: func(p *page) {
		a.verdict(p)
		a.evidence(p)
		a.advise(p)
	}}
}

// verdict leads with how the command came out, since the resolution says only
// what the cache had before a worker ran.
func (a answer) verdict(p *page) {
	outcome, why := string(a.Resolution), "why"
	switch {
	case a.Complete() && a.success != "":
		outcome = fmt.Sprintf("%s (%s)", a.success, a.Resolution)
	case slices.Contains(a.Satisfied, resolver.Executed) && a.Complete():
		outcome, why = fmt.Sprintf("%s (%s)", a.tally(), a.Resolution), "before"
	case slices.Equal(a.Missing, []string{resolver.Executed}):
		outcome = fmt.Sprintf("%s (%s)", a.tally(), a.Resolution)
	case a.Complete() && !a.Resolution.Hit():
		outcome, why = fmt.Sprintf("found and stored (was %s)", a.Resolution), "before"
	case !a.Complete() && len(a.Satisfied) > 0:
		outcome = fmt.Sprintf("has %s, lacks %s (%s)", claim.Join(a.Satisfied), claim.Join(a.Missing), a.Resolution)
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
		if i == 0 || a.Evidence[i-1].ID != e.ID {
			p.heading("%s %s", e.Type, e.ID)
			step = 0
		}
		margin := "  "
		if e.Type == claim.RuntimeFlow {
			step++
			margin = fmt.Sprintf("  %d. ", step)
		}
		a.citation(p, margin, e)
	}
	p.section("Other writers, which the flow does not cite:", each(a.OtherWriters, func(w resolver.Writer) string {
		return fmt.Sprintf("%s:%d  %s", a.paths.open(w.Path), w.Line, w.Symbol)
	})...)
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
		p.line("%srun: %s", margin, a.testCommand(e))
	}
	if e.Status == claim.Inconclusive {
		p.line("%swhy: %s", margin, e.Reason)
	}
}

// testCommand runs a test from the working folder, and leaves the shell there.
func (a answer) testCommand(e resolver.Evidence) string {
	folder := a.paths.open(e.Cwd)
	if folder == "." {
		return e.Command()
	}
	return fmt.Sprintf("(cd %s && %s)", quote(folder), e.Command())
}
