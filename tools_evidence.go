package needle

import (
	"context"
	_ "embed"

	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needle/tools"
)

var (
	//go:embed tools_need.txt
	needContextDescription string
	//go:embed tools_submit.txt
	submitEvidenceDescription string
)

func (n *Needle) needContext() Tool {
	tool := n.newTool("need_context", needContextDescription, evidence.NeedSchema(), func(ctx context.Context, n *Needle, args tools.Arguments) (ToolResult, error) {
		wanted, alone := tools.TakeAffected(args)
		if !wanted {
			return n.answerNeed(ctx, args)
		}
		affected, err := n.Affected(ctx, "", false)
		if err != nil {
			return ToolResult{}, tools.Blame(err)
		}
		if alone {
			return ToolResult{Text: affected.View(), Value: affected}, nil
		}
		answer, err := n.answerNeed(ctx, args)
		answer.Text += "\n\n" + affected.View()
		return answer, err
	})
	tool.ReadOnly = true
	return tool
}

func (n *Needle) answerNeed(ctx context.Context, args tools.Arguments) (ToolResult, error) {
	need, err := tools.ReadNeed(args, n.Root())
	if err != nil {
		return ToolResult{}, tools.BadArguments{Err: err}
	}
	result, err := n.Resolve(ctx, need)
	if err != nil {
		return ToolResult{}, err
	}
	result = tools.WithNext(result, tools.AfterNeed(need, result))
	return ToolResult{Text: result.View, Value: result}, nil
}

func (n *Needle) submitEvidence() Tool {
	return n.newTool("submit_evidence", submitEvidenceDescription, evidence.ProposalSchema(true), func(ctx context.Context, n *Needle, args tools.Arguments) (ToolResult, error) {
		proposal, err := tools.ReadProposal(args)
		if err != nil {
			return ToolResult{}, tools.BadArguments{Err: err}
		}
		result, err := n.Submit(ctx, proposal)
		if err != nil {
			return ToolResult{}, err
		}
		result = tools.WithNext(result, tools.AfterSubmit(result))
		return ToolResult{Text: result.View, Value: result, IsError: !result.Kept()}, nil
	})
}
