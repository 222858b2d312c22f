package claim

import (
	"time"

	"github.com/needle/needle/internal/digest"
)

// TestStatus says what is known of a test on one snapshot.
type TestStatus string

// The statuses of a test.
const (
	// Located: the test was found, and has not been run.
	Located TestStatus = "located"
	// Passed: the runner reported that this very test ran and passed.
	Passed TestStatus = "passed"
	// Failed: the runner reported that this very test ran and failed.
	Failed TestStatus = "failed"
	// Inconclusive: a run was tried, and the test was skipped, not selected or never reached.
	Inconclusive TestStatus = "inconclusive"
)

// Conclusive reports whether the test really ran.
func (s TestStatus) Conclusive() bool { return s == Passed || s == Failed }

// A TestRun is command evidence: what came of one plan on one exact snapshot.
// Its status is [Located] if the run was not allowed.
type TestRun struct {
	Plan     TestPlan   `json:"plan"`
	Snapshot [32]byte   `json:"snapshot"`
	Status   TestStatus `json:"status"`
	// Reason is one short line. The runner's output is not kept.
	Reason string `json:"reason,omitempty"`
	// Toolchain lists the programs that ran the test. The run counts only while they are unchanged.
	Toolchain []Tool        `json:"toolchain,omitempty"`
	Started   time.Time     `json:"started"`
	Duration  time.Duration `json:"duration"`
}

// A Tool is a file of a toolchain, as it was when a test ran.
type Tool struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"modified"`
}

// PlanID names a test plan.
type PlanID = digest.ID[TestPlan]

// ID returns the plan's identity.
func (p TestPlan) ID() PlanID {
	return digest.New("needle test plan 1").Text(p.Runner, p.Cwd).List(p.Argv).Sum()
}
