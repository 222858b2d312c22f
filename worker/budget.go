package worker

import (
	"cmp"
	"fmt"
)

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
