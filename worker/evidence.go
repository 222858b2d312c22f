package worker

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot"
)

//go:embed evidence.txt
var evidenceInstructions string

// Ask is the Work method of a [Model]. It matters only when the model is called
// directly, or wrapped in another worker. Its proposal is then validated after
// the conversation, so a repair costs a new one.
func Ask(ctx context.Context, m Model, task Task) (Report, error) {
	var report Report
	attempt, err := findEvidence(ctx, m, task, task.supervision, func(_ context.Context, _ *snapshot.Snapshot, p claim.Proposal) error {
		report.Proposal = p
		return nil
	})
	report.Usage, report.Server, report.Commands, report.Declined = attempt.Usage, attempt.Server, attempt.Commands, attempt.Reason
	return report, err
}

// An evidenceRole is the evidence role: it judges what a model submits for one task.
type evidenceRole struct {
	task    Task
	certify Certify

	outcome claim.Outcome
	reason  string
	repairs int
}

func findEvidence(ctx context.Context, m Model, task Task, opts *Options, certify Certify) (claim.Attempt, error) {
	q := &evidenceRole{task: task, certify: certify}
	attempt, err := Perform(ctx, m, task.Snapshot, Role{
		Instructions: evidenceInstructions, Prompt: task.prompt(), Tools: q.tools,
		Repository: task.Repository, Route: string(task.Need.Route), Task: task.Need.Subject.Name, Tests: task.Tests,
	}, opts)
	if attempt.Repairs = q.repairs; err == nil {
		attempt.Outcome, attempt.Reason, attempt.Fallback = q.outcome, q.reason, q.outcome != claim.Accepted
	}
	return attempt, err
}

func (q *evidenceRole) tools(s *Session) []Tool {
	schema := evidence.ProposalSchema(false, slices.DeleteFunc(evidence.Predicates(), func(p claim.Predicate) bool { return !q.task.Wants(p) })...)
	return []Tool{{"submit", "Give your answer.", withoutDescriptions(schema), func(ctx context.Context, call Call) (string, error) {
		p, err := claim.ReadProposal(bytes.NewReader(call.Arguments))
		if err != nil {
			return "", err // it has claimed nothing yet, so this does not use up the repair
		}
		first := q.outcome == ""
		if !first {
			q.repairs++
		}
		if q.judge(ctx, s, p); first && q.outcome == claim.Refused {
			s.Answered()
			s.conversation.Notify("rejected: " + q.reason)
			return "", fmt.Errorf("rejected: %s\nYou may submit once more, with the whole answer", q.reason)
		}
		s.Finish()
		return "That is all. Stop here.", nil
	}}}
}

// judge validates the whole of a proposal, including any part that was not asked for.
func (q *evidenceRole) judge(ctx context.Context, s *Session, p claim.Proposal) {
	p.Subject, p.World = q.task.Need.Subject, q.task.Need.World
	offered := evidence.NeedOf(p).Obligations
	useful := slices.ContainsFunc(offered, func(o claim.Obligation) bool { return q.task.Wants(o.Predicate) || q.task.Need.IsQuestion() })
	var err error
	switch {
	case useful:
		err = q.certify(ctx, public.Of(s.Checkout.Snapshot()), p)
	case len(p.Gaps) > 0:
		q.outcome, q.reason = claim.Declined, fmt.Sprintf("the model found nothing, and says (unverified): %q", display.Clip(p.Gaps[0], limits.MaxNote))
		return
	default:
		err = &certificate.Rejection{Reason: "it has none of what is missing. " + q.task.Instruction()}
	}
	if rejection, ok := errors.AsType[*certificate.Rejection](err); ok {
		q.outcome, q.reason = claim.Refused, rejection.Reason
	} else if q.outcome, q.reason = claim.Accepted, ""; err != nil {
		s.Fail(err)
	}
}
