package certificate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/symbol"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
)

// A flow is steps in order, which flow.go proves.
var flowRule = &rule{
	Type: evidence.Flow, cite: proposeStep, arrange: assignRoles, derive: (*deriver).flow,
	complete: (*proposed).complete, indivisible: true,
}

// assignRoles makes the first step the producer and the last the consumer. Any other with no role is a carrier.
func assignRoles(steps []proposedPart) error {
	for i := range steps {
		switch steps[i].Role = cmp.Or(steps[i].Role, claim.Carrier); {
		case i == 0:
			steps[i].Role, steps[i].Via = claim.Producer, "" // there is nothing before it to share one with
		case i == len(steps)-1:
			steps[i].Role = claim.Consumer
		}
	}
	if len(steps) == 1 {
		steps[0].doubt = errors.New("a flow needs a second step, which reads the value")
	}
	return nil
}

func proposeStep(source *facts.Source, m *query.Meaning, c claim.Citation) (proposedPart, error) {
	places, err := query.Cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return proposedPart{}, err
	}
	places = lists.Prefer(places, func(p query.Place) bool { return p.Decl == nil || !p.Assigned || c.Symbol != "" })
	if c.Role == claim.Producer && c.Symbol != "" {
		places = lists.Prefer(places, m.IsPrimary)
	}
	via := strings.TrimLeft(strings.Trim(c.Via, `"'`+"`"), "&*-")
	if via != m.Subject.Word() {
		via = claim.Subject{Kind: claim.Symbol, Name: symbol.Normalize(via)}.Word()
	}
	part := proposedPart{Part: claim.Part{Role: c.Role, Ref: places[0].Ref(), Via: via}, at: places[0], note: c.Note}
	if places[0].Decl == nil {
		part.doubt = fmt.Errorf("%s is read as plain text, in which no value can be followed%s", part.Ref, query.Because(facts.MissingParser(places[0].Unit)))
	}
	return part, nil
}

// complete gives a flow that is proved the vias that were found, and the steps that only pass the value on.
// It reports whether that changed it.
func (d *proposed) complete(derived *derivation) (changed bool) {
	if slices.ContainsFunc(derived.Parts, func(p derivedPart) bool { return p.Failure != "" }) {
		return false
	}
	var parts []proposedPart
	room := limits.MaxSteps - len(d.parts)
	for i, part := range d.parts {
		for _, ref := range derived.Parts[i].Between {
			cites := func(other proposedPart) bool { return other.Ref == ref }
			if i > 0 && room > 0 && !slices.ContainsFunc(d.parts, cites) && !slices.ContainsFunc(parts, cites) {
				parts, room, changed = append(parts, proposedPart{Part: claim.Part{Role: claim.Carrier, Ref: ref}, label: part.label}), room-1, true
			}
		}
		if i > 0 && part.Via != derived.Parts[i].Via {
			part.Via, changed = derived.Parts[i].Via, true
		}
		parts = append(parts, part)
	}
	d.set(parts)
	return changed
}
