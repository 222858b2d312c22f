// Package cli is Needle's command line. Each command parses its arguments,
// calls the library, and returns a report that is printed as text or as JSON.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	statusDone       = 0
	statusIncomplete = 1
	statusFault      = 2
)

// An app is one run of the program.
type app struct {
	settings settings
	// cmd is the command that is running.
	cmd    *cobra.Command
	status int
}

// Main runs the command that args name on the standard streams, and returns its exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second Ctrl-C ends the process without waiting for it to tidy up.
	context.AfterFunc(ctx, stop)

	a := &app{}
	defer a.settings.team.close()
	root := a.root()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		complain(err)
		return statusFault
	}
	return a.status
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "needle",
		Short: "Find code, and prove that what was found still holds",
		Long: `Needle answers questions about code, and keeps what was found. An answer has up to
three parts: evidence, which is proved of the files as they are now; findings,
which are somebody's answers about code that has not changed since; and leads,
which are guesses. Only the console writes to the repository, when you apply a change.

The exit status is 0 when all that was asked is satisfied, 1 when something is
missing or refused, and 2 on a fault or bad usage.`,
		Example: `  needle ask 'why does the server drop idle connections'
  needle locate Server.Serve
  needle uses Server.Serve
  needle tests Server.Serve
  needle trace -- --retries`,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		Args: knownCommand,
	}
	showVersion := root.Flags().Bool("version", false, "print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if *showVersion {
			return a.print(versionReport())
		}
		return cmd.Help()
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.SetFlagErrorFunc(flagError)
	a.settings.bind(root)

	addGroup(root, "Ask", a.ask(), a.locate(), a.uses(), a.trace(), a.tests(), a.affected(), a.submit())
	addGroup(root, "Change", a.change())
	addGroup(root, "Serve", a.mcp(), a.serve())
	addGroup(root, "Inspect", a.explain(), a.replay(), a.list(), a.stats())
	addGroup(root, "Maintain", a.forget(), a.promote(), a.demote(), a.gc(), a.doctor())
	root.AddCommand(completion())
	root.SetHelpCommand(help())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
