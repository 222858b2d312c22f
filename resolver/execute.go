package resolver

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/installed"
	"github.com/needle/needle/internal/runner"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// A TestRunner runs validated plans on an exact snapshot, and returns one run for each, in order.
type TestRunner interface {
	RunTests(ctx context.Context, snap *snapshot.Snapshot, repository string, plans []claim.TestPlan) ([]claim.TestRun, error)
}

// testRuns runs the tests that a decision serves, and recalls what came of earlier runs.
type testRuns struct {
	gate       *Standard
	repository string
	// Either of these may be nil.
	runner TestRunner
	store  store.Runs
	// packages has the fingerprints of installed dependencies.
	packages installed.Index
}

// Executed is the entry in [Result.Satisfied] or [Result.Missing] for a need made by [claim.Need.Run].
const Executed = "tests (executed)"

// withoutRun takes the running of tests out of a need. No certificate covers
// it: it is a fact about one snapshot, added to tests that were found.
func withoutRun(need claim.Need) (_ claim.Need, run bool) {
	if run = slices.ContainsFunc(need.Obligations, func(o claim.Obligation) bool { return o.Facets&claim.Executed != 0 }); run {
		need.Obligations = slices.Clone(need.Obligations)
		for i := range need.Obligations {
			need.Obligations[i].Facets &^= claim.Executed
		}
	}
	return need, run
}

// An execution is what came of asking for a decision's tests to be run.
type execution struct {
	runs []claim.TestRun
	// obstacle says why none was tried.
	obstacle string
}

// execute runs the tests that a decision serves, and decides again, since the files may have changed meanwhile.
func (t *testRuns) execute(ctx context.Context, d *decision) (*decision, error) {
	plans := d.testPlans()
	switch d.execution = new(execution); {
	case len(plans) == 0:
	case !d.onHost():
		d.execution.obstacle = "tests for " + d.need.World.String() + " cannot run on this machine"
	case d.need.CacheOnly:
		d.execution.obstacle = "only stored evidence was asked for"
	case t.runner == nil:
		d.execution.obstacle = "nothing is set up to run tests"
	default:
		runs, err := t.runner.RunTests(ctx, d.snap, t.repository, plans)
		if err == nil && t.store != nil {
			err = t.store.PutRuns(ctx, t.repository, runs)
		}
		if err != nil {
			return nil, err
		}
		now, err := t.gate.decide(ctx, d.need, nil)
		if err != nil {
			return nil, err
		}
		if now.snap.ID() == d.snap.ID() {
			now = d
		}
		now.workerRuns, now.execution = d.workerRuns, &execution{runs: runs, obstacle: "the code was edited while the tests ran; ask again"}
		return now, nil
	}
	return d, nil
}

func (d *decision) onHost() bool {
	return d.need.World.OS == runtime.GOOS && d.need.World.Arch == runtime.GOARCH
}

// testPlans returns the plans of the tests that are served, in the order of the evidence.
func (d *decision) testPlans() (plans []claim.TestPlan) {
	for _, o := range d.plan.offers {
		if artifact := &o.Certificate.Artifact; artifact.Type == claim.FocusedTests {
			plans = slices.Grow(plans, len(artifact.Parts))
			for i := range artifact.Parts {
				if o.serves(i) {
					plans = append(plans, artifact.Parts[i].Plan)
				}
			}
		}
	}
	return plans
}

// addRuns gives each test of a result its status on this snapshot, and says whether all of them ran.
func (t *testRuns) addRuns(ctx context.Context, d *decision, result *Result) error {
	defer result.localize(t.gate.tree.Root())
	plans := d.testPlans()
	runs, err := t.knownRuns(ctx, d, plans)
	if err != nil || len(runs) == 0 && d.execution == nil {
		return err
	}
	var lacking *Evidence
	for i := range result.Evidence {
		if e := &result.Evidence[i]; e.Type == claim.FocusedTests {
			if e.takeStatus(runs); lacking == nil && !e.Status.Conclusive() {
				lacking = e
			}
		}
	}
	switch {
	case d.execution == nil:
	case len(plans) == 0 || d.advisory:
		result.Missing = append(result.Missing, Executed)
	case lacking == nil:
		result.Satisfied = append(result.Satisfied, Executed)
	default:
		result.lackRun(lacking, d.execution.obstacle)
	}
	return nil
}

