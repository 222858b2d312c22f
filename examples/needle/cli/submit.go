package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

func (a *app) submit() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "submit FILE",
		Short: "Check evidence that you found, and store it",
		Long: `Check a proposal against the source, and store it if all of it is true.
FILE is JSON in this shape, or - for standard input. Any list may be left out.

  {"subject": {"kind": "cli_option", "name": "--retries"},
   "locations": [{"role": "primary", "path": "flags.go", "symbol": "parseFlags"}],
   "flow": [{"role": "producer", "path": "flags.go", "symbol": "parseFlags"},
            {"role": "consumer", "path": "client.go", "symbol": "Client.Do", "via": "Retries"}],
   "tests": [{"path": "client_test.go", "name": "TestRetries"}]}

A flow runs from a producer to a consumer, through any carrier, transformation
or precedence steps. Each later step names, as its via, the field, variable or
function that it shares with an earlier one.`,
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
		return answer{app: a, Result: result, need: proposal.Need(), paths: pathsFrom(n.Root()), success: "accepted"}.report(), nil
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
