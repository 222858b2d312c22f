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
	statusError      = 2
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
	// A second Ctrl-C ends the process without waiting for cleanup.
	context.AfterFunc(ctx, stop)

	a := &app{}
	defer a.settings.team.close()
	root := a.root()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		printError(err)
		return statusError
	}
	return a.status
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "needle",
		Short: "Answer questions about code, and keep the answers while they are true",
		Long: `Needle answers questions about the code in a repository. It needs no set-up.
A reply has up to three parts:

  evidence   proved from the current source
  findings   earlier answers: unverified, but the code they cite is unchanged
  leads      guesses, the best first

The exit status is 0 on success, 1 when something is missing, unproved or refused,
and 2 on an error or bad usage. Needle edits your files only when you apply a
change in 'needle serve'.`,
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
