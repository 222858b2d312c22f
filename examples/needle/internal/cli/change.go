package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
)

func (a *app) change() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "change",
		Short: "Have a model write a patch, and verify it",
		Long: `Have a model write a patch in a temporary copy of the repository, then have it
tested and reviewed in a separate conversation. None of these commands edits your
files: you apply a verified change in 'needle serve'.`,
		Example: `  needle change prepare --task 'Reject a negative --retries' --scope flags.go
  needle change verify 51be07a9c3d2`,
		SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && args[0] == "apply" {
				return usageErrorFor(cmd, errors.New(`unknown command "apply": a change is applied only in the console, which 'needle serve' opens`))
			}
			return knownCommand(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.changePrepare(), a.changeList(), a.changeDismiss(),
		a.changeSubcommand((*needle.Needle).VerifyChange, "verify", "Run a change's tests, and have a model review it",
			`Run a change's tests (with --trust-tests or your approval), and have a model review
the patch against the task and the criteria. The exit status is 0 only for 'verified'.
Only an 'inconclusive' revision is verified again; any other verdict is final.`),
		a.changeSubcommand((*needle.Needle).RepairChange, "repair", "Have a model fix a repairable change, once",
			"Have the model fix what the verifier found in a repairable change. This makes a new\nrevision, which must be verified. A change can be repaired once."),
		a.changeSubcommand((*needle.Needle).RefreshChange, "refresh", "Rebase an out-of-date change on the current files",
			`Rebase a change on the current files, after other files have changed. This makes a new
revision with the same patch, which must be verified. It needs no model, and does not
count as the change's one repair. It is refused if a file that the patch edits has changed.`),
		a.changeSubcommand((*needle.Needle).Change, "show", "Show a change, with its diff",
			"Show a change. The exit status is 1 if it was refused, or has a verdict other\nthan 'verified'. With --json the diff is exact."))
	return cmd
}

// changeSubcommand returns a command that calls do with the ID of a change.
func (a *app) changeSubcommand(do func(*needle.Needle, context.Context, string) (*change.Change, error), name, short, long string) *cobra.Command {
	return a.command(&cobra.Command{
		Use: name + " ID", Short: short, Long: long, Example: "  needle change " + name + " 51be07a9c3d2",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		c, err := do(n, ctx, args[0])
		if err == nil && name == "refresh" && c.State == change.Refused {
			// It is the refresh that was refused. The stored change is as it was.
			return report{value: c, incomplete: true, plain: func(p *page) {
				p.line("Change %s was not refreshed: %s", c.ID, c.Reason)
			}}, nil
		}
		return a.changeReport(c, name != "verify" && name != "refresh", err)
	}))
}

func (a *app) changeReport(c *change.Change, withDiff bool, err error) (report, error) {
	if errors.Is(err, change.ErrNoModel) {
		err = usageErrorFor(a.cmd, err, "Choose one with --worker codex, or --worker chat --base-url URL --model NAME.")
	} else if errors.Is(err, change.ErrBadRequest) {
		err = usageErrorFor(a.cmd, err)
	}
	if err != nil {
		return report{}, err
	}
	return report{value: c, incomplete: !c.OK(), plain: func(p *page) {
		shown := *c
		if !withDiff {
			shown.Diff = ""
		}
		for _, line := range shown.View() {
			p.line("%s", line)
		}
		p.section("Next", a.nextStep(c)...)
	}}, nil
}

// nextStep returns the next step for a change.
func (a *app) nextStep(c *change.Change) []string {
	next := func(verb string, worker []string) []string {
		return []string{commandLine("change", slices.Concat([]string{verb}, a.given("directory", "state", "repository", trustKey), worker), c.ID)}
	}
	worker := a.givenWorker()
	if a.settings.worker == staticWorker { // verify and repair need a model
		worker = a.workerOf(c)
	}
	switch {
	case len(c.Conflicts) > 0:
		return []string{"Undo your edits to the files that the patch changes and refresh it, or prepare the change again."}
	case c.Outdated:
		return next("refresh", a.givenWorker())
	case c.State == change.Prepared, c.State == change.Inconclusive:
		return next("verify", worker)
	case c.State == change.Repairable:
		return next("repair", worker)
	case c.State == change.Verified:
		return []string{a.suggest("serve", "") + "  # to review and apply it"}
	case c.State == change.Refused:
		return []string{"Prepare another change, with a task and scopes that allow for the reason above."}
	case c.State == change.Rejected:
		return []string{"Prepare another change, with the verifier's findings in its task or criteria."}
	default:
		return nil
	}
}

func (a *app) changeList() *cobra.Command {
	const limit = 50
	return a.command(&cobra.Command{
		Use: "list", Short: "List this worktree's latest changes", Example: "  needle change list",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		changes, err := n.Changes(ctx, limit)
		return report{value: changes, plain: func(p *page) {
			if len(changes) == 0 {
				p.line("No change has been prepared in this worktree.")
			}
			for _, c := range changes {
				task := strings.Join(strings.Fields(c.Task), " ")
				if c.Outdated {
					task = "(out of date) " + task
				}
				p.line("%s  %-12s  %s  %.60s", c.ID, c.State, c.Created.Local().Format("2006-01-02 15:04"), task)
			}
		}}, err
	}))
}

func (a *app) changeDismiss() *cobra.Command {
	return a.command(&cobra.Command{
		Use: "dismiss", Short: "Give up an interrupted apply that cannot be rolled back",
		Long: `Give up an interrupted apply that cannot be rolled back because you have edited one of
its files since. The files stay as they are, and may contain part of the patch.`,
		Example: "  needle change dismiss",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		stopped := n.RecoverApply(ctx) != nil
		return report{value: map[string]bool{"dismissed": stopped}, plain: func(p *page) {
			if stopped {
				p.line("Dismissed the apply. Your files were left as they are, and may contain part of the patch.")
			} else {
				p.line("No apply is waiting to be dismissed.")
			}
		}}, n.DismissApply(ctx)
	}))
}

// warnOfApply reports an interrupted apply that was not recovered when the worktree was opened.
func (a *app) warnOfApply(ctx context.Context, n *needle.Needle) {
	if err := n.RecoverApply(ctx); patch.ReasonOf(err) != "" && a.cmd.Name() != "dismiss" {
		printError(fmt.Errorf("warning: %w, with 'needle change dismiss'", err))
	} else if err != nil && patch.ReasonOf(err) == "" {
		printError(fmt.Errorf("warning: an interrupted apply was not recovered: %w", err))
	}
}
