package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/needle/needle"
	"github.com/needle/needle/examples/needle/internal/mcp"
)

func (a *app) mcp() *cobra.Command {
	return a.server(&cobra.Command{
		Use:   "mcp",
		Short: "Serve a coding agent over MCP, on standard input and output",
		Long: `Give a coding agent the tools need_context and submit_evidence. The agent starts
this command itself, and it ends when the agent does. It serves the repository
that contains its working directory, or the one that -C names, in any of its
worktrees. A reply is text; --json adds it as structured content. --timeout
limits each task of the worker, not the server.`,
		Example: `  claude mcp add needle -- needle mcp
  codex mcp add needle -- needle mcp`,
	}, true, func(ctx context.Context, n *needle.Needle, logger *slog.Logger) error {
		if !a.cmd.Flags().Changed("directory") && isNoProject(n.Root()) {
			return fmt.Errorf("started in %s, which is not a project: name the repository with -C", n.Root())
		}
		if term.IsTerminal(int(os.Stdin.Fd())) {
			printError(errors.New("waiting for an MCP client on standard input; see 'needle help mcp', or press Ctrl-C"))
		}
		// The SDK makes a large buffer for each value that it decodes, so with a small heap the
		// collector would run every few calls, and a large heap would double. This block is never
		// touched, and so takes no memory: it leaves room for 8 MB of garbage and a quarter of the heap.
		debug.SetGCPercent(25)
		defer runtime.KeepAlive(make([]byte, 32<<20))
		return mcp.Server{Needle: n, Version: version(), JSON: a.settings.json, Logger: logger}.Serve(ctx, os.Stdin, os.Stdout)
	})
}

// isNoProject reports whether root is the home folder or the top of the disk,
// where some clients start their servers. The first call would read all of it.
func isNoProject(root string) bool {
	home, _ := os.UserHomeDir() // with none, only the top is refused
	home, _ = filepath.EvalSymlinks(home)
	return root == home || root == filepath.Dir(root)
}
