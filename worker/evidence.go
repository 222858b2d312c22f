package worker

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/worker/command"
)

//go:embed evidence.txt
var evidenceInstructions string

// maxHolders is how many possible primaries a prompt names.
const maxHolders = 3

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

// An inquiry is the evidence role: it judges what a model submits for one task.
type inquiry struct {
	task    Task
	certify Certify

	outcome claim.Outcome
	reason  string
	repairs int
}

func findEvidence(ctx context.Context, m Model, task Task, opts *Options, certify Certify) (claim.Attempt, error) {
	q := &inquiry{task: task, certify: certify}
	attempt, err := Perform(ctx, m, task.Snapshot, Role{
		Instructions: evidenceInstructions, Prompt: task.prompt(), Tools: q.tools,
		Scope: command.Scope{Repository: task.Repository, Route: string(task.Need.Route), Tests: task.Tests},
	}, opts)
	if attempt.Repairs = q.repairs; err == nil {
		attempt.Outcome, attempt.Reason, attempt.Fallback = q.outcome, q.reason, q.outcome != claim.Accepted
	}
	return attempt, err
}

func (q *inquiry) tools(s *Session) []Tool {
	schema := claim.ProposalSchema(false, slices.DeleteFunc(claim.Predicates(), func(p claim.Predicate) bool { return !q.task.Wants(p) })...)
	return []Tool{{"submit", "Give your answer.", terse(schema), func(ctx context.Context, call Call) (string, error) {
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

// terse drops from a schema what the instructions say in fewer bytes. Both are paid for with every request.
func terse(schema json.RawMessage) json.RawMessage {
	var root map[string]any
	_ = json.Unmarshal(schema, &root) // it is Needle's own
	var strip func(node any)
	strip = func(node any) {
		object, _ := node.(map[string]any)
		delete(object, "description")
		delete(object, "absent")
		for _, child := range object {
			strip(child)
		}
	}
	strip(root)
	schema, _ = json.Marshal(root)
	return schema
}

// judge validates the whole of a proposal, including any part that was not asked for.
func (q *inquiry) judge(ctx context.Context, s *Session, p claim.Proposal) {
	p.Subject, p.World = q.task.Need.Subject, q.task.Need.World
	offered := p.Need().Obligations
	useful := slices.ContainsFunc(offered, func(o claim.Obligation) bool { return q.task.Wants(o.Predicate) })
	var err error
	switch {
	case useful:
		err = q.certify(ctx, s.Checkout.Snapshot(), p)
	case len(p.Gaps) > 0:
		q.outcome, q.reason = claim.Declined, fmt.Sprintf("the model found nothing, and says (unverified): %q", clip(p.Gaps[0], claim.MaxNote))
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

// prompt gives a model the task, and all that is known which could shorten it.
func (t Task) prompt() string {
	lines := []string{t.Instruction()}
	if t.Need.Constraint != "" {
		lines = append(lines, fmt.Sprintf("The answer must meet this constraint: %q", t.Need.Constraint))
	}
	if world, err := json.Marshal(t.Need.World); err == nil && len(world) > len("{}") {
		lines = append(lines, "Build: "+string(world))
	}
	holders := cmp.Or(t.Identity, &certificate.Identity{}).Holders
	for _, h := range holders[:min(len(holders), maxHolders)] {
		lines = append(lines, fmt.Sprintf("Possible primary: %q, line %d", h.Ref.String(), h.Line))
	}
	for _, covered := range t.Covered {
		lines = append(lines, "Covered: "+citations(covered))
	}
	for _, test := range t.Tests {
		lines = append(lines, fmt.Sprintf("Declared test, which need not be run: %q in %q", test.Argv, test.Cwd))
	}
	for _, lead := range t.Leads {
		lines = append(lines, fmt.Sprintf("Unverified lead, stale because %s: %s", lead.Reason, citations(lead.Proposal)))
	}
	if t.Refused != nil {
		lines = append(lines, fmt.Sprintf("Rejected because %s: %s", t.Refused.Reason, citations(t.Refused.Proposal)))
	}
	return strings.Join(lines, "\n")
}

// citations spells a proposal as submit takes it.
func citations(p claim.Proposal) string {
	text, _ := json.Marshal(struct { // it holds only strings and numbers
		Locations []claim.Citation     `json:"locations,omitempty"`
		Flow      []claim.Citation     `json:"flow,omitempty"`
		Tests     []claim.TestCitation `json:"tests,omitempty"`
	}{p.Locations, p.Flow, p.Tests})
	return string(text)
}
