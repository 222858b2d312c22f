package needle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/lists"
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
	tools := []Tool{n.needContext(), n.submitEvidence()}
	if n.changes.HasModel() {
		tools = append(tools, n.prepareChange(), n.verifyChange())
	}
	return tools
}

// A toolFunc does a tool's work in the worktree that the call names. Its arguments are in the shape of the schema.
type toolFunc func(ctx context.Context, n *Needle, args arguments) (ToolResult, error)

// newTool returns a tool that takes a directory, besides what its schema has.
func (n *Needle) newTool(name, description string, schema json.RawMessage, run toolFunc) Tool {
	const properties, directory = `"properties":{`, `"directory":{"type":"string","description":"Your git worktree, if it is another"},`
	schema = bytes.Replace(schema, []byte(properties), []byte(properties+directory), 1)
	var expected shape
	_ = json.Unmarshal(schema, &expected) // the schema is this module's own
	return Tool{
		Name: name, Description: strings.TrimSpace(description), InputSchema: schema, OpenWorld: n.changes.HasModel(),
		Call: func(ctx context.Context, raw json.RawMessage) (ToolResult, error) {
			args, err := expected.read(raw)
			if err != nil {
				return expected.refuse(err), nil
			}
			result, err := n.callInDirectory(ctx, run, args)
			if bad, ok := errors.AsType[badArguments](err); ok {
				return expected.refuse(bad), nil
			}
			return result, err
		},
	}
}

// callInDirectory runs a tool in the worktree that holds its directory, which the reply names unless it is the first.
func (n *Needle) callInDirectory(ctx context.Context, run toolFunc, args arguments) (_ ToolResult, err error) {
	if value, given := args["directory"]; given {
		delete(args, "directory")
		dir, ok := value.(string)
		if !ok {
			return ToolResult{}, badArguments{errors.New(`"directory" must be one path`)}
		}
		if n, err = n.Worktree(ctx, dir); err != nil {
			return ToolResult{}, badArguments{fmt.Errorf(`"directory": %w`, err)}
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

// badArguments marks an error as the model's mistake, and not a fault.
type badArguments struct{ error }

// refuse tells the model what is wrong with a call.
func (s *shape) refuse(err error) ToolResult {
	// A message may quote a huge argument. The advice is at its two ends.
	const most = 300
	text := strings.TrimPrefix(err.Error(), "json: ")
	if len(text) > 2*most {
		text = strings.ToValidUTF8(text[:most]+"…"+text[len(text)-most:], "")
	}
	fields := lists.Join(slices.Sorted(maps.Keys(s.Properties)))
	return ToolResult{Text: "Bad arguments: " + display.Text(text) + "\nThe tool takes: " + fields, IsError: true}
}

// reply returns a result with what the model should do next, if anything.
func reply(result *resolver.Result, next string) ToolResult {
	if next != "" {
		result = new(*result)
		result.Pending = append(slices.Clip(result.Pending), next)
		result.View += "\nnext: " + next
	}
	return ToolResult{Text: result.View, Value: result}
}
