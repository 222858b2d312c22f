package chat_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/scripted"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/worker/chat"
)

func answer() scripted.Step {
	return scripted.Call("submit", `{"locations":[{"role":"primary","path":"a.go","symbol":"F"}]}`)
}

// ask has a worker with no key locate a function, and returns its fault.
func ask(t *testing.T, url string) error {
	t.Helper()
	w, err := chat.New(chat.Options{BaseURL: url, Model: "small"})
	require.NoError(t, err)
	repo := needletest.FromTxtar(t, "-- a.go --\npackage a\nfunc F() {}\n")
	result, err := needletest.Open(t, repo.Dir, &needle.Options{Worker: w}).Resolve(t.Context(), needle.Locate("F"))
	if err == nil {
		needletest.RequireComplete(t, result)
	}
	return err
}

func TestWhatPassesIsTriedAgain(t *testing.T) {
	cutOff := scripted.Raw(200, `{"choices":[{"finish_reason":"length","message":{"tool_calls":[{"id":"1","function":{"name":"submit","arguments":"{\"loc"}}]}}]}`)
	for name, c := range map[string]struct {
		step     scripted.Step
		requests int
		cause    string
	}{
		"a rate limit":   {scripted.Raw(429, "slow down", "Retry-After", "0.01"), 4, "429 Too Many Requests.*slow down"},
		"an outage":      {scripted.Raw(503, "<h1>down</h1>", "Retry-After", "0"), 4, "503 Service Unavailable.*down"},
		"no choices":     {scripted.Raw(200, `{"choices":[]}`), 2, "no choices"},
		"a cut-off call": {cutOff, 2, "cut off"},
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
		"not the JSON.*overloaded":   scripted.Raw(200, `{"error":{"message":"overloaded"}}`),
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
