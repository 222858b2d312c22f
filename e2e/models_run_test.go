package e2e_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestAModelRunsAnInspectionAndADeclaredTest(t *testing.T) {
	testrepo.Program(t, "bwrap")
	r := newRig(t, "chat", needle.Options{TrustTests: true})
	test := r.accept(claim.Proposal{Subject: about("--retries"), Tests: []claim.TestCitation{{Path: "client_test.go", Name: "TestRetries"}}}).Evidence[0]
	r.provider.Play(r.call("run", `{"command":"cat go.mod"}`), r.call("run", `{"command":"go test . -run ^TestOnce$"}`),
		r.call("run", `{"command":"'`+strings.Join(test.Argv, "' '")+`'"}`), r.submits(retriesFlow()))
	require.True(t, r.resolve(needle.Trace("--retries")).Complete())

	assert.Contains(t, r.provider.Results()[0], "module example.com/fetcher")
	assert.Equal(t, [][]string{{"cat", "go.mod"}, test.Argv}, r.attempts[1].Commands, r.provider.Results())
	assert.EqualValues(t, "passed", r.resolve(needle.Tests("--retries")).Evidence[0].Status)
}

// What a person lets through is still confined.
func TestAnApprovedCommandReachesNothing(t *testing.T) {
	testrepo.Program(t, "bwrap")
	var asked []approval.Request
	r := newRig(t, "codex", needle.Options{Approver: approval.ApproverFunc(func(_ context.Context, request approval.Request) (approval.Decision, error) {
		if asked = append(asked, request); len(asked) > 2 {
			return approval.Cancel, nil
		}
		return approval.Accept, nil
	})})
	t.Setenv("OPENAI_API_KEY", apiKey)
	r.provider.Play(r.call("run", `{"command":"printenv","reason":"to see"}`), r.call("run", `{"command":"touch `+r.Path("planted")+`"}`),
		r.call("run", `{"command":"date"}`), r.submits(retriesFlow()))
	assert.Contains(t, r.fault(t.Context()), "cancelled at a request for approval")
	assert.Equal(t, claim.Cancelled, r.attempts[0].Outcome)
	assert.Contains(t, r.provider.Results()[0], "PATH=")
	assert.NotContains(t, r.provider.Results()[0], "OPENAI")
	assert.NoFileExists(t, r.Path("planted"))
	assert.NotContains(t, []string{asked[0].Protocol, asked[0].Thread, asked[0].Turn, asked[0].Item, asked[0].Reason}, "")
}

func TestFiftyCallersPayForOneConversation(t *testing.T) {
	r := newRig(t, "chat", needle.Options{})
	r.provider.Play(r.submits(retriesFlow()))
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			result, err := r.resident.Resolve(t.Context(), needle.Trace("--retries"))
			assert.True(t, err == nil && result.Complete(), err)
		})
	}
	callers.Wait()
	assert.Len(t, r.provider.Requests(), 1)
}
