package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/change"
)

// Verify runs a change's tests where that is allowed, and has the model judge
// its patch in a conversation of its own. It never repairs.
//
// Only a change that is [change.Prepared] or [change.Inconclusive] is judged. Any other is
// returned as it is, so asking again cannot give another verdict.
func (w *Workflow) Verify(ctx context.Context, id string) (*change.Change, error) {
	if w.model == nil {
		return nil, change.ErrNoModel
	}
	return w.withLock(ctx, id, func(c *revision) error {
		if c.State != change.Prepared && c.State != change.Inconclusive {
			return nil
		}
		v := &verifier{change: c}
		switch err := w.runReview(ctx, v); {
		case err == nil:
			c.conclude(v.review)
		case errors.Is(err, snapshot.ErrChanged) && v.review.Verdict == "":
			c.conclude(review{Verdict: change.Inconclusive, Findings: c.Findings})
			c.Refusal, c.Reason = patch.Drift, driftReason
		default:
			// A fault is no verdict, but what was already seen against the patch counts.
			if v.review.Verdict == change.Rejected || v.review.Verdict == change.Repairable {
				c.conclude(v.review)
			}
			return errors.Join(err, w.save(ctx, c))
		}
		return w.save(ctx, c)
	})
}

// runReview makes the patched source, runs the tests on it, and asks the model.
func (w *Workflow) runReview(ctx context.Context, v *verifier) error {
	c, opts := v.change, w.opts.Supervision
	base, err := w.base(ctx, c)
	if err != nil {
		return err
	}
	return w.withPatched(ctx, base, c.patch, func(patched *snapshot.Snapshot) error {
		if err := w.runTests(ctx, c, patched); err != nil {
			return err
		}
		if err := w.runOnBase(ctx, v, base); err != nil {
			return err
		}
		role := worker.Role{
			Instructions: verifierInstructions, Prompt: verifierPrompt(c), Tools: v.tools, Tests: plans(c.Tests),
			Conclude: func(ctx context.Context, s *worker.Session) error { return s.Checkout.Verify(ctx) },
		}
		opts.Runs = v
		if err := w.perform(ctx, c, patched, role, opts, func() claim.Outcome { return claim.Accepted }); err != nil {
			return err
		}
		return w.runOnBase(ctx, v, base) // the model may have run a test too
	})
}

func (w *Workflow) runTests(ctx context.Context, c *revision, patched *snapshot.Snapshot) error {
	runs, err := w.run(ctx, c, patched, c.Tests, "running the change's tests, where that is allowed")
	if c.recordRuns(runs); err != nil {
		return err
	}
	if _, failed := c.testAgainst(claim.Failed); failed {
		return w.save(ctx, c) // now, so that killing the process does not give a flaky test another chance
	}
	return nil
}

// runOnBase runs the tests that count against the patch once more without it, to see whether it is to blame.
func (w *Workflow) runOnBase(ctx context.Context, v *verifier, base *snapshot.Snapshot) error {
	c := v.change
	toCompare := slices.DeleteFunc(slices.Clone(c.Tests), func(t change.Test) bool { return !needsBaseRun(t) || slices.Contains(v.compared, t.ID()) })
	runs, err := w.run(ctx, c, base, toCompare, "running without the patch the tests that did not pass")
	for _, run := range runs {
		v.compared = append(v.compared, run.Plan.ID())
		for i, t := range c.Tests {
			if t.ID() == run.Plan.ID() && sameOnBase(t, run) {
				c.Tests[i].Before = run.Status
			}
		}
	}
	return err
}

// run returns the runs that were made even if a person cancelled the rest.
func (w *Workflow) run(ctx context.Context, c *revision, snap *snapshot.Snapshot, tests []change.Test, progress string) ([]claim.TestRun, error) {
	opts := w.opts.Supervision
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
	runs, err := run(ctx, snap, command.Scope{Repository: w.opts.Repository, Route: route, Task: c.Task, Change: c.ID, Tests: plans(tests)})
	if slices.ContainsFunc(runs, command.Cancelled) {
		err = errors.New("the verification was cancelled at a request for approval")
	}
	return runs, err
}

// conclude gives the revision its verdict: the model's, unless what Needle saw overrules it.
func (c *revision) conclude(r review) {
	c.Verdict, c.Findings, c.Refusal, c.Reason = r.Verdict, r.Findings, "", ""
	if failed, ok := c.testAgainst(claim.Failed); ok && r.Verdict != change.Rejected {
		c.Verdict, c.Reason = change.Repairable, "a test failed: "+failed.String()
	} else if broken, ok := c.testAgainst(claim.Inconclusive); ok && r.Verdict == change.Verified {
		c.Verdict, c.Reason = change.Inconclusive, "a test gave no result: "+broken.String()
	}
	if c.Verdict == change.Repairable && c.repaired() {
		c.Verdict, c.Reason = change.Rejected, strings.TrimPrefix(c.Reason+"; the one repair has been used", "; ")
	}
	c.State = c.Verdict
}

const reviewSchema = `{"type":"object","properties":{"verdict":{"type":"string","enum":["verified","rejected","repairable","inconclusive"]},` +
	`"findings":{"type":"array","items":{"type":"string"}}},"required":["verdict","findings"]}`

const maxFindings = 32

type review struct {
	Verdict  change.State
	Findings texts
}

// A verifier is the role that judges a patch. It has no tool that writes.
type verifier struct {
	change *revision
	review review
	// compared has the tests that were tried without the patch.
	compared []claim.PlanID
}

func (v *verifier) tools(s *worker.Session) []worker.Tool {
	return []worker.Tool{worker.NewTool("submit", "Give your verdict.", reviewSchema, func(_ context.Context, _ worker.Call, r review) (string, error) {
		verdicts := []change.State{change.Verified, change.Rejected, change.Repairable, change.Inconclusive}
		if r.Verdict = change.State(strings.ToLower(strings.TrimSpace(string(r.Verdict)))); !slices.Contains(verdicts, r.Verdict) {
			return "", fmt.Errorf("the verdict must be one of %s", lists.Join(verdicts))
		}
		v.review.Verdict = r.Verdict
		for _, finding := range r.Findings[:min(len(r.Findings), maxFindings)] {
			v.review.Findings = append(v.review.Findings, clip(finding))
		}
		s.Finish()
		return "That is all. Stop here.", nil
	})}
}

// PutRuns records the tests that the model runs.
func (v *verifier) PutRuns(_ context.Context, _ string, runs []claim.TestRun) error {
	v.change.recordRuns(runs)
	return nil
}
