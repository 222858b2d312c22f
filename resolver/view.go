package resolver

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/lists"
)

// maxView is about 1,200 tokens, at the 3.5 bytes that one takes of paths and code.
const maxView = 4200

// A abridgement is how much a view leaves out of the stored evidence. Each leaves out all that the
// one before does. None leaves out a primary, a step of a flow, or the first test.
type abridgement int

const (
	showAll abridgement = iota
	noExcerpts
	noNotes
	shortLists
	essentials
)

// Render sets View from the other fields, in about as many bytes as a need's Budget, or by default as for a location.
// A resolver that wraps another calls it after changing a result.
func (r *Result) Render(budget int) { r.View = r.view(cmp.Or(budget, maxView)) }

// A presentation is how one type of evidence is shown. Each is in the file that adds that type to a reply.
type presentation struct {
	// status is what an item has until more is known.
	status claim.TestStatus
	// further names the items after the first, which the shortest view leaves out. It is empty if all must be shown.
	further string
	// listed is set if the items that are not stored are written apart. They may be many, so their list is cut and not abridged.
	listed bool
	// caution follows the evidence, if there is any of this type.
	caution string
}

var presentations = map[claim.Predicate]presentation{
	claim.ImplementationLocation: locationPresentation, claim.RuntimeFlow: flowPresentation, claim.FocusedTests: testsPresentation, claim.Uses: usesPresentation,
}

// view returns the fullest that fits in some bytes. Evidence, findings and leads each have their own part.
// A question's result keeps only the findings and leads that are shown.
func (r *Result) view(limit int) string {
	text, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(text)
	text.Reset()
	if r.Subject.Kind == claim.Behavior && r.Resolution != Rejected && r.Resolution != Bypass || r.kept && len(r.Satisfied)+len(r.Missing) == 0 {
		v := viewer{Result: r, text: text, limit: limit}
		v.question()
		return text.String()
	}
	for level := showAll; ; level++ {
		text.Reset()
		v := viewer{Result: r, level: level, text: text, limit: limit}
		if v.write(); text.Len() <= limit || level == essentials {
			return text.String()
		}
	}
}

// buffers spares the collector, whose work is what keeps hits from scaling with the cores.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

type viewer struct {
	*Result
	level   abridgement
	text    *bytes.Buffer
	limit   int
	leftOut []string
	// cut is set once a list has been shown in part.
	cut bool
}

// line writes one line. No piece can start another, or steer a terminal.
func (v *viewer) line(pieces ...string) {
	if v.text.Len() > 0 {
		v.text.WriteByte('\n')
	}
	v.more(pieces...)
}

func (v *viewer) more(pieces ...string) {
	for _, piece := range pieces {
		v.text.Write(display.Append(v.text.AvailableBuffer(), piece))
	}
}

// fill writes the items of a list until one would pass a size, and returns how many it wrote.
func (v *viewer) fill(count, size int, item func(i int)) int {
	for i := range count {
		before := v.text.Len()
		if item(i); v.text.Len() > size {
			v.text.Truncate(before)
			return i
		}
	}
	return count
}

// share returns the size that the view may reach with some percent of the room that is left before its last lines.
func (v *viewer) share(percent int) int {
	const lastLines = 260
	return v.text.Len() + (v.limit-lastLines-v.text.Len())/100*percent
}

// rest says how much of a list was shown, if not all, and how to get the rest.
func (v *viewer) rest(shown, total int, what, how string) {
	if shown < total {
		v.cut = true
		v.line("(", strconv.Itoa(shown), " of ", strconv.Itoa(total), " ", what, "; ", how, ")")
	}
}

const largerBudget = "a larger budget shows more"

func (v *viewer) leaveOut(what string) { v.leftOut = lists.AppendNew(v.leftOut, what) }

func (v *viewer) write() {
	v.heading()
	caution := ""
	for i, e := range v.Evidence {
		how := presentations[e.Type]
		if caution = cmp.Or(caution, how.caution); !how.listed || e.ID != "" {
			v.evidence(e, i > 0 && v.Evidence[i-1].ID == e.ID && v.Evidence[i-1].Type == e.Type)
		}
	}
	if v.tests(v.unstored(claim.FocusedTests)); caution != "" {
		v.line(caution)
	}
	v.details()
	if v.usesListed {
		v.uses(v.unstored(claim.Uses))
	}
	v.findings(v.share(70))
	v.leads(v.share(100))
	if len(v.leftOut) > 0 {
		v.line("left out for length: ", lists.Join(v.leftOut))
	}
	v.closing()
}

