package desk

import (
	"slices"

	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/worker/change"

	"github.com/needle/needle/claim"
)

// plans returns those of the tests that can be run.
func plans(tests []change.Test) (plans []claim.TestPlan) {
	for _, t := range tests {
		if t.Source != change.Removed {
			plans = append(plans, t.TestPlan)
		}
	}
	return plans
}

// observe notes what came of running tests. A failure that the patch is blamed for is
// never forgotten, and a run that was not allowed says nothing against an earlier one.
func (c *revision) observe(runs []claim.TestRun) {
	for _, run := range runs {
		for i := range c.Tests {
			t := &c.Tests[i]
			if t.ID() != run.Plan.ID() || against(*t, claim.Failed) || run.Status == claim.Located && t.Status != claim.Located {
				continue
			}
			if t.Status != run.Status || t.Skipped != run.Skipped || !slices.Equal(t.FailedTests, run.FailedTests) {
				t.Before = ""
			}
			t.Status, t.Reason, t.Failure, t.FailedTests, t.Skipped = run.Status, run.Reason, run.Failure, run.FailedTests, run.Skipped
		}
	}
}

// against reports whether the test has a status that counts against the patch.
func against(t change.Test, status claim.TestStatus) bool {
	return t.Status == status && t.Before == ""
}

// suspect reports whether a run without the patch could clear the patch of the test's outcome. A single
// test that gave no result for want of a toolchain or a build leaves the patch untried either way.
func suspect(t change.Test) bool {
	return against(t, claim.Failed) || against(t, claim.Inconclusive) && (t.Skipped || t.Source == change.Suite)
}

// matches reports whether a run without the patch came out as badly as the test did with it.
func matches(t change.Test, base claim.TestRun) bool {
	isNew := func(name string) bool { return !slices.Contains(base.FailedTests, name) }
	return base.Status == t.Status && base.Skipped == t.Skipped &&
		!slices.ContainsFunc(t.FailedTests, isNew) && len(t.FailedTests) < limits.MaxFailedTests &&
		(t.Source != change.Suite || t.Status != claim.Failed || t.FailedTests != nil)
}

// testAgainst returns a test that has a status which counts against the patch.
func (c *revision) testAgainst(status claim.TestStatus) (change.Test, bool) {
	if i := slices.IndexFunc(c.Tests, func(t change.Test) bool { return against(t, status) }); i >= 0 {
		return c.Tests[i], true
	}
	return change.Test{}, false
}
