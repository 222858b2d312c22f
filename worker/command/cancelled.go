package command

import (
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
)

// Cancelled reports whether a test was not run because a person asked for the work to end.
func Cancelled(run claim.TestRun) bool {
	return run.Status == claim.Located && run.Reason == refusal(approval.Request{Decision: approval.Cancel})
}
