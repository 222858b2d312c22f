package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
)

// A report is a command's output.
type report struct {
	// value is the JSON form, and plain writes the form for people.
	value any
	plain func(*page)
	// notice follows either form, on standard error.
	notice string
	// incomplete makes the exit status 1.
	incomplete bool
}

// An action does a command's work, with the arguments that its Use line names.
type action func(ctx context.Context, args []string) (report, error)

// command makes cmd run an action under the settings, and print its report.
func (a *app) command(cmd *cobra.Command, act action) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := a.begin(cmd, args)
		if err != nil {
			return err
		}
		ctx, cancel := a.settings.withTimeout(cmd.Context())
		defer cancel()
		r, err := act(ctx, args)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return a.print(r)
	}
	return cmd
}

// server makes cmd keep the worktree open and watched for as long as serve runs. It has no timeout
// and no report, and logs to standard error. Unless useModel is set, it has the static worker whatever the settings say.
func (a *app) server(cmd *cobra.Command, useModel bool, serve func(context.Context, *needle.Needle, *slog.Logger) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := a.begin(cmd, args); err != nil {
			return err
		}
		options := a.settings.options(newProgress())
		options.OneShot, options.Progress, options.Logger = false, nil, slog.New(slog.NewTextHandler(os.Stderr, nil))
		if !useModel {
			options.Worker = nil
		}
		return a.open(cmd.Context(), options, func(n *needle.Needle) error { return serve(cmd.Context(), n, options.Logger) })
	}
	return cmd
}

// begin completes the settings, and returns the command's arguments.
func (a *app) begin(cmd *cobra.Command, args []string) ([]string, error) {
	a.cmd = cmd
	args, err := arguments(cmd, args)
	if err == nil {
		a.settings.readEnvironment()
		a.settings.openTeam(cmd)
	}
	return args, err
}

// withNeedle returns an action that has the worktree open while it runs.
func (a *app) withNeedle(act func(ctx context.Context, n *needle.Needle, args []string) (report, error)) action {
	return func(ctx context.Context, args []string) (r report, err error) {
		paceCollector()
		bar := newProgress()
		defer bar.clear()
		err = a.open(ctx, a.settings.options(bar), func(n *needle.Needle) (err error) {
			r, err = act(ctx, n, args)
			return err
		})
		return r, err
	}
}

// paceCollector spares a short command any garbage collection, and keeps a long one's heap near what it uses:
// after each collection, the heap may grow by a fixed allowance, or by half if that is more.
func paceCollector() {
	const allowance, firstGoal = 32 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(size uint64)
	pace = func(size uint64) {
		debug.SetGCPercent(int(max(50, 100*allowance/max(size, firstGoal))))
		runtime.AddCleanup(new([32]byte), func(struct{}) { metrics.Read(live); pace(live[0].Value.Uint64()) }, struct{}{})
	}
	pace(0)
}

// open has the worktree open while use runs.
func (a *app) open(ctx context.Context, options *needle.Options, use func(*needle.Needle) error) error {
	if a.settings.err != nil {
		return a.settings.err
	}
	n, err := needle.Open(ctx, a.settings.dir, options)
	if err != nil {
		return err
	}
	a.warnOfApply(ctx, n)
	err = use(n)
	// Closing saves only counters and caches, so the result is valid even if it fails.
	if closeErr := n.Close(); closeErr != nil && err == nil {
		printError(fmt.Errorf("warning: %w", closeErr))
	}
	return err
}

func (a *app) print(r report) error {
	if r.incomplete {
		a.status = statusIncomplete
	}
	if r.notice != "" {
		defer printError(errors.New(r.notice))
	}
	if a.settings.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r.value)
	}
	var p page
	r.plain(&p)
	return p.writeTo(os.Stdout)
}
