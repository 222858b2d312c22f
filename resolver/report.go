package resolver

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
)

func newResult(subject claim.Subject, resolution Resolution, reason string) *Result {
	return &Result{Resolution: resolution, Reason: reason, Subject: subject, Satisfied: []string{}, Missing: []string{}, Evidence: []Evidence{}}
}

// refusal returns a result that serves nothing.
func refusal(need claim.Need, resolution Resolution, reason string) *Result {
	result := newResult(need.Subject, resolution, reason)
	result.Missing = names(need.Obligations)
	result.View = result.view(maxView)
	return result
}

// reply reports a decision, and decides again if a file is edited as the reply is read from it.
func (r *Standard) reply(ctx context.Context, q request, d *decision) (*Result, error) {
	for tries := 1; ; tries++ {
		result, err := r.result(ctx, q, d)
		if !changedUnder(err, tries) {
			return result, err
		}
		now, err := r.decide(ctx, d.need, nil)
		if err != nil {
			return nil, err
		}
		now.workerRuns, now.execution = d.workerRuns, d.execution
		*d = *now
	}
}

// viewLimit returns the size of the view of a name's result.
func viewLimit(q request) int {
	switch need := q.need; {
	case need.Budget > 0:
		return need.Budget - slack
	case need.All:
		return math.MaxInt32
	case q.uses || need.Route == claim.ContextRoute:
		return limits.DefaultBudget - slack
	default:
		return maxView
	}
}

// result reports a decision, and stores its proof.
func (r *Standard) result(ctx context.Context, q request, d *decision) (*Result, error) {
	result := newResult(cmp.Or(d.identity.Subject, d.need.Subject), d.resolution, d.reason)
	result.WorkerRuns, result.route, result.kept = d.workerRuns, d.need.Route, q.submitted
	result.Candidates, result.Conflicts, result.Shadow = slices.Clone(d.identity.Candidates), d.conflicts, d.shadow
	for i, o := range d.need.Obligations {
		if d.plan.satisfied&(1<<i) != 0 && !d.advisory {
			result.Satisfied = append(result.Satisfied, o.String())
			continue
		}
		result.Missing = append(result.Missing, o.String())
		if d.identity.Known() && d.conflicts == nil && !d.advisory {
			result.Pending = append(result.Pending, fmt.Sprintf("%s of %s: find it in the code, then submit it", o, d.need.Subject))
		}
	}
	if d.need.Constraint != "" && (!d.answered || d.advisory) {
		result.Missing = append(result.Missing, Constraint)
		result.Pending = append(result.Pending, "constraint: check it against the code yourself")
	}
	for _, o := range d.plan.offers {
		result.add(o)
	}
	if q.uses && (!d.identity.Known() || d.refused()) {
		result.Missing = append(result.Missing, string(claim.Uses))
	}
	proved, limit := len(result.Satisfied) > 0, viewLimit(q)
	more := reply{Result: result, ctx: ctx, gate: r, q: q, d: d, text: excerpts{snap: d.snap}, limit: limit}
	if err := more.complete(); err != nil {
		return nil, err
	}
	if err := r.runs.addRuns(ctx, d, result); err != nil {
		return nil, err
	}
	if proved {
		proof := d.proof(r.repository)
		d.proofID = proof.ID()
		result.Proof = d.proofID.Short()
		if err := r.store.PutProof(ctx, proof); err != nil {
			return nil, err
		}
	} else if d.resolution == Miss || d.resolution == Stale {
		if err := r.addRelated(ctx, d, result); err != nil {
			return nil, err
		}
	}
	result.View = result.view(limit)
	return result, nil
}

// add copies an offer's evidence, so that the caller shares nothing with the caches.
func (r *Result) add(o *offer) {
	c, id := o.Certificate, ""
	if o.stored() {
		id = o.Artifact.Short()
	}
	for i, part := range c.Artifact.Parts {
		if !o.serves(i) {
			continue
		}
		at := o.verdict.Anchors[i]
		e := Evidence{
			ID: id, Type: c.Artifact.Type, Role: part.Role, Via: part.Via, Caveat: at.Caveat,
			Path: at.Path, StartLine: at.Start, EndLine: at.End, Symbol: at.Symbol, Line: at.Line, Excerpt: slices.Clone(at.Excerpt),
			Argv: slices.Clone(part.Plan.Argv), Cwd: part.Plan.Cwd,
		}
		if i < len(c.Notes) {
			e.Note = c.Notes[i]
		}
		if e.Type == claim.FocusedTests {
			e.Status = Located
		}
		r.Evidence = append(r.Evidence, e)
	}
	r.OtherWriters, r.OtherReaders = o.appendWriters(r.OtherWriters), appendLines(r.OtherReaders, o.verdict.OtherReaders)
	if o.parts == nil {
		r.Absent = union(r.Absent, c.Artifact.Absent)
	}
	r.Gaps = union(r.Gaps, c.Gaps)
}

func (c *candidate) appendWriters(writers []Writer) []Writer {
	return appendLines(writers, c.verdict.OtherWriters)
}

func appendLines(lines []Writer, anchors []certificate.Anchor) []Writer {
	for _, at := range anchors {
		lines = append(lines, Writer{Path: at.Path, Line: at.Line, Symbol: at.Symbol})
	}
	return lines
}

// omit counts what was cut from a list.
func (r *Result) omit(list string, count int) {
	if count <= 0 {
		return
	}
	if r.Omitted == nil {
		r.Omitted = map[string]int{}
	}
	r.Omitted[list] += count
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
