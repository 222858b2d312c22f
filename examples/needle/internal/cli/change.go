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
		Short: "Have a model prepare a bounded change, and verify it",
		Long: `Have a model write a patch in a disposable copy of the repository, and have it
judged in a second conversation. None of these commands applies a change: a
person does that, in 'needle serve'.`,
		Example: `  needle change prepare --task 'Reject a negative --retries' --scope flags.go
  needle change verify 51be07a9c3d2`,
		SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && args[0] == "apply" {
				return misuse(cmd, errors.New(`unknown command "apply": a change is applied only in the console, which 'needle serve' opens`))
			}
			return knownCommand(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.changePrepare(), a.changeList(), a.changeDismiss(),
		a.onChange((*needle.Needle).VerifyChange, "verify", "Run a change's tests, and have a model judge it",
			`Run a change's tests where that is allowed, and have a model judge the patch
against the task and the criteria. The exit status is 0 only for 'verified'.
Any verdict but 'inconclusive' is final for its revision, and is only shown again.`),
		a.onChange((*needle.Needle).RepairChange, "repair", "Have a repairable change mended, once",
			"Have the model mend the findings on a repairable change. That makes a new revision,\nwhich needs its own verification. A change has one repair."),
		a.onChange((*needle.Needle).RefreshChange, "refresh", "Carry a change over to the files as they are now",
			`Make the same patch a new revision on the files as they are now, after other
files have changed. It needs no model, and does not use the repair. The new
revision must be verified. It is refused if one of the patch's own files has changed.`),
		a.onChange((*needle.Needle).Change, "show", "Show a change, with its diff",
			"Show a change. The exit status is 1 if it was refused, or has a verdict other\nthan 'verified'. With --json the diff is exact."))
	return cmd
}

// onChange returns a command that does one thing with the change that it names.
func (a *app) onChange(do func(*needle.Needle, context.Context, string) (*change.Change, error), name, short, long string) *cobra.Command {
	return a.command(&cobra.Command{
		Use: name + " ID", Short: short, Long: long, Example: "  needle change " + name + " 51be07a9c3d2",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		c, err := do(n, ctx, args[0])
		return a.changeReport(c, name != "verify" && name != "refresh", err)
	}))
}

func (a *app) changeReport(c *change.Change, withDiff bool, err error) (report, error) {
	if errors.Is(err, change.ErrNoModel) {
		err = misuse(a.cmd, err, "Choose one with --worker codex, or --worker chat --base-url URL --model NAME.")
	} else if errors.Is(err, change.ErrBadRequest) {
		err = misuse(a.cmd, err)
	}
	if err != nil {
		return report{}, err
	}
	return report{value: c, incomplete: !c.Sound(), plain: func(p *page) {
		lines := c.View()
		if withDiff && c.Diff != "" {
			lines = append(append(lines, ""), c.DiffView()...)
		}
		for _, line := range lines {
			p.line("%s", line)
		}
		p.section("Next", a.afterChange(c)...)
	}}, nil
}

func (a *app) afterChange(c *change.Change) []string {
	again := func(verb string) []string {
		flags := slices.Concat([]string{verb}, a.given("directory", "state", "repository"), a.givenWorker())
		return []string{commandLine("change", flags, c.ID)}
	}
	if len(c.Conflicts) > 0 {
		return nil
	} else if c.Outdated {
		return again("refresh")
	}
	switch c.State {
	case change.Prepared, change.Inconclusive:
		return again("verify")
	case change.Repairable:
		return again("repair")
	case change.Verified:
		return []string{a.suggest("serve", "") + "  # to read it, and apply it"}
	default:
		return nil
	}
}

func (a *app) changeList() *cobra.Command {
	const most = 50
	return a.command(&cobra.Command{
		Use: "list", Short: "List this worktree's latest changes", Example: "  needle change list",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		changes, err := n.Changes(ctx, most)
		return report{value: changes, plain: func(p *page) {
			if len(changes) == 0 {
				p.line("This worktree has no changes.")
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
		Long: `Give up an apply that was interrupted, and whose recovery stopped at a file that
you have edited since. The files stay as they are, perhaps with part of the patch.`,
		Example: "  needle change dismiss",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		stopped := n.RecoverApply(ctx) != nil
		return report{value: map[string]bool{"dismissed": stopped}, plain: func(p *page) {
			if stopped {
				p.line("Dismissed the apply. The files are as they were, and may hold part of its patch.")
			} else {
				p.line("No apply is waiting to be dismissed.")
			}
		}}, n.DismissApply(ctx)
	}))
}

// warnOfApply tells of an interrupted apply that opening the worktree did not settle.
func (a *app) warnOfApply(ctx context.Context, n *needle.Needle) {
	if err := n.RecoverApply(ctx); patch.ReasonOf(err) != "" && a.cmd.Name() != "dismiss" {
		complain(fmt.Errorf("warning: %w, with 'needle change dismiss'", err))
	} else if err != nil && patch.ReasonOf(err) == "" {
		complain(fmt.Errorf("warning: an interrupted apply was not recovered: %w", err))
	}
}
