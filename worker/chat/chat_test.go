package chat_test

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/chat"
)

func answer() scripted.Step {
	return scripted.Call("submit", `{"locations":[{"role":"primary","path":"a.go","symbol":"F"}]}`)
}

// ask has a worker with no key locate a function, and returns its fault.
func ask(t *testing.T, url string) error {
	t.Helper()
	result, err := open(t, url, 0).Resolve(t.Context(), needle.Locate("F"))
	if err == nil {
		needletest.RequireComplete(t, result)
	}
	return err
}

func open(t *testing.T, url string, timeout time.Duration) *needle.Needle {
	t.Helper()
	w, err := chat.New(chat.Options{BaseURL: url, Model: "small"})
	require.NoError(t, err)
	repo := needletest.FromTxtar(t, "-- a.go --\npackage a\nfunc F() {}\n")
	return needletest.Open(t, repo.Dir, &needle.Options{Worker: w, Timeout: timeout})
}

func messages(t *testing.T, r scripted.Request) []json.RawMessage {
	t.Helper()
	var body struct{ Messages []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(r.Body), &body))
	return body.Messages
}

func TestAMessageGoesBackAsItCame(t *testing.T) {
	const (
		words = `{"role":"assistant","content":"Let me see.","reasoning_content":"","reasoning":"hmm","novel":{"n":12345678901234567890}}`
		call  = `{"role":"assistant","content":null,"reasoning":"so","tool_calls":[
			{"id":"7","index":0,"type":"function","function":{"name":"read","arguments":"{\"path\":\"a.go\"}","novel":1}}]}`
	)
	provider := scripted.New(t, scripted.Raw(200, `{"choices":[{"message":`+words+`}]}`), scripted.Raw(200, `{"choices":[{"message":`+call+`}]}`), answer())
	require.NoError(t, ask(t, provider.URL))
	sent := messages(t, provider.Requests()[2])
	assert.JSONEq(t, words, string(sent[2]))
	assert.JSONEq(t, call, string(sent[4]))
	assert.Regexp(t, `\bF\b.*"role":"system"`, string(sent[0]), "a server that drops old messages keeps the task")
}

func TestTheCostOfEveryTryIsRecorded(t *testing.T) {
	failed := scripted.Raw(200, `{"choices":[{"finish_reason":"error"}],"usage":{"prompt_tokens":7,"cost":0.00125}}`, "Retry-After", "0")
	w, err := chat.New(chat.Options{BaseURL: scripted.New(t, scripted.InTurn(failed, answer())).URL, Model: "small"})
	require.NoError(t, err)
	tree, err := snapshot.Open(t.Context(), needletest.FromTxtar(t, "-- a --\n").Dir, nil)
	require.NoError(t, err)
	defer tree.Close()
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	role := worker.Role{Tools: func(s *worker.Session) []worker.Tool {
		return []worker.Tool{{Name: "submit", Use: func(context.Context, worker.Call) (string, error) { s.Finish(); return "", nil }}}
	}}
	attempt, err := worker.Perform(t.Context(), w, public.Of(snap), role, &worker.Options{RunsDir: t.TempDir()})
	require.NoError(t, err)
	assert.Equal(t, claim.Usage{InputTokens: scripted.InputTokens + 7, OutputTokens: scripted.OutputTokens, CostMicros: 1250}, attempt.Usage)
}

func TestARunawayReplyLeavesTimeForAnother(t *testing.T) {
	provider := scripted.New(t, scripted.InTurn(scripted.Hang, answer()))
	result, err := open(t, provider.URL, 4*time.Second).Resolve(t.Context(), needle.Locate("F"))
	require.NoError(t, err)
	needletest.RequireComplete(t, result)
	assert.Contains(t, provider.Requests()[1].Body, "took too long")
}

// Go reads the proxy variables once, so the test runs again in a process that has them from its start.
func TestAProxyIsUsedExceptForLoopback(t *testing.T) {
	if os.Getenv("BEHIND_PROXY") != "" {
		require.NoError(t, ask(t, "http://model.invalid/v1"))
		require.NoError(t, ask(t, scripted.New(t, answer()).URL))
		return
	}
	proxy := scripted.New(t, answer())
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), "BEHIND_PROXY=1", "HTTP_PROXY="+strings.TrimSuffix(proxy.URL, "/v1"), "NO_PROXY=", "no_proxy=")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Len(t, proxy.Requests(), 1)
}

