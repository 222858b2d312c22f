// Package testruns runs the tests that a decision serves, and recalls the earlier runs that still count.
package testruns

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/internal/worker/installed"
	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/store"
)

// A RunFunc runs validated plans on an exact snapshot, and returns one run for each, in order.
type RunFunc = func(ctx context.Context, snap *public.Snapshot, repository string, plans []claim.TestPlan) ([]claim.TestRun, error)

// Runs has the runs of one repository.
type Runs struct {
	repository string
	// Either of these may be nil.
	run   RunFunc
	store store.Runs
	// packages has the fingerprints of installed dependencies.
	packages installed.Index
}

// An Outcome is what came of asking for a decision's tests to be run.
type Outcome struct {
	Runs []claim.TestRun
	// Obstacle says why a test has no run that counts, if it has none.
	Obstacle string
}

// New returns the runs that a function makes and a store keeps. Either may be nil.
func New(repository string, run RunFunc, kept store.Runs) *Runs {
	return &Runs{repository: repository, run: run, store: kept}
}

// Run runs the tests that a decision serves, if it can, and keeps what came of it.
func (t *Runs) Run(ctx context.Context, d *gate.Decision) (*Outcome, error) {
	plans := Plans(d)
	switch {
	case len(plans) == 0:
		return &Outcome{}, nil
	case !onHost(d):
		return &Outcome{Obstacle: "tests for " + d.Need.World.String() + " cannot run on this machine"}, nil
	case d.Need.CacheOnly:
		return &Outcome{Obstacle: "only stored evidence was asked for"}, nil
	case t.run == nil:
		return &Outcome{Obstacle: "nothing is set up to run tests"}, nil
	}
	runs, err := t.run(ctx, public.Of(d.Snap), t.repository, plans)
	if err == nil && t.store != nil {
		err = t.store.PutRuns(ctx, t.repository, runs)
	}
	return &Outcome{Runs: runs, Obstacle: "the code was edited while the tests ran; ask again"}, err
}

func onHost(d *gate.Decision) bool {
	return d.Need.World.OS == runtime.GOOS && d.Need.World.Arch == runtime.GOARCH
}

// Plans returns the plans of the tests that are served, in the order of the evidence.
func Plans(d *gate.Decision) (plans []claim.TestPlan) {
	for _, o := range d.Plan.Offers {
		if artifact := &o.Certificate.Artifact; artifact.Type == claim.FocusedTests {
			plans = slices.Grow(plans, len(artifact.Parts))
			for i := range artifact.Parts {
				if o.Serves(i) {
					plans = append(plans, artifact.Parts[i].Plan)
				}
			}
		}
	}
	return plans
}

// Known returns the runs of a decision's tests that count now. Those that this call made, if any, come first.
func (t *Runs) Known(ctx context.Context, d *gate.Decision, ran *Outcome) (runs []claim.TestRun, _ error) {
	plans := Plans(d)
	if len(plans) == 0 || !onHost(d) {
		return nil, nil
	}
	if ran != nil {
		runs = lists.Filter(ran.Runs, func(run claim.TestRun) bool { return run.Status == claim.Located || run.Snapshot == d.Snap.ID() })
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
		if run.Snapshot != d.Snap.ID() {
			continue
		}
		if last != nil && slices.Equal(run.Toolchain, last.Toolchain) && slices.Equal(run.Dependencies, last.Dependencies) || t.intact(run) {
			runs, last = append(runs, run), &stored[i]
		}
	}
	return runs, err
}

// intact reports whether all that a run used outside the snapshot is as it was.
func (t *Runs) intact(run claim.TestRun) bool {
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
