package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
)

type object = map[string]any

// Say ends the model's turn with a message.
func Say(text string) Step {
	return func(w http.ResponseWriter, _ *http.Request, r Request) {
		r.reply(w, object{"content": text}, "stop",
			object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}})
	}
}

// Call calls a tool. The arguments are sent as they are, JSON or not.
func Call(tool, arguments string) Step {
	return func(w http.ResponseWriter, _ *http.Request, r Request) {
		id := fmt.Sprint("call", r.Replies)
		calls := []object{{"id": id, "type": "function", "function": object{"name": tool, "arguments": arguments}}}
		r.reply(w, object{"tool_calls": calls}, "tool_calls", object{"type": "function_call", "call_id": id, "name": tool, "arguments": arguments})
	}
}

// Custom calls one of Codex's free-form tools, such as exec or apply_patch.
func Custom(tool, input string) Step {
	return func(w http.ResponseWriter, _ *http.Request, r Request) {
		r.reply(w, nil, "", object{"type": "custom_tool_call", "call_id": fmt.Sprint("call", r.Replies), "name": tool, "input": input})
	}
}

// Exec calls a tool as Codex's code-mode models do.
func Exec(tool, arguments string) Step {
	return Custom("exec", fmt.Sprintf("text(await tools.%s(%s))", tool, arguments))
}

// reply sends a message for Chat Completions, or an item for Responses.
func (r Request) reply(w http.ResponseWriter, message object, finish string, item object) {
	if !r.responses {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{
			"id": "reply", "choices": []object{{"message": message, "finish_reason": finish}},
			"usage": object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": Tokens},
		})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": Tokens}
	for _, event := range []object{
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "reply", "usage": usage}},
	} {
		data, _ := json.Marshal(event) // it holds only strings and numbers
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// read finds the conversation so far in the body.
func (r *Request) read() error {
	type entry struct {
		Role, Type      string
		Content, Output json.RawMessage
	}
	var body struct{ Messages, Input []entry }
	err := json.Unmarshal([]byte(r.Body), &body)
	for _, e := range append(body.Messages, body.Input...) {
		switch {
		case e.Role == "assistant" || e.Type == "function_call" || e.Type == "custom_tool_call":
			r.Replies++
		case e.Role == "tool":
			r.Results = append(r.Results, text(e.Content))
		case e.Output != nil:
			r.Results = append(r.Results, text(e.Output))
		}
	}
	return err
}

// text reads a string, or joins a list of parts.
func text(content json.RawMessage) (joined string) {
	var parts []struct{ Text string }
	if json.Unmarshal(content, &parts) != nil {
		_ = json.Unmarshal(content, &joined)
	}
	for _, part := range parts {
		joined += part.Text
	}
	return joined
}