func TestWhatPassesIsTriedAgain(t *testing.T) {
	cutOff := scripted.Raw(200, `{"choices":[{"finish_reason":"length","message":{"tool_calls":[{"id":"1","function":{"name":"submit","arguments":"{\"loc"}}]}}]}`)
	for name, c := range map[string]struct {
		step     scripted.Step
		requests int
		cause    string
	}{
		"a rate limit":         {scripted.Raw(429, "slow down", "Retry-After", "0.01"), 4, "429 Too Many Requests.*slow down"},
		"an outage":            {scripted.Raw(503, "<h1>down</h1>", "Retry-After", "0"), 4, "503 Service Unavailable.*down"},
		"an error in a 200":    {scripted.Raw(200, `{"error":{"code":502,"message":"upstream","metadata":{"raw":"overloaded"}}}`, "Retry-After", "0"), 4, "upstream: overloaded"},
		"an error in a choice": {scripted.Raw(200, `{"choices":[{"finish_reason":"error","error":{"message":"lost"},"message":{"content":"So"}}]}`, "Retry-After", "0"), 4, "failed.*lost"},
		"no choices":           {scripted.Raw(200, `{"choices":[]}`), 2, "no choices"},
		"a cut-off call":       {cutOff, 2, "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, ask(t, scripted.New(t, scripted.InTurn(c.step, answer())).URL))
			provider := scripted.New(t, c.step)
			assert.Regexp(t, c.cause, ask(t, provider.URL))
			assert.Len(t, provider.Requests(), c.requests)
		})
	}
}

func TestWhatLastsIsNot(t *testing.T) {
	elsewhere := scripted.New(t, answer())
	for cause, step := range map[string]scripted.Step{
		"400.*too long":              scripted.Raw(400, `{"error":{"message":"too long"}}`),
		"404.*/v1":                   scripted.Raw(404, ""),
		"429.*no money":              scripted.Raw(429, `{"error":{"message":"no money","code":"insufficient_quota"}}`),
		"429.*tomorrow":              scripted.Raw(429, "tomorrow", "Retry-After", "86400"),
		"redirects are not followed": scripted.Raw(307, "", "Location", elsewhere.URL+"/chat/completions"),
		"was empty":                  scripted.Raw(200, ""),
		"not the JSON.*null":         scripted.Raw(200, "null"),
		"--reasoning none.*codex":    scripted.Raw(400, `{"error":{"message":"Function tools with reasoning_effort are not supported for m in /v1/chat/completions."}}`),
		"a --model that can call":    scripted.Raw(400, `{"error":"small does not support tools"}`),
		"larger than the limit":      scripted.Raw(200, strings.Repeat(" ", 9<<20)),
		"content filter":             scripted.Raw(200, `{"choices":[{"finish_reason":"content_filter","message":{}}]}`),
		"refused: no":                scripted.Raw(200, `{"choices":[{"message":{"refusal":"no"}}]}`),
	} {
		provider := scripted.New(t, step)
		assert.Regexp(t, cause, ask(t, provider.URL))
		assert.Len(t, provider.Requests(), 1, cause)
	}
	assert.Empty(t, elsewhere.Requests())
}

func TestALocalServersLooseReplies(t *testing.T) {
	provider := scripted.New(t, scripted.Raw(200, `{"choices":[{"finish_reason":"stop","message":{"reasoning_content":"hmm","tool_calls":[
		{"function":{"name":"read","arguments":"{path: a.go"},"extra_content":{"signature":"abc"}},
		{"function":{"name":"read","arguments":{"path":"a.go"}}}]}}]}`), answer())
	require.NoError(t, ask(t, provider.URL+"/"))
	assert.Equal(t, []string{"Failed: the arguments of read are not one valid JSON object", "1\tpackage a\n2\tfunc F() {}\n"}, provider.Results())
	body := provider.Requests()[1].Body
	assert.Contains(t, body, `"reasoning_content":"hmm"`)
	assert.Contains(t, body, `"extra_content":{"signature":"abc"}`)
	assert.NotContains(t, body, "{path:")
}

func TestTheEnvironmentIsNotSent(t *testing.T) {
	provider, other := scripted.New(t, answer()), scripted.New(t)
	t.Setenv("OPENAI_BASE_URL", other.URL)
	t.Setenv("OPENAI_API_KEY", "sk-another")
	t.Setenv("OPENAI_ORG_ID", "org")
	require.NoError(t, ask(t, provider.URL))
	header := provider.Requests()[0].Header
	assert.Empty(t, cmp.Or(header.Get("Authorization"), header.Get("OpenAI-Organization")))
}

func TestAnAddressIsRequired(t *testing.T) {
	for url, cause := range map[string]string{"": "no default address", "localhost:1": "http://", "http://me:secret@localhost": "password"} {
		_, err := chat.New(chat.Options{BaseURL: url, Model: "small"})
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "secret")
	}
}
