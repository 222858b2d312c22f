package rank

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

const (
	// maxLine is the most bytes of one line that are shown.
	maxLine = 160
	// headerOverhead and lineOverhead are the bytes of formatting that a frontend adds to each lead
	// and each line.
	headerOverhead = 24
	lineOverhead   = 2
	// minValue is the probability per byte below which lines are not shown, whatever room is left.
	minValue = 3e-6
	// maxLikely is the number of blocks that may be shown.
	maxLikely = 100
	// maxParsed is the size of the largest file that is parsed only to name a lead.
	maxParsed = 256 << 10
)

// Size is the most bytes that a view may take to show a lead with numbered lines.
func Size(lead claim.Lead) int {
	size := len(display.Text(lead.Path)) + len(display.Text(lead.Symbol)) + len(display.Text(lead.Why)) + headerOverhead
	for i, line := range lead.Excerpt {
		size += len(display.Text(line)) + len(strconv.Itoa(cmp.Or(lead.ExcerptLine, lead.Line)+i)) + lineOverhead
	}
	return size
}

// A window is a run of a candidate's lines, from first up to end.
type window struct {
	*candidate
	first, end  int
	probability float64
}

// show spends a budget on the lines of some candidates.
func show(source *facts.Source, u *query, candidates []*candidate, budget int) []claim.Lead {
	candidates = candidates[:min(len(candidates), maxLikely)]
	for _, c := range candidates {
		c.shareAmongLines(u)
	}
	windows := wholeIfShort(choose(candidates, budget))
	slices.SortStableFunc(windows, func(a, b window) int { return cmp.Compare(b.probability, a.probability) })
	var paths []string
	for _, w := range windows {
		if w.file.Size <= maxParsed && !slices.Contains(paths, w.file.Path) {
			paths = append(paths, w.file.Path)
		}
	}
	source.Preload(paths...)

	var own, secondary []claim.Lead
	for _, w := range windows {
		lead, fits := w.leadWithin(source, u, budget)
		if !fits {
			continue
		}
		if budget -= Size(lead); w.kind.secondary() {
			secondary = append(secondary, lead)
		} else {
			own = append(own, lead)
		}
	}
	return append(own, secondary...)
}

// wholeIfShort widens the windows of each likely and short function to all of it, since a reader would ask for the rest.
func wholeIfShort(windows []window) (widened []window) {
	const maxLines, likely = 30, 0.02
	for _, w := range windows {
		if !w.function || w.block.end-w.head > maxLines || w.candidate.probability < likely {
			widened = append(widened, w)
		} else if len(widened) == 0 || widened[len(widened)-1].candidate != w.candidate {
			widened = append(widened, window{w.candidate, min(w.first, w.head), w.block.end, w.candidate.probability})
		}
	}
	return widened
}

// choose returns the most probable windows that roughly fill a budget. It bisects for the threshold
// of probability per byte at which the windows above the threshold just exceed the budget.
func choose(candidates []*candidate, budget int) []window {
	valued := make([]valuedLines, len(candidates))
	for i, c := range candidates {
		valued[i] = valueLines(c)
	}
	at := func(price float64) (windows []window, size int) {
		for _, o := range valued {
			windows, size = o.appendWindows(windows, size, price)
		}
		return windows, size
	}
	low, high := minValue*min(1, float64(DefaultBudget)/float64(max(budget, 1))), 1.0
	for range 14 {
		middle := math.Sqrt(low * high)
		if _, size := at(middle); size > budget {
			low = middle
		} else {
			high = middle
		}
	}
	windows, _ := at(low)
	if len(windows) == 0 && len(candidates) > 0 { // nothing stands out, as in a long file that is alike throughout
		c := candidates[0]
		best := c.first + slices.Index(c.byLine, slices.Max(c.byLine))
		return []window{{c, max(best-nearLines, c.first), min(best+nearLines, c.end), c.probability}}
	}
	return windows
}

// An valuedLines has the value and the size in bytes of each of a candidate's lines.
type valuedLines struct {
	*candidate
	value  []float64
	sizes  []int
	header int
}

