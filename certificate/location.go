package certificate

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
)

// A location is the subject's own definition, and any supporting code.
var locationRule = &rule{Type: evidence.Location, cite: proposeLocation, arrange: sortParts, derive: (*deriver).locations}

func proposeLocation(source *facts.Source, m *query.Meaning, c claim.Citation) (proposedPart, error) {
	part := proposedPart{Part: claim.Part{Role: c.Role}, note: c.Note}
	if c.Role == claim.Primary && (m.Subject.Kind == claim.File || m.Subject.Kind == claim.Module) {
		unit, _, err := query.CitedFile(source, c.Path)
		if err != nil {
			return part, err
		}
		if part.Ref.Path, part.at.Unit = unit.Path, unit; c.Symbol != "" && (!unit.Parsed() || c.Symbol != unit.Outline.Package) {
			_, err = query.Cite(source, c.Path, c.Symbol, c.Line)
		}
		return part, err
	}
	places, err := query.Cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return part, err
	}
	if c.Role == claim.Primary {
		places = lists.Prefer(places, m.IsPrimary)
	}
	part.Ref, part.at = places[0].Ref(), places[0]
	return part, nil
}

func (d *deriver) locations() {
	for i, part := range d.artifact.Parts {
		if part.Role == claim.Primary && part.Ref == d.artifact.Primary {
			h := d.chosen[0]
			lines := 3
			if h.Decl != nil && h.Focus != h.Start {
				lines = 1 // those after it are about other settings
			}
			d.Parts[i].Anchor, d.Parts[i].Facets = d.anchor(h.Place, h.Focus, lines), claim.ExactPrimary
			continue
		}
		if at, ok := d.place(i); ok {
			d.Parts[i].Anchor, d.Parts[i].Facets = d.anchor(at, 0, 1), claim.WithSupport
		}
	}
}