// localize makes each test's command the one to run in this worktree.
func (r *Result) localize(root string) {
	for i := range r.Evidence {
		r.Evidence[i].Argv = runner.Local(root, r.Evidence[i].Cwd, r.Evidence[i].Argv)
	}
	for i := range r.Leads {
		r.Leads[i].Argv = runner.Local(root, r.Leads[i].Cwd, r.Leads[i].Argv)
	}
}

// takeStatus uses the first of the test's runs. One that was not allowed yields to an earlier one that really ran.
func (e *Evidence) takeStatus(runs []claim.TestRun) {
	for _, run := range runs {
		if e.Status == Located && (e.Reason == "" || run.Status.Conclusive()) && run.Plan.Cwd == e.Cwd && slices.Equal(run.Plan.Argv, e.Argv) {
			e.Status, e.Reason, e.Failure = run.Status, run.Reason, run.Failure
		}
	}
}

// lackRun reports that a test was to be run, and did not really run.
func (r *Result) lackRun(test *Evidence, obstacle string) {
	if r.Resolution.Hit() {
		r.Resolution = PartialHit
	}
	if len(r.Missing) == 0 {
		state := " was not run: "
		if test.Status == claim.Inconclusive {
			state = " is inconclusive: "
		}
		r.Reason = test.Symbol + state + cmp.Or(test.Reason, obstacle)
	}
	r.Missing, r.Pending = append(r.Missing, Executed), append(r.Pending, Executed+": run them yourself")
}

// knownRuns returns the runs that hold now, with those of this call first.
func (t *testRuns) knownRuns(ctx context.Context, d *decision, plans []claim.TestPlan) (runs []claim.TestRun, _ error) {
	if len(plans) == 0 || !d.onHost() {
		return nil, nil
	}
	if d.execution != nil {
		runs = filter(d.execution.runs, func(run claim.TestRun) bool { return run.Status == Located || run.Snapshot == d.snap.ID() })
	}
	if t.store == nil {
		return runs, nil
	}
	ids := make([]claim.PlanID, len(plans))
	for i, plan := range plans {
		ids[i] = plan.ID()
	}
	stored, err := t.store.Runs(ctx, t.repository, ids)
	var last *claim.TestRun // the tests of one subject were mostly run by one command
	runs = slices.Clip(runs)
	for i, run := range stored {
		if run.Snapshot != d.snap.ID() {
			continue
		}
		if last != nil && slices.Equal(run.Toolchain, last.Toolchain) && slices.Equal(run.Dependencies, last.Dependencies) || t.intact(run) {
			runs, last = append(runs, run), &stored[i]
		}
	}
	return runs, err
}

// intact reports whether all that a run used outside the snapshot is as it was.
func (t *testRuns) intact(run claim.TestRun) bool {
	if run.Dependencies == nil && run.Status.Conclusive() {
		if tests, err := runner.Named(run.Plan.Runner); err == nil && tests.Installs {
			return false // the first release did not record them
		}
	}
	return !slices.ContainsFunc(run.Toolchain, replaced) &&
		!slices.ContainsFunc(run.Dependencies, func(d claim.Installed) bool { return t.packages.Fingerprint(d.Path) != d.Fingerprint })
}

func replaced(tool claim.Tool) bool {
	info, err := os.Stat(tool.Path)
	return err != nil || info.Size() != tool.Size || info.ModTime().UnixNano() != tool.Modified
}