// valueLines spreads each line's probability over its neighbours, which a reader needs as context.
func valueLines(c *candidate) valuedLines {
	const reach, typicalWhy = 3, 25
	o := valuedLines{candidate: c, value: make([]float64, len(c.byLine)), sizes: make([]int, len(c.byLine))}
	o.header = len(c.file.Path) + len(c.symbol()) + typicalWhy + headerOverhead
	for i, probability := range c.byLine {
		first, end := max(i-reach, 0), min(i+reach+1, len(o.value))
		for j := first; j < end; j++ {
			o.value[j] += probability / float64(end-first)
		}
		l := c.lines[c.first+i]
		o.sizes[i] = min(int(l.end-l.start), maxLine) + min(max(int(l.indent-c.lines[c.head].indent), 0), 8) + len(strconv.Itoa(c.first+i+1)) + lineOverhead
	}
	return o
}

// appendWindows adds the runs of lines whose value exceeds price times their size, and adds up that
// size. A run ends once the lines after its peak have cost more than the header of a new run would.
func (o valuedLines) appendWindows(windows []window, size int, price float64) ([]window, int) {
	// Two windows are harder to read than one, so a header counts for more than its bytes.
	opening := price * float64(o.header) * 1.25
	var first, end int
	var gain, best float64
	for i := 0; i <= len(o.value); i++ {
		if i < len(o.value) {
			if gain += o.value[i] - price*float64(o.sizes[i]); gain > best {
				best, end = gain, i+1
			}
			if gain > 0 && best-gain < opening {
				continue
			}
		}
		if best > opening {
			w := window{candidate: o.candidate, first: o.first + first, end: o.first + end}
			size += o.header
			for j := first; j < end; j++ {
				w.probability, size = w.probability+o.value[j], size+o.sizes[j]
			}
			windows = append(windows, w)
		}
		first, gain, best = i+1, 0, 0
	}
	return windows, size
}

// leadWithin returns the window as a lead, trimmed at its ends to fit in room bytes.
func (w window) leadWithin(source *facts.Source, u *query, room int) (lead claim.Lead, fits bool) {
	const fewestLines = 3
	for w.end-w.first > 1 && w.lines[w.first].kind == blankLine {
		w.first++
	}
	for w.end-w.first > 1 && w.lines[w.end-1].kind == blankLine {
		w.end--
	}
	focus := w.focus(u)
	lead = w.locate(source, w.block, focus)
	if w.first+1 < lead.StartLine-nearLines || w.end > lead.EndLine+nearLines { // the focus is in a nested declaration, and the lines are not
		around := w.locate(source, w.block, w.head)
		lead.Symbol, lead.StartLine, lead.EndLine = around.Symbol, min(around.StartLine, lead.Line), max(around.EndLine, lead.Line)
	}
	lead.Why = w.kind.explain(w.why(u))
	for fewest := min(fewestLines, w.end-w.first); w.end-w.first >= fewest; {
		lead.Excerpt, lead.ExcerptLine = w.excerpt(w.first, w.end, func(line int) int32 { return w.matchIn(u, line) }), w.first+1
		excess := Size(lead) - room
		if excess <= 0 {
			if lead.ExcerptLine == lead.Line {
				lead.ExcerptLine = 0
			}
			return lead, true
		}
		for range max(excess/(6*maxLine), 1) {
			if focus-w.first > w.end-1-focus {
				w.first++
			} else {
				w.end--
			}
		}
	}
	return lead, false
}

// focus returns the line that matches the question best, or failing that the most probable.
func (w window) focus(u *query) int {
	best, most := w.first, 0.0
	for i := w.first; i < w.end; i++ {
		weight := w.byLine[i-w.block.first] * 1e-3
		for _, h := range densest(u, w.hitsIn(i, i+1), onOneLine) {
			weight += u.terms[h.index].weight * (1 - indicator(w.lines[i].kind == commentLine)/2)
		}
		if weight > most {
			best, most = i, weight
		}
	}
	return best
}

