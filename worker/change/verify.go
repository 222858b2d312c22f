package change

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/command"
)

// Verify runs a change's tests where that is allowed, and has the model judge
// its patch in a conversation of its own. It never repairs.
//
// Only a change that is [Prepared] or [Inconclusive] is judged. Any other is
// returned as it is, so asking again cannot draw another verdict.
func (d *Desk) Verify(ctx context.Context, id string) (*Change, error) {
	if d.model == nil {
		return nil, ErrNoModel
	}
	return d.alone(ctx, id, func(c *Change) error {
		if c.State != Prepared && c.State != State(Inconclusive) {
			return nil
		}
		v := &verifier{change: c}
		switch err := d.examine(ctx, v); {
		case err == nil:
			c.conclude(v.review)
		case errors.Is(err, snapshot.ErrChanged) && v.review.Verdict == "":
			c.conclude(review{Verdict: Inconclusive, Findings: c.Findings})
			c.Refusal, c.Reason = patch.Drift, drifted
		default:
			// A fault is no verdict, but what was already seen against the patch counts.
			if v.review.Verdict == Rejected || v.review.Verdict == Repairable {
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
		role := worker.Role{
			Instructions: verifierInstructions, Prompt: verifierPrompt(c), Tools: v.tools,
			Conclude: func(ctx context.Context, s *worker.Session) error { return s.Checkout.Verify(ctx) },
		}
		role.Scope.Tests, opts.Runs = plans(c.Tests), v
		return d.perform(ctx, c, patched, role, opts, func() claim.Outcome { return claim.Accepted })
	})
}

func (d *Desk) runTests(ctx context.Context, c *Change, patched *snapshot.Snapshot) error {
	opts := d.opts.Supervision
	if opts.Commands == nil || len(plans(c.Tests)) == 0 {
		return nil
	}
	if opts.Progress != nil {
		opts.Progress("running the change's tests, where that is allowed")
	}
	runs, err := opts.Commands.RunTests(ctx, patched, d.opts.Repository, plans(c.Tests))
	if err != nil {
		return err
	}
	if c.observe(runs); slices.ContainsFunc(runs, command.Cancelled) {
		return errors.New("the verification was cancelled at a request for approval")
	}
	if _, failed := c.testThatIs(claim.Failed); failed {
		return d.save(ctx, c) // now, so that killing the process does not give the test another draw
	}
	return nil
}

// conclude gives the revision its verdict: the model's, unless what Needle saw overrules it.
func (c *Change) conclude(r review) {
	c.Verdict, c.Findings, c.Refusal, c.Reason = r.Verdict, r.Findings, "", ""
	if failed, ok := c.testThatIs(claim.Failed); ok && r.Verdict != Rejected {
		c.Verdict, c.Reason = Repairable, "a test was seen to fail: "+failed.outcome()
	} else if broken, ok := c.testThatIs(claim.Inconclusive); ok && r.Verdict == Verified {
		c.Verdict, c.Reason = Inconclusive, "a test was tried, and gave no result: "+broken.outcome()
	}
	if c.Verdict == Repairable && c.repaired() {
		c.Verdict, c.Reason = Rejected, strings.TrimPrefix(c.Reason+"; the one repair has been used", "; ")
	}
	c.State = State(c.Verdict)
}
