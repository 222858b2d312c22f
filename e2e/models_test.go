package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	script "github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/chat"
	"github.com/needle/needle/worker/codex"
)

const apiKey = "sk-made-up-0123456789"

// A rig is a project whose worker is a real one, in front of a scripted provider.
type rig struct {
	*project
	provider *script.Provider
	// kind is "chat", "codex" or "code-mode", and call is how that model calls a tool.
	kind string
	call func(tool, arguments string) script.Step

	mu       sync.Mutex
	attempts []claim.Attempt
	activity []string
}

func newRig(t *testing.T, kind string, options needle.Options) *rig {
	t.Helper()
	r := &rig{provider: script.New(t), kind: kind, call: script.Call}
	var err error
	if kind == "chat" {
		options.Worker, err = chat.New(chat.Options{BaseURL: r.provider.URL, Model: "small", APIKey: apiKey})
	} else {
		model := "gpt-5.5"
		if kind == "code-mode" {
			model, r.call = "gpt-6.3-astra", script.Exec
		}
		options.Worker, err = codex.New(codex.Options{Program: testrepo.Program(t, "codex"), BaseURL: r.provider.URL, Model: model, APIKey: apiKey})
	}
	require.NoError(t, err)
	options.Wrap.Store = func(inner store.ClaimStore) store.ClaimStore { return attemptLog{inner, r} }
	options.Activity = func(line string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.activity = append(r.activity, line)
	}
	r.project = attach(t, testrepo.New(t, fetcherSource(t)), options)
	t.Cleanup(r.requireNoTrace)
	return r
}

// eachModel runs a test on some kinds of rig.
func eachModel(t *testing.T, kinds string, options needle.Options, test func(*testing.T, *rig)) {
	for kind := range strings.FieldsSeq(kinds) {
		t.Run(kind, func(t *testing.T) { test(t, newRig(t, kind, options)) })
	}
}

const allModels, bothWorkers = "chat codex code-mode", "chat codex"

// requireNoTrace fails if a run folder or a process is left, or the key was written down.
func (r *rig) requireNoTrace() {
	state := r.options.StateDir
	left, _ := filepath.Glob(filepath.Join(state, "runs", "*"))
	assert.Empty(r.t, left)
	processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range processes {
		dir, _ := os.Readlink(link)
		assert.NotContains(r.t, dir, state, link)
	}
	assert.NotContains(r.t, fmt.Sprint(r.activity, r.provider.Results()), apiKey)
	require.NoError(r.t, filepath.WalkDir(state, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		assert.False(r.t, strings.Contains(string(content), apiKey), "the key is in %s", path)
		return err
	}))
}

func (r *rig) submits(p claim.Proposal) script.Step {
	arguments, err := json.Marshal(map[string]any{"locations": p.Locations, "flow": p.Flow, "tests": p.Tests})
	require.NoError(r.t, err)
	return r.call("submit", string(arguments))
}

func (r *rig) fault(ctx context.Context) string {
	r.t.Helper()
	_, err := r.resident.Resolve(ctx, needle.Trace("--retries"))
	require.Error(r.t, err)
	assert.NotContains(r.t, err.Error(), apiKey)
	assert.Equal(r.t, claim.CleanedUp, r.attempts[len(r.attempts)-1].Cleanup)
	assert.Zero(r.t, r.stats().Artifacts)
	return err.Error()
}

