package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
)

// A report is what a command has to say.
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
		a.cmd = cmd
		args, err := arguments(cmd, args)
		if err != nil {
			return err
		}
		a.settings.readEnvironment()
		ctx, cancel := a.settings.bound(cmd.Context())
		defer cancel()
		r, err := act(ctx, args)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return a.print(r)
	}
	return cmd
}

// withNeedle returns an action that has the worktree open while it runs.
func (a *app) withNeedle(act func(ctx context.Context, n *needle.Needle, args []string) (report, error)) action {
	return func(ctx context.Context, args []string) (report, error) {
		if a.settings.err != nil {
			return report{}, a.settings.err
		}
		bar := newProgress()
		defer bar.clear()
		n, err := needle.Open(ctx, a.settings.dir, a.settings.options(bar))
		if err != nil {
			return report{}, err
		}
		r, err := act(ctx, n, args)
		// Closing saves only counters and caches, so the answer stands without it.
		if closeErr := n.Close(); closeErr != nil && err == nil {
			complain(fmt.Errorf("warning: %w", closeErr))
		}
		return r, err
	}
}

func (a *app) print(r report) error {
	if r.incomplete {
		a.status = statusIncomplete
	}
	if r.notice != "" {
		defer complain(errors.New(r.notice))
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
