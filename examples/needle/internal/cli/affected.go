package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/worker/change"
)

func (a *app) affected() *cobra.Command {
	var base string
	var run bool
	cmd := a.command(&cobra.Command{
		Use:   "affected",
		Short: "Find the tests that your edits may affect",
		Long: `Find the tests that can reach code edited since a git revision, committed or not,
and a few commands that run them all. When in doubt, a test is included. With
--run, the exit status is 1 if a test failed or a command could not be run.`,
		Example: `  needle affected
  needle affected --base main --run --trust-tests`,
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		found, err := n.Affected(ctx, base, run)
		if errors.Is(err, change.ErrBadRequest) {
			err = usageErrorFor(a.cmd, err)
		}
		if err != nil {
			return report{}, err
		}
		return report{value: found, incomplete: !found.OK(), plain: func(p *page) { p.lines(found.View()) }}, nil
	}))
	cmd.Flags().StringVar(&base, "base", "HEAD", "compare the files with the git revision `REV`")
	cmd.Flags().BoolVar(&run, "run", false, "run them too, in a sandbox; this needs --trust-tests, or your approval of each command")
	return cmd
}
