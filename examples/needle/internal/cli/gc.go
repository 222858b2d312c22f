package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needle/retention"
)

func (a *app) gc() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove evidence and caches that have gone unused",
		Long: `Remove unused evidence, findings, changes and caches, for every repository in the
store. Also remove temporary checkouts that killed processes left behind.`,
		Example: `  needle gc
  needle gc --unused 7d`,
	}
	unused := duration{retention.Default}
	cmd.Flags().Var(&unused, "unused", "remove what has not been used for `DURATION`; 0 removes all of it")
	return a.command(cmd, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		removed, err := n.GC(ctx, unused.Duration)
		return report{value: removed, plain: func(p *page) {
			p.line("Removed %s, %s, %s, %s and %s.", count(removed.Artifacts, "artifact"), count(removed.Certificates, "certificate"),
				count(removed.Proofs, "proof"), count(removed.Attempts, "attempt"), count(removed.CacheFiles, "cache file"))
			if removed.Findings > 0 {
				p.line("Removed %s.", count(removed.Findings, "finding"))
			}
			if removed.Changes > 0 {
				p.line("Removed %s.", count(removed.Changes, "change"))
			}
			if removed.RunFolders > 0 {
				p.line("Removed %s left by a killed process.", count(removed.RunFolders, "checkout"))
			}
		}}, err
	}))
}
