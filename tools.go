package needle

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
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
	// Call takes the arguments as the model wrote them, and is safe for
	// concurrent use. The model's mistakes are results; an error is a fault.
	Call func(ctx context.Context, arguments json.RawMessage) (ToolResult, error)
}

// A ToolResult is the reply to a call.
type ToolResult struct {
	// Text is for the model's context.
	Text string
	// Value is the same reply as data: a [*resolver.Result] from need_context
	// and submit_evidence, and a *change.Change from the other two. It is nil
	// if the arguments could not be read.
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

// newTool returns a tool that gives run its arguments in the shape of the schema.
func newTool(name, description string, schema json.RawMessage, run func(context.Context, arguments) (ToolResult, error)) Tool {
	var expected shape
	_ = json.Unmarshal(schema, &expected) // the schema is this module's own
	return Tool{
		Name: name, Description: strings.TrimSpace(description), InputSchema: schema,
		Call: func(ctx context.Context, raw json.RawMessage) (ToolResult, error) {
			args, err := expected.read(raw)
			if err != nil {
				return expected.refuse(err), nil
			}
			result, err := run(ctx, args)
			if bad, ok := errors.AsType[badArguments](err); ok {
				return expected.refuse(bad), nil
			}
			return result, err
		},
	}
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
	fields := claim.Join(slices.Sorted(maps.Keys(s.Properties)))
	return ToolResult{Text: "Bad arguments: " + display.Text(text) + "\nThe tool takes: " + fields, IsError: true}
}

// reply returns a result with what the model should do next, if anything. The
// advice is in both forms, since some clients show a model only the data.
func reply(result *resolver.Result, next string) ToolResult {
	if next != "" {
		result = new(*result)
		result.Pending = append(slices.Clip(result.Pending), next)
		result.View += "\nnext: " + next
	}
	return ToolResult{Text: result.View, Value: result}
}
