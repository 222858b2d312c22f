package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/needle/needle/worker/internal/endpoint"
)

// settle is how long the response that ended the conversation has to report its usage.
// Replying to its last call would bring that at once, but would also start another request.
const settle = 400 * time.Millisecond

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
	settling, cancel := context.WithTimeout(ctx, settle)
	defer cancel()
	_ = t.until(ctx, settling, t.turnOver)
	t.server.request("turn/interrupt", object{"threadId": t.id, "turnId": t.turn})
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	for !t.turnOver() {
		m, err := t.server.next(ending)
		if err != nil {
			return
		}
		if m.ID == nil { // no more tools are used
			t.note(m)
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
