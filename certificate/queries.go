package certificate

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
)

// Uses are the places that use a subject, sorted by path and line.
type Uses struct {
	// Certain uses are proved. Possible ones have the name, and nothing rules the subject out.
	Certain, Possible []claim.Lead
	// Total counts the certain uses, of which Certain has no more than [MaxUses]. TotalPossible does so for Possible.
	Total, TotalPossible int
	// Complete is set if no other code can be a use.
	Complete bool
}

// MaxUses is the most uses of each grade that are listed.
const MaxUses = 20_000

// Tests are all the tests that are known to bear on a subject, the most focused first.
type Tests struct {
	// Proved tests use the subject. Leads reach it through other code, or only may use it.
	Proved, Leads []claim.Lead
	// Commands run whole files or packages in which many of the tests are.
	Commands []claim.TestPlan
}

// Affected are the tests that some changes can reach.
type Affected struct {
	Tests    []claim.Lead
	Commands []claim.TestPlan
	// Unmapped are the changed files whose effect is not known. Their package's tests are all included.
	Unmapped []string
}

// Uses finds the uses of a normalised subject.
func (v *Structural) Uses(context.Context, *snapshot.Snapshot, claim.Subject, claim.World) (*Uses, error) {
	return &Uses{}, nil
}

// Callees finds the declarations that a normalised subject certainly calls.
func (v *Structural) Callees(context.Context, *snapshot.Snapshot, claim.Subject, claim.World) ([]claim.Lead, error) {
	return nil, nil
}

// TestLeads finds the tests of a normalised subject.
func (v *Structural) TestLeads(context.Context, *snapshot.Snapshot, claim.Subject, claim.World) (*Tests, error) {
	return &Tests{}, nil
}

// Affected finds the tests that can reach what differs from some files' earlier content, which is nil for a new file.
func (v *Structural) Affected(context.Context, *snapshot.Snapshot, claim.World, map[string][]byte) (*Affected, error) {
	return &Affected{}, nil
}
