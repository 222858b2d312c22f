package runner

import (
	"bytes"
	"encoding/xml"
	"strings"
)

// A testCase is an element of a JUnit report, as pytest and Surefire write them.
type testCase struct {
	Class   string    `xml:"classname,attr"`
	Name    string    `xml:"name,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct {
		Message string `xml:"message,attr"`
	} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

// testCases returns the cases of a report, at any depth.
func testCases(report []byte) (cases []testCase) {
	decoder := xml.NewDecoder(bytes.NewReader(report))
	for {
		token, err := decoder.Token()
		if err != nil {
			return cases
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "testcase" {
			var c testCase
			if decoder.DecodeElement(&c, &element) != nil {
				return nil
			}
			cases = append(cases, c)
		}
	}
}

// is reports whether the case is of a test, with or without parameters.
func (c testCase) is(test string) bool {
	rest, ok := strings.CutPrefix(c.Name, test)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], "[({"))
}

func (t *tally) count(c testCase) {
	switch {
	case c.Failure != nil || c.Error != nil:
		t.failed++
	case c.Skipped != nil:
		t.skipped++
	default:
		t.passed++
	}
}
