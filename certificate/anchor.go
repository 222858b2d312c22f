package certificate

import "github.com/needle/needle/internal/certificate/query"

// anchor locates a place, with an excerpt of some lines from focus, or from its start.
func (d *deriver) anchor(p query.Place, focus, lines int) Anchor {
	at := p.Locate(d.source.Source, focus, lines)
	return Anchor{Path: at.Path, Symbol: at.Symbol, Start: at.StartLine, End: at.EndLine, Line: at.Line, Excerpt: at.Excerpt}
}

// An Anchor is where a piece of evidence is today. It is outside every identity.
type Anchor struct {
	Path       string
	Symbol     string
	Start, End int
	// Line is the one that matters most, and the first of the excerpt.
	Line int
	// Caveat says, of a step that is never handed the subject itself, what ties it to the flow.
	Caveat string
	// Excerpt is empty for plain text.
	Excerpt []string
}
