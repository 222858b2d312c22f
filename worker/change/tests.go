package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
)

// A Test is one that the validator derived a plan for, and what came of it on the patched source.
type Test struct {
	Path string `json:"path"`
	Name string `json:"name"`
	claim.TestPlan
	Source TestSource       `json:"source"`
	Status claim.TestStatus `json:"status"`
	// Reason says in one line how the run came out, or why there was none.
	Reason string `json:"reason,omitempty"`
}

// A TestSource says why a test belongs to a change.
type TestSource string

// The sources of a test.
const (
	// Certified: stored evidence cites it.
	Certified TestSource = "certified"
	// Patched: the patch adds or edits it.
	Patched TestSource = "patched"
	// Removed: stored evidence cites it, and the patch takes it out. It is not run.
	Removed TestSource = "removed"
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

// observe notes what came of running tests. A failure is never forgotten, and
// a run that was not allowed says nothing against an earlier one.
func (c *Change) observe(runs []claim.TestRun) {
	for _, run := range runs {
		for i := range c.Tests {
			t := &c.Tests[i]
			if t.ID() == run.Plan.ID() && t.Status != claim.Failed && (run.Status != claim.Located || t.Status == claim.Located) {
				t.Status, t.Reason = run.Status, run.Reason
			}
		}
	}
}

func (c *Change) testThatIs(status claim.TestStatus) (Test, bool) {
	if i := slices.IndexFunc(c.Tests, func(t Test) bool { return t.Status == status }); i >= 0 {
		return c.Tests[i], true
	}
	return Test{}, false
}

func (t Test) outcome() string {
	status := string(t.Status)
	if t.Status == claim.Located {
		status += ", not run"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%s %s: %s", t.Path, t.Name, status, t.Reason), ": ")
}
