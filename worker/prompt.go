package worker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
)

// How many possible primaries, and how many leads for a question, a prompt names.
const (
	maxHolders = 3
	maxHints   = 6
)

// prompt gives a model the task, and all that is known which could shorten it.
func (t Task) prompt() string {
	lines := []string{t.Instruction()}
	if t.Need.Constraint != "" {
		lines = append(lines, fmt.Sprintf("The answer must meet this constraint: %q", t.Need.Constraint))
	}
	if world, err := json.Marshal(t.Need.World); err == nil && len(world) > len("{}") {
		lines = append(lines, "Build: "+string(world))
	}
	holders := cmp.Or(t.Identity, &certificate.Identity{}).Holders
	for _, h := range holders[:min(len(holders), maxHolders)] {
		lines = append(lines, fmt.Sprintf("Possible primary: %q, line %d", h.Ref.String(), h.Line))
	}
	for _, hint := range t.Hints[:min(len(t.Hints), maxHints)] {
		lines = append(lines, fmt.Sprintf("Likely: %q, lines %d-%d", claim.Ref{Path: hint.Path, Symbol: hint.Symbol}.String(), hint.StartLine, hint.EndLine))
	}
	for _, covered := range t.Covered {
		lines = append(lines, "Covered: "+citations(covered))
	}
	for _, test := range t.Tests {
		lines = append(lines, fmt.Sprintf("Declared test, which need not be run: %q in %q", test.Argv, test.Cwd))
	}
	for _, lead := range t.Leads {
		lines = append(lines, fmt.Sprintf("Unverified lead, stale because %s: %s", lead.Reason, citations(lead.Proposal)))
	}
	if t.Refused != nil {
		lines = append(lines, fmt.Sprintf("Rejected because %s: %s", t.Refused.Reason, citations(t.Refused.Proposal)))
	}
	return strings.Join(lines, "\n")
}

// citations encodes a proposal in the form that submit takes.
func citations(p claim.Proposal) string {
	text, _ := json.Marshal(struct { // it contains only strings and numbers
		Locations []claim.Citation     `json:"locations,omitempty"`
		Flow      []claim.Citation     `json:"flow,omitempty"`
		Tests     []claim.TestCitation `json:"tests,omitempty"`
	}{p.Locations, p.Flow, p.Tests})
	return string(text)
}

// withoutDescriptions drops from a schema what the instructions say in fewer bytes. Both are paid for with every request.
func withoutDescriptions(schema json.RawMessage) json.RawMessage {
	var root map[string]any
	_ = json.Unmarshal(schema, &root) // it is Needle's own
	var strip func(node any)
	strip = func(node any) {
		object, _ := node.(map[string]any)
		delete(object, "description")
		delete(object, "absent")
		for _, child := range object {
			strip(child)
		}
	}
	strip(root)
	schema, _ = json.Marshal(root)
	return schema
}
