// Package chat is the worker for any model behind an OpenAI-compatible Chat
// Completions API, hosted or local. The model must be able to call tools.
//
// It has no default address and follows no redirect. Of the environment it reads
// only HTTP_PROXY, HTTPS_PROXY and NO_PROXY, and it never uses a proxy for loopback.
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/internal/endpoint"
)

// Options says which model to ask.
type Options struct {
	// BaseURL is what precedes /chat/completions, such as http://localhost:11434/v1. It is required.
	BaseURL string
	// Model is required.
	Model string
	// APIKey may be empty, for a server that needs none.
	APIKey string
	// Reasoning is the effort of a model that has the setting, such as "low".
	Reasoning string
}

// model implements [worker.Model].
type model struct {
	opts    Options
	address *url.URL
}

// New returns a worker. It contacts nobody until it has a task.
func New(opts Options) (worker.Model, error) {
	if opts.BaseURL == "" || opts.Model == "" {
		return nil, errors.New("the chat worker has no default address or model: give it a base URL and a model")
	}
	address, err := endpoint.ParseAddress(opts.BaseURL)
	if err != nil {
		return nil, err
	}
	return &model{opts, address}, nil
}

// Describe names the model and its host.
func (w *model) Describe() worker.Description {
	return worker.Description{
		Profile: claim.Profile{Worker: "chat", Model: w.opts.Model, Reasoning: w.opts.Reasoning, Provider: w.address.Host}, BaseURL: w.address.String(),
	}
}

// Check says where a task would go. It contacts nobody.
func (w *model) Check(context.Context) (string, error) {
	key := "an API key"
	if w.opts.APIKey == "" {
		key = "no key"
	}
	return fmt.Sprintf("%s at %s, with %s; it was not contacted", w.opts.Model, w.address, key), nil
}

// Work looks for evidence. See [worker.Ask].
func (w *model) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	return worker.Ask(ctx, w, task)
}

// errSlowReply ends a request that has had its share of the task's time.
var errSlowReply = errors.New("one reply of the model took half of the task's time")

// Converse asks the model again and again, with the replies to its calls.
func (w *model) Converse(ctx context.Context, c *worker.Conversation) error {
	c.Conceal(w.opts.APIKey)
	provider := w.connect(c.Notify)
	defer provider.client.CloseIdleConnections()
	// The task is in the system message, since Ollama drops the oldest of the others when its context is full.
	r := request{Model: w.opts.Model, Reasoning: w.opts.Reasoning, Messages: []object{
		message("system", c.Instructions+"\n\n"+c.Prompt()), message("user", "Do the task."),
	}}
	for _, t := range c.Tools {
		r.Tools = append(r.Tools, tool{"function", function{t.Name, t.Description, t.Schema}})
	}
	// A reply is bounded in time, since providers refuse each other's names and sizes for a limit in tokens.
	replyTimeout := time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		replyTimeout = time.Until(deadline) / 2
	}
	for failures := 0; !c.Over(); {
		reply, advice, err := next(ctx, c, provider, r, replyTimeout)
		if err != nil {
			if failures++; advice == "" || failures > 1 {
				return err
			}
			c.Notify("asking again: " + err.Error())
			r.Messages = append(r.Messages, message("user", advice))
			continue
		}
		failures = 0
		more := respond(ctx, c, reply, len(r.Messages))
		if more == nil {
			break
		}
		r.Messages = append(r.Messages, more...)
	}
	return nil
}

// next returns the model's next message. With an error comes what to tell the model, if that could help.
func next(ctx context.Context, c *worker.Conversation, p *provider, r request, timeout time.Duration) (reply object, advice string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlowReply)
	defer cancel()
	completion, usage, err := p.complete(ctx, r)
	c.Spend(usage)
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errSlowReply):
		return nil, "Your reply took too long and was dropped. Make one short call.", errSlowReply
	case err != nil:
		return nil, "", err
	case len(completion.Choices) == 0:
		return nil, "Go on.", errors.New("the provider's reply was empty: it had no choices")
	}
	switch choice := completion.Choices[0]; {
	case choice.FinishReason == "length": // any call in it may be incomplete, so none is made
		return nil, "Your reply was cut off at the length limit. Make one short call.",
			errors.New("the model's reply was cut off at its length limit (finish_reason \"length\"); it may need a larger context")
	case choice.FinishReason == "content_filter":
		return nil, "", errors.New("the provider's content filter withheld the reply")
	case choice.Message.text("refusal") != "":
		return nil, "", fmt.Errorf("the model refused: %s", choice.Message.text("refusal"))
	case choice.Message == nil:
		return object{}, "", nil
	default:
		return choice.Message, "", nil
	}
}

// respond returns the model's message and the answers to it, or nil if there is nothing more to say.
// The message goes back as it came, but for what a server would refuse in a history.
func respond(ctx context.Context, c *worker.Conversation, reply object, position int) []object {
	reply.set("role", "assistant")
	var calls []object
	_ = json.Unmarshal(reply["tool_calls"], &calls) // what is no list has no calls
	calls = slices.DeleteFunc(calls, func(call object) bool { return call == nil })
	if len(calls) == 0 {
		reminder := c.Stopped(reply.text("content"))
		if reminder == "" {
			return nil
		}
		delete(reply, "tool_calls")
		if slices.Contains([]string{"", "null", `""`}, string(reply["content"])) {
			reply.set("content", "…")
		}
		return []object{reply, message("user", reminder)}
	}
	messages := []object{reply}
	for i, call := range calls {
		var function object
		if json.Unmarshal(call["function"], &function) != nil || function == nil {
			function = object{}
		}
		id, arguments := cmp.Or(call.text("id"), fmt.Sprintf("call_%d_%d", position, i)), function.text("arguments")
		if raw := string(function["arguments"]); strings.HasPrefix(raw, "{") { // some local servers do not quote them
			arguments = raw
		}
		output, _ := c.Call(ctx, worker.Call{
			Tool: function.text("name"), Arguments: []byte(arguments), Protocol: "chat", Turn: fmt.Sprint(position), Item: id,
		})
		if !json.Valid([]byte(arguments)) {
			arguments = "{}" // local servers parse the history, and would refuse it all
		}
		function.set("arguments", arguments)
		call.set("function", function)
		call.set("type", "function")
		call.set("id", id)
		result := message("tool", output)
		result.set("tool_call_id", id)
		messages = append(messages, result)
	}
	reply.set("tool_calls", calls)
	return messages
}
