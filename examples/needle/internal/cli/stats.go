package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/resolver"
)

func (a *app) stats() *cobra.Command {
	return a.command(&cobra.Command{
		Use:     "stats",
		Short:   "Count what is stored for this repository, and how often it was used",
		Example: "  needle stats\n  needle stats --json",
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, _ []string) (report, error) {
		stats, err := n.Stats(ctx)
		return report{value: stats, plain: func(p *page) { showStats(p, stats) }}, err
	}))
}

func showStats(p *page, s *resolver.Stats) {
	row := func(name string, facts ...string) {
		if len(facts) > 0 {
			p.line("%-12s%s", name, lists.Join(facts))
		}
	}
	row("repository", s.Repository)
	row("stored", count(s.Artifacts, "artifact"), count(s.Certificates, "certificate"), count(s.Claims, "claim"), count(s.Attempts, "attempt"),
		count(s.Findings, "finding"))
	row("used", count(s.Lookups, "lookup"), count(s.Hits, "hit"), count(s.WorkerRuns, "worker run"))
	row("resolved", tallies(s.Resolutions)...)
	if len(s.Shadow) > 0 {
		row("shadow", append(tallies(s.Shadow), "had claims been promoted (see 'needle help promote')")...)
	}
	row("tokens", fmt.Sprintf("%d spent, %d saved", s.TokensSpent, s.TokensSaved))
	for _, promotion := range s.Promotions {
		row("promoted", fmt.Sprintf("%s, until %s", promotion.Kind, expiry(promotion)))
	}
}

func tallies(counts map[resolver.Resolution]int64) []string {
	return each(slices.Sorted(maps.Keys(counts)), func(r resolver.Resolution) string { return fmt.Sprintf("%d %s", counts[r], r) })
}
