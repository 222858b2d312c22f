package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/installed"
	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/internal/worker/sandbox"
)

// RunTests runs validated plans on a snapshot of the user's worktree, in a checkout that it makes and removes,
// and returns one run for each. A test that is not allowed stays [claim.Located]. What is built is kept for later runs.
func (r *Runner) RunTests(ctx context.Context, snap *snapshot.Snapshot, repository string, plans []claim.TestPlan) ([]claim.TestRun, error) {
	return r.RunOwn(ctx, snap, Scope{Repository: repository, Route: string(claim.TestsRoute), Tests: plans})
}

// RunOwn is [Runner.RunTests] for the tests of a scope.
func (r *Runner) RunOwn(ctx context.Context, snap *snapshot.Snapshot, scope Scope) ([]claim.TestRun, error) {
	s := r.Begin(nil, scope)
	s.keepsBuilds = true
	return s.runDeclared(ctx, snap)
}

// RunPatched is like [Runner.RunOwn], for source that is not the user's. Nothing that is built is kept.
func (r *Runner) RunPatched(ctx context.Context, snap *snapshot.Snapshot, scope Scope) ([]claim.TestRun, error) {
	return r.Begin(nil, scope).runDeclared(ctx, snap)
}

// runDeclared gets a decision on each test, and then runs the allowed tests of each package together.
func (s *Session) runDeclared(ctx context.Context, snap *snapshot.Snapshot) (runs []claim.TestRun, err error) {
	s.testsLeft = len(s.scope.Tests)
	s.checkOut = func() (*snapshot.Checkout, error) { return snap.Checkout(ctx, s.runner.opts.RunsDir) }
	defer func() {
		if s.checkout != nil {
			err = errors.Join(err, s.checkout.Close())
		}
	}()
	runs = make([]claim.TestRun, len(s.scope.Tests))
	var batches [][]*claim.TestRun
	for i, plan := range s.scope.Tests {
		if runs[i], err = s.allow(ctx, plan); err != nil {
			return nil, err
		}
		if runs[i].Status == claim.Located {
			continue
		}
		if at := slices.IndexFunc(batches, func(batch []*claim.TestRun) bool { return together(batch[0].Plan, plan) }); at >= 0 {
			batches[at] = append(batches[at], &runs[i])
		} else {
			batches = append(batches, []*claim.TestRun{&runs[i]})
		}
	}
	for _, batch := range batches {
		if s.cancelled {
			for _, run := range batch {
				run.Status, run.Reason = claim.Located, cancelled
			}
		} else if _, err := s.test(ctx, batch...); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func together(a, b claim.TestPlan) bool {
	tests, err := runner.Named(a.Runner)
	return err == nil && a.Runner == b.Runner && a.Cwd == b.Cwd && tests.Together(a.Argv, b.Argv)
}

// allow returns a run that is [claim.Inconclusive] so far, or [claim.Located] if it may not be made.
func (s *Session) allow(ctx context.Context, plan claim.TestPlan) (claim.TestRun, error) {
	request := permit.ForTest(plan)
	request.Protocol = "needle"
	if len(plan.Argv) == 0 {
		request.Class, request.Why = approval.Forbidden, "its plan has no command"
	}
	result, err := s.decide(ctx, request)
	if err != nil {
		return claim.TestRun{}, err
	}
	if decided := result.Request(); decided.Decision != approval.Accept {
		return claim.TestRun{Plan: plan, Status: claim.Located, Reason: refusal(decided)}, nil
	}
	return claim.TestRun{Plan: plan, Status: claim.Inconclusive}, result.Use(request.Payload)
}

// Cancelled reports whether a test was not run because a person asked for the work to end.
func Cancelled(run claim.TestRun) bool {
	return run.Status == claim.Located && run.Reason == cancelled
}

// A batch is allowed tests that one command can run.
type batch struct {
	runner runner.Runner
	// source is the content of the checkout.
	source *snapshot.Snapshot
	runs   []*claim.TestRun
}

// test runs one batch, fills in its results, and returns what was printed.
func (s *Session) test(ctx context.Context, runs ...*claim.TestRun) (output string, err error) {
	source, err := s.source(ctx)
	if err != nil {
		return "", err
	}
	tests, setupErr := runner.Named(runs[0].Plan.Runner)
	if setupErr == nil {
		setupErr = s.runner.probe(ctx)
	}
	for _, run := range runs {
		if run.Started = time.Now(); source.ID() == s.checkout.Snapshot().ID() {
			run.Snapshot = source.ID()
		}
	}
	b := batch{tests, source, runs}
	switch {
	case setupErr != nil:
		b.explain(setupErr.Error())
		return "", context.Cause(ctx)
	case s.checkout.HasCredentials():
		return s.runWithCredentials(ctx, b)
	default:
		return s.runBatch(ctx, b, forTest)
	}
}

func (b batch) explain(reason string) {
	for _, run := range b.runs {
		run.Reason = reason
	}
}

// runBatch runs a batch, and then reruns by itself each test that another's crash or timeout left without a result.
func (s *Session) runBatch(ctx context.Context, b batch, use purpose) (output string, err error) {
	output, again, err := s.runOnce(ctx, b, use)
	for i := 0; i < len(again) && err == nil; i++ {
		b.runs = again[i : i+1]
		_, _, err = s.runOnce(ctx, b, use)
	}
	return output, err
}

// runOnce runs one command.
func (s *Session) runOnce(ctx context.Context, b batch, use purpose) (output string, again []*claim.TestRun, err error) {
	at, err := s.runner.takeSlot(s.scope.Repository)
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, s.runner.release(at, s.keepsBuilds)) }()
	st, err := s.stage(ctx, at.dir, b.runs[0].Plan.Cwd, approval.Disposable, use)
	if err != nil {
		return "", nil, err
	}
	defer st.remove()
	if setupErr := st.equip(ctx, b.runner); setupErr != nil {
		b.explain(setupErr.Error())
		return "", nil, context.Cause(ctx)
	}
	save, err := s.restoreBuilds(st, at, b, use)
	if err != nil {
		return "", nil, err
	}
	tools, dependencies := stamp(st.toolchain.Files), fingerprints(st.toolchain.Dependencies)
	ran := runner.Run{Site: st.Site, Started: time.Now()}
	for _, run := range b.runs {
		ran.Plans = append(ran.Plans, run.Plan.Argv)
	}
	exit := st.run(ctx, b.runner.Reporting(st.Site, b.runner.Join(ran.Plans)), s.runner.opts.Timeout, runner.MaxReport)
	ran.Status, ran.Stdout, ran.Stderr = exit.status, exit.stdout, exit.stderr
	judged := b.runner.Judge(ran)
	tools = append(tools, stamp(st.hostPaths(judged.Libraries))...)
	if exit.stopped == nil {
		save()
	}
	for i, run := range b.runs {
		run.Toolchain, run.Dependencies, run.Duration = tools, dependencies, time.Since(run.Started)
		switch tested := judged.Results[i]; {
		case len(b.runs) > 1 && (tested.Again || exit.stopped != nil):
			again = append(again, run)
		case exit.stopped != nil:
			run.Reason = "the test did not finish: " + exit.stopped.Error()
		default:
			record(run, st.attributeCrash(ctx, b.runner, run.Plan, tested))
		}
	}
	return st.Relative(excerpt(exit.stderr, judged.Output)), again, context.Cause(ctx)
}

