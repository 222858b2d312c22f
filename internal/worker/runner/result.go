package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/internal/display"
)

// MaxReport is the size of the largest report that is read, in bytes.
const MaxReport = 32 << 20

const (
	// maxLine bounds each line that is kept of a runner's output, and maxLines the lines of one
	// failure.
	maxLine  = 240
	maxLines = 8
)

// A Run is a command that has exited.
type Run struct {
	Site
	// Plans has the argv of each plan that the command was joined from.
	Plans          [][]string
	Started        time.Time
	Status         int
	Stdout, Stderr []byte
}

// A Judgement is what a run shows.
type Judgement struct {
	// Results has one for each plan.
	Results []TestResult
	// Output is the runner's standard output as a person would see it.
	Output []byte
	// Libraries are the files that the runner says it loaded, by their paths in the sandbox.
	Libraries []string
}

// A TestResult is what a run shows of one plan. If neither Passed nor Failed is set, it is
// inconclusive.
type TestResult struct {
	Passed, Failed bool
	// Skipped means that the test skipped itself.
	Skipped bool
	// Again means that another test in the run may have prevented a result, so this one should be retried
	// alone.
	Again bool
	// Reason is one short line, and Failure a few with the assertion.
	Reason  string
	Failure []string
	// Crash has the runner's message if a process died and the report does not say in which test. See
	// [Runner.Control].
	Crash string
	// FailedTests names those that failed, for a plan of whole files.
	FailedTests []string
}

// An outcome is how one case ended. A plan's outcome is the highest of its cases'.
type outcome int

const (
	absent outcome = iota
	skipped
	passed
	// broken: it could not be set up.
	broken
	// unfinished: it was started, and its process ended first.
	unfinished
	failed
)

// A testCase is one entry of a report. A test with parameters has several.
type testCase struct {
	// group is the package, file or class, and titles the names inside that.
	group   string
	titles  []string
	outcome outcome
	// detail is the assertion of a failure, or else says why there is no result.
	detail string
}

func (c testCase) String() string {
	return strings.TrimSpace(strings.TrimSuffix(c.group, displayed) + " " + strings.Join(c.titles, " > "))
}

// A report is the parsed output of a runner.
type report struct {
	cases     []testCase
	libraries []string
	// unbuilt means that no test could have run.
	unbuilt bool
	// text replaces the standard output, if that is not for people.
	text []byte
}

// Judge says what a run shows of each of its plans.
func (r Runner) Judge(run Run) Judgement {
	parsed := r.read(run)
	if parsed.text != nil {
		run.Stdout = parsed.text
	}
	// Paths are shortened before a line is cut.
	run.Stdout, run.Stderr = []byte(run.Relative(string(run.Stdout))), []byte(run.Relative(string(run.Stderr)))
	for i := range parsed.cases {
		parsed.cases[i].detail = run.Relative(parsed.cases[i].detail)
	}
	j := Judgement{Output: run.Stdout, Libraries: parsed.libraries}
	for _, argv := range run.Plans {
		cases := parsed.cases
		_, selector := r.split(argv)
		if selector != "" {
			selects := r.selects(run, selector)
			cases = slices.DeleteFunc(slices.Clone(cases), func(c testCase) bool { return !selects(c) })
		}
		v := parsed.result(run, cases)
		if selector == "" {
			v = v.ofSuite(cases)
		}
		j.Results = append(j.Results, v)
	}
	return j
}

// result is the one place that decides that a test passed.
func (r report) result(run Run, cases []testCase) TestResult {
	var worst testCase
	for _, c := range cases {
		if c.outcome > worst.outcome {
			worst = c
		}
	}
	shared := len(run.Plans) > 1
	complaint := cmp.Or(Complaint(run.Stdout, run.Stderr), fmt.Sprintf("exit status %d", run.Status))
	othersFailed := shared && slices.ContainsFunc(r.cases, func(c testCase) bool { return c.outcome > passed })
	switch o := worst.outcome; {
	case o == failed:
		return TestResult{Failed: true, Reason: "the test ran and failed", Failure: assertion(worst.detail)}
	case o == broken:
		return TestResult{Reason: oneLine(worst.detail)}
	case o == passed && (run.Status == 0 || othersFailed):
		return TestResult{Passed: true, Reason: "the test ran and passed"}
	case o == skipped:
		return TestResult{Skipped: true, Reason: oneLine(cmp.Or(worst.detail, "the test was skipped"))}
	case shared && !r.unbuilt:
		return TestResult{Again: true}
	case o == unfinished && run.Status != 0:
		return crashed(cmp.Or(worst.detail, crash(run), complaint))
	case o == unfinished:
		return TestResult{Reason: "the test's process ended before it reported a result"}
	case o == passed:
		return TestResult{Reason: fmt.Sprintf("the test passed, but the runner then failed with status %d: %s", run.Status, complaint)}
	case run.Status == 0:
		return TestResult{Reason: "the runner did not run this test"}
	case crash(run) != "":
		return TestResult{Crash: crash(run), Reason: "the runner crashed before it reported a result: " + oneLine(crash(run))}
	default:
		return TestResult{Reason: "the test did not run: " + complaint}
	}
}

