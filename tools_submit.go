package needle

import (
	"context"
	_ "embed"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/resolver"
)

//go:embed tools_submit.txt
var submitEvidenceDescription string

func (n *Needle) submitEvidence() Tool {
	return n.newTool("submit_evidence", submitEvidenceDescription, evidence.ProposalSchema(true), func(ctx context.Context, n *Needle, args arguments) (ToolResult, error) {
		if err := args.nestSubject(); err != nil {
			return ToolResult{}, badArguments{err}
		}
		proposal, err := claim.ReadProposal(args.json())
		if err != nil {
			return ToolResult{}, badArguments{err}
		}
		result, err := n.Submit(ctx, proposal)
		if err != nil {
			return ToolResult{}, err
		}
		answer := reply(result, afterSubmit(result))
		answer.IsError = !result.Kept()
		return answer, nil
	})
}

func afterSubmit(result *resolver.Result) string {
	switch result.Resolution {
	case resolver.Rejected:
		return "nothing was stored: mend or drop what failed, and submit the whole proposal once more"
	case resolver.Ambiguous:
		return "nothing was stored: submit it again with one of the candidates as the subject's name"
	default:
		return ""
	}
}
