package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/needle/needle"
)

// scriptedModel stands in for a model. It asks first, submits the flow that is
// missing, fixes it when it is refused, and asks again as a later session would.
func scriptedModel(_ context.Context, history []message, _ []needle.Tool) (message, error) {
	ask := message{role: "model", tool: "need_context", text: `{"subject": "--batch", "want": ["location", "flow"]}`}
	submit := func(path, symbol string) message {
		return message{role: "model", tool: "submit_evidence", text: fmt.Sprintf(`{"subject": {"name": "--batch"}, "flow": [
  {"role": "producer", "path": "flags.go", "symbol": "parseFlags"},
  {"role": "consumer", "path": %q, "symbol": %q, "via": "Batch"}]}`, path, symbol)}
	}

	switch last := history[len(history)-1]; {
	case last.role == "user":
		return ask, nil
	case last.isError:
		return submit("send.go", "send"), nil
	case strings.Contains(last.text, "missing: flow"):
		return submit("send_legacy.go", "sendLegacy"), nil
	case history[len(history)-2].tool == "submit_evidence":
		return ask, nil
	default:
		return message{role: "model", text: "It bounds how many messages send takes from the queue."}, nil
	}
}
