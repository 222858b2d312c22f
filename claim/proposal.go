package claim

import (
	"cmp"
	"fmt"
	"iter"
)

// A Role is the part that a citation plays.
type Role string

// The roles of a location, of a flow's step, and of a use.
const (
	Primary    Role = "primary"
	Supporting Role = "supporting"

	Producer       Role = "producer"
	Carrier        Role = "carrier"
	Transformation Role = "transformation"
	Precedence     Role = "precedence"
	Consumer       Role = "consumer"

	Call      Role = "call"
	Read      Role = "read"
	Write     Role = "write"
	Reference Role = "reference"
)

// A Proposal is evidence that somebody offers. Nothing in it is believed until
// a validator has found it in the source.
type Proposal struct {
	// Subject may be a question in free text. In JSON it may be a bare string.
	Subject Subject `json:"subject"`
	// Answer is the proposer's own words. It is kept as a finding, and is never evidence.
	Answer    string         `json:"answer,omitempty"`
	World     World          `json:"world,omitzero"`
	Locations []Citation     `json:"locations,omitempty"`
	Flow      []Citation     `json:"flow,omitempty"`
	Tests     []TestCitation `json:"tests,omitempty"`
	// Absent lists words said to occur nowhere in the subject's scope.
	Absent []string `json:"absent,omitempty"`
	// Gaps says what could not be established. Any gap ties the evidence to one snapshot.
	Gaps []string `json:"gaps,omitempty"`
}

// A Citation points at a declaration, by its symbol or by a line inside it.
type Citation struct {
	// Role and Via may be left out, for the validator to work out.
	Role   Role   `json:"role,omitempty"`
	Path   string `json:"path"`
	Symbol string `json:"symbol,omitempty"`
	Line   int    `json:"line,omitempty"`
	// Via is what a flow's step shares with an earlier one.
	Via string `json:"via,omitempty"`
	// Note is the proposer's own words. It is shown as unverified.
	Note string `json:"note,omitempty"`
}

// A TestCitation points at a test, by its name or by a line inside it.
type TestCitation struct {
	Path string `json:"path"`
	Name string `json:"name,omitempty"`
	// Symbol is another spelling of Name, as in every other citation.
	Symbol string `json:"symbol,omitempty"`
	Line   int    `json:"line,omitempty"`
	Note   string `json:"note,omitempty"`
}

// Citations yields all that the proposal cites, each with its place in the proposal, such as "flow[2]".
func (p Proposal) Citations() iter.Seq2[string, Citation] {
	tests := make([]Citation, len(p.Tests))
	for i, t := range p.Tests {
		tests[i] = Citation{Path: t.Path, Symbol: cmp.Or(t.Name, t.Symbol), Line: t.Line, Note: t.Note}
	}
	fields := [...]string{"locations", "flow", "tests"}
	return func(yield func(string, Citation) bool) {
		for field, list := range [...][]Citation{p.Locations, p.Flow, tests} {
			for i, c := range list {
				if !yield(fmt.Sprintf("%s[%d]", fields[field], i), c) {
					return
				}
			}
		}
	}
}
