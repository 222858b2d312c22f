package worker

import (
	"context"
	"errors"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/command"
)

// A RunRecorder is told what came of the declared tests that a model ran. Any store.Runs is one.
type RunRecorder interface {
	PutRuns(ctx context.Context, repository string, runs []claim.TestRun) error
}

// errCancelled ends a task whose command a person answered with "cancel".
var errCancelled = errors.New("cancelled at a request for approval")

func (s *Session) runTool(runs RunRecorder, repository string) Tool {
	return NewTool("run", "One read-only command or declared test, offline. No pipes. Others need approval.",
		`{"type":"object","properties":{"command":{"type":"string"},"cwd":{"type":"string"},"reason":{"type":"string"}},"required":["command"]}`,
		func(ctx context.Context, call Call, a struct{ Command, Cwd, Reason string }) (string, error) {
			if s.Commands == nil {
				return "", errors.New("commands are off; use search, outline and read")
			}
			outcome, err := s.Commands.Run(ctx, command.Request{
				Command: a.Command, Cwd: a.Cwd, Reason: a.Reason,
				Protocol: call.Protocol, Thread: call.Thread, Turn: call.Turn, Item: call.Item,
			})
			if outcome.Ran {
				s.ran = append(s.ran, outcome.Argv)
			}
			if test := outcome.Test; err == nil && runs != nil && test != nil && test.Snapshot != [32]byte{} {
				err = runs.PutRuns(ctx, repository, []claim.TestRun{*test})
			}
			if outcome.Cancelled {
				err = errCancelled
			}
			if err != nil {
				s.Fail(err)
			}
			return outcome.Text, err
		})
}
