package cli

import (
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

func (a *app) list() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [WORDS]",
		Short: "List stored findings and evidence, the latest first",
		Long:  "List this repository's findings, and then its evidence, the latest first.\nWith WORDS, list only those that contain all of them.",
		Example: `  needle list
  needle list client --limit 5`,
	}
	limit := cmd.Flags().Int("limit", 50, "show at most `N` entries")
	return a.command(cmd, a.withNeedle(func(ctx context.Context, n *needle.Needle, words []string) (report, error) {
		if *limit < 1 {
			return report{}, usageErrorFor(cmd, fmt.Errorf("--limit must be at least 1, not %d", *limit))
		}
		stored, err := n.List(ctx, words, min(*limit, math.MaxInt-1)+1)
		var notice string
		if len(stored) > *limit {
			stored = stored[:*limit]
			notice = fmt.Sprintf("showing only the latest %d; raise --limit to see more", *limit)
		}
		return report{value: stored, notice: notice, plain: func(p *page) { showList(p, stored, len(words) > 0) }}, err
	}))
}

func showList(p *page, stored []resolver.Candidate, filtered bool) {
	switch {
	case len(stored) == 0 && filtered:
		p.line("No stored subject contains those words.")
	case len(stored) == 0:
		p.line("Nothing is stored for this repository yet.")
	}
	kindWidth := 0
	for _, c := range stored {
		kindWidth = max(kindWidth, len(c.Subject.Kind))
	}
	host, _ := claim.World{}.Normalize()
	for _, c := range stored {
		subject := c.Subject.String()
		if !c.World.Equal(host) {
			subject += "  (" + c.World.String() + ")"
		}
		p.line("%s  %s  %-8s  %-*s  %s", c.ID, freshness(c), c.Type, kindWidth, c.Subject.Kind, subject)
	}
}
