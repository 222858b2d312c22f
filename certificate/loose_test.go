package certificate_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
)

func looseProgram(t *testing.T) judge {
	t.Helper()
	archive, err := os.ReadFile("testdata/loose.txtar")
	require.NoError(t, err)
	return newJudge(t, string(archive))
}

func TestALinkStaysCloseToTheSetting(t *testing.T) {
	j := looseProgram(t)
	for name, c := range map[string]struct{ subject, flow, refusal string }{
		"a condition on it":              {"--reverse", "run Reverse > flip flip", ""},
		"a condition on a copy":          {"--reverse", "run Reverse > advance advance", ""},
		"a mixture that is named for it": {"--colour", "run Colour > paint paint", unproved + "flow[2]"},
		"an argument, mixed once":        {"--port", "run Port > fetch address", ""},
		"a condition that it feeds":      {"--reverse", "run Reverse > snapshot snapshot", unproved + "flow[2]"},
		"that, with all the options":     {"--reverse", "run Reverse > report report", unproved + "flow[2]"},
		"a field set under that":         {"--reverse", "run Reverse > flush batched", unproved + "flow[2]"},
		"an argument, mixed twice":       {"--port", "run Port > show show", unproved + "flow[2]"},

		"a mapping named for options": {"--host", "named host", unproved + "flow[1]"},
		"a type named for them":       {"--host", "typed host", unproved + "flow[1]"},
		"a copy of such a mapping":    {"--host", "copied host", unproved + "flow[1]"},
		"one that a caller passes":    {"--host", "handed host", unproved + "flow[1]"},
		"a header":                    {"--host", "header host", unproved + "flow[1]"},
		"a row":                       {"--host", "column host", unproved + "flow[1]"},
		"a key of a new map":          {"--host", "wanted host", unproved + "flow[1]"},
		"what the options give":       {"--host", "styled host", unproved + "flow[1]"},
		"a call that is no lookup":    {"--host", "encoded host", unproved + "flow[1]"},
	} {
		t.Run(name, func(t *testing.T) {
			j.requireVerdict(t, claim.Proposal{Subject: setting(c.subject), Flow: steps("main.go:define > " + c.flow)}, c.refusal)
		})
	}
}

func TestExpectingAnOptionInOutputIsNoUseOfIt(t *testing.T) {
	j := looseProgram(t)
	for name, refusal := range map[string]string{"TestHost": "", "TestUsage": unproved + "is not proved to use --host"} {
		tests := []claim.TestCitation{{Path: "main_test.go", Name: name}}
		j.requireVerdict(t, claim.Proposal{Subject: setting("--host"), Tests: tests}, refusal)
	}
}
