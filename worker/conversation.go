package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
)

const (
	// maxReply bounds what one call returns. Codex cuts the middle out of a reply of 40 KB.
	maxReply = 24 << 10
	// maxMessage bounds the foreign words in an error or a line of progress.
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
	// complaint is what was wrong with the latest call, if anything.
	complaint                            string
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
	if c.complaint = ""; err != nil {
		c.complaint, reply = err.Error(), "Failed: "+err.Error()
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
	// Encoding again undoes any escapes in which a secret could hide.
	var arguments map[string]any
	if text := bytes.TrimSpace(call.Arguments); len(text) > 0 {
		if err := json.Unmarshal(text, &arguments); err != nil {
			return "", fmt.Errorf("the arguments of %s are not one valid JSON object", call.Tool)
		}
	}
	var plain strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(arguments); err != nil {
		return "", err
	}
	call.Arguments, call.Item = []byte(c.redact(plain.String())), display.Clip(c.redact(call.Item), maxMessage)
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
		c.progress(c.tame(text))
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
	if c.complaint != "" {
		cause += "; its last call failed: " + c.complaint
	}
	return errors.New(cause)
}
