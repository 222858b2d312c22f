package query

import (
	"bytes"
	"cmp"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// maxExcerptLine is the most bytes of one line that an excerpt shows.
const maxExcerptLine = 140

// A Place is a declaration, a whole file, or a line of plain text.
type Place struct {
	parsed.Site // with no Decl for the last two
	line        int
}

// Ref names the place as an artifact does.
func (p Place) Ref() claim.Ref {
	if p.Decl == nil || p.Kind == outline.Module {
		return claim.Ref{Path: p.Unit.Path, Line: p.line}
	}
	return p.Site.Ref()
}

// ContentDigest differs whenever the code at the place does, other than in comments and layout.
func (p Place) ContentDigest() [32]byte {
	switch {
	case p.Decl != nil:
		return facts.Digest(p.Site)
	case p.line == 0 && p.Unit.Outline != nil && len(p.Unit.Outline.Unparsed) == 0:
		f := digest.New("needle file 1").Text(p.Unit.Parser, p.Unit.Outline.Build)
		for _, imported := range p.Unit.Outline.Imports {
			f = f.Text(imported.Name, imported.Path, imported.Member)
		}
		for _, sub := range p.Unit.Outline.Submodules {
			f = f.Text(sub.Name, sub.Path, sub.Build)
		}
		for site := range p.Unit.Sites() {
			f = f.ID(site.Digest)
		}
		return f.Sum()
	default:
		return p.Unit.Digest
	}
}

// Locate returns the lines of the place, with an excerpt of some lines from focus, or from its start.
func (p Place) Locate(source *facts.Source, focus, lines int) claim.Lead {
	at := claim.Lead{Path: p.Unit.Path, StartLine: p.line, EndLine: p.line, Line: p.line}
	switch {
	case p.Decl == nil && p.line == 0:
		at.StartLine, at.EndLine, at.Line = 1, max(1, countLines(source.Text(p.Unit.File))), 1
	case p.Decl != nil:
		at.Symbol, at.EndLine, at.Line = p.FullName(), p.End, cmp.Or(focus, p.Start)
		at.StartLine = min(p.Start, at.Line) // a decorator may be what matters
		if lines > 0 {
			at.Excerpt = excerpt(source.Text(p.Unit.File), at.Line, min(at.Line+lines-1, at.EndLine))
		}
	}
	return at
}

func countLines(text []byte) int {
	lines := bytes.Count(text, []byte{'\n'})
	if len(text) > 0 && text[len(text)-1] != '\n' {
		lines++
	}
	return lines
}

// lineAt returns one line of a text, or nil past its end.
func lineAt(text []byte, number int) []byte {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return nil
}

// excerpt returns some lines, without the first one's indentation.
func excerpt(text []byte, first, last int) []string {
	var lines []string
	var indent []byte
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	for number := first; number <= last; number++ {
		line := bytes.TrimRight(lineAt(text, number), " \t\r\n")
		if number == first {
			indent = line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
		}
		if line = bytes.TrimPrefix(line, indent); len(line) > 0 {
			// Of a very long line, no more is copied than is needed to see that it is one.
			lines = append(lines, display.Clip(string(line[:min(len(line), maxExcerptLine+1)]), maxExcerptLine))
		}
	}
	return lines
}
