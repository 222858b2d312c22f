package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
)

// Affected is the tests that some edits can reach. It may include tests that are unaffected, and is not evidence.
type Affected struct {
	// Changed counts the files that differ from the base.
	Changed int `json:"changed"`
	// Tests has the nearest first. Why is the chain from each to an edit.
	Tests []claim.Lead `json:"tests"`
	// Commands together run them all, by whole files or packages.
	Commands []Command `json:"commands"`
	// Unmapped are the changed files whose effect is not known, such as data or a manifest. Their package's tests are all included.
	Unmapped []string `json:"unmapped"`
}

// A Command runs whole files of tests. It has a status only if it was asked to be run.
type Command struct {
	claim.TestPlan
	Status claim.TestStatus `json:"status,omitempty"`
	// Reason says in one line how the run came out, or why there was none.
	Reason string `json:"reason,omitempty"`
	// FailedTests names the first tests that failed, and Failure has a few lines of one's assertion.
	FailedTests []string `json:"failed_tests,omitempty"`
	Failure     []string `json:"failure,omitempty"`
	// Skipped marks an inconclusive run whose tests themselves chose to give no result.
	Skipped bool `json:"skipped,omitempty"`
}

// OK reports whether each command that was asked to be run did run, and had no test fail.
func (a *Affected) OK() bool {
	return !slices.ContainsFunc(a.Commands, func(c Command) bool { return c.Status != "" && c.Status != claim.Passed && !c.Skipped })
}

// View returns a bounded text for a person or a model. Text from the repository never starts a line.
func (a *Affected) View() string {
	const mostTests, mostOthers = 20, 10
	var view strings.Builder
	line := func(format string, args ...any) { view.WriteString(display.Text(fmt.Sprintf(format, args...)) + "\n") }
	heading := func(title string, shown, all int) {
		if shown < all {
			line("%s (%d of %d; 'needle affected --json' has all):", title, shown, all)
		} else if all > 0 {
			line("%s:", title)
		}
	}
	switch {
	case a.Changed == 0:
		line("No file differs from the base, so no test is affected.")
	case len(a.Tests) == 0:
		line("Changed files: %d. No test was found that reaches them.", a.Changed)
	default:
		line("Changed files: %d. Tests that can reach them: %d. Some of these may be unaffected.", a.Changed, len(a.Tests))
	}
	// What did not pass must not be cut.
	commands := slices.Clone(a.Commands)
	slices.SortStableFunc(commands, func(a, b Command) int { return a.order() - b.order() })
	heading("Commands", mostOthers, len(commands))
	for _, c := range commands[:min(mostOthers, len(commands))] {
		if command := inFolder(c.Cwd, approval.Payload{Argv: c.Argv}.Line()); c.Status == "" {
			line("  %s", command)
		} else {
			line("  %s", withReason(statusInWords(c.Status), c.Reason))
			line("    %s", command)
		}
		for _, text := range c.Failure {
			line("    ! %s", text)
		}
	}
	heading("Tests, the nearest first", mostTests, len(a.Tests))
	for _, t := range a.Tests[:min(mostTests, len(a.Tests))] {
		line("  %s:%d %s: %s", t.Path, t.StartLine, display.Clip(t.Symbol, 200), display.Clip(t.Why, 200))
	}
	heading("Changed files whose effect is unknown (all the tests of their packages are included)", mostOthers, len(a.Unmapped))
	for _, path := range a.Unmapped[:min(mostOthers, len(a.Unmapped))] {
		line("  %s", path)
	}
	return view.String()
}

// order puts what passed last.
func (c Command) order() int {
	if c.Status == claim.Passed {
		return 1
	}
	return 0
}
