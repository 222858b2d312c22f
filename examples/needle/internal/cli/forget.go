package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
)

func (a *app) forget() *cobra.Command {
	return a.command(&cobra.Command{
		Use:               "forget ID",
		Short:             "Remove one finding or piece of evidence",
		Long:              "Remove one finding or piece of evidence from the store. Results and 'needle list' show\nits ID. The first four digits are enough.",
		Example:           "  needle forget 51be07a9c3d2",
		ValidArgsFunction: firstArgument(a.storedIDs),
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		id, err := n.Forget(ctx, args[0])
		return report{
			value: map[string]string{"forgotten": id.Short()},
			plain: func(p *page) { p.line("Forgot %s.", id.Short()) },
		}, err
	}))
}
