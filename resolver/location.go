package resolver

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/lists"
)

// namesakes gives the other meanings of a subject that has one which comes first.
func (r *reply) namesakes() {
	const few = 5
	if identity := r.d.Identity; identity.Meanings > 1 || len(identity.Leads) > 0 {
		others := lists.Filter(identity.Leads, func(lead claim.Lead) bool {
			return !slices.ContainsFunc(r.Evidence, func(e Evidence) bool {
				return e.Role == claim.Primary && e.Path == lead.Path && e.StartLine == lead.StartLine
			})
		})
		r.Namesakes, r.open = max(0, identity.Meanings-1), true
		r.addLeads(others, r.roomFor(few))
		r.omit("leads", r.Namesakes-len(others))
	}
}

var locationPresentation = presentation{further: "supporting locations"}

// source shows the whole of a symbol, or as much as a share of the budget takes, and the lines round a setting's definition.
func (r *reply) source() {
	const settingBytes = 700
	room := r.limit * 45 / 100
	if query.IsSetting(r.Subject.Kind) {
		room = min(room, settingBytes)
	}
	for i := range r.Evidence {
		if e := &r.Evidence[i]; e.Role == claim.Primary {
			focus := e.StartLine
			if query.IsSetting(r.Subject.Kind) {
				focus = e.Line
			}
			e.Excerpt, e.ExcerptLine = r.text.Around(e.Path, e.StartLine, e.EndLine, focus, room)
			r.omit("lines", (e.EndLine-e.StartLine+1-len(e.Excerpt))*bit(!query.IsSetting(r.Subject.Kind)))
		}
	}
}

func (r *reply) callees() error {
	if r.Subject.Kind != claim.Symbol && r.Subject.Kind != claim.Test {
		return nil
	}
	callees, err := r.gate.Checker.Index.Callees(r.ctx, r.d.Snap, r.d.Identity.Subject, r.d.Need.World)
	if err != nil {
		return err
	}
	accepted, refused, err := r.gate.Checker.Accepted(r.ctx, r.d.Snap, r.d.Need.World, callees, r.roomFor(mainCallees))
	r.Callees = cloneLeads(accepted)
	r.omit("callees", len(callees)-len(accepted)-len(refused))
	return err
}
