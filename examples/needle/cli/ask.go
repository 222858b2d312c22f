package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

func (a *app) locate() *cobra.Command {
	return a.ask(needle.Locate, &cobra.Command{
		Use:   "locate SUBJECT",
		Short: "Find where a subject is implemented",
		Example: `  needle locate Server.Serve
  needle locate net/http:Get --with tests
  needle locate --kind configuration_key max_retries
  needle locate -- --retries`,
	})
}

func (a *app) trace() *cobra.Command {
	return a.ask(needle.Trace, &cobra.Command{
		Use:   "trace SUBJECT",
		Short: "Show where a subject is implemented, and how its value flows",
		Long: `Show where a subject is implemented, and how its value flows. The static worker
finds no flows: have a model find one with --worker codex or --worker chat, or
give your own to 'needle submit'. It is then served without either.`,
		Example: `  needle trace -- --retries
  needle trace --worker codex -- --retries
  needle trace -- --retries --within cmd/fetch --with tests`,
	})
}

func (a *app) tests() *cobra.Command {
	var run bool
	route := func(subject string) claim.Need {
		if run {
			return needle.Tests(subject).Run()
		}
		return needle.Tests(subject)
	}
	cmd := a.ask(route, &cobra.Command{
		Use:   "tests SUBJECT",
		Short: "Find tests that use a subject, and the command that runs each",
		Example: `  needle tests Client.Do
  needle tests Client.Do --run --trust-tests
  needle tests Client.Do --with location --tags integration`,
	})
	cmd.Flags().BoolVar(&run, "run", false, "run them too, in a sandbox; this needs --trust-tests, or your approval of each")
	return cmd
}

// ask makes cmd resolve the need of a route.
func (a *app) ask(route func(string) claim.Need, cmd *cobra.Command) *cobra.Command {
	return a.question(route, cmd, func(ctx context.Context, n *needle.Needle, need claim.Need) (report, error) {
		result, err := n.Resolve(ctx, need)
		if err != nil {
			return report{}, err
		}
		return answer{app: a, Result: result, need: need, paths: pathsFrom(n.Root())}.report(), nil
	})
}
