package codex

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/worker"
)

type recording struct{ bytes.Buffer }

func (*recording) Close() error { return nil }

func threadHearing(output string, sent *recording, c *worker.Conversation) *thread {
	s := &server{input: sent, messages: make(chan message), exited: make(chan struct{})}
	close(s.exited)
	go s.read(strings.NewReader(output))
	return &thread{server: s, conversation: c}
}

// repliesTo returns all that is sent to a server that prints some output.
func repliesTo(t *testing.T, output string) string {
	var sent recording
	thread := threadHearing(output, &sent, &worker.Conversation{})
	require.Error(t, thread.until(t.Context(), t.Context(), func() bool { return false }))
	require.Error(t, thread.ended.failure())
	return sent.String()
}

const nativeApprovals = `{"id":0,"method":"item/commandExecution/requestApproval","params":{"command":"make"}}
{"id":"b","method":"item/fileChange/requestApproval"}
{"id":2,"method":"item/other"}`

func TestCodexsOwnApprovalsAreDeclined(t *testing.T) {
	assert.Equal(t, `{"id":0,"result":{"decision":"decline"}}
{"id":"b","result":{"decision":"decline"}}
{"error":{"code":-32601,"message":"Needle does not support item/other"},"id":2}
`, repliesTo(t, nativeApprovals))
}

// Whatever the server says, each reply is JSON, and none grants anything.
func FuzzServerMessages(f *testing.F) {
	f.Add(nativeApprovals)
	f.Add(`{"id":0,"method":"item/tool/call","params":{"tool":"read","arguments":[1]}}
{"method":"thread/tokenUsage/updated","params":{"tokenUsage":{"total":{"inputTokens":-1}}}}
{"method":"turn/completed","params":{"turn":{"status":"failed","error":{"codexErrorInfo":{"a":{"httpStatusCode":429}}}}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		for replies := json.NewDecoder(strings.NewReader(repliesTo(t, output))); ; {
			var reply struct{ Result struct{ Decision string } }
			err := replies.Decode(&reply)
			if err == io.EOF {
				return
			}
			require.NoError(t, err)
			require.Contains(t, []string{"", "decline"}, reply.Result.Decision)
		}
	})
}

// A playback is a model that hears some output from a server.
type playback struct {
	worker.Func
	output string
}

func (p playback) Converse(ctx context.Context, c *worker.Conversation) error {
	return threadHearing(p.output, &recording{}, c).converse(ctx)
}

func TestAnAnswerAfterTheLastOfTheBudgetHasTheTasksTime(t *testing.T) {
	tree, err := snapshot.Open(t.Context(), testrepo.New(t, "-- a --\n").Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	defer tree.Close()
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	var deadline time.Time
	role := worker.Role{Prompt: "Go.", Tools: func(s *worker.Session) []worker.Tool {
		return []worker.Tool{{Name: "submit", Use: func(ctx context.Context, _ worker.Call) (string, error) {
			deadline, _ = ctx.Deadline()
			s.Finish()
			return "", nil
		}}}
	}}
	_, err = worker.Perform(t.Context(), playback{output: `{"id":1,"result":{"turn":{"id":"U"}}}
{"id":0,"method":"item/tool/call","params":{"tool":"read","arguments":{"path":"a"}}}
{"id":1,"method":"item/tool/call","params":{"tool":"submit"}}`},
		public.Of(snap), role, &worker.Options{RunsDir: t.TempDir(), Timeout: 24 * time.Hour, Budget: worker.Budget{Calls: 1}})
	require.NoError(t, err)
	assert.Greater(t, time.Until(deadline), time.Hour)
}

func TestACancelledTurnIsInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var sent recording
	thread := threadHearing(`{"method":"turn/completed","params":{"turn":{"id":"U","status":"interrupted"}}}`, &sent, &worker.Conversation{})
	thread.id, thread.turn = "T", "U"
	thread.interrupt(ctx)
	assert.JSONEq(t, `{"id":1,"method":"turn/interrupt","params":{"threadId":"T","turnId":"U"}}`, sent.String())
	assert.Equal(t, "interrupted", thread.ended.Status)
}
