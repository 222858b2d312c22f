package cli

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
)

func TestPromptAcceptsOnlyAYes(t *testing.T) {
	var shown strings.Builder
	p := &prompt{in: strings.NewReader("Y\r\n\nalways\nc\n"), out: &shown}
	request := approval.Request{Payload: approval.Payload{Argv: []string{"make", "a b\x1b[2J"}, Cwd: "."}, Reason: "safe\nRun it once?"}
	for _, want := range []approval.Decision{approval.Accept, approval.Decline, approval.Decline, approval.Cancel, approval.Decline} {
		decision, err := p.Approve(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, want, decision)
	}
	assert.Regexp(t, "^The worker asks", shown.String())
	assert.NotContains(t, shown.String(), "\x1b")
	assert.Contains(t, shown.String(), `safe\nRun`)
}

func TestALateYesDoesNotAnswerTheNextQuestion(t *testing.T) {
	in, keyboard := io.Pipe()
	p := &prompt{in: in, out: io.Discard}
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := p.Approve(expired, approval.Request{})
	require.NoError(t, err)
	_, err = io.WriteString(keyboard, "y\n")
	require.NoError(t, err)
	require.Eventually(t, func() bool { return len(p.lines) > 0 }, time.Minute, time.Millisecond)
	require.NoError(t, keyboard.Close())
	decision, err := p.Approve(t.Context(), approval.Request{})
	require.NoError(t, err)
	assert.Equal(t, approval.Decline, decision)
}
