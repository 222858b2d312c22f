package resolver

import (
	"slices"
	"strconv"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/resolver/gate"
)

var flowPresentation = presentation{caution: "A flow shows where the value goes, not that the code is reached."}

// flow adds one that is stored or, for a setting, one that the graph gives. It runs no model, whatever the worker is.
func (r *reply) flow() error {
	d := r.d
	if r.wants(claim.RuntimeFlow) || r.stored(claim.RuntimeFlow) || !query.IsSetting(r.Subject.Kind) {
		return nil
	}
	steps, err := r.gate.Checker.Index.FindFlow(r.ctx, d.Snap, d.Need.Subject, d.Need.World)
	if err == nil {
		r.derived, err = r.gate.Derive(r.ctx, d, claim.Proposal{Flow: steps}, claim.RuntimeFlow)
	}
	r.add(r.derived...)
	return err
}

// supersedes reports whether a finding has nothing but links that were not proved, and evidence now
// gives what they were for: its tests, and a flow that reaches its last step.
func (r *reply) supersedes(f *certificate.FindingRecord) bool {
	if f.Answer != "" {
		return false
	}
	proved := func(p claim.Predicate, pin certificate.Pin) bool {
		return slices.ContainsFunc(slices.Concat(r.d.Servable, r.derived), func(o *gate.Offer) bool { return o.Cites(p, pin.Ref) })
	}
	tests := 0
	for _, pin := range slices.Backward(f.Pins) {
		switch {
		case proved(claim.FocusedTests, pin):
			tests++
		case pin.Role != claim.Primary && pin.Role != claim.Supporting:
			return proved(claim.RuntimeFlow, pin)
		}
	}
	return tests > 0
}

func appendLines(lines []Writer, anchors []certificate.Anchor) []Writer {
	for _, at := range anchors {
		lines = append(lines, Writer{Path: at.Path, Line: at.Line, Symbol: at.Symbol})
	}
	return lines
}

func lineNames(lines []Writer) []string {
	names := make([]string, len(lines))
	for i, w := range lines {
		names[i] = w.Path + ":" + strconv.Itoa(w.Line) + " " + w.Symbol
	}
	return names
}
