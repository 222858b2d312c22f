package resolver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/resolver/excerpt"
	"github.com/needle/needle/internal/resolver/findings"
)

// findingOf returns a finding without excerpts.
func findingOf(r *findings.Checked) Finding {
	f := r.Finding
	report := Finding{ID: r.ID.Short(), Question: f.Subject.String(), Answer: f.Answer, Unproved: slices.Clone(f.Unproved)}
	for i, pin := range f.Pins {
		at := r.Citations[i]
		report.Citations = append(report.Citations, Citation{
			Path: at.Path, Symbol: at.Symbol, StartLine: at.StartLine, EndLine: at.EndLine, Line: at.Line, Role: pin.Role, Via: pin.Via, Note: pin.Note,
		})
	}
	return report
}

// cite gives a finding's citations their source, within some bytes in all. Each has at least its one line.
// Where a citation names no line, the one at which a lead for the question points is shown.
func (f *Finding) cite(e *excerpt.Reader, leads []claim.Lead, room int) {
	for i := range f.Citations {
		c := &f.Citations[i]
		for _, lead := range leads {
			if c.Line == c.StartLine && lead.Path == c.Path && c.StartLine <= lead.Line && lead.Line <= c.EndLine {
				c.Line = lead.Line
			}
		}
		c.Excerpt, c.ExcerptLine = e.Around(c.Path, c.StartLine, c.EndLine, c.Line, room/(len(f.Citations)-i))
		room -= excerpt.Size(c.Excerpt)
	}
}

// size is about what a view takes to show a finding.
func (f *Finding) size() int {
	const heading = 80
	size := heading + len(f.Question) + len(f.Answer) + f.sourceSize()
	for _, c := range f.Citations {
		size += len(c.Path) + len(c.Symbol) + len(c.Note) + 2*excerpt.LineOverhead
	}
	return size
}

func (f *Finding) sourceSize() (size int) {
	for _, c := range f.Citations {
		size += excerpt.Size(c.Excerpt)
	}
	return size
}

// findings writes as many as fit in a size, and returns that number. It shortens the first rather than leave it out.
func (v *viewer) findings(size int) int {
	shown := v.fill(len(v.Findings), size, func(i int) { v.finding(v.Findings[i]) })
	if shown == 0 && len(v.Findings) > 0 {
		f := v.Findings[0]
		f.Citations = slices.Clone(f.Citations)
		for shown == 0 && f.shorten() {
			shown = v.fill(1, size, func(int) {
				v.finding(f)
				v.line("(shortened; ", largerBudget, ")")
			})
		}
		v.cut = true
	}
	v.rest(shown, len(v.Findings)+v.Omitted["findings"], "findings", largerBudget)
	return shown
}

// shorten drops the least of what is left of a finding, and reports whether there was anything to drop.
func (f *Finding) shorten() bool {
	const least = 40
	switch {
	case f.sourceSize() > 0 || slices.ContainsFunc(f.Citations, func(c Citation) bool { return c.Note != "" }):
		keepNotes := f.sourceSize() > 0
		for i := range f.Citations {
			if f.Citations[i].Excerpt = nil; !keepNotes {
				f.Citations[i].Note = ""
			}
		}
	case len(f.Unproved) > 0:
		f.Unproved = f.Unproved[:len(f.Unproved)/2]
	case len(f.Question) > 2*least:
		f.Question = display.Clip(f.Question, least)
	case len(f.Citations) > 1 && len(f.Citations)*least > len(f.Answer):
		f.Citations = f.Citations[:len(f.Citations)-1]
	case len(f.Answer) > least:
		f.Answer = display.Clip(f.Answer, len(f.Answer)*3/4)
	default:
		return false
	}
	return true
}

func (v *viewer) finding(f Finding) {
	v.line("finding ", f.ID, " (unverified; the code that it cites is unchanged) for: ", display.Clip(f.Question, 2*excerpt.MaxLine))
	for line := range strings.Lines(f.Answer) {
		v.line("> ", strings.TrimRight(line, "\r\n"))
	}
	for _, c := range f.Citations {
		if v.line("- "); c.Role != "" {
			v.more(string(c.Role), " ")
		}
		if v.place(c.Path, c.StartLine, c.EndLine, c.Symbol); c.Via != "" {
			v.more(" via ", c.Via)
		}
		if c.Note != "" {
			v.line("> ", c.Note)
		}
		v.source(cmp.Or(c.ExcerptLine, c.Line), c.Excerpt)
	}
	for _, link := range f.Unproved {
		v.line("not proved: ", link)
	}
}