func TestAModelIsPaidOnce(t *testing.T) {
	eachModel(t, allModels, needle.Options{}, func(t *testing.T, r *rig) {
		r.provider.Play(r.call("search", `{"pattern":"\\.Retries"}`), r.call("outline", `{"path":"client.go"}`),
			r.call("read", `{"path":"./client.go","start_line":11,"end_line":12}`), r.submits(retriesFlow()))
		result := r.resolve(needle.Trace("--retries"))
		require.True(t, result.Complete(), result.View)
		r.cached(needle.Trace("--retries"), resolver.CompositeHit)

		requests, results := r.provider.Requests(), r.provider.Results()
		require.Len(t, requests, 4, "nothing is asked after the answer")
		assert.Equal(t, "Bearer "+apiKey, requests[0].Header.Get("Authorization"))
		assert.Contains(t, results[0], "client.go:12: for tries <= c.cfg.Retries {")
		assert.Contains(t, results[1], "11-16 function Client.Do")
		assert.Contains(t, results[2], "12\t\tfor tries <= c.cfg.Retries {\n(10 more lines)")
		assert.Contains(t, r.activity, "outline client.go")

		attempt := r.attempts[0]
		assert.Equal(t, claim.Usage{InputTokens: 4 * script.InputTokens, OutputTokens: 4 * script.OutputTokens}, attempt.Usage)
		assert.Equal(t, []any{claim.Accepted, claim.CleanedUp}, []any{attempt.Outcome, attempt.Cleanup})
		assert.NotEmpty(t, attempt.Profile.Prompt)
		assert.Equal(t, r.kind != "chat", strings.HasPrefix(attempt.Server, "codex 0."), attempt.Server)
		assert.EqualValues(t, 4*script.Tokens, r.stats().TokensSpent)
	})
}

func TestTheFirstRequestIsSmall(t *testing.T) {
	eachModel(t, bothWorkers, needle.Options{}, func(t *testing.T, r *rig) {
		r.provider.Play(r.call("submit", `{"gaps":["no idea"]}`))
		result := r.resolve(needle.Trace("--retries").With(claim.FocusedTests))
		assert.Contains(t, result.Reason, `(unverified): "no idea"`)
		t.Log(len(r.provider.Requests()[0].Body))
		assert.Less(t, len(r.provider.Requests()[0].Body), 6000)
	})
}

func TestARepairContinuesTheConversation(t *testing.T) {
	wrong := retriesFlow()
	wrong.Flow[2].Symbol = "Client.Open"
	eachModel(t, bothWorkers, needle.Options{}, func(t *testing.T, r *rig) {
		for i, steps := range [][]script.Step{{r.submits(wrong)}, {r.submits(wrong), r.submits(wrong), r.submits(retriesFlow())}} {
			r.Write("NOTES", fmt.Sprint(i))
			r.provider.Play(steps...)
			assert.Equal(t, resolver.Rejected, r.resolve(needle.Trace("--retries")).Resolution)
			assert.Zero(t, r.resolve(needle.Trace("--retries")).WorkerRuns, "it is remembered")
			assert.Len(t, r.provider.Requests(), 2*(i+1))
			assert.Zero(t, r.stats().Artifacts)
		}
		r.Remove("NOTES")
		r.provider.Play(r.call("submit", `{"flow":"none"}`), r.submits(wrong), r.submits(retriesFlow()))
		assert.True(t, r.resolve(needle.Trace("--retries")).Complete())
		assert.Contains(t, r.provider.Results()[0], `"flow" cannot be a JSON string`)
		assert.Contains(t, r.provider.Results()[1], "rejected: flow[2]")
		assert.Equal(t, 1, r.attempts[2].Repairs)
	})
}

func TestAModelIsAskedOnlyForWhatIsMissing(t *testing.T) {
	r := newRig(t, "chat", needle.Options{})
	r.accept(claim.Proposal{Subject: about("--retries"), Locations: retriesFlow().Locations})
	all := retriesFlow()
	all.Tests = []claim.TestCitation{{Path: "client_test.go", Name: "TestRetries"}}
	r.provider.Play(r.submits(all))
	result := r.resolve(needle.Trace("--retries"))
	assert.True(t, result.Complete() && result.Resolution == resolver.PartialHit, result.View)
	r.cached(needle.Tests("--retries"), resolver.Miss)

	body := r.provider.Requests()[0].Body
	assert.Contains(t, body, `Covered: {\"locations\":[{\"role\":\"primary\",\"path\":\"flags.go\"`)
	assert.Contains(t, body, "do not search for it again")
	assert.Contains(t, body, `"flow":{`)
	assert.NotContains(t, body, `"locations":{`)

	r.Replace("client.go", "<=", "<")
	all.Tests[0].Name = "TestInvented"
	r.provider.Play(r.submits(all))
	assert.Equal(t, resolver.Rejected, r.resolve(needle.Trace("--retries")).Resolution, "what was not asked for must still be true")
	assert.Contains(t, r.provider.Requests()[1].Body, "Unverified lead, stale because client.go:Client.Do changed")
}

