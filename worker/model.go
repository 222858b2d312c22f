package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// A Model is a [Worker] that can take any role in a conversation. It only
// relays messages: the supervisor supplies the prompt, the tools and the budgets.
type Model interface {
	Worker
	// Converse returns when the conversation is over, or the model has stopped
	// with nothing to be reminded of. It leaves no process running, or returns [ErrLeftBehind].
	Converse(ctx context.Context, c *Conversation) error
}

// ErrLeftBehind means that a process or a folder could not be shown to be gone. It fails the task.
var ErrLeftBehind = errors.New("the cleanup could not be verified")

// A Tool is something that a model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
	// Use returns the reply. An error is shown to the model, which may try again.
	Use func(ctx context.Context, call Call) (string, error)
}

// A Call is one use of a tool.
type Call struct {
	Tool string
	// Arguments is what the model wrote. A [Tool] is given only a JSON object.
	Arguments []byte
	// Protocol, Thread, Turn and Item say where the call came from, for the record of an approval.
	Protocol, Thread, Turn, Item string
}

// NewTool returns a tool whose arguments are decoded into an A.
func NewTool[A any](name, description, schema string, use func(context.Context, Call, A) (string, error)) Tool {
	return Tool{name, description, json.RawMessage(schema), func(ctx context.Context, call Call) (string, error) {
		var arguments A
		err := json.Unmarshal(call.Arguments, &arguments)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		if err != nil {
			return "", err
		}
		return use(ctx, call, arguments)
	}}
}
