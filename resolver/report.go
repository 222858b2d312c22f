package resolver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
)

// refusal returns a result that serves nothing.
func refusal(need claim.Need, resolution Resolution, reason string) *Result {
	result := &Result{Resolution: resolution, Reason: reason, Subject: need.Subject,
		Satisfied: []string{}, Missing: names(need.Obligations), Evidence: []Evidence{}}
	result.View = result.view()
	return result
}

// result reports a decision, and stores its proof.
func (r *Standard) result(ctx context.Context, d *decision) (*Result, error) {
	result := &Result{
		Resolution: d.resolution, Reason: d.reason, WorkerRuns: d.workerRuns,
		Subject:   cmp.Or(d.identity.Subject, d.need.Subject),
		Satisfied: []string{}, Missing: []string{}, Evidence: []Evidence{},
		Candidates: slices.Clone(d.identity.Candidates), Conflicts: d.conflicts, Shadow: d.shadow,
	}
	for bit, o := range d.need.Obligations {
		if d.plan.satisfied&(1<<bit) != 0 && !d.advisory {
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
	if err := r.runs.addRuns(ctx, d, result); err != nil {
		return nil, err
	}
	if len(result.Satisfied) > 0 {
		proof := d.proof(r.repository)
		d.proofID = proof.ID()
		result.Proof = d.proofID.Short()
		if err := r.store.PutProof(ctx, proof); err != nil {
			return nil, err
		}
	} else if d.resolution == Miss || d.resolution == Stale {
		related, err := r.related(ctx, d)
		if err != nil {
			return nil, err
		}
		for _, subject := range related {
			result.Related, result.RelatedKinds = append(result.Related, subject.Name), append(result.RelatedKinds, subject.Kind)
		}
	}
	result.View = result.view()
	return result, nil
}

// add copies an offer's evidence, so that the caller shares nothing with the caches.
func (r *Result) add(o *offer) {
	c, id := o.Certificate, o.Artifact.Short()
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
	r.OtherWriters = o.appendWriters(r.OtherWriters)
	if o.parts == nil {
		r.Absent = union(r.Absent, c.Artifact.Absent)
	}
	r.Gaps = union(r.Gaps, c.Gaps)
}

func (c *candidate) appendWriters(writers []Writer) []Writer {
	for _, at := range c.verdict.OtherWriters {
		writers = append(writers, Writer{Path: at.Path, Line: at.Line, Symbol: at.Symbol})
	}
	return writers
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
