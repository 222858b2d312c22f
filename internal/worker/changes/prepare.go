package changes

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/change"
)

// Prepare has the model write a patch in a checkout of the worktree as it is
// now. The change is stored, as [change.Prepared] or [change.Refused]. No patch is ever reused.
func (w *Workflow) Prepare(ctx context.Context, request change.Request) (*change.Change, error) {
	request, err := normalize(request, w.tree.Root())
	if err != nil {
		return nil, err
	}
	if w.model == nil {
		return nil, change.ErrNoModel
	}
	base, err := w.tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var id [6]byte
	_, _ = rand.Read(id[:]) // it never fails
	c := &revision{Change: change.Change{ID: hex.EncodeToString(id[:]), Revision: 1, Request: request}}
	scopes, err := parseScopes(base, request.Scopes)
	if refusal, ok := errors.AsType[*patch.Refusal](err); ok {
		c.refuse(refusal)
		c.Reason, err = "the scope "+c.Reason, nil
	} else if err == nil {
		c.Scopes = scopes
		err = w.write(ctx, c, base)
	}
	if errors.Is(err, snapshot.ErrChanged) {
		return nil, editedMeanwhile(err)
	}
	if err == nil {
		err = w.save(ctx, c)
	}
	return exported(c, err)
}

// Repair has the model answer the findings on a [change.Repairable] change. That makes
// a new revision, which is [change.Prepared] or [change.Refused]. A change has one repair.
func (w *Workflow) Repair(ctx context.Context, id string) (*change.Change, error) {
	if w.model == nil {
		return nil, change.ErrNoModel
	}
	return w.withLock(ctx, id, func(c *revision) error {
		if c.State != change.Repairable {
			return badf("revision %d of change %s is %s, and only a repairable one can be repaired", c.Revision, c.ID, c.State)
		}
		base, err := w.base(ctx, c)
		if err == nil {
			err = w.write(ctx, c, base)
		}
		if errors.Is(err, snapshot.ErrChanged) {
			// The repair is not used up, so this is not stored.
			c.Refusal, c.Reason = patch.Drift, driftReason
			return nil
		}
		if err != nil {
			return err
		}
		return w.save(ctx, c)
	})
}

// write runs the patch worker's conversation, and makes c its result. If c has a patch, that is being repaired.
func (w *Workflow) write(ctx context.Context, c *revision, base *snapshot.Snapshot) error {
	evidence, err := w.evidence(ctx, c)
	if err != nil {
		return err
	}
	p := &patcher{scopes: c.Scopes, earlier: c.patch, refusedEdits: map[string]*patch.Refusal{}}
	var tests []change.Test
	var leftOut int
	role := worker.Role{
		Instructions: patcherInstructions, Prompt: patcherPrompt(c, evidence), Tests: plans(evidence.Tests),
		Tools: func(s *worker.Session) []worker.Tool { return p.begin(ctx, s) },
		Conclude: func(ctx context.Context, s *worker.Session) error {
			if p.refusal != nil {
				return nil
			}
			patched, err := s.Checkout.Edited(ctx)
			if err == nil {
				tests, leftOut, err = w.testsOf(ctx, patched, p.admitted, evidence.Tests)
			}
			return err
		},
	}
	if err := w.perform(ctx, c, base, role, w.opts.Supervision, p.outcome); err != nil {
		return err
	}
	if c.patch != nil {
		*c = revision{Change: change.Change{
			ID: c.ID, Revision: c.Revision + 1, Refreshes: c.Refreshes, Request: c.Request,
			Repaired: c.problems(), Tokens: c.Tokens, Created: c.Created, Serial: c.Serial,
		}}
	}
	if c.Summary, c.Worker = p.summary, worker.Describe(w.model); p.refusal != nil {
		c.refuse(p.refusal)
		return nil
	}
	c.prepared(p.admitted, base, tests, leftOut)
	return nil
}

// evidence returns what is certified about a change's request, after the tests that it has
// already. Each later revision must pass those too, even if their evidence is gone.
func (w *Workflow) evidence(ctx context.Context, c *revision) (evidence Briefing, err error) {
	if w.opts.Evidence != nil {
		evidence, err = w.opts.Evidence(ctx, c.Request)
	}
	earlier := slices.DeleteFunc(slices.Clone(c.Tests), func(t change.Test) bool { return t.Source != change.Certified })
	evidence.Tests = append(earlier, evidence.Tests...)
	return evidence, err
}

func (c *revision) prepared(p *patchset.Patch, base *snapshot.Snapshot, tests []change.Test, leftOut int) {
	c.State, c.Files, c.Diff, c.Tests, c.TestsLeftOut = change.Prepared, p.Paths(), p.Diff, tests, leftOut
	c.patch, c.base, c.manifest = p, p.Base, manifestOf(base)
}

func (c *revision) refuse(refusal *patch.Refusal) {
	c.State, c.Files, c.Refusal, c.Reason = change.Refused, []string{}, refusal.Reason, refusal.Error()
}

// problems lists what a repair has to answer.
func (c *revision) problems() []string {
	problems := slices.Clone(c.Findings)
	for _, t := range c.Tests {
		if countsAgainst(t, claim.Failed) || countsAgainst(t, claim.Inconclusive) {
			problems = append(problems, strings.Join(append([]string{t.String()}, t.Failure...), "\n  "))
		}
	}
	return problems
}
