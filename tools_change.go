package needle

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/needle/needle/store"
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

	// maxToolDiff is the largest diff that is put in a model's context.
	maxToolDiff = 16 << 10
)

func (n *Needle) prepareChange() Tool {
	return n.newTool("prepare_change", prepareChangeDescription, json.RawMessage(prepareChangeSchema), func(ctx context.Context, n *Needle, args arguments) (ToolResult, error) {
		var request change.Request
		if err := args.decode(&request); err != nil {
			return ToolResult{}, badArguments{err}
		}
		c, err := n.PrepareChange(ctx, request)
		return changeReply(c, true, err)
	})
}

func (n *Needle) verifyChange() Tool {
	return n.newTool("verify_change", verifyChangeDescription, json.RawMessage(verifyChangeSchema), func(ctx context.Context, n *Needle, args arguments) (ToolResult, error) {
		var asked struct {
			ID     string `json:"id"`
			Repair bool   `json:"repair"`
		}
		if err := args.decode(&asked); err != nil {
			return ToolResult{}, badArguments{err}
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

// changeReply shows the diff only if it is new to the caller, and small.
func changeReply(c *change.Change, newDiff bool, err error) (ToolResult, error) {
	if errors.Is(err, change.ErrBadRequest) || errors.Is(err, change.ErrNotFound) || errors.Is(err, store.ErrAmbiguousID) {
		err = badArguments{err}
	}
	if err != nil {
		return ToolResult{}, err
	}
	next := "next: " + afterChange(c)
	if newDiff && len(c.Diff) > maxToolDiff {
		next = fmt.Sprintf("The diff has %d bytes, and is left out: 'needle change show %s' prints it.\n\n%s", len(c.Diff), c.ID, next)
	}
	if !newDiff || len(c.Diff) > maxToolDiff {
		c.Diff = ""
	}
	return ToolResult{Text: strings.Join(append(c.View(), "", next), "\n"), Value: c, IsError: c.State == change.Refused}, nil
}

func afterChange(c *change.Change) string {
	if len(c.Conflicts) > 0 {
		return "a file of the patch has been edited since: prepare the change anew"
	} else if c.Outdated {
		return "tell the user to run 'needle change refresh " + c.ID + "', then call verify_change again"
	}
	switch c.State {
	case change.Prepared:
		return "call verify_change with this id"
	case change.Verified:
		return "leave the repository as it is, and tell the user to apply the change in 'needle serve'"
	case change.Repairable:
		return "call verify_change with repair set to true"
	case change.Inconclusive:
		return "mend the cause, and call verify_change again"
	case change.Applied:
		return "nothing: the user has applied it"
	default:
		return "this change is over: prepare another, with a task and scopes that allow for the above"
	}
}