// attributeCrash finds out whether a test caused a crash that its runner did not explain.
func (st *stage) attributeCrash(ctx context.Context, r runner.Runner, plan claim.TestPlan, tested runner.TestResult) runner.TestResult {
	control := r.Control(plan.Argv)
	if tested.Crash == "" || control == nil {
		return tested
	}
	exit := st.run(ctx, r.Reporting(st.Site, control), st.opts.Timeout, runner.MaxReport)
	if exit.stopped != nil {
		return tested
	}
	ran := runner.Run{Site: st.Site, Plans: [][]string{control}, Status: exit.status, Stdout: exit.stdout, Stderr: exit.stderr}
	return tested.Given(r.Judge(ran).Results[0])
}

// restoreBuilds gives a stage what earlier runs built. The function that it returns saves what this one adds outside the mounted caches.
func (s *Session) restoreBuilds(st *stage, at *slot, b batch, use purpose) (save func(), err error) {
	if len(st.toolchain.Caches)+len(st.toolchain.Outputs) == 0 {
		return func() {}, nil
	}
	c, err := s.cacheFor(at, use, b.runner.Name)
	if err == nil {
		save, err = c.restoreOutputs(st, b.source.ID())
	}
	if err != nil {
		return nil, err
	}
	return save, errors.Join(st.mountCaches(c), c.restoreTimes(st.Tree, b.source))
}

