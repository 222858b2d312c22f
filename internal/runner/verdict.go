package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/needle/needle/internal/display"
)

// MaxReport is the size of the largest report that is read, in bytes.
const MaxReport = 32 << 20

const maxComplaint = 240

// A Verdict is what a run shows. If the test neither passed nor failed, it is inconclusive.
type Verdict struct {
	Passed, Failed bool
	// Reason is one short line.
	Reason string
	// Output is the runner's standard output as a person would see it.
	Output []byte
}

// A tally counts the reported cases of the one test: a test with parameters has several.
type tally struct {
	passed, failed, skipped int
	// broken says what kept a case from running to its end.
	broken string
}

// verdict is the one place that decides that a test passed.
func (t tally) verdict(run Run) Verdict {
	v := Verdict{Output: run.Stdout}
	switch {
	case t.failed > 0:
		v.Failed, v.Reason = true, "the test ran and failed"
	case t.broken != "":
		v.Reason = t.broken
	case t.passed > 0 && run.Status == 0:
		v.Passed, v.Reason = true, "the test ran and passed"
	case t.passed > 0:
		v.Reason = fmt.Sprintf("the test passed, but the runner then failed with status %d", run.Status)
	case t.skipped > 0:
		v.Reason = "the test was skipped"
	case run.Status == 0:
		v.Reason = "the runner did not run this test"
	default:
		v.Reason = "the test did not run: " + cmp.Or(Complaint(run.Stdout, run.Stderr), fmt.Sprintf("exit status %d", run.Status))
	}
	return v
}

// Complaint returns the line of some outputs that is likeliest to name the cause of a failure.
func Complaint(stdout, stderr []byte) string {
	colour := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, shape := range []string{
		`(?m)^(\S+:\d+:\d+: |error(\[\w+\])?: |E  +\w|\[ERROR\] \S+:\[\d|npm (error|ERR!) npx).*`, // a compiler's own words
		`(?mi)^.*(error|cannot|not found|no module).*`,
		`\S.*`,
	} {
		pattern := regexp.MustCompile(shape)
		for _, output := range [][]byte{stderr, stdout} {
			if line := pattern.Find(colour.ReplaceAll(output[:min(len(output), 1<<20)], nil)); line != nil {
				return display.Text(display.Clip(string(bytes.TrimSpace(line)), maxComplaint))
			}
		}
	}
	return ""
}

// readReport reads a file that a command wrote, and so could have made a link or a pipe. It returns nil if there is none.
func readReport(folder, name string) []byte {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil
	}
	defer root.Close()
	if info, err := root.Lstat(name); err != nil || info.Mode()&fs.ModeType != 0 || info.Size() > MaxReport {
		return nil
	}
	content, _ := root.ReadFile(name)
	return content
}
