package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
)

const (
	// maxReply bounds what one call returns. Codex cuts the middle out of a reply of 40 KB.
	maxReply = 24 << 10
	// maxMessage bounds the text from a model or a provider in an error or a line of progress.
	maxMessage = 600
)

// A Conversation is what a [Model] is given, and through which it reports. Its
// methods must be called by one goroutine at a time.
type Conversation struct {
	Instructions string
	Tools        []Tool
	// RunsDir is where to make a folder that commands cannot see.
	RunsDir string
	// Server is for the model to set: the version of the program that hosts it.
	Server string

	prompt   string
	budget   Budget
	progress func(string)
	secrets  []string

	usage claim.Usage
	spent Budget
	// lastError is what was wrong with the latest call, if anything.
	lastError                            string
	answered, finished, reminded, silent bool
}

// Prompt returns the first message.
func (c *Conversation) Prompt() string { return c.redact(c.prompt) }

// Spend counts one reply of the model.
func (c *Conversation) Spend(usage claim.Usage) {
	usage.InputTokens, usage.OutputTokens = max(usage.InputTokens, 0), max(usage.OutputTokens, 0)
	c.usage = c.usage.Plus(usage)
	c.spent.Tokens = c.usage.Tokens()
	c.spent.Replies++
}

// Over reports whether the model is to be asked no more: its work is done, or its budget is spent.
func (c *Conversation) Over() bool { return c.finished || c.budget.reached(c.spent, 5) != "" }

// Stopped takes the words with which the model ended its turn. It returns a
// reminder to send, or "" to let the model go. There is only ever one.
func (c *Conversation) Stopped(said string) (reminder string) {
	c.silent = strings.TrimSpace(said) == ""
	if c.Over() || c.answered || c.reminded {
		return ""
	}
	c.reminded = true
	return "Only a call of the submit tool counts as an answer. Go on, and call it."
}

// Call uses a tool, and returns what to tell the model. A reply that is a failure says so.
func (c *Conversation) Call(ctx context.Context, call Call) (reply string, ok bool) {
	// An answer in the reply that spent the last of the budget has been paid for.
	if c.finished || c.Over() && call.Tool != "submit" {
		return "Failed: the conversation is over.", false
	}
	reply, err := c.use(ctx, call)
	if c.lastError = ""; err != nil {
		c.lastError, reply = err.Error(), "Failed: "+err.Error()
	}
	reply = display.Clip(strings.ToValidUTF8(c.redact(reply), "\uFFFD"), maxReply)
	c.spent.Calls++
	c.spent.Output += len(reply)
	if part := c.budget.reached(c.spent, 4); part != "" {
		reply += "\nYour budget of " + part + " is nearly spent. Call submit now."
	}
	return reply, err == nil
}

func (c *Conversation) use(ctx context.Context, call Call) (string, error) {
	i := slices.IndexFunc(c.Tools, func(t Tool) bool { return t.Name == call.Tool })
	if i < 0 {
		return "", fmt.Errorf("there is no tool called %q", call.Tool)
	}
	var arguments map[string]any
	if text := string(bytes.TrimSpace(call.Arguments)); text == "" || text == "null" {
		call.Arguments = []byte("{}")
	}
	if json.Unmarshal(call.Arguments, &arguments) != nil {
		return "", fmt.Errorf("the arguments of %s are not one valid JSON object", call.Tool)
	}
	call.Arguments, call.Item = c.redactJSON(call.Arguments), display.Clip(c.redact(call.Item), maxMessage)
	c.Notify(activity(call.Tool, arguments))
	return c.Tools[i].Use(ctx, call)
}

// activity describes a call by the argument that tells most about it.
func activity(tool string, arguments map[string]any) string {
	for _, name := range []string{"pattern", "command", "path"} {
		if text, ok := arguments[name].(string); ok {
			return tool + " " + text
		}
	}
	return tool
}

// Notify tells the user what is going on.
func (c *Conversation) Notify(text string) {
	if c.progress != nil {
		c.progress(c.sanitize(text))
	}
}

// unfinished says why a conversation that ended with no fault has no answer, or returns nil.
func (c *Conversation) unfinished() error {
	if c.finished || c.answered {
		return nil
	}
	cause := "the model stopped without an answer through the submit tool"
	if part := c.budget.reached(c.spent, 5); part != "" {
		cause = "the model spent its budget of " + part + " without an answer"
	} else if c.silent {
		cause += "; its last reply was empty"
	}
	if c.lastError != "" {
		cause += "; its last call failed: " + c.lastError
	}
	return errors.New(cause)
}

// minSecret excludes the placeholders that local servers take, such as "none", which are also words in code.
const minSecret = 8

// Conceal names secrets, which are then kept out of the prompt, the calls, their replies, progress and errors.
func (c *Conversation) Conceal(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) >= minSecret || strings.HasPrefix(secret, "sk-") {
			c.secrets = append(c.secrets, secret)
		}
	}
}

func (c *Conversation) redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// redactJSON redacts the strings of valid JSON, however they are escaped. It keeps all
// else as the model wrote it, so that a tool can refuse a key that is given twice.
func (c *Conversation) redactJSON(data []byte) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // it is valid
		if redacted := c.redact(text); redacted != text {
			quoted, _ = json.Marshal(redacted)
		}
		return quoted
	})
}

// sanitize makes one short, safe line of text that may come from a model or a provider.
func (c *Conversation) sanitize(text string) string {
	return display.Text(display.Clip(c.redact(text), maxMessage))
}

// A redactedError can be matched like its cause, but never shows it.
type redactedError struct {
	text string
	is   func(error) bool
}

func (e *redactedError) Error() string { return e.text }

func (e *redactedError) Is(target error) bool { return e.is(target) }

func (c *Conversation) redactError(err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{c.sanitize(err.Error()), func(target error) bool { return errors.Is(err, target) }}
}

// A Budget bounds one conversation. A zero field has its default. Commands have
// budgets of their own, in package command.
//
// When four fifths of any part are spent, the model is told to finish. When all of it is, the task fails.
type Budget struct {
	// Tokens counts input and output over all requests, as the provider reports them: 1,000,000.
	Tokens int
	// Replies counts the model's answers: 100.
	Replies int
	// Calls counts the uses of tools: 300.
	Calls int
	// Output counts the bytes that tools return: 1 MiB.
	Output int
}

func (b Budget) orDefault() Budget {
	return Budget{cmp.Or(b.Tokens, 1_000_000), cmp.Or(b.Replies, 100), cmp.Or(b.Calls, 300), cmp.Or(b.Output, 1<<20)}
}

// reached names a part of the budget of which so many fifths are spent, or returns "".
func (b Budget) reached(spent Budget, fifths int) string {
	for _, part := range []struct {
		unit         string
		spent, limit int
	}{
		{"tokens", spent.Tokens, b.Tokens}, {"replies", spent.Replies, b.Replies},
		{"tool calls", spent.Calls, b.Calls}, {"bytes of tool output", spent.Output, b.Output},
	} {
		if part.spent >= part.limit-part.limit/5*(5-fifths) {
			return fmt.Sprintf("%d %s", part.limit, part.unit)
		}
	}
	return ""
}
