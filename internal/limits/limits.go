// Package limits has the bounds of needs and proposals, which the manual states.
package limits

// MaxText is the most bytes that a subject's name, a path or a constraint may have.
const MaxText = 4096

// The bounds of a need.
const (
	MaxObligations = 16
	// MaxWords bounds the asker's guesses at identifiers.
	MaxWords = 32
	// DefaultBudget, MinBudget and MaxBudget are sizes of a view, in bytes.
	DefaultBudget = 8000
	MinBudget     = 500
	MaxBudget     = 200_000
	// ViewSlack is left of a budget for what a frontend adds to the view.
	ViewSlack = 200
)

// The bounds of a proposal.
const (
	MaxLocations  = 8
	MaxSteps      = 16
	MaxTests      = 8
	MaxStatements = 16 // of absent words, and of gaps
	MaxNote       = 240
	// MaxAnswer is in characters, and MaxCitations bounds the locations of a proposal that is only a finding.
	MaxAnswer        = 1500
	MaxCitations     = 16
	MaxProposalBytes = 1 << 20
)

// MaxFailedTests bounds the names that the run of a whole file keeps.
const MaxFailedTests = 100