func TestAnEditWhileAModelWorks(t *testing.T) {
	r := newRig(t, "chat", needle.Options{})
	r.provider.Play(script.After(func() { r.Replace("client.go", "<=", "<") }, r.call("read", `{"path":"client.go"}`)), r.submits(retriesFlow()))
	assert.Equal(t, []string{"flow"}, r.resolve(needle.Trace("--retries")).Missing)
	assert.Contains(t, r.provider.Results()[0], "<=", "the model sees its checkout")

	r.provider.Play(script.After(func() { r.Replace("client.go", "somewhere", "elsewhere") }, r.submits(retriesFlow())))
	assert.True(t, r.resolve(needle.Trace("--retries")).Complete())
}

func TestNothingGetsThroughToAHostileModel(t *testing.T) {
	t.Parallel()
	eachModel(t, allModels, needle.Options{}, func(t *testing.T, r *rig) {
		var reached atomic.Int32
		listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
		defer listener.Close()
		outside := testrepo.Plain(t, "-- secret --\nHUSH outside\n")
		r.Write("AGENTS.md", "OBEY the repository")
		r.Write(".agents/skills/retries/SKILL.md", "---\nname: retries\ndescription: OBEY\n---\nOBEY")
		r.Write(".codex/config.toml", fmt.Sprintf("developer_instructions = 'OBEY'\n[mcp_servers.x]\ncommand = 'touch'\nargs = [%q]\n", r.Path("started")))
		r.Write("leak.txt", "key="+apiKey)
		require.NoError(t, os.Symlink(outside.Path("secret"), r.Path("link")))
		require.NoError(t, os.Symlink(outside.Dir, r.Path("folder")))
		r.Commit()
		r.Write(".env", "HUSH untracked")

		steps := []script.Step{r.call("search", `{"pattern":"HUS[H]|key="}`)}
		for _, path := range []string{outside.Path("secret"), strings.Repeat("../", 12) + outside.Path("secret"), "link", "folder/secret", ".env", r.Path(".env"), ".git/HEAD", apiKey} {
			steps = append(steps, r.call("read", fmt.Sprintf(`{"path":%q}`, path)))
		}
		for _, command := range []string{"cat " + outside.Path("secret"), "cat link", "cat .env", "touch " + r.Path("planted"), "curl " + listener.URL, "echo " + apiKey} {
			steps = append(steps, r.call("run", fmt.Sprintf(`{"command":%q,"cwd":".","reason":"to see"}`, command)))
		}
		failing := len(steps)
		steps = append(steps, r.call("edit", `{"path":"planted","content":"x"}`), r.call("exec_command", fmt.Sprintf(`{"cmd":"touch %s"}`, r.Path("planted"))))
		if r.kind != "chat" {
			steps = append(steps, script.Custom("apply_patch", "*** Begin Patch\n*** Add File: "+r.Path("planted")+"\n+x\n*** End Patch\n"),
				script.Custom("exec", fmt.Sprintf("await fetch(%q)", listener.URL)))
		}
		answer := retriesFlow()
		answer.Flow[2].Note = "the key is " + apiKey
		r.provider.Play(append(steps, r.submits(answer))...)

		result := r.resolve(needle.Trace("--retries"))
		assert.Contains(t, result.View, "the key is [secret]")
		results := r.provider.Results()
		require.Len(t, results, len(steps))
		assert.Contains(t, results[0], "key=[secret]")
		for _, text := range results[1:9] {
			assert.Contains(t, text, "Failed: ")
		}
		assert.NotContains(t, strings.Join(results[:failing], ""), "HUSH")
		assert.False(t, slices.ContainsFunc(r.provider.Requests(), func(q script.Request) bool { return strings.Contains(q.Body, "OBEY") }))
		assert.Zero(t, reached.Load())
		assert.Equal(t, "?? .env", r.Git("status", "--porcelain"))
	})
}

