package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/examples/needle/internal/console"
	"github.com/needle/needle/worker/change"
	"github.com/needle/needle/worker/codex"
)

func (a *app) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web console: questions, evidence, approvals and changes",
		Long: `Serve the web console on 127.0.0.1, and print a single-use link to it. The console
shows what is stored, lets you approve the commands that workers want to run, and
is the only place where a verified change can be applied. While it runs, workers
in other processes wait for your approval. Press Ctrl-C to stop it.`,
		Example: `  needle serve
  needle serve --port 7400 --json`,
	}
	port := cmd.Flags().Uint16("port", 0, "listen on port `N` of 127.0.0.1 (default: any free one)")
	// Loading a page must never spend tokens, so the console gets no model.
	return a.server(cmd, false, func(ctx context.Context, n *needle.Needle, logger *slog.Logger) error {
		// A visitor can have a link printed when nobody reads the output any more, which must not end the process.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		err := console.Server{Needle: n, Port: *port, Logger: logger, Command: a.changeCommand(n.Root())}.Serve(ctx, func(link string) error {
			return a.print(report{value: map[string]string{"url": link}, plain: func(p *page) {
				p.line("The console for %s is at", n.Root())
				p.heading("  %s", link)
				p.heading("The link works once. Press Ctrl-C to stop.")
			}})
		})
		if errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("port %d is in use: choose another with --port, or leave that out", *port)
		}
		return err
	})
}

// changeCommand returns commands that reach the console's repository and store from any folder and shell.
func (a *app) changeCommand(root string) func(string, *change.Change) []string {
	return func(verb string, c *change.Change) []string {
		words := []string{"needle", "change", verb, "-C", root}
		if state, err := filepath.Abs(a.settings.state); a.settings.state != "" && err == nil {
			words = append(words, "--state", state)
		}
		return slices.Concat(words, a.given("repository", trustKey), a.workerOf(c), []string{c.ID})
	}
}

// workerOf returns the flags for the model that wrote a change, or else those that this command was given.
func (a *app) workerOf(c *change.Change) []string {
	w := c.Worker
	if name := workerName(w.Worker); name != chatWorker && name != codexWorker {
		return a.givenWorker()
	}
	words := []string{"--worker", w.Worker}
	for _, flag := range [][]string{{"--model", w.Model}, {"--base-url", w.BaseURL}, {"--reasoning", w.Reasoning}} {
		if flag[1] != "" && flag[1] != codex.DefaultModel {
			words = append(words, flag...)
		}
	}
	return words
}
