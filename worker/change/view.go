package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/display"
)

// View returns the change as lines for a person or a model, ending with its Diff if that is set. Text from a model
// or a repository is escaped, so the diff is not exact, and is indented everywhere but in the diff.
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
	section("Summary, by the model that wrote the patch (unverified)", c.Summary)
	section("Findings that this revision answers", c.Repaired...)
	if c.Verdict == "" {
		section("Findings from the last verification", c.Findings...)
	} else {
		section("Findings, by the verifier", c.Findings...)
	}
	section("Tests", c.testLines()...)
	if c.Verdict == Verified && !c.Tested() {
		lines = append(lines, "", "No test ran, so the verdict is only the model's review.")
	}
	section("Files", c.Files...)
	if c.Diff != "" {
		lines = append(lines, "")
	}
	for line := range strings.Lines(c.Diff) {
		lines = append(lines, display.Text(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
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
		lines = []string{"(the files were not recorded)"}
	}
	return lines
}

// testLines returns a line for each test, with its failure below it, and says how many were left out.
func (c *Change) testLines() (lines []string) {
	for _, t := range c.Tests {
		lines = append(lines, display.Text(t.String()))
		for _, line := range t.Failure {
			lines = append(lines, "  ! "+display.Text(line))
		}
	}
	if leftOut := c.LeftOut(); leftOut != "" {
		lines = append(lines, leftOut)
	}
	return lines
}

// LeftOut says how many tests can reach the patch and are not listed, or returns "" if there are none.
func (c *Change) LeftOut() string {
	if c.TestsLeftOut == 0 {
		return ""
	}
	said := fmt.Sprintf("%d more left out of this list", c.TestsLeftOut)
	if slices.ContainsFunc(c.Tests, func(t Test) bool { return t.Source == Suite }) {
		return said + "; the commands for whole files run the ones in those files"
	}
	return said + ", and not run"
}
