package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
)

func (a *app) submit() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "submit FILE",
		Short: "Store an answer or evidence that you found",
		Long: `Check a proposal against the source, and store it. FILE is JSON, or - for standard
input. An answer to a question needs only the code that supports it:

  {"subject": "when does a fetch give up", "answer": "After --retries more tries.",
   "locations": [{"path": "client.go", "symbol": "Client.Do"}, {"path": "flags.go", "line": 11}]}

Evidence about a name has any of three lists:

  {"subject": {"kind": "cli_option", "name": "--retries"},
   "locations": [{"path": "flags.go", "symbol": "parseFlags"}],
   "flow": [{"path": "flags.go", "symbol": "parseFlags"}, {"path": "client.go", "symbol": "Client.Do"}],
   "tests": [{"path": "client_test.go", "name": "TestRetries"}]}

A flow runs from where a value is defined to where it is used. A step may state
its role, the name that carries the value to it (via), and a note.

What Needle can prove becomes evidence. If it disproves any part, nothing is stored.
What it can neither prove nor disprove is stored as a finding, with exit status 1.`,
		Example: `  needle submit proposal.json
  my-agent | needle submit - --json`,
		ValidArgsFunction: files,
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		proposal, err := awaitProposal(ctx, args[0])
		if err != nil {
			return report{}, err
		}
		result, err := n.Submit(ctx, proposal)
		if err != nil {
			return report{}, err
		}
		return resultView{app: a, Result: result, need: evidence.NeedOf(proposal), paths: pathsFrom(n.Root()), success: "accepted"}.report(), nil
	}))
}

// awaitProposal stops waiting when ctx ends, which a read from a terminal or a pipe would not.
func awaitProposal(ctx context.Context, file string) (claim.Proposal, error) {
	var proposal claim.Proposal
	done := make(chan error, 1)
	go func() {
		var err error
		proposal, err = readProposal(file)
		done <- err
	}()
	select {
	case err := <-done:
		return proposal, err
	case <-ctx.Done():
		return claim.Proposal{}, ctx.Err()
	}
}

func readProposal(file string) (claim.Proposal, error) {
	if file == "-" {
		return claim.ReadProposal(os.Stdin)
	}
	input, err := os.Open(file)
	if err != nil {
		return claim.Proposal{}, err
	}
	defer input.Close()
	proposal, err := claim.ReadProposal(input)
	if err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return proposal, err
}
