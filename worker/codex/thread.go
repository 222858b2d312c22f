package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/internal/endpoint"
)

// A thread is one conversation on a server.
type thread struct {
	server       *server
	conversation *worker.Conversation
	opts         Options

	id string
	// turn is the ID of the turn in progress, and ended how the latest one ended.
	turn  string
	ended turn
	usage claim.Usage
}

// open signs in and starts the thread, unless the server is less isolated than it was asked to be.
func (t *thread) open(ctx context.Context, h home, config object, l login) error {
	hello := object{"clientInfo": object{"name": "needle", "version": "1"}, "capabilities": object{"experimentalApi": true}}
	if err := t.call(ctx, "initialize", hello, &object{}); err != nil {
		return err
	}
	t.server.send(object{"method": "initialized"})
	var effective struct{ Config object }
	if err := t.call(ctx, "config/read", object{}, &effective); err != nil {
		return err
	}
	if err := checkConfig(config, effective.Config); err != nil {
		return err
	}
	if l.APIKey != "" {
		if err := t.call(ctx, "account/login/start", object{"type": "apiKey", "apiKey": l.APIKey}, &object{}); err != nil {
			return err
		}
	}
	var reply object
	if err := t.call(ctx, "thread/start", t.params(h), &reply); err != nil {
		return err
	}
	started, _ := reply["thread"].(object)
	t.id, _ = started["id"].(string)
	if version, ok := started["cliVersion"].(string); ok {
		t.conversation.Server = "codex " + version
	}
	// The server has the login in memory now, so a crash need not leave it on disk.
	if err := os.Remove(h.loginFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return checkThread(reply)
}

func (t *thread) params(h home) object {
	var tools []object
	for _, tool := range t.conversation.Tools {
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "inputSchema": tool.Schema})
	}
	params := object{
		"cwd": h.workDir(), "ephemeral": true, "approvalPolicy": "never", "sandbox": "read-only", "environments": []any{},
		"baseInstructions": t.conversation.Instructions, "dynamicTools": tools,
	}
	if t.opts.Model != "" {
		params["model"] = t.opts.Model
	}
	return params
}

