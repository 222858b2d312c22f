package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/runner"
	"github.com/needle/needle/internal/sandbox"
	"github.com/needle/needle/snapshot"
)

// test runs an accepted plan, and returns what it printed too.
func (s *Session) test(ctx context.Context, ruling *approval.Ruling, plan claim.TestPlan) (run claim.TestRun, output string, err error) {
	if err := ruling.Use(approval.ForTest(plan).Payload); err != nil {
		return run, "", err
	}
	run = claim.TestRun{Plan: plan, Status: claim.Inconclusive, Started: time.Now()}
	defer func() { run.Duration = time.Since(run.Started) }()
	if run.Snapshot, err = s.source(ctx); err != nil {
		return run, "", err
	}
	tests, unable := runner.Named(plan.Runner)
	if unable == nil {
		unable = s.runner.probe(ctx)
	}
	if unable != nil {
		run.Reason = unable.Error()
		return run, "", context.Cause(ctx)
	}
	st, err := s.stage(plan.Cwd, approval.Disposable, true)
	if err != nil {
		return run, "", err
	}
	defer st.strike()
	if unable := st.equip(ctx, tests); unable != nil {
		run.Reason = unable.Error()
		return run, "", context.Cause(ctx)
	}
	run.Toolchain = stamp(st.toolchain.Files)
	started := time.Now()
	exit := st.run(ctx, tests.Reporting(st.Site, plan.Argv), s.runner.opts.Timeout, runner.MaxReport)
	verdict := tests.Judge(runner.Run{Site: st.Site, Argv: plan.Argv, Started: started, Status: exit.status, Stdout: exit.stdout, Stderr: exit.stderr})
	switch run.Reason = st.relative(verdict.Reason); {
	case exit.stopped != nil:
		run.Reason = "the test did not finish: " + exit.stopped.Error()
	case verdict.Passed:
		run.Status = claim.Passed
	case verdict.Failed:
		run.Status = claim.Failed
	}
	return run, st.relative(excerpt(exit.stderr, verdict.Output)), context.Cause(ctx)
}

// source returns the identity of what the checkout holds, or zero if it has been edited.
func (s *Session) source(ctx context.Context) (id snapshot.ID, err error) {
	if s.checkOut == nil {
		if err = s.checkout.Verify(ctx); errors.Is(err, snapshot.ErrChanged) {
			return id, nil
		}
	} else if s.checkout == nil {
		s.checkout, err = s.checkOut()
	}
	if err != nil {
		return id, err
	}
	return s.checkout.Snapshot().ID(), nil
}

func stamp(files []string) (tools []claim.Tool) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			tools = append(tools, claim.Tool{Path: file, Size: info.Size(), Modified: info.ModTime().UnixNano()})
		}
	}
	return tools
}

// command runs an accepted request that is no test, and returns the text for the model.
func (s *Session) command(ctx context.Context, ruling *approval.Ruling, request approval.Request) (text string, ran bool, err error) {
	if err := ruling.Use(request.Payload); err != nil {
		return "", false, err
	}
	st, err := s.stage(request.Cwd, request.Permissions, false)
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
		st.toolchain = runner.Toolchain{Path: []string{bin}, Mounts: []Mount{{Source: installed, Target: filepath.Join(bin, program)}}}
	}
	exit := st.run(ctx, request.Argv, timeout, limit)
	text = fmt.Sprintf("exit status %d", exit.status)
	if exit.stopped != nil {
		text = "Stopped: " + exit.stopped.Error()
	}
	return text + note + "\n" + excerpt(exit.stdout, exit.stderr), !errors.Is(exit.stopped, sandbox.ErrNotStarted), context.Cause(ctx)
}
