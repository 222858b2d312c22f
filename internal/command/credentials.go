package command

import (
	"context"
	"fmt"

	"github.com/needle/needle/claim"
)

// settleWithCredentials runs a batch in a repository that tracks credential
// files. A test may need them as fixtures, and may also print them in any
// encoding. So its status comes from a run that has them, and every word about
// it from one that does not.
func (s *Session) settleWithCredentials(ctx context.Context, b batch) (output string, err error) {
	if _, err := s.settle(ctx, b, forTestWithCredentials); err != nil {
		return "", err
	}
	var unpassed, without []*claim.TestRun
	for _, run := range b.runs {
		if run.Reason, run.Failure, run.FailedTests = "the test ran and passed", nil, nil; run.Status != claim.Passed {
			unpassed, without = append(unpassed, run), append(without, &claim.TestRun{Plan: run.Plan, Status: claim.Inconclusive})
		}
	}
	if b.runs = without; without == nil {
		return "(its output is withheld, as the repository tracks credential files)", nil
	}
	output, err = s.settle(ctx, b, forTest)
	const withheld = "output is shown only from a run without the tracked credential files"
	for i, run := range unpassed {
		if other := without[i]; other.Status == run.Status {
			run.Reason, run.Failure, run.FailedTests = other.Reason+" ("+withheld+")", other.Failure, other.FailedTests
		} else {
			run.Reason = fmt.Sprintf("%s, and that one was %s: %s", withheld, other.Status, other.Reason)
		}
	}
	return output, err
}
