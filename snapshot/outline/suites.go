package outline

import "github.com/needle/needle/claim"

// Suites is a [Project] that can run whole files of tests.
type Suites interface {
	// SuitePlans returns a few commands that together run every test in some files, and perhaps others
	// of the same package or target. It passes over the files from which no runner collects tests.
	SuitePlans(paths []string) []claim.TestPlan
}