func crashed(detail string) TestResult {
	return TestResult{Failed: true, Reason: "the test's process crashed while it ran", Failure: assertion(detail)}
}

// Given returns the result of an unexplained crash, given the result of [Runner.Control].
// If the file loads without a crash, the test caused it.
func (v TestResult) Given(control TestResult) TestResult {
	if control.Crash != "" {
		return v
	}
	return crashed(v.Crash)
}

// ofSuite rewords a result for a plan of many tests.
func (v TestResult) ofSuite(cases []testCase) TestResult {
	count := map[outcome]int{}
	for _, c := range cases {
		if count[c.outcome]++; c.outcome > passed {
			v.FailedTests = append(v.FailedTests, oneLine(c.String()))
		}
	}
	switch failures := count[failed] + count[unfinished] + count[broken]; {
	case v.Passed:
		v.Reason = fmt.Sprintf("%d passed", count[passed])
	case v.Failed:
		v.Reason = fmt.Sprintf("%d passed, %d failed: ", count[passed], failures) + oneLine(strings.Join(v.FailedTests, ", "))
	default:
		v.Reason = strings.NewReplacer("the test was", "all were", "the test ", "the tests ", "this test", "any test").Replace(v.Reason)
	}
	return v
}

// crash returns the line in which a runner reports that a process died, or "".
func crash(run Run) string {
	died := regexp.MustCompile(`(?m)^.*(Fatal Python error|has overflowed its stack|\(signal: \d+|forked VM terminated|finished with non-zero exit value|` +
		`process\.exit called|Worker exited unexpectedly|Error: Channel closed|signal: 'SIG\w+'|worker process \(pid=\d+\) was terminated|FATAL ERROR: ).*`)
	for _, output := range [][]byte{run.Stderr, run.Stdout} {
		if line := died.Find(plain(output)); line != nil {
			return string(line)
		}
	}
	if run.Status > 128 && run.Status < 160 {
		return fmt.Sprintf("it was killed by signal %d", run.Status-128)
	}
	return ""
}

// assertion returns the first lines of a failure, without the frames that are not the project's.
func assertion(detail string) (lines []string) {
	foreign := regexp.MustCompile(`^(at .*(node_modules|node:|<anonymous>\)|java\.base/|async Promise\.|org\.junit\.|org\.opentest4j\.|org\.gradle\.)|note: run with )`)
	for line := range bytes.Lines(plain([]byte(detail))) {
		if line = bytes.TrimSpace(line); len(line) > 0 && !foreign.Match(line) {
			if lines = append(lines, oneLine(string(line))); len(lines) == maxLines {
				break
			}
		}
	}
	return lines
}

// plain returns the start of some output, without its colours.
func plain(output []byte) []byte {
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAll(output[:min(len(output), 1<<20)], nil)
}

func oneLine(text string) string { return display.Text(display.Clip(strings.TrimSpace(text), maxLine)) }

// Complaint returns the line of output that most likely gives the cause of a failure.
func Complaint(stdout, stderr []byte) string {
	outputs := [][]byte{plain(stderr), plain(stdout)}
	for _, shape := range []string{
		`(?m)^(\S+:\d+:\d+: |error(\[\w+\])?: |E  +\w|\[ERROR\] \S+:\[\d|\S+\.java:\d+: error|npm (error|ERR!) npx).*`, // a compiler's own words
		`(?mi)^.*(error|cannot|could not|not found|no module|no tests found).*`,
		`(?m)^.*\w.*`,
	} {
		pattern := regexp.MustCompile(shape)
		for _, output := range outputs {
			if line := pattern.Find(output); line != nil {
				return oneLine(string(line))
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
