package resolver

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot"
)

const (
	// maxLine is the most bytes of one line that an excerpt shows.
	maxLine = 200
	// lineOverhead is about what a view adds to a line: its number and its end.
	lineOverhead = 7
)

// excerpts cuts source out of a snapshot's files. A file that cannot be read gives none, and sets err.
type excerpts struct {
	snap  *snapshot.Snapshot
	files map[string][][]byte
	err   error
}

func (e *excerpts) lines(path string) [][]byte {
	lines, read := e.files[path]
	if file, ok := e.snap.File(path); ok && !read && file.Mode != snapshot.Symlink {
		text, err := e.snap.Read(file)
		if e.err = cmp.Or(e.err, err); bytes.IndexByte(text, 0) < 0 {
			lines = slices.Collect(bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))))
		}
		if e.files == nil {
			e.files = map[string][][]byte{}
		}
		e.files[path] = lines
	}
	return lines
}

// round returns a focus line, and as many of those round it from start to end as fit in some bytes, less their
// common indentation. It takes two lines after the focus for each one before. It also returns the first line's number.
func (e *excerpts) round(path string, start, end, focus, room int) ([]string, int) {
	lines := e.lines(path)
	if start, end = max(1, start), min(end, len(lines)); focus < start || focus > end {
		return nil, 0
	}
	cost := func(number int) int {
		line := lines[number-1]
		return min(len(line), maxLine) + bytes.Count(line, []byte{'\t'}) + lineOverhead
	}
	first, last := focus, focus
	for room -= cost(focus); first > start || last < end; {
		next := last + 1
		if first > start && (last == end || last-focus > 2*(focus-first)) {
			next = first - 1
		}
		if room -= cost(next); room < 0 {
			break
		}
		first, last = min(first, next), max(last, next)
	}
	return dedent(lines[first-1 : last]), first
}

func dedent(lines [][]byte) []string {
	indent := -1
	for _, line := range lines {
		if width := len(line) - len(bytes.TrimLeft(line, " \t")); len(bytes.TrimSpace(line)) > 0 && (indent < 0 || width < indent) {
			indent = width
		}
	}
	excerpt := make([]string, len(lines))
	for i, line := range lines {
		line = bytes.TrimRight(line, " \t\r\n")
		line = line[min(max(0, indent), len(line)):]
		excerpt[i] = display.Clip(string(line[:min(len(line), maxLine+1)]), maxLine)
	}
	return excerpt
}

// cited returns the first part of each citation's source, with the comment above it.
func (e *excerpts) cited(citations []checker.Pinned) (source []byte) {
	const above, most = 12, 120
	for _, at := range citations {
		lines := e.lines(at.Path)
		if at.StartLine < 1 || at.EndLine > len(lines) {
			continue
		}
		first := at.StartLine - 1
		for at.Symbol != "" && first > max(0, at.StartLine-above) && len(bytes.TrimSpace(lines[first-1])) > 0 {
			first--
		}
		for _, line := range lines[first:min(at.EndLine, at.StartLine+most)] {
			source = append(source, line[:min(len(line), maxLine)]...)
		}
	}
	return source
}

// cite gives a finding's citations their source, within some bytes in all. Each has at least its one line.
// Where a citation names no line, the one at which a lead for the question points is shown.
func (e *excerpts) cite(f *Finding, leads []claim.Lead, room int) {
	for i := range f.Citations {
		c := &f.Citations[i]
		for _, lead := range leads {
			if c.Line == c.StartLine && lead.Path == c.Path && c.StartLine <= lead.Line && lead.Line <= c.EndLine {
				c.Line = lead.Line
			}
		}
		c.Excerpt, c.ExcerptLine = e.round(c.Path, c.StartLine, c.EndLine, c.Line, room/(len(f.Citations)-i))
		room -= sizeOf(c.Excerpt)
	}
}

// expand gives leads their declarations' source, within some bytes in all.
func (e *excerpts) expand(leads []claim.Lead, room int) {
	for i := range leads {
		lead := &leads[i]
		room -= len(lead.Path) + len(lead.Symbol) + len(lead.Why) + 4*lineOverhead
		if excerpt, first := e.round(lead.Path, lead.StartLine, lead.EndLine, lead.Line, room/(len(leads)-i)); len(excerpt) > len(lead.Excerpt) {
			lead.Excerpt, lead.ExcerptLine = excerpt, first
		}
		room -= sizeOf(lead.Excerpt)
	}
}

func sizeOf(excerpt []string) (size int) {
	for _, line := range excerpt {
		size += len(line) + lineOverhead
	}
	return size
}
