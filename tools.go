package needle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/needle/tools"
	"github.com/needle/needle/resolver"
)

// A Tool is a function for a model to call, in any agent framework.
type Tool struct {
	Name        string
	Description string
	// InputSchema is a JSON Schema with no references, alternatives or type unions.
	InputSchema json.RawMessage
	// ReadOnly is set for a tool that only answers. No tool writes to the worktree.
	ReadOnly bool
	// OpenWorld is set if the worker is a model, to whose provider code may be sent.
	OpenWorld bool
	// Call takes the arguments as the model wrote them, and is safe for
	// concurrent use. The model's mistakes are results; an error is a fault.
	Call func(ctx context.Context, arguments json.RawMessage) (ToolResult, error)
}

// A ToolResult is the reply to a call.
type ToolResult struct {
	// Text is for the model's context.
	Text string
	// Value is the same reply as data: a [*resolver.Result] from need_context
	// and submit_evidence, what [Needle.Affected] returns if that alone was wanted,
	// and a *change.Change from the other two. It is nil if the arguments could not be read.
	Value any
	// IsError says that the call was refused. Text tells the model what to change.
	IsError bool
}

// Tools returns the tools that put this Needle in an agent's hands:
// need_context, which is [Needle.Resolve], and submit_evidence, which is [Needle.Submit].
// With a model as the worker there are also prepare_change and verify_change. None applies a change.
func (n *Needle) Tools() []Tool {
	all := []Tool{n.needContext(), n.submitEvidence()}
	if n.changes.HasModel() {
		all = append(all, n.prepareChange(), n.verifyChange())
	}
	return all
}

// A toolFunc does a tool's work in the worktree that the call names. Its arguments are in the shape of the schema.
type toolFunc func(ctx context.Context, n *Needle, args tools.Arguments) (ToolResult, error)

// newTool returns a tool that takes a directory, besides what its schema has.
func (n *Needle) newTool(name, description string, schema json.RawMessage, run toolFunc) Tool {
	const properties, directory = `"properties":{`, `"directory":{"type":"string","description":"Your git worktree, if it is another"},`
	schema = bytes.Replace(schema, []byte(properties), []byte(properties+directory), 1)
	var expected tools.Schema
	_ = json.Unmarshal(schema, &expected) // the schema is this module's own
	return Tool{
		Name: name, Description: strings.TrimSpace(description), InputSchema: schema, OpenWorld: n.changes.HasModel(),
		Call: func(ctx context.Context, raw json.RawMessage) (ToolResult, error) {
			args, err := expected.Read(raw)
			if err != nil {
				return ToolResult{Text: expected.Refusal(err), IsError: true}, nil
			}
			result, err := n.callInDirectory(ctx, run, args)
			if bad, ok := errors.AsType[tools.BadArguments](err); ok {
				return ToolResult{Text: expected.Refusal(bad), IsError: true}, nil
			}
			return result, err
		},
	}
}

// callInDirectory runs a tool in the worktree that contains its directory, which the reply names unless it is the first.
func (n *Needle) callInDirectory(ctx context.Context, run toolFunc, args tools.Arguments) (_ ToolResult, err error) {
	if value, given := args["directory"]; given {
		delete(args, "directory")
		dir, ok := value.(string)
		if !ok {
			return ToolResult{}, tools.BadArguments{Err: errors.New(`"directory" must be one path`)}
		}
		if n, err = n.Worktree(ctx, dir); err != nil {
			return ToolResult{}, tools.BadArguments{Err: fmt.Errorf(`"directory": %w`, err)}
		}
	}
	answer, err := run(ctx, n, args)
	if err != nil || n == n.worktrees.first {
		return answer, err
	}
	answer.Text = "worktree: " + display.Text(n.Root()) + "\n" + answer.Text
	if result, ok := answer.Value.(*resolver.Result); ok {
		result = new(*result)
		result.Worktree, result.View, answer.Value = n.Root(), answer.Text, result
	}
	return answer, nil
}
