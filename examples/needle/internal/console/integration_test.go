//go:build unix

package console_test

import (
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testpg"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// agent starts needle mcp, and returns a function that calls one of its tools for the text of the reply.
func (p *project) agent(args ...string) func(tool string, arguments map[string]any) string {
	cmd := p.command(append([]string{"mcp"}, args...)...)
	cmd.Env = append(cmd.Env, "OPENAI_API_KEY=sk-made-up")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(p.t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { assert.NoError(p.t, session.Close()) })
	return func(tool string, arguments map[string]any) string {
		result, err := session.CallTool(p.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if !assert.NoError(p.t, err) {
			return ""
		}
		assert.False(p.t, result.IsError, result.Content[0])
		return result.Content[0].(*sdk.TextContent).Text
	}
}

func TestAnAgentsChangeThroughCodexIsApprovedAndApplied(t *testing.T) {
	testrepo.Program(t, "bwrap")
	testrepo.Program(t, "codex")
	p := newProject(t)
	s := p.serve().launch()
	provider := scripted.New(t, append([]scripted.Step{changetest.Call("run", "command", "expr 4000 + 321")}, changetest.Writing(map[string]string{"notes.txt": "new\n"})...)...)
	call := p.agent("--worker=codex", "--model=gpt-5.5", "--base-url="+provider.URL)
	prepared := make(chan string, 1)
	go func() {
		prepared <- call("prepare_change", map[string]any{"task": "Take notes.", "scopes": "notes.txt"})
	}()

	request := s.awaitRequests(1)[0]
	card := s.get("/approvals").text
	assert.Equal(t, 200, s.post("/approvals/"+request.ID, url.Values{"digest": {request.Digest.String()}, "decision": {"accept"}}).status)
	id := regexp.MustCompile(`[0-9a-f]{12}`).FindString(<-prepared)
	assert.Contains(t, provider.Results()[0], "4321")
	for _, fact := range []string{"Take notes.", id, p.Dir} {
		assert.Contains(t, card, fact)
	}

	provider.Play(changetest.Call("submit", "verdict", "verified"))
	assert.Contains(t, call("verify_change", map[string]any{"id": id}), "verified")
	etag := s.get("/api/changes/" + id).header.Get("ETag")
	assert.Equal(t, 200, s.send("POST", "/api/changes/"+id+"/apply", confirm, "X-CSRF-Token", s.csrf, "If-Match", etag).status)
	assert.Equal(t, "new\n", p.read("notes.txt"))
}

func TestAWorkerThatWasKilledIsNotAnswered(t *testing.T) {
	testrepo.Program(t, "bwrap")
	p := newProject(t)
	s := p.serve().launch()
	// Under nohup, the worker would inherit this process's ignoring of SIGHUP.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	for _, fatal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		process, wait := p.startAsking("Client.Close", "expr 1", "")
		request := s.awaitRequests(1)[0]
		require.NoError(t, process.Signal(fatal))
		wait()
		answered := s.post("/approvals/"+request.ID, url.Values{"digest": {request.Digest.String()}, "decision": {"accept"}})
		assert.Equal(t, 409, answered.status)
		assert.Contains(t, answered.text, "The worker has gone")
	}
	page := s.get("/approvals").text
	assert.Contains(t, page, "The worker has gone")
	assert.NotContains(t, page, "accepted")
}

func TestTheOverviewFollowsAnIdleAgent(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	b.open(p.serve().link)
	b.sees("Nothing was asked")
	call := p.agent()
	call("submit_evidence", map[string]any{"subject": "when does a fetch give up", "answer": "After Retries more tries.",
		"locations": map[string]any{"path": "client.go", "symbol": "Client.Do"}})
	for _, subject := range []string{"when does a fetch give up", "target", "target", "target"} {
		call("need_context", map[string]any{"subject": subject})
	}
	p.Replace("client.go", "somewhere", "elsewhere")
	call("need_context", map[string]any{"subject": "target"})
	b.until(`[...document.querySelectorAll(".figures dd")].map(e => parseInt(e.textContent)) == "5,1,2,1"`)
	assert.NotContains(t, b.text(), "Tokens")
	b.look("overview-agent")
}

func TestAConsoleWithATeamStore(t *testing.T) {
	team := []string{"--team", testpg.Start(t).Database(t).URL(), "--repository", "fetcher"}
	ann, bob := newProject(t), newProject(t)
	locate := func(p *project, flags ...string) string {
		output, _ := p.command(append(append([]string{"locate", "Client.Do"}, team...), flags...)...).CombinedOutput()
		return string(output)
	}
	id := regexp.MustCompile(`location (\w+)`).FindStringSubmatch(locate(ann))[1]
	s := bob.serve(team...).launch()
	assert.NotContains(t, s.get("/evidence").text, id)
	require.Contains(t, locate(bob, "--cache-only"), "Hit")
	assert.Contains(t, s.get("/evidence").text, id)
	assert.Contains(t, s.post("/evidence/"+id+"/forget", nil).text, "Forgotten")
	assert.NotContains(t, locate(bob, "--cache-only"), "Hit", "the team does not bring it back")
	assert.Contains(t, locate(ann, "--cache-only"), "Hit")
}
