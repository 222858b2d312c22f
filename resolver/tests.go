package resolver

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/resolver/testruns"
	"github.com/needle/needle/internal/worker/runner"
)

var testsPresentation = presentation{status: claim.Located, further: "further tests", listed: true}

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
		if e.Status == claim.Located && (e.Reason == "" || run.Status.Conclusive()) && run.Plan.Cwd == e.Cwd && slices.Equal(run.Plan.Argv, e.Argv) {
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

func (r *Result) lacksTest(test claim.Lead) bool {
	return !slices.ContainsFunc(r.Evidence, func(e Evidence) bool {
		return e.Type == claim.FocusedTests && e.Path == test.Path && (e.StartLine == test.StartLine || e.Symbol == test.Symbol && slices.Equal(e.Argv, test.Argv))
	})
}

// tests counts the proved tests that are not stored, or lists them, and gives the tests that only reach the subject as leads.
func (r *reply) tests() error {
	d, asked := r.d, r.wants(claim.FocusedTests)
	all, err := r.gate.Checker.Index.Tests(r.ctx, d.Snap, d.Identity.Subject, d.Need.World)
	if err != nil {
		return err
	}
	if !asked {
		r.stored(claim.FocusedTests)
	}
	shown := r.count(claim.FocusedTests)
	proved, leads := lists.Filter(all.Proved, r.lacksTest), lists.Filter(all.Leads, r.lacksTest)
	// A test that is not stored satisfies no obligation.
	if asked && shown == 0 {
		proved, leads = nil, slices.Concat(proved, leads)
	}
	room := max(0, r.roomFor(fewTests*bit(!asked))-shown)
	accepted, refused, err := r.gate.Checker.AcceptedTests(r.ctx, d.Snap, d.Identity.Subject, d.Need.World, proved, room)
	if err != nil {
		return err
	}
	leads = prepend(refused, leads)
	for _, test := range accepted {
		e := evidenceOf(test, claim.FocusedTests)
		e.Role, e.Status = "", claim.Located
		r.Evidence, shown = append(r.Evidence, e), shown+1
	}
	r.omit("tests", len(proved)-len(accepted)-len(refused))
	if !asked {
		r.addLeads(leads[:len(leads)*bit(shown < fewTests)], max(0, fewTests-shown))
		return nil
	}
	r.addLeads(leads, r.roomFor(fewTestLeads))
	for _, command := range all.Commands {
		command.Argv = slices.Clone(command.Argv)
		r.Commands = append(r.Commands, command)
	}
	return nil
}

// tests writes those that are not stored, and says how many there are in all.
func (v *viewer) tests(more []Evidence) {
	all := v.count(claim.FocusedTests)
	follows := all > len(more) && v.route != claim.ContextRoute
	shown := v.fill(len(more), v.share(70), func(i int) { v.evidence(more[i], i > 0 || follows) })
	v.rest(all-len(more)+shown, all+v.Omitted["tests"], "tests", "tests --all, or a larger budget, lists more")
	v.fill(len(v.Commands), v.share(30), func(i int) {
		v.line("to run many of them at once, in ", v.Commands[i].Cwd, ": ", command(v.Commands[i].Argv))
	})
}

// runTests runs the tests that a decision serves, and decides again, since the files may have changed meanwhile.
func (r *Standard) runTests(ctx context.Context, d *gate.Decision) (*gate.Decision, *testruns.Outcome, error) {
	if d.Need.All {
		if err := r.addAllTests(ctx, d); err != nil {
			return nil, nil, err
		}
	}
	ran, err := r.tests.Run(ctx, d)
	if err != nil || ran.Runs == nil {
		return d, ran, err
	}
	now, err := r.gate.Decide(ctx, d.Need, nil)
	if err != nil || now.Snap.ID() == d.Snap.ID() {
		return d, ran, err
	}
	now.WorkerRuns = d.WorkerRuns
	return now, ran, nil
}

// addAllTests adds to a decision the other tests that are proved, so that they are run too.
func (r *Standard) addAllTests(ctx context.Context, d *gate.Decision) error {
	if !d.Identity.Known() || d.Refused() {
		return nil
	}
	all, err := r.gate.Checker.Index.Tests(ctx, d.Snap, d.Identity.Subject, d.Need.World)
	if err != nil {
		return err
	}
	var served Result
	served.add(d.Plan.Offers...)
	for _, test := range lists.Filter(all.Proved, served.lacksTest) {
		cited := claim.TestCitation{Path: test.Path, Name: test.Symbol, Line: test.StartLine}
		offers, err := r.gate.Derive(ctx, d, claim.Proposal{Tests: []claim.TestCitation{cited}}, claim.FocusedTests)
		if err != nil {
			return err
		}
		d.Plan.Offers = append(d.Plan.Offers, offers...)
	}
	return nil
}

// addRuns gives each test its status on this snapshot, and says whether all of them ran.
func (r *reply) addRuns() error {
	defer r.localize(r.gate.Tree.Root())
	runs, err := r.resolver.tests.Known(r.ctx, r.d, r.ran)
	if err != nil || len(runs) == 0 && r.ran == nil {
		return err
	}
	var notRun *Evidence
	for i := range r.Evidence {
		if e := &r.Evidence[i]; e.Type == claim.FocusedTests {
			if e.takeStatus(runs); notRun == nil && !e.Status.Conclusive() {
				notRun = e
			}
		}
	}
	switch {
	case r.ran == nil:
	case len(testruns.Plans(r.d)) == 0 || r.d.Advisory:
		r.Missing = append(r.Missing, Executed)
	case notRun == nil:
		r.Satisfied = append(r.Satisfied, Executed)
	default:
		r.lackRun(notRun, r.ran.Obstacle)
	}
	return nil
}