func (v *viewer) unstored(p claim.Predicate) (items []Evidence) {
	for i := range v.Evidence {
		if e := &v.Evidence[i]; e.Type == p && e.ID == "" {
			items = append(items, *e)
		}
	}
	return items
}

// closing says not to search again, but only for what is proved and complete.
func (v *viewer) closing() {
	const again = " checked against the files as they are now. Do not search for it again."
	whole := !v.open && v.Omitted["tests"]+v.Omitted["uses"] == 0 && !slices.Contains(v.leftOut, testsPresentation.further)
	switch {
	case len(v.Satisfied) == 0:
	case whole && v.Complete() && !v.cut && len(v.Omitted)+len(v.Leads)+len(v.Findings) == 0:
		v.line("This is", again)
	case whole && !v.Complete() && len(v.Findings) == 0 && slices.Equal(v.Satisfied, []string{string(claim.ImplementationLocation)}):
		v.line("The location is", again)
	default:
		v.line("The evidence is checked against the files as they are now.")
	}
}

func (v *viewer) heading() {
	found := v.Complete() && !v.Resolution.Hit()
	if found {
		v.line("Found: ", v.clip(v.Subject.Name))
	} else {
		v.line(string(v.Resolution), ": ", v.clip(v.Subject.Name))
	}
	if v.Resolution == Derived && v.Subject.Within != "" {
		v.more(" in ", v.Subject.Within)
	}
	if v.Proof != "" {
		v.more(" (proof ", v.Proof, ")")
	}
	if found && v.Resolution != Miss && v.Reason != "" {
		v.line("found and stored now; before: ", v.clip(v.Reason))
	} else if !found && v.Reason != "" {
		v.line("why: ", v.clip(v.Reason))
	}
	if v.Namesakes > 0 {
		v.line("others that have this name: ", strconv.Itoa(v.Namesakes), " (see the leads; give an owner or a file to choose one)")
	}
	v.line("satisfied: ", orNone(v.Satisfied), "; missing: ", orNone(v.Missing))
}

func (v *viewer) details() {
	v.list("other writers", lineNames(v.OtherWriters))
	v.list("other readers", lineNames(v.OtherReaders))
	v.list("certified absent", v.Absent)
	v.list("gaps (unverified)", v.Gaps)
	callees := make([]string, len(v.Callees))
	for i, callee := range v.Callees {
		callees[i] = callee.Symbol + " " + callee.Path + ":" + strconv.Itoa(callee.StartLine)
	}
	v.list("it calls", callees)
	v.rest(len(callees), len(callees)+v.Omitted["callees"], "callees", largerBudget)
	if len(v.Leads) < len(v.Candidates) {
		v.list("candidates", v.Candidates)
	}
	v.list("conflicts", v.Conflicts)
	v.list("near names", v.Near)
	v.related()
	v.list("pending", v.Pending)
	v.list("withheld", v.Withheld)
}

func (v *viewer) related() {
	related := make([]string, len(v.Related))
	for i, name := range v.Related {
		related[i] = name + " (" + string(v.RelatedKinds[i]) + ")"
	}
	v.list("related subjects", related)
}

func (v *viewer) place(path string, start, end int, symbol string) {
	if v.more(path, ":", strconv.Itoa(start)); end != start {
		v.more("-", strconv.Itoa(end))
	}
	if symbol != "" {
		v.more(" ", symbol)
	}
}

// source writes numbered lines, in as few bytes as can be.
func (v *viewer) source(first int, lines []string) {
	for i, line := range lines {
		if v.line(strconv.Itoa(first + i)); line != "" {
			v.more(" ", line)
		}
	}
}

func (v *viewer) evidence(e Evidence, continues bool) {
	if further := presentations[e.Type].further; continues && further != "" && e.ID != "" && v.level >= essentials {
		v.leaveOut(further)
		return
	}
	if !continues {
		if v.line(string(e.Type)); e.ID != "" {
			v.more(" ", e.ID)
		}
		v.more(":")
	}
	v.line("- ", string(e.Role), string(e.Status), " ")
	if v.place(e.Path, e.StartLine, e.EndLine, e.Symbol); e.Via != "" {
		v.more(" via ", e.Via)
	}
	if e.Caveat != "" {
		v.more(", which ", e.Caveat)
	}
	if e.Argv != nil {
		v.line("  run in ", e.Cwd, ": ", command(e.Argv))
	}
	if e.Status == claim.Inconclusive && v.level < noNotes {
		v.line("  why: ", e.Reason)
	}
	for _, line := range e.Failure {
		if v.level < essentials {
			v.line("  ! ", line)
		}
	}
	v.excerpt(e)
	if e.Note != "" && v.level >= noNotes {
		v.leaveOut("notes")
	} else if e.Note != "" {
		v.line("  unverified note: ", e.Note)
	}
}

