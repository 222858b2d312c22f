package desk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/worker/change"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
)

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

// PutRuns hears of the tests that the model runs.
func (v *verifier) PutRuns(_ context.Context, _ string, runs []claim.TestRun) error {
	v.change.observe(runs)
	return nil
}
