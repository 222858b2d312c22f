package needle

import (
	"context"
	_ "embed"
	"encoding/json"

	"github.com/needle/needle/internal/needle/tools"
	"github.com/needle/needle/worker/change"
)

var (
	//go:embed tools_change_prepare.txt
	prepareChangeDescription string
	//go:embed tools_change_verify.txt
	verifyChangeDescription string
)

const (
	prepareChangeSchema = `{"type":"object","properties":{` +
		`"task":{"type":"string","description":"What to change, and why. It must stand alone."},` +
		`"scopes":{"type":"array","items":{"type":"string"},"description":"1 to 16 files that may be changed, from the repository's root. A folder ends in a slash."},` +
		`"criteria":{"type":"array","items":{"type":"string"},"description":"Up to 8 things that must be true afterwards."}},"required":["task","scopes"]}`
	verifyChangeSchema = `{"type":"object","properties":{"id":{"type":"string","description":"From prepare_change."},` +
		`"repair":{"type":"boolean","description":"Repair a repairable change first."}},"required":["id"]}`
)

func (n *Needle) prepareChange() Tool {
	return n.newTool("prepare_change", prepareChangeDescription, json.RawMessage(prepareChangeSchema), func(ctx context.Context, n *Needle, args tools.Arguments) (ToolResult, error) {
		var request change.Request
		if err := args.Decode(&request); err != nil {
			return ToolResult{}, tools.BadArguments{Err: err}
		}
		c, err := n.PrepareChange(ctx, request)
		return changeReply(c, true, err)
	})
}

func (n *Needle) verifyChange() Tool {
	return n.newTool("verify_change", verifyChangeDescription, json.RawMessage(verifyChangeSchema), func(ctx context.Context, n *Needle, args tools.Arguments) (ToolResult, error) {
		var asked struct {
			ID     string `json:"id"`
			Repair bool   `json:"repair"`
		}
		if err := args.Decode(&asked); err != nil {
			return ToolResult{}, tools.BadArguments{Err: err}
		}
		if asked.Repair {
			if c, err := n.RepairChange(ctx, asked.ID); err != nil || c.State != change.Prepared {
				return changeReply(c, false, err)
			}
		}
		c, err := n.VerifyChange(ctx, asked.ID)
		return changeReply(c, asked.Repair, err)
	})
}

func changeReply(c *change.Change, newDiff bool, err error) (ToolResult, error) {
	if err != nil {
		return ToolResult{}, tools.Blame(err)
	}
	return ToolResult{Text: tools.ShowChange(c, newDiff), Value: c, IsError: c.State == change.Refused}, nil
}