func (v *viewer) excerpt(e Evidence) {
	if whole := e.Role == claim.Primary && e.ExcerptLine > 0; whole && v.level < essentials {
		v.source(e.ExcerptLine, e.Excerpt)
		v.rest(len(e.Excerpt), len(e.Excerpt)+v.Omitted["lines"], "lines", largerBudget)
		return
	}
	for i, line := range e.Excerpt {
		switch {
		case v.level >= noExcerpts:
			v.leaveOut("excerpts")
		case i == 0:
			v.line("  ", strconv.Itoa(cmp.Or(e.ExcerptLine, e.Line)), "| ", line)
		default:
			v.line("  | ", line)
		}
	}
}

// leads writes as many as fit in a size, and returns that number.
func (v *viewer) leads(size int) int {
	title, what := "leads (not proved, best first):", "leads"
	if v.Resolution == Ambiguous {
		title, what = "candidates:", "candidates"
	}
	shown := v.fill(len(v.Leads), size, func(i int) {
		if i == 0 {
			v.line(title)
		}
		lead := v.Leads[i]
		v.line("- ")
		if v.place(lead.Path, lead.StartLine, lead.EndLine, lead.Symbol); lead.Why != "" {
			v.more(" (", lead.Why, ")")
		}
		if lead.Argv != nil {
			v.line("  run in ", lead.Cwd, ": ", command(lead.Argv))
		}
		v.source(cmp.Or(lead.ExcerptLine, lead.Line), lead.Excerpt)
	})
	how := largerBudget
	if v.Resolution == Ambiguous {
		how = "give a file or folder, or the owner's name, to narrow them"
	}
	v.rest(shown, len(v.Leads)+v.Omitted[what], what, how)
	return shown
}

// question writes the reply to free text, or the receipt of a finding.
func (v *viewer) question() {
	const lastLine = 60
	switch {
	case v.kept && len(v.Findings) > 0:
		v.line("Kept as finding ", v.Findings[0].ID, " (unverified). It is withheld once any of this changes:")
		for _, c := range v.Findings[0].Citations {
			v.line("- ")
			v.place(c.Path, c.StartLine, c.EndLine, c.Symbol)
		}
		return
	case len(v.Findings)+len(v.Leads) == 0 || v.Resolution == Stale && len(v.Findings) == 0:
		v.line(string(v.Resolution), ": ", display.Clip(v.Reason, v.limit/3))
	case v.WorkerRuns > 0 && len(v.Findings) == 0:
		v.line("The worker gave no answer: ", display.Clip(v.Reason, v.limit/4))
	}
	findings := v.findings(v.limit - 2*lastLine)
	v.omit("findings", len(v.Findings)-findings)
	v.fill(1, v.text.Len()+(v.limit-v.text.Len())/8, func(int) { v.related() })
	leads := v.leads(v.limit - lastLine)
	v.omit("leads", len(v.Leads)-leads)
	if v.Findings, v.Leads = v.Findings[:max(findings, min(1, len(v.Findings)))], v.Leads[:max(leads, min(1, len(v.Leads)))]; findings+leads == 0 && len(v.Leads) > 0 {
		v.line("- ")
		v.place(v.Leads[0].Path, v.Leads[0].StartLine, v.Leads[0].EndLine, "")
	}
}

func (v *viewer) list(title string, items []string) {
	shown := items
	if v.level >= essentials {
		shown = items[:min(len(items), 2)]
	} else if v.level >= shortLists {
		shown = items[:min(len(items), 8)]
	}
	for i, item := range shown {
		if i == 0 {
			v.line(title, ": ", v.clip(item))
		} else {
			v.more("; ", v.clip(item))
		}
	}
	if len(shown) < len(items) {
		v.cut = true
		v.leaveOut(strconv.Itoa(len(items)-len(shown)) + " more of the " + title)
	}
}

// clip shortens free text, once nothing else can be dropped.
func (v *viewer) clip(text string) string {
	if v.level < essentials {
		return text
	}
	return display.Clip(text, 400)
}

func orNone(words []string) string {
	if len(words) == 0 {
		return "none"
	}
	return strings.Join(words, ", ")
}

func command(argv []string) string { return approval.Payload{Argv: argv}.Line() }
