package resolver

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
)

// maxView is about 1,200 tokens, at the 3.5 bytes that one takes of paths and code.
const maxView = 4200

// A thrift is how much a view leaves out. Each leaves out all that the one
// before does. None leaves out a primary, a step of a flow, or the first test.
type thrift int

const (
	showAll thrift = iota
	noExcerpts
	noNotes
	shortLists
	essentials
)

// view returns the FrontierView: the fullest that fits.
func (r *Result) view() string {
	text, _ := drafts.Get().(*bytes.Buffer)
	defer drafts.Put(text)
	for level := showAll; ; level++ {
		text.Reset()
		v := viewer{Result: r, level: level, text: text}
		if v.write(); text.Len() <= maxView || level == essentials {
			return text.String()
		}
	}
}

// drafts spares the collector, whose work is what keeps hits from scaling with the cores.
var drafts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

type viewer struct {
	*Result
	level   thrift
	text    *bytes.Buffer
	leftOut []string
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

func (v *viewer) leaveOut(what string) { v.leftOut = union(v.leftOut, []string{what}) }

func (v *viewer) write() {
	v.line(string(v.Resolution), ": ", v.clip(v.Subject.Name))
	if v.Proof != "" {
		v.more(" (proof ", v.Proof, ")")
	}
	if v.Reason != "" && v.Complete() {
		v.line("found and stored now; before: ", v.clip(v.Reason))
	} else if v.Reason != "" {
		v.line("why: ", v.clip(v.Reason))
	}
	v.line("satisfied: ", orNone(v.Satisfied), "; missing: ", orNone(v.Missing))
	for i, e := range v.Evidence {
		v.evidence(e, i > 0 && v.Evidence[i-1].ID == e.ID)
	}
	writers := make([]string, len(v.OtherWriters))
	for i, w := range v.OtherWriters {
		writers[i] = w.Path + ":" + strconv.Itoa(w.Line) + " " + w.Symbol
	}
	v.list("other writers", writers)
	v.list("certified absent", v.Absent)
	v.list("gaps (unverified)", v.Gaps)
	v.list("candidates", v.Candidates)
	v.list("conflicts", v.Conflicts)
	related := make([]string, len(v.Related))
	for i, name := range v.Related {
		related[i] = name + " (" + string(v.RelatedKinds[i]) + ")"
	}
	v.list("related subjects", related)
	v.list("pending", v.Pending)
	if len(v.leftOut) > 0 {
		v.line("left out for length: ", claim.Join(v.leftOut))
	}
	if len(v.Satisfied) > 0 {
		v.line("This is checked against the files as they are now. Do not search for it again.")
	}
}

func (v *viewer) evidence(e Evidence, continues bool) {
	if continues && e.Type != claim.RuntimeFlow && v.level >= essentials {
		v.leaveOut(map[bool]string{true: "further tests", false: "supporting locations"}[e.Type == claim.FocusedTests])
		return
	}
	if !continues {
		v.line(string(e.Type), " ", e.ID, ":")
	}
	v.line("- ", string(e.Role), string(e.Status), " ", e.Path, ":", strconv.Itoa(e.StartLine))
	if e.EndLine != e.StartLine {
		v.more("-", strconv.Itoa(e.EndLine))
	}
	if e.Symbol != "" {
		v.more(" ", e.Symbol)
	}
	if e.Via != "" {
		v.more(" via ", e.Via)
	}
	if e.Caveat != "" {
		v.more(", which ", e.Caveat)
	}
	if e.Argv != nil {
		v.line("  run in ", e.Cwd, ": ", e.Command())
	}
	if e.Status == claim.Inconclusive && v.level < noNotes {
		v.line("  why: ", e.Reason)
	}
	for i, line := range e.Excerpt {
		switch {
		case v.level >= noExcerpts:
			v.leaveOut("excerpts")
		case i == 0:
			v.line("  ", strconv.Itoa(e.Line), "| ", line)
		default:
			v.line("  | ", line)
		}
	}
	if e.Note != "" && v.level >= noNotes {
		v.leaveOut("notes")
	} else if e.Note != "" {
		v.line("  unverified note: ", e.Note)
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

// Command returns a test's argv as a line for a shell.
func (e Evidence) Command() string { return approval.Payload{Argv: e.Argv}.Line() }
