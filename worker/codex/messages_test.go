package codex

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/worker"
)

type recording struct{ bytes.Buffer }

func (*recording) Close() error { return nil }

// repliesTo returns all that is sent to a server that prints some output.
func repliesTo(t *testing.T, output string) string {
	var sent recording
	s := &server{input: &sent, messages: make(chan message), exited: make(chan struct{})}
	close(s.exited)
	go s.read(strings.NewReader(output))
	thread := &thread{server: s, conversation: &worker.Conversation{}}
	require.Error(t, thread.until(t.Context(), func() bool { return false }))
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
