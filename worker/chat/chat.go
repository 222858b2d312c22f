// Package chat is the worker for any model behind an OpenAI-compatible Chat
// Completions API, hosted or local. The model must be able to call tools.
//
// It talks to the address that it was given and to no other: it has no default,
// reads no environment variable, uses no proxy and follows no redirect.
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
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

// Worker is a [worker.Model].
type Worker struct {
	opts    Options
	address *url.URL
}

// New returns a worker. It contacts nobody until it has a task.
func New(opts Options) (*Worker, error) {
	if opts.BaseURL == "" || opts.Model == "" {
		return nil, errors.New("the chat worker has no default address or model: give it a base URL and a model")
	}
	address, err := worker.ParseAddress(opts.BaseURL)
	if err != nil {
		return nil, err
	}
	return &Worker{opts, address}, nil
}

// Describe names the model and its host.
func (w *Worker) Describe() worker.Description {
	return worker.Description{Profile: claim.Profile{Worker: "chat", Model: w.opts.Model, Reasoning: w.opts.Reasoning, Provider: w.address.Host}}
}

// Check says where a task would go. It contacts nobody.
func (w *Worker) Check(context.Context) (string, error) {
	key := "an API key"
	if w.opts.APIKey == "" {
		key = "no key"
	}
	return fmt.Sprintf("%s at %s, with %s; it was not contacted", w.opts.Model, w.address, key), nil
}

// Work looks for evidence. See [worker.Ask].
func (w *Worker) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	return worker.Ask(ctx, w, task)
}

// Converse asks the model again and again, with the replies to its calls.
func (w *Worker) Converse(ctx context.Context, c *worker.Conversation) error {
	c.Conceal(w.opts.APIKey)
	provider := w.connect(c)
	defer provider.close()
	request := openai.ChatCompletionNewParams{
		Model: w.opts.Model, ReasoningEffort: shared.ReasoningEffort(w.opts.Reasoning),
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(c.Instructions), openai.UserMessage(c.Prompt())},
	}
	for _, tool := range c.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return fmt.Errorf("the schema of %s: %w", tool.Name, err)
		}
		request.Tools = append(request.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for failures := 0; !c.Over(); {
		completion, err := provider.complete(ctx, request)
		if err != nil {
			return err
		}
		c.Spend(claim.Usage{InputTokens: int(completion.Usage.PromptTokens), OutputTokens: int(completion.Usage.CompletionTokens)})
		if advice, err := unusable(completion); err != nil {
			if failures++; advice == "" || failures > 1 {
				return err
			}
			request.Messages = append(request.Messages, openai.UserMessage(advice))
			continue
		}
		failures = 0
		more := respond(ctx, c, completion, len(request.Messages))
		if more == nil {
			break
		}
		request.Messages = append(request.Messages, more...)
	}
	return nil
}

// unusable says what is wrong with a reply as a whole, and what to tell the model if that could help.
func unusable(completion *openai.ChatCompletion) (advice string, err error) {
	if len(completion.Choices) == 0 {
		return "Go on.", errors.New("the provider's reply was empty: it had no choices")
	}
	switch choice := completion.Choices[0]; {
	case choice.FinishReason == "length": // any call in it may be incomplete, so none is made
		return "Your reply was cut off at the length limit. Make one short call.",
			errors.New("the model's reply was cut off at its length limit (finish_reason \"length\"); it may need a larger context")
	case choice.FinishReason == "content_filter":
		return "", errors.New("the provider's content filter withheld the reply")
	case choice.Message.Refusal != "":
		return "", fmt.Errorf("the model refused: %s", choice.Message.Refusal)
	}
	return "", nil
}

// respond returns the model's message and the answers to it, or nil if there is nothing more to say.
func respond(ctx context.Context, c *worker.Conversation, completion *openai.ChatCompletion, position int) []openai.ChatCompletionMessageParamUnion {
	message := completion.Choices[0].Message
	if len(message.ToolCalls) == 0 {
		reminder := c.Stopped(message.Content)
		if reminder == "" {
			return nil
		}
		// Some servers refuse an empty message.
		return []openai.ChatCompletionMessageParamUnion{openai.AssistantMessage(cmp.Or(message.Content, "…")), openai.UserMessage(reminder)}
	}
	own := &openai.ChatCompletionAssistantMessageParam{}
	if message.Content != "" {
		own.Content.OfString = param.NewOpt(message.Content)
	}
	own.SetExtraFields(thoughts(message.RawJSON()))
	messages := []openai.ChatCompletionMessageParamUnion{{OfAssistant: own}}
	for i, call := range message.ToolCalls {
		id, arguments := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", position, i)), call.Function.Arguments
		reply, _ := c.Call(ctx, worker.Call{
			Tool: call.Function.Name, Arguments: []byte(arguments), Protocol: "chat", Turn: fmt.Sprint(position), Item: id,
		})
		if !json.Valid([]byte(arguments)) {
			arguments = "{}" // local servers parse the history, and would refuse it all
		}
		made := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: id, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Function.Name, Arguments: arguments},
		}
		made.SetExtraFields(thoughts(call.RawJSON()))
		own.ToolCalls = append(own.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: made})
		messages = append(messages, openai.ToolMessage(reply, id))
	}
	return messages
}

// thoughts returns the fields in which compatible providers keep a model's
// reasoning, and which they require back along with its calls.
func thoughts(object string) map[string]any {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(object), &fields) // what is no object has none
	kept := map[string]any{}
	for _, name := range []string{"reasoning_content", "reasoning_details", "extra_content"} {
		if value, ok := fields[name]; ok {
			kept[name] = value
		}
	}
	return kept
}
