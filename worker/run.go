package worker

import (
	"context"
	"errors"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/command"
)

// errCancelled ends a task whose command a person answered with "cancel".
var errCancelled = errors.New("cancelled at a request for approval")

func (s *Session) runTool(opts *Options, repository string) Tool {
	return NewTool("run", "One read-only command or declared test, offline. No pipes. Others need approval.",
		`{"type":"object","properties":{"command":{"type":"string"},"cwd":{"type":"string"},"reason":{"type":"string"}},"required":["command"]}`,
		func(ctx context.Context, call Call, a struct{ Command, Cwd, Reason string }) (string, error) {
			if s.commands == nil {
				return "", errors.New("commands are off; use search, outline and read")
			}
			outcome, err := s.commands.Run(ctx, command.Request{
				Command: a.Command, Cwd: a.Cwd, Reason: a.Reason,
				Protocol: call.Protocol, Thread: call.Thread, Turn: call.Turn, Item: call.Item,
			})
			if outcome.Ran {
				s.ran = append(s.ran, outcome.Argv)
			}
			if test := outcome.Test; err == nil && opts.Runs != nil && test != nil && test.Snapshot != [32]byte{} {
				err = opts.Runs.PutRuns(ctx, repository, []claim.TestRun{*test})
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
