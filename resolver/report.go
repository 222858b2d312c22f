package resolver

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/excerpt"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/resolver/testruns"
)

func newResult(subject claim.Subject, resolution Resolution, reason string) *Result {
	return &Result{Resolution: resolution, Reason: reason, Subject: subject, Satisfied: []string{}, Missing: []string{}, Evidence: []Evidence{}}
}

// refusal returns a result that serves nothing.
func refusal(need claim.Need, resolution Resolution, reason string) *Result {
	result := newResult(need.Subject, resolution, reason)
	result.Missing = evidence.Names(need.Obligations)
	result.View = result.view(maxView)
	return result
}

// viewLimit returns the size of the view of a name's result.
func viewLimit(q gate.Request) int {
	switch need := q.Need; {
	case need.Budget > 0:
		return need.Budget - limits.ViewSlack
	case need.All:
		return math.MaxInt32
	case q.Uses || need.Route == claim.ContextRoute:
		return limits.DefaultBudget - limits.ViewSlack
	default:
		return maxView
	}
}

func (r *Result) addOffer(o *gate.Offer) {
	c, id := o.Certificate, ""
	if o.Stored() {
		id = o.Artifact.Short()
	}
	for i, part := range c.Artifact.Parts {
		if !o.Serves(i) {
			continue
		}
		at := o.Verdict.Anchors[i]
		e := Evidence{
			ID: id, Type: c.Artifact.Type, Role: part.Role, Via: part.Via, Caveat: at.Caveat,
			Path: at.Path, StartLine: at.Start, EndLine: at.End, Symbol: at.Symbol, Line: at.Line, Excerpt: slices.Clone(at.Excerpt),
			Argv: slices.Clone(part.Plan.Argv), Cwd: part.Plan.Cwd, Status: presentations[c.Artifact.Type].status,
		}
		if i < len(c.Notes) {
			e.Note = c.Notes[i]
		}
		r.Evidence = append(r.Evidence, e)
	}
	r.OtherWriters, r.OtherReaders = appendLines(r.OtherWriters, o.Verdict.OtherWriters), appendLines(r.OtherReaders, o.Verdict.OtherReaders)
	if o.Parts == nil {
		r.Absent = lists.AppendNew(r.Absent, c.Artifact.Absent...)
	}
	r.Gaps = lists.AppendNew(r.Gaps, c.Gaps...)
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

// A call is one request on its way to a result.
type call struct {
	gate.Request
	d *gate.Decision
	// submitted is set if the need is that of a proposal which has just been kept.
	submitted bool
	// ran is set if the tests were to be run too.
	ran *testruns.Outcome
	// proof and shown are what the result came to cite, for the counters.
	proof certificate.ProofID
	shown []certificate.FindingID
}

// report returns a call's result, and decides again if a file is edited as that is read from it.
func (r *Standard) report(ctx context.Context, c *call) (*Result, error) {
	for tries := 1; ; tries++ {
		more := reply{call: *c, ctx: ctx, resolver: r, gate: r.gate, text: excerpt.Reader{Snap: c.d.Snap}, limit: viewLimit(c.Request)}
		err := more.build()
		if err == nil {
			*c = more.call
			return more.Result, nil
		} else if !gate.ShouldRetry(err, tries) {
			return nil, err
		}
		now, err := r.gate.Decide(ctx, c.d.Need, nil)
		if err != nil {
			return nil, err
		}
		now.WorkerRuns, c.d = c.d.WorkerRuns, now
	}
}

// build makes the result, and stores its proof.
func (r *reply) build() error {
	d := r.d
	r.Result = resultOf(d)
	if r.kept = r.submitted; r.Uses && (!d.Identity.Known() || d.Refused()) {
		r.Missing = append(r.Missing, string(claim.Uses))
	}
	proved := len(r.Satisfied) > 0
	if err := r.complete(); err != nil {
		return err
	}
	if err := r.addRuns(); err != nil {
		return err
	}
	if proved {
		proof := d.Proof(r.gate.Repository())
		r.proof = proof.ID()
		r.Proof = r.proof.Short()
		if err := r.gate.Store.PutProof(r.ctx, proof); err != nil {
			return err
		}
	} else if d.Resolution == gate.Miss || d.Resolution == gate.Stale {
		if err := addRelated(r.ctx, r.gate, d, r.Result); err != nil {
			return err
		}
	}
	r.View = r.view(r.limit)
	return nil
}

// resultOf returns what a decision serves from the store, and what it leaves missing.
func resultOf(d *gate.Decision) *Result {
	result := newResult(cmp.Or(d.Identity.Subject, d.Need.Subject), Resolution(d.Resolution), d.Reason)
	result.WorkerRuns, result.route = d.WorkerRuns, d.Need.Route
	result.Candidates, result.Conflicts, result.Shadow = slices.Clone(d.Identity.Candidates), d.Conflicts, Resolution(d.Shadow)
	for i, o := range d.Need.Obligations {
		if d.Plan.Satisfied&(1<<i) != 0 && !d.Advisory {
			result.Satisfied = append(result.Satisfied, o.String())
			continue
		}
		result.Missing = append(result.Missing, o.String())
		if d.Identity.Known() && d.Conflicts == nil && !d.Advisory {
			result.Pending = append(result.Pending, fmt.Sprintf("%s of %s: find it in the code, then submit it", o, d.Need.Subject))
		}
	}
	if d.Need.Constraint != "" && (!d.Answered || d.Advisory) {
		result.Missing = append(result.Missing, Constraint)
		result.Pending = append(result.Pending, "constraint: check it against the code yourself")
	}
	result.add(d.Plan.Offers...)
	return result
}

// add copies the evidence of offers, so that the caller shares nothing with the caches.
func (r *Result) add(offers ...*gate.Offer) {
	for _, o := range offers {
		r.addOffer(o)
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
