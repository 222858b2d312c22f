package query

import (
	"bytes"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
)

// A leadMaker makes leads. It keeps the lines of the last file, since places come by path.
type leadMaker struct {
	source *facts.Source
	unit   *parsed.Unit
	lines  [][]byte
}

func newLeadMaker(source *facts.Source) *leadMaker { return &leadMaker{source: source} }

func (s *leadMaker) text(unit *parsed.Unit, line int) []byte {
	if s.unit != unit {
		s.unit, s.lines = unit, slices.Collect(bytes.Lines(s.source.Text(unit.File)))
	}
	if line < 1 || line > len(s.lines) {
		return nil
	}
	return s.lines[line-1]
}

// line returns the lead for a line, in a declaration or in none.
func (s *leadMaker) line(in parsed.Site, line int, why string) claim.Lead {
	lead := claim.Lead{Path: in.Unit.Path, StartLine: line, EndLine: line, Line: line, Why: why, Excerpt: excerpt(s.text(in.Unit, line), 1, 1)}
	if in.Decl != nil {
		lead.Symbol, lead.StartLine, lead.EndLine = strings.Clone(in.FullName()), min(in.Start, line), max(in.End, line)
	}
	return lead
}

// declaration returns the lead for a declaration, under a name that tells it from any other in its file.
func (s *leadMaker) declaration(site parsed.Site, why string) claim.Lead {
	lead := s.line(site, site.Start, why)
	lead.Symbol = site.Symbol()
	return lead
}
