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
	// Reason is one short line, and Failure a few with the assertion that failed. No other output is kept.
	Reason  string   `json:"reason,omitempty"`
	Failure []string `json:"failure,omitempty"`
	// Skipped marks an inconclusive run in which the test itself chose to give no result.
	Skipped bool `json:"skipped,omitempty"`
	// FailedTests names the first that failed, for a plan that runs whole files.
	FailedTests []string `json:"failed_tests,omitempty"`
	// Toolchain lists the programs and libraries that ran the test, and Dependencies the
	// folders of installed packages. The run counts only while they are unchanged.
	Toolchain    []Tool        `json:"toolchain,omitempty"`
	Dependencies []Installed   `json:"dependencies,omitempty"`
	Started      time.Time     `json:"started"`
	Duration     time.Duration `json:"duration"`
}

// A Tool is a file of a toolchain, as it was when a test ran.
type Tool struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"modified"`
}

// Installed is a folder of packages as it was when a test ran.
type Installed struct {
	Path string `json:"path"`
	// Fingerprint covers the name and the status of each file in it. It is zero if there was no such folder.
	Fingerprint [32]byte `json:"fingerprint"`
}

// PlanID names a test plan.
type PlanID = digest.ID[TestPlan]

// ID returns the plan's identity.
func (p TestPlan) ID() PlanID {
	return digest.New("needle test plan 1").Text(p.Runner, p.Cwd).List(p.Argv).Sum()
}
