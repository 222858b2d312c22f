package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
)

func (a *app) replay() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "replay PROOF",
		Short: "Check an earlier result against the current files",
		Long: `Check an earlier result against the current files. PROOF is the ID on that result's
first line. Nothing new is looked up, and no other evidence is used.`,
		Example: "  needle replay 9f2c41d07be3",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		result, err := n.Replay(ctx, args[0])
		if err != nil {
			return report{}, err
		}
		return resultView{app: a, Result: result, paths: pathsFrom(n.Root()), success: "still true"}.report(), nil
	}))
}
