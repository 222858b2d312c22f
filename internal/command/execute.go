package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/needle/needle/internal/permit"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/runner"
	"github.com/needle/needle/internal/sandbox"
)

// command runs an accepted request that is no test, and returns the text for the model.
func (s *Session) command(ctx context.Context, ruling *permit.Ruling, request approval.Request) (text string, ran bool, err error) {
	if err := ruling.Use(request.Payload); err != nil {
		return "", false, err
	}
	st, err := s.stage(ctx, "", request.Cwd, request.Permissions, forCommand)
	if err != nil {
		return "", false, err
	}
	defer st.strike()
	program, timeout, limit, note := request.Argv[0], inspectionTimeout, maxText, ""
	if request.Class != approval.Inspection {
		timeout, limit, note = s.runner.opts.Timeout, runner.MaxReport, " (it ran in a throwaway copy, and its output is not evidence)"
	}
	if owner, ok := runner.Providing(program); ok {
		if unable := st.equip(ctx, owner); unable != nil {
			return "Failed: " + unable.Error() + ".", false, context.Cause(ctx)
		}
	} else if installed, err := runner.Installed(st.Root, program); err == nil && request.Class == approval.Inspection && !sandbox.InSystem(installed) {
		bin := filepath.Join(st.Home, "bin")
		st.toolchain = runner.Toolchain{Path: []string{bin}, Mounts: []sandbox.Mount{{Source: installed, Target: filepath.Join(bin, program)}}}
	}
	exit := st.run(ctx, request.Argv, timeout, limit)
	text = fmt.Sprintf("exit status %d", exit.status)
	if exit.stopped != nil {
		text = "Stopped: " + exit.stopped.Error()
	}
	return text + note + "\n" + excerpt(exit.stdout, exit.stderr), !errors.Is(exit.stopped, sandbox.ErrNotStarted), context.Cause(ctx)
}
