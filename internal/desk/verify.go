package desk

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/worker/change"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/command"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker"
)

// Verify runs a change's tests where that is allowed, and has the model judge
// its patch in a conversation of its own. It never repairs.
//
// Only a change that is [change.Prepared] or [change.Inconclusive] is judged. Any other is
// returned as it is, so asking again cannot draw another verdict.
func (d *Desk) Verify(ctx context.Context, id string) (*change.Change, error) {
	if d.model == nil {
		return nil, change.ErrNoModel
	}
	return d.alone(ctx, id, func(c *revision) error {
		if c.State != change.Prepared && c.State != change.Inconclusive {
			return nil
		}
		v := &verifier{change: c}
		switch err := d.examine(ctx, v); {
		case err == nil:
			c.conclude(v.review)
		case errors.Is(err, snapshot.ErrChanged) && v.review.Verdict == "":
			c.conclude(review{Verdict: change.Inconclusive, Findings: c.Findings})
			c.Refusal, c.Reason = patch.Drift, drifted
		default:
			// A fault is no verdict, but what was already seen against the patch counts.
			if v.review.Verdict == change.Rejected || v.review.Verdict == change.Repairable {
				c.conclude(v.review)
			}
			return errors.Join(err, d.save(ctx, c))
		}
		return d.save(ctx, c)
	})
}

// examine makes the patched source, runs the tests on it, and asks the model.
func (d *Desk) examine(ctx context.Context, v *verifier) error {
	c, opts := v.change, d.opts.Supervision
	base, err := d.base(ctx, c)
	if err != nil {
		return err
	}
	return d.withPatched(ctx, base, c.patch, func(patched *snapshot.Snapshot) error {
		if err := d.runTests(ctx, c, patched); err != nil {
			return err
		}
		if err := d.runOnBase(ctx, v, base); err != nil {
			return err
		}
		role := worker.Role{
			Instructions: verifierInstructions, Prompt: verifierPrompt(c), Tools: v.tools, Tests: plans(c.Tests),
			Conclude: func(ctx context.Context, s *worker.Session) error { return s.Checkout.Verify(ctx) },
		}
		opts.Runs = v
		if err := d.perform(ctx, c, patched, role, opts, func() claim.Outcome { return claim.Accepted }); err != nil {
			return err
		}
		return d.runOnBase(ctx, v, base) // the model may have run a test too
	})
}

func (d *Desk) runTests(ctx context.Context, c *revision, patched *snapshot.Snapshot) error {
	runs, err := d.run(ctx, c, patched, c.Tests, "running the change's tests, where that is allowed")
	if c.observe(runs); err != nil {
		return err
	}
	if _, failed := c.testAgainst(claim.Failed); failed {
		return d.save(ctx, c) // now, so that killing the process does not give the test another draw
	}
	return nil
}

// runOnBase runs without the patch the tests that speak against it, unless that has been tried.
func (d *Desk) runOnBase(ctx context.Context, v *verifier, base *snapshot.Snapshot) error {
	c := v.change
	suspects := slices.DeleteFunc(slices.Clone(c.Tests), func(t change.Test) bool { return !suspect(t) || slices.Contains(v.compared, t.ID()) })
	runs, err := d.run(ctx, c, base, suspects, "running without the patch the tests that did not pass")
	for _, run := range runs {
		v.compared = append(v.compared, run.Plan.ID())
		for i, t := range c.Tests {
			if t.ID() == run.Plan.ID() && matches(t, run) {
				c.Tests[i].Before = run.Status
			}
		}
	}
	return err
}

// run returns the runs that were made even if a person cancelled the rest.
func (d *Desk) run(ctx context.Context, c *revision, snap *snapshot.Snapshot, tests []change.Test, progress string) ([]claim.TestRun, error) {
	opts := d.opts.Supervision
	if opts.Commands == nil || len(plans(tests)) == 0 {
		return nil, nil
	}
	if opts.Progress != nil {
		opts.Progress(progress)
	}
	run := opts.Commands.RunPatched
	if snap.ID() == c.base {
		run = opts.Commands.RunOwn
	}
	runs, err := run(ctx, snap, command.Scope{Repository: d.opts.Repository, Route: route, Task: c.Task, Change: c.ID, Tests: plans(tests)})
	if slices.ContainsFunc(runs, command.Cancelled) {
		err = errors.New("the verification was cancelled at a request for approval")
	}
	return runs, err
}

// conclude gives the revision its verdict: the model's, unless what Needle saw overrules it.
func (c *revision) conclude(r review) {
	c.Verdict, c.Findings, c.Refusal, c.Reason = r.Verdict, r.Findings, "", ""
	if failed, ok := c.testAgainst(claim.Failed); ok && r.Verdict != change.Rejected {
		c.Verdict, c.Reason = change.Repairable, "a test was seen to fail: "+failed.String()
	} else if broken, ok := c.testAgainst(claim.Inconclusive); ok && r.Verdict == change.Verified {
		c.Verdict, c.Reason = change.Inconclusive, "a test was tried, and gave no result: "+broken.String()
	}
	if c.Verdict == change.Repairable && c.repaired() {
		c.Verdict, c.Reason = change.Rejected, strings.TrimPrefix(c.Reason+"; the one repair has been used", "; ")
	}
	c.State = c.Verdict
}