// call makes a request and waits for its reply, dealing with all that comes first.
func (t *thread) call(ctx context.Context, method string, params object, result any) error {
	id := t.server.request(method, params)
	for {
		m, err := t.server.next(ctx)
		switch {
		case err != nil:
			return err
		case m.Method != "" || string(m.ID) != id:
			t.handle(ctx, m)
		case m.Error != nil:
			return fmt.Errorf("the Codex server refused %s: %s", method, m.Error.Message)
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}

// until deals with messages for as long as waiting lasts. A tool that is called has all of the task's time.
func (t *thread) until(ctx, waiting context.Context, done func() bool) error {
	for !done() {
		m, err := t.server.next(waiting)
		if err != nil {
			return err
		}
		t.handle(ctx, m)
	}
	return nil
}

// handle deals with a message that nobody is waiting for.
func (t *thread) handle(ctx context.Context, m message) {
	answer := func(result object) { t.server.send(object{"id": m.ID, "result": result}) }
	switch {
	case m.Method == "":
	case m.ID == nil:
		t.handleNotification(m)
	case m.Method == "item/tool/call":
		var p struct {
			ThreadID, TurnID, CallID, Tool string
			Arguments                      json.RawMessage
		}
		_ = json.Unmarshal(m.Params, &p) // what is missing makes the call fail
		text, ok := t.conversation.Call(ctx, worker.Call{
			Tool: p.Tool, Arguments: p.Arguments, Protocol: t.conversation.Server, Thread: p.ThreadID, Turn: p.TurnID, Item: p.CallID,
		})
		if !t.conversation.Over() && ctx.Err() == nil { // a reply starts the next request
			answer(object{"success": ok, "contentItems": []object{{"type": "inputText", "text": text}}})
		}
	case m.Method == "item/commandExecution/requestApproval" || m.Method == "item/fileChange/requestApproval":
		answer(object{"decision": "decline"})
	default:
		t.server.send(object{"id": m.ID, "error": object{"code": -32601, "message": "Needle does not support " + m.Method}})
	}
}

// handleNotification takes what it needs from a notification.
func (t *thread) handleNotification(m message) {
	var p struct {
		Turn       turn
		TokenUsage struct {
			Total struct{ InputTokens, OutputTokens int }
		}
		WillRetry bool
		Error     struct{ Message string }
	}
	_ = json.Unmarshal(m.Params, &p) // other notifications use these names otherwise
	switch total := p.TokenUsage.Total; {
	case m.Method == "turn/completed":
		t.ended = p.Turn
	case m.Method == "error" && p.WillRetry:
		t.conversation.Notify(p.Error.Message)
	case m.Method == "thread/tokenUsage/updated":
		t.conversation.Spend(claim.Usage{InputTokens: total.InputTokens - t.usage.InputTokens, OutputTokens: total.OutputTokens - t.usage.OutputTokens})
		t.usage = claim.Usage{InputTokens: total.InputTokens, OutputTokens: total.OutputTokens}
	}
}

// usageWait is how long the response that ended the conversation has to report its usage.
// Replying to its last call would bring that at once, but would also start another request.
const usageWait = 400 * time.Millisecond

type turn struct {
	ID, Status string
	Items      []struct{ Text string }
	Error      struct {
		Message        string
		CodexErrorInfo json.RawMessage
	}
}

// converse takes turns until there is nothing more to say.
func (t *thread) converse(ctx context.Context) error {
	c := t.conversation
	for text := c.Prompt(); text != ""; {
		params := object{"threadId": t.id, "input": []object{{"type": "text", "text": text}}}
		if t.opts.Reasoning != "" {
			params["effort"] = t.opts.Reasoning
		}
		var reply struct{ Turn turn }
		if err := t.call(ctx, "turn/start", params, &reply); err != nil {
			return err
		}
		t.turn = reply.Turn.ID
		if err := t.until(ctx, ctx, func() bool { return t.turnOver() || c.Over() }); !t.turnOver() {
			t.interrupt(ctx)
			return err
		}
		if t.ended.Status != "completed" {
			return t.ended.failure()
		}
		said := ""
		for _, item := range t.ended.Items {
			said += item.Text
		}
		text = c.Stopped(said)
	}
	return nil
}

func (t *thread) turnOver() bool { return t.ended.ID == t.turn }

// interrupt ends the turn, and collects the usage that is still to be reported.
// It cannot fail in a way that matters, since the server is stopped next.
func (t *thread) interrupt(ctx context.Context) {
	waiting, cancel := context.WithTimeout(ctx, usageWait)
	defer cancel()
	_ = t.until(ctx, waiting, t.turnOver)
	t.server.request("turn/interrupt", object{"threadId": t.id, "turnId": t.turn})
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	for !t.turnOver() {
		m, err := t.server.next(ending)
		if err != nil {
			return
		}
		if m.ID == nil { // no more tools are used
			t.handleNotification(m)
		}
	}
}

func (t turn) failure() error {
	var kinds map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(t.Error.CodexErrorInfo, &kinds) // the other form is a string, with no status
	cause := "the turn ended as " + t.Status
	for _, kind := range kinds {
		if status := kind.HTTPStatusCode; status != 0 {
			cause = fmt.Sprintf("the provider answered %d%s", status, endpoint.StatusAdvice(status))
		} else {
			cause = "the connection to the provider failed"
		}
	}
	switch string(t.Error.CodexErrorInfo) {
	case `"unauthorized"`:
		cause = "the provider answered 401" + endpoint.StatusAdvice(401)
	case `"internalServerError"`: // Codex's message for it speaks only of high demand
		cause = "the provider answered 500, a server error"
	}
	return fmt.Errorf("%s: %s", cause, cmp.Or(t.Error.Message, "Codex gave no reason"))
}
