package change

import (
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
)

// A Test is one that a patch must pass, and what came of it on the patched source.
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
	// Before is set if the test did not pass, and came out the same without the patch. The patch is then not blamed for it.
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

func statusInWords(status claim.TestStatus) string {
	if status == claim.Located {
		return "not run"
	}
	return string(status)
}

// withReason leaves out a reason that only repeats the status.
func withReason(status, reason string) string {
	if reason == "" || reason == "the test ran and passed" || reason == "the test ran and failed" {
		return status
	}
	return status + ": " + reason
}

// inFolder returns a command line that can be pasted at the worktree's root.
func inFolder(cwd, line string) string {
	if cwd == "." || cwd == "" {
		return line
	}
	return "(" + approval.Payload{Argv: []string{"cd", cwd}}.Line() + " && " + line + ")"
}

// String says in one line what came of the test.
func (t Test) String() string {
	status := statusInWords(t.Status)
	if t.Before == claim.Failed {
		status += ", and also fails without the patch"
	} else if t.Before != "" {
		status += ", as it is without the patch"
	}
	if t.Source == Suite {
		return withReason(inFolder(t.Path, t.Name)+" "+status, t.Reason)
	}
	return withReason(t.Path+":"+t.Name+" "+status, t.Reason)
}