func (c *candidate) hitsIn(first, end int) []hit {
	from := func(line int) int {
		i, _ := slices.BinarySearchFunc(c.hits, int32(line), func(h hit, line int32) int { return cmp.Compare(h.line, line) })
		return i
	}
	return c.hits[from(first):from(end)]
}

// matchIn returns the offset of a line's best match, or 0.
func (c *candidate) matchIn(u *query, line int) int32 {
	if hits := densest(u, c.hitsIn(line, line+1), onOneLine); len(hits) > 0 {
		return hits[0].offset
	}
	return 0
}

// why names the highest-weighted query words in the window.
func (w window) why(u *query) string {
	var found []queryTerm
	for _, h := range w.hitsIn(w.first, w.end) {
		if t := u.terms[h.index]; t.text != "" && !slices.ContainsFunc(found, func(other queryTerm) bool { return other.term == t.term }) {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b queryTerm) int { return cmp.Compare(b.weight, a.weight) })
	var list []string
	for _, t := range found[:min(len(found), 3)] {
		list = append(list, display.Clip(strings.ToLower(t.text), maxStemmed))
	}
	switch {
	case len(list) > 0:
		return "has " + strings.Join(list, ", ")
	case len(w.hits) > 0:
		return "near a match"
	default:
		return "the path matches"
	}
}

// locate returns a lead for a line of a block, in the declaration that the parser finds there, if any.
func (d *document) locate(source *facts.Source, b block, line int) claim.Lead {
	lead := claim.Lead{Path: d.file.Path, StartLine: b.first + 1, EndLine: b.end, Line: line + 1}
	var unit *parsed.Unit
	if d.file.Size <= maxParsed {
		unit = source.Unit(d.file.Path)
	}
	if unit == nil || unit.Outline == nil {
		if d.kind != dataFile && d.kind != proseFile {
			lead.Symbol = d.symbolOf(b)
		}
		return lead
	}
	for line < b.end-1 && (d.lines[line].kind == commentLine || d.lines[line].kind == attributeLine) {
		line++
	}
	var found *outline.Decl
	for i := range unit.Outline.Decls {
		decl := &unit.Outline.Decls[i]
		local := found != nil && found.Kind == outline.Function && decl.Kind != outline.Function
		if decl.Covers(line+1) && !local && (found == nil || decl.End-decl.Start < found.End-found.Start) {
			found = decl
		}
	}
	if found != nil {
		lead.Symbol, lead.StartLine, lead.EndLine = found.Symbol(), min(found.Start, lead.Line), max(found.End, lead.Line)
	}
	return lead
}

func (c *candidate) symbol() string { return c.symbolOf(c.block) }

// symbolOf returns the name that a block seems to declare, or "" for a run of declarations.
func (l *layout) symbolOf(b block) string {
	name := string(l.at(l.lines[b.head].name))
	switch {
	case b.short || name == "":
		return ""
	case b.owner.start == b.owner.end:
		return name
	default:
		return string(l.at(b.owner)) + "." + name
	}
}

// excerpt returns some lines without their common indentation. A long line is clipped around its match.
func (l *layout) excerpt(first, end int, match func(line int) int32) []string {
	indents := make([][]byte, end-first)
	common := math.MaxInt
	for i, line := range l.lines[first:end] {
		if indents[i] = l.text[bytes.LastIndexByte(l.text[:line.start], '\n')+1 : line.start]; line.kind != blankLine {
			common = min(common, len(indents[i]))
		}
	}
	lines := make([]string, end-first)
	for i, line := range l.lines[first:end] {
		if line.kind == blankLine {
			continue
		}
		if lines[i] = string(indents[i][common:min(len(indents[i]), common+maxLine/2)]); line.end-line.start <= maxLine {
			lines[i] += string(l.at(line.span))
			continue
		}
		start := max(min(match(first+i)-maxLine/4, line.end-maxLine), line.start)
		if start > line.start {
			for lines[i] += "…"; start < line.end && !utf8.RuneStart(l.text[start]); {
				start++
			}
		}
		lines[i] += display.Clip(string(l.text[start:min(start+maxLine+1, line.end)]), maxLine)
	}
	return lines
}
