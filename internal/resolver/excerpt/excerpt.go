// Package excerpt cuts lines of source out of a snapshot, within a budget of bytes.
package excerpt

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot"
)

const (
	// MaxLine is the most bytes of one line that an excerpt shows.
	MaxLine = 200
	// LineOverhead is about what a view adds to a line: its number and its end.
	LineOverhead = 7
)

// Reader cuts source out of a snapshot's files. A file that cannot be read gives none, and sets err.
type Reader struct {
	Snap  *snapshot.Snapshot
	files map[string][][]byte
	Err   error
}

func (e *Reader) lines(path string) [][]byte {
	lines, read := e.files[path]
	if file, ok := e.Snap.File(path); ok && !read && file.Mode != snapshot.Symlink {
		text, err := e.Snap.Read(file)
		if e.Err = cmp.Or(e.Err, err); bytes.IndexByte(text, 0) < 0 {
			lines = slices.Collect(bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))))
		}
		if e.files == nil {
			e.files = map[string][][]byte{}
		}
		e.files[path] = lines
	}
	return lines
}

// Around returns a focus line, and as many of those round it from start to end as fit in some bytes, less their
// common indentation. It takes two lines after the focus for each one before. It also returns the first line's number.
func (e *Reader) Around(path string, start, end, focus, room int) ([]string, int) {
	lines := e.lines(path)
	if start, end = max(1, start), min(end, len(lines)); focus < start || focus > end {
		return nil, 0
	}
	cost := func(number int) int {
		line := lines[number-1]
		return min(len(line), MaxLine) + bytes.Count(line, []byte{'\t'}) + LineOverhead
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
		excerpt[i] = display.Clip(string(line[:min(len(line), MaxLine+1)]), MaxLine)
	}
	return excerpt
}

// Cited returns the first part of each citation's source, with the comment above it.
func (e *Reader) Cited(citations []checker.Pinned) (source []byte) {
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
			source = append(source, line[:min(len(line), MaxLine)]...)
		}
	}
	return source
}

// Expand gives leads their declarations' source, within some bytes in all.
func (e *Reader) Expand(leads []claim.Lead, room int) {
	for i := range leads {
		lead := &leads[i]
		room -= len(lead.Path) + len(lead.Symbol) + len(lead.Why) + 4*LineOverhead
		if excerpt, first := e.Around(lead.Path, lead.StartLine, lead.EndLine, lead.Line, room/(len(leads)-i)); len(excerpt) > len(lead.Excerpt) {
			lead.Excerpt, lead.ExcerptLine = excerpt, first
		}
		room -= Size(lead.Excerpt)
	}
}

// Size is about what a view takes to show an excerpt.
func Size(excerpt []string) (size int) {
	for _, line := range excerpt {
		size += len(line) + LineOverhead
	}
	return size
}
