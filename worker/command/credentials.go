package command

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/runner"
)

// attemptWithCredentials runs a test in a repository that tracks credential
// files. The test may need them as fixtures, and may also print them in any
// encoding. So its status comes from a run that has them, and every word about
// it from one that does not.
func (s *Session) attemptWithCredentials(ctx context.Context, tests runner.Runner, run claim.TestRun) (claim.TestRun, string, error) {
	with, _, err := s.attempt(ctx, tests, run, forTestWithCredentials)
	if err != nil {
		return run, "", err
	}
	if with.Status == claim.Passed {
		with.Reason = "the test ran and passed"
		return with, "(its output is withheld, as the repository tracks credential files)", nil
	}
	without, output, err := s.attempt(ctx, tests, run, forTest)
	const withheld = "output is shown only from a run without the tracked credential files"
	if with.Reason = without.Reason + " (" + withheld + ")"; without.Status != with.Status {
		with.Reason = withheld + ", and that one was " + string(without.Status) + ": " + without.Reason
	}
	return with, output, err
}
