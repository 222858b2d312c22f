package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/worker"
)

func (p *project) tool(name string) needle.Tool {
	tools := p.resident.Tools()
	return tools[slices.IndexFunc(tools, func(tool needle.Tool) bool { return tool.Name == name })]
}

func (p *project) call(name, arguments string) (needle.ToolResult, *resolver.Result) {
	p.t.Helper()
	reply, err := p.tool(name).Call(p.t.Context(), json.RawMessage(arguments))
	require.NoError(p.t, err)
	result, _ := reply.Value.(*resolver.Result)
	return reply, result
}

func TestSchemasAreFlatAndFitWhatIsRead(t *testing.T) {
	p := fetcher(t)
	for _, tool := range p.resident.Tools() {
		assert.NotRegexp(t, `"(\$ref|\$defs|oneOf|anyOf|allOf|const|additionalProperties)"|"type":\[`, string(tool.InputSchema))
		assert.LessOrEqual(t, len(tool.Description), 1024, "some providers take no more")
	}

	submit := p.tool("submit_evidence")
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(submit.InputSchema, &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	example := regexp.MustCompile(`(?m)^\{.*`).FindString(submit.Description)
	var value any
	require.NoError(t, json.Unmarshal([]byte(example), &value))
	require.NoError(t, resolved.Validate(value))
	reply, _ := p.call("submit_evidence", example)
	assert.False(t, reply.IsError, reply.Text)

	var narrow jsonschema.Schema
	require.NoError(t, json.Unmarshal(evidence.ProposalSchema(false, claim.RuntimeFlow), &narrow))
	for field, want := range map[string]bool{"flow": true, "subject": false, "locations": false, "tests": false} {
		assert.Equal(t, want, narrow.Properties[field] != nil, field)
	}
}

func TestAnAgentAsksSubmitsAndHits(t *testing.T) {
	p := fetcher(t)
	const ask = `{"subject": "--retries", "want": ["location", "flow"]}`
	reply, result := p.call("need_context", `{"subject": "--verbose", "want": ["location", "flow"]}`)
	assert.False(t, reply.IsError, "a miss is an answer")
	assert.Equal(t, []string{"flow"}, result.Missing)
	assert.Contains(t, reply.Text, "then submit it")

	const flow = `{"subject": {"name": "--retries"}, "flow": [{"role": "producer", "path": "flags.go", "symbol": "parseFlags"},
		{"role": "consumer", "path": %q, "symbol": %q, "via": "Retries"}]}`
	reply, result = p.call("submit_evidence", fmt.Sprintf(flow, "stats.go", "Stats.Total"))
	assert.True(t, reply.IsError)
	assert.Contains(t, reply.Text, "flow[1]")
	needletest.RequireResolution(t, result, resolver.Rejected)

	reply, result = p.call("submit_evidence", fmt.Sprintf(flow, "client.go", "Client.Close"))
	assert.False(t, reply.IsError, "it is kept, as a finding")
	assert.Len(t, result.Findings, 1)

	reply, _ = p.call("submit_evidence", fmt.Sprintf(flow, p.Path("client.go"), "Client.Do"))
	assert.False(t, reply.IsError, reply.Text)
	p.call("need_context", ask)
	reply, result = p.call("need_context", ask)
	needletest.RequireHit(t, result)
	assert.Equal(t, p.resolve(needle.Trace("--retries")), result)
	assert.Equal(t, result.View, reply.Text)

	_, result = p.call("need_context", `{"subject": "how does it retry"}`)
	assert.Equal(t, []string{"--retries"}, result.Related)
}

func TestAdviceIsInTheTextAndTheData(t *testing.T) {
	p := fetcher(t)
	p.Write("sub/sub.go", "package sub\n\nfunc target() {}\n")
	for arguments, want := range map[string]string{
		`{"subject": "target"}`:                 "one of the candidates",
		`{"subject": "--quiet"}`:                "ask in plain words",
		`{"subject": "where do we try again?"}`: "keep it with submit_evidence",
	} {
		reply, result := p.call("need_context", arguments)
		assert.Contains(t, reply.Text, want)
		assert.Contains(t, strings.Join(result.Pending, "\n"), want)
	}
	reply, _ := p.call("submit_evidence", `{"subject": "target", "locations": [{"path": "client.go", "symbol": "target"}]}`)
	assert.False(t, reply.IsError, "the citation says which one is meant")
	reply, _ = p.call("submit_evidence", `{"subject": "target", "locations": [{"path": "client.go", "symbol": "goal"}]}`)
	assert.True(t, reply.IsError)
	assert.Contains(t, reply.Text, "nothing was stored")
}

func TestSlipsWithOneMeaningAreAccepted(t *testing.T) {
	p := fetcher(t)
	located, both := []string{"location"}, []string{"location", "tests"}
	for _, c := range []struct {
		tool, arguments string
		satisfied       []string
	}{
		{"need_context", `{"subject": "Client.Do", "kind": null, "within": "", "want": [], "constraint": " "}`, located},
		{"need_context", `{"subject": "Client.Do", "want": "Tests"}`, []string{"tests"}},
		{"need_context", `{"subject": "Client.Do", "want": "tests, location"}`, both},
		{"need_context", `{"subject": "Client.Do", "want": "[\"location\", \"tests\"]"}`, both},
		{"need_context", `{"subject": "retries", "kind": "CLI-Option"}`, located},
		{"need_context", `{"subject": {"name": "retries", "kind": "cli_option"}}`, located},
		{"need_context", `"{\"subject\": \"Client.Do\"}"`, located},
		{"need_context", fmt.Sprintf(`{"subject": "Do", "within": %q}`, p.Path("client.go")), located},
		{"need_context", fmt.Sprintf(`{"subject": %q}`, p.Path("client.go")+":Do"), located},
		{"submit_evidence", `{"subject": "retries", "kind": "cli_option", "locations": {"path": "flags.go", "line": "11"}}`, located},
		{"submit_evidence", `{"subject": "{\"name\": \"target\"}", "locations": [{"role": "Primary", "path": "./client.go", "symbol": "target", "line": null}],
			"flow": null, "tests": [{"path": "", "name": ""}], "gaps": [""], "absent": ""}`, located},
	} {
		reply, result := p.call(c.tool, c.arguments)
		require.False(t, reply.IsError, "%s\n%s", c.arguments, reply.Text)
		assert.Equal(t, c.satisfied, result.Satisfied, c.arguments)
		assert.Empty(t, result.Missing, c.arguments)
	}
}

func TestBadArgumentsSayWhatToChange(t *testing.T) {
	p := fetcher(t)
	huge := strings.Repeat("é", limits.MaxProposalBytes/4)
	for _, c := range []struct{ tool, arguments, want string }{
		{"need_context", ``, `"subject" is required`},
		{"need_context", `null`, `"subject" is required`},
		{"need_context", `{"query": "Do"}`, "The tool takes: budget, constraint, directory, kind, subject, want, within, words"},
		{"need_context", `["Do"]`, "one JSON object"},
		{"need_context", `{"subject": "Do"`, "not valid JSON"},
		{"need_context", `{"subject": ["Do", "Close"]}`, "name must be one string"},
		{"need_context", `{"subject": "Do", "wants": ["flow"]}`, `unknown field "wants"`},
		{"need_context", `{"subject": "Do", "want": ["callers"]}`, "location, flow, tests"},
		{"need_context", `{"subject": "Do", "want": [1]}`, `"want" has a JSON number where a string belongs`},
		{"need_context", `{"subject": "Do", "kind": "` + huge + `"}`, "use one of symbol, cli_option"},
		{"need_context", `{"subject": "` + huge + huge + `"}`, "the limit is"},
		{"need_context", `{"subject": "Do", "within": "../other"}`, "outside the repository"},
		{"need_context", `{"subject": {"name": "Do", "kind": "test"}, "kind": "symbol"}`, "given twice"},
		{"submit_evidence", `{"subject": "Do", "flow": [{"path": "client.go"}], "flow": []}`, `"flow" is given twice`},
		{"need_context", `{"subject": "how does it retry", "budget": 7}`, "a budget is from"},
		{"submit_evidence", `{"subject": "Do"}`, "cites nothing"},
		{"submit_evidence", `{"subject": "Do", "location": [{"path": "client.go"}]}`, `unknown field "location"`},
		{"submit_evidence", `{"subject": "Do", "locations": [{"path": "client.go", "line": "11-16"}]}`, `"locations.line"`},
	} {
		reply, _ := p.call(c.tool, c.arguments)
		assert.True(t, reply.IsError, c.want)
		assert.Contains(t, reply.Text, c.want)
		assert.Less(t, len(reply.Text), 1000)
	}
}

func TestAFaultIsNotTheModelsError(t *testing.T) {
	fault := errors.New("the provider is down")
	p := scripted(t, func(context.Context, *project, worker.Task) (claim.Proposal, error) { return claim.Proposal{}, fault })
	_, err := p.tool("need_context").Call(t.Context(), json.RawMessage(`{"subject": "Client.Do"}`))
	assert.ErrorIs(t, err, fault)
}

func TestAnAnswerIsKeptForOtherWordings(t *testing.T) {
	p := fetcher(t)
	reply, result := p.call("need_context", `{"subject": "when does it give up", "words": "Retries, tries", "budget": "900"}`)
	assert.Contains(t, reply.Text, "for tries <= c.cfg.Retries")
	assert.LessOrEqual(t, len(reply.Text), 900)
	assert.Empty(t, result.Evidence)

	reply, _ = p.call("submit_evidence", `{"subject": "when does the client stop trying", "answer": "After Retries more tries.",
		"locations": [{"path": "client.go", "symbol": "Client.Do"}]}`)
	require.False(t, reply.IsError, reply.Text)
	p.Write("README.md", "an unrelated edit\n")
	reply, _ = p.call("need_context", `{"subject": "how many tries before the client stops?"}`)
	assert.Contains(t, reply.Text, "After Retries more tries.")
	assert.NotContains(t, reply.Text, "submit_evidence")

	p.Write("routes.go", "package main\n\nconst edit = \"/owners/{id}/edit\"\n")
	reply, _ = p.call("need_context", `{"subject": "/owners/{id}/edit"}`)
	assert.False(t, reply.IsError)
	assert.Contains(t, reply.Text, "routes.go")
}

func TestUsesAndAffectedTestsCanBeWanted(t *testing.T) {
	p := fetcher(t)
	reply, _ := p.call("need_context", `{"subject": "Client.Do", "want": ["uses"]}`)
	assert.Contains(t, reply.Text, "main.go")

	p.Replace("client.go", "somewhere", "elsewhere")
	reply, _ = p.call("need_context", `{"want": "Affected"}`)
	assert.False(t, reply.IsError)
	assert.Contains(t, reply.Text, "TestTarget")
	assert.NotContains(t, reply.Text, "TestRetries")
	reply, _ = p.call("need_context", `{"subject": "NewClient", "want": ["affected", "location"]}`)
	assert.Regexp(t, `(?s)client.go:8.*TestTarget`, reply.Text)
}
