package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/needle/needle"
)

// A message is one turn of a conversation. One from the model that names a tool is a call.
type message struct {
	role, text string
	tool       string
	isError    bool
}

// A model gives the next turn. A real one sends the history to a provider,
// with each tool's Name, Description and InputSchema.
type model func(ctx context.Context, history []message, tools []needle.Tool) (message, error)

const maxTurns = 10

// converse lets a model call tools until it answers.
func converse(ctx context.Context, next model, tools []needle.Tool, question string, out io.Writer) error {
	var history []message
	say := func(m message) {
		history = append(history, m)
		if m.tool != "" {
			m.role += " calls " + m.tool
		}
		fmt.Fprintf(out, "\n[%s]\n%s\n", m.role, m.text)
	}

	say(message{role: "user", text: question})
	for range maxTurns {
		turn, err := next(ctx, history, tools)
		if err != nil {
			return err
		}
		if say(turn); turn.tool == "" {
			return nil
		}
		result := needle.ToolResult{Text: "there is no tool called " + turn.tool, IsError: true}
		if i := slices.IndexFunc(tools, func(t needle.Tool) bool { return t.Name == turn.tool }); i >= 0 {
			if result, err = tools[i].Call(ctx, json.RawMessage(turn.text)); err != nil {
				return err
			}
		}
		say(message{role: "tool", text: result.Text, isError: result.IsError})
	}
	return fmt.Errorf("the model gave no answer in %d turns", maxTurns)
}