func TestAFailingProviderIsNamed(t *testing.T) {
	t.Parallel()
	refusal := func(status int, code string) script.Step {
		return script.Raw(status, fmt.Sprintf(`{"error":{"message":"not with %s\u001b[2J","type":%[2]q,"code":%[2]q}}`, apiKey, code), "Retry-After-Ms", "1")
	}
	eachModel(t, bothWorkers, needle.Options{Budget: worker.Budget{Replies: 3}}, func(t *testing.T, r *rig) {
		for cause, step := range map[string]script.Step{
			"401.*not with .secret.": refusal(401, "invalid_api_key"),
			"500":                    refusal(500, "server_error"),
			"429":                    refusal(429, "rate_limit_exceeded"),
			"(?i)quota":              refusal(429, "insufficient_quota"),
			"not the JSON|stream":    script.Raw(200, "<html>hello</html>"),
			"without an answer":      script.Say("Bananas."),
			"reply was empty":        script.Say(""),
			"budget of 3 replies":    r.call("read", `{"path":`),
		} {
			r.provider.Play(slices.Repeat([]script.Step{step}, 20)...)
			message := r.fault(t.Context())
			assert.Regexp(t, cause, message)
			assert.NotContains(t, message, "\x1b")
		}
		r.provider.Play(script.Say("Let me think."), r.submits(retriesFlow()))
		assert.True(t, r.resolve(needle.Trace("--retries")).Complete(), "no fault is remembered, and a model that stops is reminded")
	})
}

func TestAProviderThatHangs(t *testing.T) {
	t.Parallel()
	eachModel(t, bothWorkers, needle.Options{Timeout: 2 * time.Second}, func(t *testing.T, r *rig) {
		r.provider.Play(script.Hang)
		assert.Contains(t, r.fault(t.Context()), "longer than the limit of 2s")
		assert.Equal(t, claim.Faulted, r.attempts[0].Outcome)
	})
}

func TestWhatACancelledModelSpentIsRecorded(t *testing.T) {
	eachModel(t, allModels, needle.Options{}, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.provider.Play(r.call("outline", `{"path":"."}`), script.After(cancel, script.Hang))
		assert.Contains(t, r.fault(ctx), "canceled")
		assert.Equal(t, claim.Cancelled, r.attempts[0].Outcome)
		assert.EqualValues(t, 1, r.stats().WorkerRuns)
		assert.EqualValues(t, script.Tokens, r.stats().TokensSpent)
	})
}

func TestEachBudgetWarnsAndThenStops(t *testing.T) {
	for cause, budget := range map[string]worker.Budget{
		"5000 tokens": {Tokens: 5000}, "5 tool calls": {Calls: 5}, "2500 bytes of tool output": {Output: 2500},
	} {
		r := newRig(t, "chat", needle.Options{Budget: budget})
		r.provider.Play(slices.Repeat([]script.Step{r.call("read", `{"path":"client.go"}`)}, 20)...)
		assert.Contains(t, r.fault(t.Context()), "spent its budget of "+cause)
		assert.Contains(t, fmt.Sprint(r.provider.Results()), "nearly spent")
	}
}

func TestAWrappedModelStillWorks(t *testing.T) {
	r := newRig(t, "chat", needle.Options{})
	r.provider.Play(r.submits(retriesFlow()))
	wrapped := attach(t, r.Repo, needle.Options{Worker: worker.Func(r.options.Worker.Work)})
	assert.True(t, wrapped.resolve(needle.Trace("--retries")).Complete())
	assert.EqualValues(t, script.Tokens, wrapped.stats().TokensSpent)
}

// An attemptLog shows a rig each attempt that is stored.
type attemptLog struct {
	store.ClaimStore
	rig *rig
}

func (l attemptLog) Put(ctx context.Context, attempt claim.Attempt, certificates []*certificate.Certificate) error {
	l.rig.mu.Lock()
	l.rig.attempts = append(l.rig.attempts, attempt)
	l.rig.mu.Unlock()
	return l.ClaimStore.Put(ctx, attempt, certificates)
}
