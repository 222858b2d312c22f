package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/display"
)

// View returns all but the diff as lines for a person or a model. No foreign text can start a line.
func (c *Change) View() []string {
	lines := []string{fmt.Sprintf("Change %s, revision %d: %s", c.ID, c.Revision, c.State)}
	section := func(title string, items ...string) {
		if strings.Join(items, "") != "" {
			lines = append(lines, "", title)
			for _, item := range items {
				for line := range strings.Lines(item) {
					lines = append(lines, "  "+display.Text(strings.TrimRight(line, "\r\n")))
				}
			}
		}
	}
	section("Reason", c.Reason)
	if c.Outdated {
		section("Out of date: these files differ from the patch's base", c.differences()...)
	}
	section("Task", c.Task)
	section("Criteria", c.Criteria...)
	section("Summary, by the patch worker (unverified)", c.Summary)
	section("Findings that this revision answers", c.Repaired...)
	section("Findings, by the verifier", c.Findings...)
	section("Tests", c.TestLines(Test.String)...)
	if c.Verdict == Verified && !c.Tested() {
		lines = append(lines, "", "No test ran, so the verdict is the model's reading alone.")
	}
	section("Files", c.Files...)
	return lines
}

// differences names the first files that make the change outdated, those of the patch before the others.
func (c *Change) differences() (lines []string) {
	const most = 10
	for _, path := range c.Conflicts {
		lines = append(lines, display.Text(path)+" (the patch changes it too)")
	}
	for _, path := range c.Differing {
		if len(lines) < most && !slices.Contains(c.Conflicts, path) {
			lines = append(lines, display.Text(path))
		}
	}
	if more := len(c.Differing) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	} else if lines == nil {
		lines = []string{"(which ones was not recorded)"}
	}
	return lines
}

// TestLines returns a line for each test, with its failure below it, and says how many were left out. No foreign text can start a line.
func (c *Change) TestLines(describe func(Test) string) (lines []string) {
	for _, t := range c.Tests {
		lines = append(lines, display.Text(describe(t)))
		for _, line := range t.Failure {
			lines = append(lines, "  ! "+display.Text(line))
		}
	}
	if leftOut := c.LeftOut(); leftOut != "" {
		lines = append(lines, leftOut)
	}
	return lines
}

// LeftOut says how many tests bear on the patch and are not listed, or returns "" if none does.
func (c *Change) LeftOut() string {
	if c.TestsLeftOut == 0 {
		return ""
	}
	said := fmt.Sprintf("%d more left out, as a change lists only the first few", c.TestsLeftOut)
	if slices.ContainsFunc(c.Tests, func(t Test) bool { return t.Source == Suite }) {
		return said + "; the commands for whole files run those of them that are in their files"
	}
	return said + ", and not run"
}

// DiffView returns the lines of the diff, safe to show, and so not exact.
func (c *Change) DiffView() (lines []string) {
	for line := range strings.Lines(c.Diff) {
		lines = append(lines, display.Text(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
	return lines
}
