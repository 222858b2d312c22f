package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
)

// A Test is one that a change is held to, and what came of it on the patched source.
type Test struct {
	// Path and Name are the folder and the command, for a [Suite].
	Path string `json:"path"`
	Name string `json:"name"`
	claim.TestPlan
	Source TestSource       `json:"source"`
	Status claim.TestStatus `json:"status"`
	// Reason says in one line how the run came out, or why there was none.
	Reason string `json:"reason,omitempty"`
	// Failure has a few lines of the assertion that failed, and FailedTests the names of a suite's failed tests.
	Failure     []string `json:"failure,omitempty"`
	FailedTests []string `json:"failed_tests,omitempty"`
	// Skipped marks an inconclusive test that itself chose to give no result.
	Skipped bool `json:"skipped,omitempty"`
	// Before is set if the test did not pass, and came out the same without the patch. It is then not held against the patch.
	Before claim.TestStatus `json:"before,omitempty"`
}

// A TestSource says why a test belongs to a change.
type TestSource string

// The sources of a test.
const (
	// Certified: it reaches what the patch edits, or stored evidence cites it.
	Certified TestSource = "certified"
	// Patched: the patch adds or edits it.
	Patched TestSource = "patched"
	// Removed: stored evidence cites it, and the patch takes it out. It is not run.
	Removed TestSource = "removed"
	// Suite: it runs whole files, since more tests reach the patch than a change lists.
	Suite TestSource = "suite"
)

// plans returns those of the tests that can be run.
func plans(tests []Test) (plans []claim.TestPlan) {
	for _, t := range tests {
		if t.Source != Removed {
			plans = append(plans, t.TestPlan)
		}
	}
	return plans
}

// observe notes what came of running tests. A failure that the patch is blamed for is
// never forgotten, and a run that was not allowed says nothing against an earlier one.
func (c *Change) observe(runs []claim.TestRun) {
	for _, run := range runs {
		for i := range c.Tests {
			t := &c.Tests[i]
			if t.ID() != run.Plan.ID() || t.against(claim.Failed) || run.Status == claim.Located && t.Status != claim.Located {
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
func (t Test) against(status claim.TestStatus) bool { return t.Status == status && t.Before == "" }

// suspect reports whether a run without the patch could clear the patch of the test's outcome. A single
// test that gave no result for want of a toolchain or a build leaves the patch untried either way.
func (t Test) suspect() bool {
	return t.against(claim.Failed) || t.against(claim.Inconclusive) && (t.Skipped || t.Source == Suite)
}

// matches reports whether a run without the patch came out as badly as the test did with it.
func (t Test) matches(base claim.TestRun) bool {
	isNew := func(name string) bool { return !slices.Contains(base.FailedTests, name) }
	return base.Status == t.Status && base.Skipped == t.Skipped &&
		!slices.ContainsFunc(t.FailedTests, isNew) && len(t.FailedTests) < claim.MaxFailedTests &&
		(t.Source != Suite || t.Status != claim.Failed || t.FailedTests != nil)
}

// testAgainst returns a test that has a status which counts against the patch.
func (c *Change) testAgainst(status claim.TestStatus) (Test, bool) {
	if i := slices.IndexFunc(c.Tests, func(t Test) bool { return t.against(status) }); i >= 0 {
		return c.Tests[i], true
	}
	return Test{}, false
}

func statusInWords(status claim.TestStatus) string {
	if status == claim.Located {
		return "located, not run"
	}
	return string(status)
}

func (t Test) outcome() string {
	status := statusInWords(t.Status)
	if t.Before == claim.Failed {
		status += ", and also fails without the patch"
	} else if t.Before != "" {
		status += ", as it is without the patch"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%s %s: %s", t.Path, t.Name, status, t.Reason), ": ")
}
