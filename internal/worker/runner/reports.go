package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"slices"
	"strings"
)

// The files in a command's home that runners report to.
const (
	jsonReport  = "needle-report.json"
	junitReport = "needle-report.xml"
	eventReport = "needle-report.jsonl"
)

// A junitSuite is an element of a JUnit report, as Surefire, Node and Bun write them.
type junitSuite struct {
	Name       string       `xml:"name,attr"`
	Suites     []junitSuite `xml:"testsuite"`
	Cases      []junitCase  `xml:"testcase"`
	Properties []struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	} `xml:"properties>property"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// readJUnit returns a report's root, which is empty unless all of it can be read.
func readJUnit(content []byte) (root junitSuite) {
	// Node leaves the colours of a message in, which XML does not allow.
	if xml.Unmarshal(bytes.ReplaceAll(content, []byte("\x1b"), nil), &root) != nil {
		return junitSuite{}
	}
	return root
}

// all returns the cases at any depth, each with the names of the suites below this one before its own.
func (s junitSuite) all(titles ...string) (cases []testCase) {
	for _, c := range s.Cases {
		found := testCase{group: c.Class, titles: append(slices.Clip(titles), c.Name), outcome: passed}
		if failure := cmp.Or(c.Failure, c.Error); c.Skipped != nil {
			found.outcome = skipped
		} else if failure != nil {
			found.outcome, found.detail = failed, cmp.Or(strings.TrimSpace(failure.Text), failure.Message)
		}
		cases = append(cases, found)
	}
	for _, inner := range s.Suites {
		cases = append(cases, inner.all(append(slices.Clip(titles), inner.Name)...)...)
	}
	return cases
}

// readEvents reads the output of Needle's own runner plugins: a line of JSON when a case starts, and others for
// its outcome. A case that has only the first is unfinished.
func readEvents(run Run) (r report) {
	outcomes := map[string]outcome{"started": unfinished, "passed": passed, "failed": failed, "skipped": skipped, "broken": broken}
	at := map[string]int{}
	for line := range bytes.Lines(readReport(run.Home, eventReport)) {
		var event struct {
			ID, Group, Name, Outcome, Detail string
			Libraries                        []string
		}
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		r.libraries = append(r.libraries, event.Libraries...)
		c := testCase{event.Group, []string{event.Name}, outcomes[event.Outcome], event.Detail}
		if i, known := at[event.ID]; known && (r.cases[i].outcome == unfinished || c.outcome > r.cases[i].outcome) {
			r.cases[i] = c
		} else if !known && c.outcome != absent {
			at[event.ID], r.cases = len(r.cases), append(r.cases, c)
		}
	}
	return r
}

// isCaseOf reports whether a name is that of a test, with or without parameters.
func isCaseOf(name, test string) bool {
	rest, ok := strings.CutPrefix(name, test)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], "[({"))
}