func record(run *claim.TestRun, tested runner.TestResult) {
	run.Reason, run.Skipped, run.FailedTests = tested.Reason, tested.Skipped, tested.FailedTests[:min(len(tested.FailedTests), limits.MaxFailedTests)]
	if run.Failure = tested.Failure; tested.Passed {
		run.Status = claim.Passed
	} else if tested.Failed {
		run.Status = claim.Failed
	}
}

// source returns the content of the checkout, which a session's own tools may have edited.
func (s *Session) source(ctx context.Context) (_ *snapshot.Snapshot, err error) {
	if s.checkOut == nil {
		return s.checkout.Edited(ctx)
	}
	if s.checkout == nil {
		if s.checkout, err = s.checkOut(); err != nil {
			return nil, err
		}
	}
	return s.checkout.Snapshot(), nil
}

// hostPaths maps paths in the sandbox to the mounted files on this machine, each with the folder of its version.
func (st *stage) hostPaths(files []string) (sources []string) {
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		for _, m := range st.toolchain.Mounts {
			if rest, ok := sandbox.Below(m.Target, file); ok {
				// Gradle puts a new build of a version beside the old, each in a folder of its own.
				source := filepath.Join(m.Source, rest)
				sources = append(sources, source, filepath.Dir(filepath.Dir(source)))
			}
		}
	}
	return sources
}

func stamp(files []string) (tools []claim.Tool) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			tools = append(tools, claim.Tool{Path: file, Size: info.Size(), Modified: info.ModTime().UnixNano()})
		}
	}
	return tools
}

func fingerprints(folders []string) (found []claim.Installed) {
	for _, path := range folders {
		found = append(found, claim.Installed{Path: path, Fingerprint: installed.Fingerprint(path)})
	}
	return found
}

// runWithCredentials runs a batch in a repository that tracks credential
// files. A test may need them as fixtures, and may also print them in any
// encoding. So its status comes from a run that has them, and every word about
// it from one that does not.
func (s *Session) runWithCredentials(ctx context.Context, b batch) (output string, err error) {
	if _, err := s.runBatch(ctx, b, forTestWithCredentials); err != nil {
		return "", err
	}
	var notPassed, without []*claim.TestRun
	for _, run := range b.runs {
		if run.Reason, run.Failure, run.FailedTests = "the test ran and passed", nil, nil; run.Status != claim.Passed {
			notPassed, without = append(notPassed, run), append(without, &claim.TestRun{Plan: run.Plan, Status: claim.Inconclusive})
		}
	}
	if b.runs = without; without == nil {
		return "(its output is withheld, as the repository tracks credential files)", nil
	}
	output, err = s.runBatch(ctx, b, forTest)
	const withheld = "output is shown only from a run without the tracked credential files"
	for i, run := range notPassed {
		if other := without[i]; other.Status == run.Status {
			run.Reason, run.Failure, run.FailedTests = other.Reason+" ("+withheld+")", other.Failure, other.FailedTests
		} else {
			run.Reason = fmt.Sprintf("%s, and that one was %s: %s", withheld, other.Status, other.Reason)
		}
	}
	return output, err
}
