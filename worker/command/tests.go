package command

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/runner"
	"github.com/needle/needle/snapshot"
)

// RunTests runs validated plans in a checkout that it makes and removes, and
// returns one run for each. A test that is not allowed stays [claim.Located].
func (r *Runner) RunTests(ctx context.Context, snap *snapshot.Snapshot, repository string, plans []claim.TestPlan) (runs []claim.TestRun, err error) {
	s := r.Begin(nil, Scope{Repository: repository, Route: string(claim.TestsRoute)})
	s.testsLeft = len(plans)
	s.checkOut = func() (*snapshot.Checkout, error) { return snap.Checkout(ctx, r.opts.RunsDir) }
	defer func() {
		if s.checkout != nil {
			err = errors.Join(err, s.checkout.Close())
		}
	}()
	for _, plan := range plans {
		run, err := s.runTest(ctx, plan)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (s *Session) runTest(ctx context.Context, plan claim.TestPlan) (claim.TestRun, error) {
	request := approval.ForTest(plan)
	request.Protocol = "needle"
	if len(plan.Argv) == 0 {
		request.Class, request.Why = approval.Forbidden, "its plan has no command"
	}
	ruling, err := s.decide(ctx, request)
	if err != nil {
		return claim.TestRun{}, err
	}
	if decided := ruling.Request(); decided.Decision != approval.Accept {
		return claim.TestRun{Plan: plan, Status: claim.Located, Reason: refusal(decided)}, nil
	}
	run, _, err := s.test(ctx, ruling, plan)
	return run, err
}

// Cancelled reports whether a test was not run because a person asked for the work to end.
func Cancelled(run claim.TestRun) bool {
	return run.Status == claim.Located && run.Reason == cancelled
}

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
	if s.checkout.HasCredentials() {
		return s.attemptWithCredentials(ctx, tests, run)
	}
	return s.attempt(ctx, tests, run, forTest)
}

// attempt runs a test once, and gives an inconclusive run its result.
func (s *Session) attempt(ctx context.Context, tests runner.Runner, run claim.TestRun, use purpose) (claim.TestRun, string, error) {
	plan := run.Plan
	st, err := s.stage(ctx, plan.Cwd, approval.Disposable, use)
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
